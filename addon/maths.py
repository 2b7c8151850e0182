"""Array types and the few formulas that every layer uses."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.integer]
Mask = NDArray[np.bool_]


def smoothstep(start: float | Floats, end: float | Floats, x: ArrayLike) -> Floats:
    """Ease from 0 at `start` to 1 at `end`, which may be the smaller."""
    t = np.minimum(np.maximum((np.asarray(x) - start) / (end - start), 0.0), 1.0)
    return t * t * (3.0 - 2.0 * t)


def lengths(vectors: Floats) -> Floats:
    squares = np.square(vectors)
    return np.sqrt(squares @ np.ones(squares.shape[-1], squares.dtype))  # This beats a sum by far.


def normalised(vectors: Floats) -> Floats:
    return vectors / np.maximum(lengths(vectors), 1e-12)[..., None]


def transformed(matrix: Floats, points: Floats) -> Floats:
    """Apply a 4 x 4 matrix to points."""
    return points @ matrix[:3, :3].T + matrix[:3, 3]


def pitched_down(offsets: Floats, angle: float | Floats) -> Floats:
    """Rotate about +X, which lowers whatever is in front (-Y) of the axis."""
    x, y, z = np.moveaxis(offsets, -1, 0)
    cos, sin = np.cos(angle), np.sin(angle)
    return np.stack([x, y * cos - z * sin, y * sin + z * cos], axis=-1)
