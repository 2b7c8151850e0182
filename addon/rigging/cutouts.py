"""A cartoon's eyes, brows and mouth, where each is a piece stuck on a plain head.

There is no skin to fold there. Each piece bends and squashes between two lines of the template.
"""

from dataclasses import dataclass

import numpy as np

from ..maths import Floats, Ints
from ..model import point_names as fp
from ..model.feature_points import OPENINGS
from .placement import Placement
from .template import template

_LINES = {
    **{name: (stops["upper"], stops["lower"]) for name, stops in OPENINGS.items()},
    "brow.L": ([fp.LEFT_BROW_INNER, fp.LEFT_BROW_MIDDLE, fp.LEFT_BROW_OUTER],) * 2,
    "brow.R": ([fp.RIGHT_BROW_OUTER, fp.RIGHT_BROW_MIDDLE, fp.RIGHT_BROW_INNER],) * 2,
}
_EXAGGERATION = 1.3
_MIN_THICKNESS = 0.1  # A closed eye keeps this part of its height, so that it is still a line.


@dataclass(frozen=True)
class Cutout:
    name: str
    vertices: Ints
    points: Floats

    def offsets(self, motion: Floats) -> Floats:
        """Return the piece's offsets, given those of the template's skin.

        It stays at its own depth.
        """
        x, _, z = self.points.T
        across = np.interp(x, [x.min(), x.max()], [0, 1])
        lines = [[template().landmarks[name] for name in line] for line in _LINES[self.name]]
        top, bottom = template().surface.points[lines]
        middle = len(top) // 2
        if self.name.startswith("eye"):
            down, up = motion[lines][:, middle, 2] / (top - bottom)[middle, 2]
            height, part = np.ptp(z), (z - z.min()) / np.ptp(z)
            growth = max(down - up, _MIN_THICKNESS - 1)
            return np.outer(height * (up + growth * part), [0, 0, 1])
        knots = np.interp(top[:, 0], top[[0, -1], 0], [0, 1])
        upper, lower = (
            np.polyval(np.polyfit(knots, moves, 2), across[:, None]) for moves in motion[lines]
        )
        above = z - np.polyval(np.polyfit(across, z, 2), across)
        part = np.interp(above, [above.min(), above.max()], [0, 1])[:, None]
        size = _EXAGGERATION * max(np.ptp(x) / np.ptp(top[:, 0]), 1.0)
        return (lower + (upper - lower) * part) * [0.5 * size, 0, size]


def find_cutouts(placed: Placement, landmarks: dict[str, int]) -> list[Cutout]:
    skin = np.flatnonzero(placed.is_skin)
    points, island = placed.surface.points, placed.surface.islands()
    head = island[skin[landmarks[fp.CHIN]]]
    cutouts = []
    for name, lines in _LINES.items():
        marks = (
            (fp.LEFT_MOUTH_CORNER, fp.RIGHT_MOUTH_CORNER)
            if name == "mouth"
            else (*lines[0], *lines[1])
        )
        given = [skin[landmarks[mark]] for mark in marks if mark in placed.landmarks]
        if not (labels := set(island[given].tolist()) - {head}):
            continue
        own = points[np.isin(island, list(labels))]
        # A pupil or a highlight on the piece goes with it.
        for part in placed.loose_parts:
            centre = points[part].mean(axis=0)
            margin = np.array([0, 10, 0])
            if ((centre > own.min(axis=0) - margin) & (centre < own.max(axis=0) + margin)).all():
                labels.add(island[part[0]])
        vertices = np.flatnonzero(np.isin(island, list(labels)))
        if (
            np.ptp(points[vertices], axis=0).max() < 110
            and np.ptp(points[vertices, ::2], axis=0).all()
        ):
            cutouts.append(Cutout(name, vertices, points[vertices]))
    return cutouts
