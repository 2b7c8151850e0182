"""Moves eyeballs and teeth back, and lashes forward, where a shape would take them through skin.

A coarse or a drawn face has too little room for the skin to slide over them.
"""

import numpy as np

from ...maths import Floats, Ints, lengths
from ..anatomy.openings import Opening
from ..geometry.bvh import SurfaceBVH
from ..geometry.surface import Surface

# These are millimetres.
_MAX_DEPTH, _CLEARANCE, _REACH = 14.0, 0.6, 45.0
_FROM_FAR_AHEAD = np.array([0.0, 300.0, 0.0])


def keep_in_front(
    skin: Surface, skin_offsets: Floats, points: Floats, offsets: Floats, vertices: Ints
) -> None:
    """Change `offsets` so that those of these vertices that lie on the skin stay on top of it."""
    if not (moved := vertices[lengths(offsets[vertices]) > _CLEARANCE]).size:
        return
    gaps = []
    for surface, places in (
        (skin, points[moved]),
        (Surface(skin.points + skin_offsets, skin.triangles), (points + offsets)[moved]),
    ):
        found, hits = surface.bvh.cast_back(places - _FROM_FAR_AHEAD)
        gaps.append(np.where(found >= 0, hits[:, 1] - places[:, 1], np.inf))
    sunk = np.clip(_CLEARANCE - gaps[1], 0, _MAX_DEPTH)
    offsets[moved, 1] -= sunk * (gaps[0] > -_CLEARANCE)


class Retraction:
    """Watches one part, through the skin in front of it that shows at rest."""

    def __init__(self, skin: Surface, points: Floats, vertices: Ints, opening: Opening) -> None:
        self._skin, self._points, self.vertices = skin, points, vertices
        is_near = lengths(skin.points - opening.middle) < _REACH
        near = skin.triangles[is_near[skin.triangles].any(axis=1)]
        centres = skin.points[near].mean(axis=1)
        seen = (
            SurfaceBVH(skin.points, near).cast_back(centres - _FROM_FAR_AHEAD)[1]
            if len(near)
            else centres
        )
        # What shows through the opening, such as the white of a drawn eye, belongs behind the part.
        self._outside = near[(lengths(seen - centres) < 0.1) & ~opening.frames(centres)]
        self._probes = vertices[:: len(vertices) // 400 + 1]
        self._at_rest = self._depths(np.zeros_like(skin.points), np.zeros_like(points))

    def needed(self, skin_offsets: Floats, offsets: Floats) -> float:
        """Return how far back the part must go, once everything has been moved by these offsets."""
        if not skin_offsets[self._outside].any():
            return 0.0
        depths = self._depths(skin_offsets, offsets)
        return float(np.max(depths, where=depths > self._at_rest + _CLEARANCE, initial=0.0))

    def _depths(self, skin_offsets: Floats, offsets: Floats) -> Floats:
        """Return how far each probe stands in front of the skin, or 0."""
        probes = (self._points + offsets)[self._probes]
        if not len(self._outside) or not len(probes):
            return np.zeros(len(probes))
        bvh = SurfaceBVH(self._skin.points + skin_offsets, self._outside)
        found, places = bvh.cast_back(probes - _FROM_FAR_AHEAD)
        depths = places[:, 1] - probes[:, 1] + _CLEARANCE
        return np.where((found >= 0) & (depths > 0) & (depths < _MAX_DEPTH), depths, 0.0)
