"""The skin that is to be cut, as it shows from the front, and the parts that go behind it."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...maths import Floats, Ints, Mask, sampled
from ..geometry.surface import Surface
from ..geometry.views import Appearance, View, camera_at, front_view, with_shadows

PIXELS = 256  # A close-up that is painted from has this side.
NOWHERE = 1e3  # This is the depth where nothing is seen.


class Part(NamedTuple):
    """A loose piece to add, such as an eyeball or a row of teeth."""

    points: Floats
    faces: Ints
    materials: str | NDArray  # This is one name for all the faces, or one for each.
    roles: int | Ints  # Likewise, for the points.
    uvs: Floats | None = None  # Each corner of each face has one.


@dataclass(frozen=True)
class CloseUp:
    """A square of the face, which can be read at flat places: an X and a Z."""

    view: View
    centre: Floats
    width: float

    def at(self, picture: NDArray, flat: Floats) -> Floats:
        return sampled(picture, np.array(self.uvs(flat) * [1, -1] + [0, 1], float) * len(picture))

    def uvs(self, flat: Floats) -> Floats:
        return (flat - self.centre) / self.width + 0.5

    @cached_property
    def flat(self) -> Floats:
        """Each pixel's flat place."""
        size = len(self.view.triangles)
        steps = ((np.arange(size) + 0.5) / size - 0.5) * self.width
        return self.centre + np.stack(np.meshgrid(steps, -steps), axis=-1)

    @property
    def is_seen(self) -> Mask:
        return self.view.triangles >= 0

    @cached_property
    def depths(self) -> Floats:
        return np.nan_to_num(self.view.places[..., 1], nan=NOWHERE)

    @property
    def shades(self) -> Floats:
        """How light each pixel looks, with its creases darkened."""
        camera = camera_at(np.insert(self.centre, 1, 0), np.eye(3), self.width)
        return with_shadows(self.view, camera).mean(axis=-1)


@dataclass(frozen=True)
class Skin:
    whole: Surface  # This is every mesh of the head, with the triangles that `looks` has.
    looks: Appearance
    is_skin: Mask  # These mark the triangles.
    is_small_piece: Mask
    numbers: Ints  # Each triangle has its number in the whole head.

    @cached_property
    def surface(self) -> Surface:
        return Surface(self.whole.points, self.whole.triangles[self.is_skin])

    def with_pieces(self, is_piece: Mask) -> "Skin":
        """Return a skin that these triangles are a part of."""
        return replace(
            self, is_skin=self.is_skin | is_piece, is_small_piece=self.is_small_piece & ~is_piece
        )

    def near(self, centre: Floats, axes: Floats, reach: float) -> "Skin":
        """Return what is round a place, turned to these axes, without a nose that would hide it."""
        points = self.whole.points @ axes.T
        corners = (points - centre)[self.whole.triangles]
        kept = ((corners.min(axis=1) < reach) & (corners.max(axis=1) > -reach)).all(axis=1)
        used, triangles = np.unique(self.whole.triangles[kept], return_inverse=True)
        whole, looks = Surface(points[used], triangles.reshape(-1, 3)), self.looks.subset(kept)
        return Skin(whole, looks, self.is_skin[kept], self.is_small_piece[kept], self.numbers[kept])

    def close_up(self, centre: Floats, width: float, size: int, of: Mask | None = None) -> CloseUp:
        """Look at the skin alone, or at the triangles `of` the whole."""
        kept = self.is_skin if of is None else of
        surface = Surface(self.whole.points, self.whole.triangles[kept])
        view = front_view(surface, self.looks.subset(kept), np.insert(centre, 1, 0), width, size)
        triangles = np.append(self.numbers[kept], -1)[view.triangles]
        return CloseUp(view._replace(triangles=triangles), centre, width)


def capped_tube(rings: Floats) -> tuple[Floats, Ints]:
    """Return the points and quads of rings of points, of which the first is drawn to one point.

    The quads at that end name the point twice.
    """
    index = np.arange(rings.size // 3).reshape(rings.shape[:2]) - rings.shape[1] + 1
    index = np.maximum(np.column_stack([index, index[:, 0]]), 0)
    corners = index[:-1, :-1], index[1:, :-1], index[1:, 1:], index[:-1, 1:]
    faces = np.stack(corners, axis=-1).reshape(-1, 4)
    return np.vstack([rings[0].mean(axis=0), *rings[1:]]), faces
