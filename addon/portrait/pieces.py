"""The pieces that a portrait's mesh is made of."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ..maths import Floats, Ints


@dataclass(frozen=True)
class Piece:
    name: str
    places: Floats  # These are in the face's plane.
    depths: Floats  # These are millimetres behind the eyeballs' centres.
    triangles: Ints
    roles: Ints | int
    texture: NDArray | None = None  # Without one, it shows the picture.
    uvs: Floats | None = None  # Without them, it shows what the picture has at its own place.


def grid_triangles(rows: int, columns: int) -> Ints:
    """Return a grid's triangles. They face the viewer if rows go up and columns to the right."""
    corners = np.arange(rows * columns).reshape(rows, columns)[:-1, :-1].reshape(-1, 1, 1)
    return (corners + [[0, 1, columns + 1], [0, columns + 1, columns]]).reshape(-1, 3)


def as_texture(colours: Floats) -> NDArray:
    """Return a picture from rows of RGB that go up."""
    opaque = np.insert(np.clip(colours[::-1], 0, 255), 3, 255, axis=2)
    return np.ascontiguousarray(opaque.round(), np.uint8)
