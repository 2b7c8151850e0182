"""What detection is given, and what it returns."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ...maths import Floats, Ints, Mask, lengths
from ...model.feature_points import TWIN
from ..anatomy.placement import Geometry
from ..anatomy.worn import Worn
from ..geometry.surface import Surface, welded
from ..geometry.views import Appearance


class Tracing(NamedTuple):
    """Where the face lies, and where its landmarks belong, which may be between vertices."""

    from_face: Floats
    places: Mapping[str, Floats]  # These are in face space. Those on a piece or a rim are left out.
    is_coarse: bool  # The mesh has too few edges round the eyes or the mouth.
    is_unusable: bool = False
    worn: Worn = Worn()
    seen: Mapping[str, Floats] = {}  # The lids and lips look to be here, whatever the mesh has.

    def turned_round(self) -> "Tracing":
        """Return the tracing of a mask that was seen from within, as it is from the front."""
        turn = np.array([-1, -1, 1])
        places = {TWIN.get(name, name): place * turn for name, place in self.places.items()}
        from_face = self.from_face * [*turn, 1]
        return self._replace(from_face=from_face, places=places, worn=Worn(), seen={})


@dataclass(frozen=True)
class Detection:
    vertices: dict[str, int]  # These index the geometry. The chin is on the face's own mesh.
    confidence: dict[str, float]
    tracing: Tracing


@dataclass(frozen=True)
class RigClues:
    """What a character's own bones and keys tell of its face, in world space."""

    on_head: Mask | None = None  # These vertices of the geometry move with a head bone.
    places: Mapping[str, Floats] = field(default_factory=dict)  # `eye.L` and `eye.R`.


@dataclass(frozen=True)
class Clues:
    """A character's meshes, and ways to read their looks and their rig when those are needed."""

    geometry: Geometry
    may_be_skin: Mask
    read_looks: Callable[[], Appearance] | None = None
    read_rig: Callable[[], RigClues] = RigClues

    @cached_property
    def looks(self) -> Appearance:
        return (
            self.read_looks() if self.read_looks else Appearance.plain(len(self.geometry.triangles))
        )

    @cached_property
    def rig(self) -> RigClues:
        return self.read_rig()

    @cached_property
    def drawn(self) -> Surface:
        """The welded surface, with the geometry's triangles in their order, as `looks` has them."""
        return Surface(self.surface.points, self.welded_as[self.geometry.triangles])

    def near(self, centre: Floats, reach: float) -> Surface:
        """Return the triangles that have a corner within reach of a place."""
        is_near = lengths(self.surface.points - centre) < reach
        triangles = self.surface.triangles[is_near[self.surface.triangles].any(axis=1)]
        used, corners = np.unique(triangles, return_inverse=True)
        return Surface(self.surface.points[used], corners.reshape(-1, 3))

    @cached_property
    def _welded(self) -> tuple[Surface, Ints]:
        return welded(self.geometry.points, self.geometry.triangles, self.geometry.owners)

    @property
    def surface(self) -> Surface:
        return self._welded[0]

    @property
    def welded_as(self) -> Ints:
        return self._welded[1]

    @cached_property
    def sources(self) -> Ints:
        """For each vertex of the surface, one of the geometry's that it stands for."""
        return np.unique(self.welded_as, return_index=True)[1]

    @cached_property
    def island(self) -> Ints:
        return self.surface.islands()

    def island_bounds(self, points: Floats) -> tuple[Floats, Floats]:
        """Return the least and greatest of the surface's `points` on each island, by its label."""
        low, high = points.copy(), points.copy()
        np.minimum.at(low, self.island, points)
        np.maximum.at(high, self.island, points)
        return low, high
