"""A cartoon's eyes, brows and mouth, where each is a piece stuck on a plain head.

There is no skin to fold there. Each piece bends and squashes between two lines of the template.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...maths import Floats, Ints, Mask, lengths, smoothstep
from ...model import point_names as fp
from ...model.feature_points import OPENINGS
from ..geometry.bvh import SurfaceBVH
from .placement import Placement
from .template import template

_LINES = {
    **{name: (stops["upper"], stops["lower"]) for name, stops in OPENINGS.items()},
    "brow.L": ([fp.LEFT_BROW_INNER, fp.LEFT_BROW_MIDDLE, fp.LEFT_BROW_OUTER],) * 2,
    "brow.R": ([fp.RIGHT_BROW_OUTER, fp.RIGHT_BROW_MIDDLE, fp.RIGHT_BROW_INNER],) * 2,
}
_EXAGGERATION, _MAX_BROW_SIZE, _GAZE_TRAVEL, _LIFT = 1.3, 1.5, 0.3, 0.1
_SLANT = 0.07  # The top of an eye slopes so much for each millimetre that its brow does.
_ROUNDNESS = 0.95  # A mouth opens as an ellipse, of which it spans this share.
# A closed eye keeps a part of its height, so that it is still a line, and curves down by another.
_MIN_THICKNESS, _SAG, _WIDEST_LINE, _FLATTENING = 0.1, 0.1, 1.6, 0.6
_COLUMNS, _PURSED = 40, 0.58
_THINNEST_LINE, _WIDE_OPEN, _BALL = 1.5, 14.0, 9.0  # These are millimetres.
_MAX_GROWTH = 0.2  # A drawn eye is wide already, and with more of its height would pass its brow.


@dataclass(frozen=True)
class Cutout:
    name: str
    vertices: Ints
    points: Floats
    islands: Ints
    surface: SurfaceBVH
    head: SurfaceBVH  # This is the surface that it is stuck on.

    def offsets(self, motion: Floats, shuts: bool, ratio: float | None = None) -> Floats:
        """Return its offsets, given those of the template's skin, and whether the lips meet.

        With a `ratio`, a mouth is at most so many times as wide as tall.
        """
        offsets = self._seen_from_the_front(motion, shuts)
        if ratio and self.name == "mouth":
            x, _, z = (self.points + offsets).T
            share = np.clip(_PURSED * ratio * np.ptp(z) / np.ptp(x), 0.6, 1)
            offsets[:, 0] += (x - _middle(x)) * (share - 1)
        # The piece slides over the head, and neither sinks in nor lifts off.
        if offsets.any() and not offsets[:, 1].any():
            change = self._depths(self.points + offsets) - self._depths(self.points)
            slope = np.median(np.nan_to_num(change) / (lengths(offsets) + 1e-6))
            travel = lengths(offsets)
            offsets[:, 1] = np.clip(slope, -1, 1) * travel
            if self.name == "mouth":  # It opens over a curve that its few faces would cut into.
                own = np.clip(np.nan_to_num(change), -travel, travel)
                offsets[:, 1] = np.minimum(offsets[:, 1], own) - _LIFT * travel.max()
        return offsets

    def looking(self, across: float, up: float) -> Floats:
        """Return the offsets that slide an eye's pupil by these angles, or else the whole eye."""
        width, _, height = np.ptp(self.points, axis=0)
        shift = _GAZE_TRAVEL * np.array([width * np.sin(across), 0, height * np.sin(up)])
        return np.outer((self.islands != self._layers[0]) | (len(self._layers) == 1), shift)

    def _depths(self, points: Floats) -> Floats:
        triangles, places = self.head.cast_back(points * [1, 0, 1] - [0, 300, 0])
        return np.where(triangles >= 0, places[:, 1], np.nan)

    def _seen_from_the_front(self, motion: Floats, shuts: bool) -> Floats:
        x = self.points[:, 0]
        across = np.interp(x, [x.min(), x.max()], [0, 1])
        lines = [[template().landmarks[name] for name in line] for line in _LINES[self.name]]
        top, bottom = template().surface.points[lines]
        middle = len(top) // 2
        if self.name.startswith("eye"):
            down, up = motion[lines][:, middle, 2] / (top - bottom)[middle, 2]
            ends = _LINES[self.name.replace("eye", "brow")][0][::2]
            brow = [template().landmarks[name] for name in ends]
            return self._squashed(down, up, float(np.diff(motion[brow, 2])[0]))
        knots = np.interp(top[:, 0], top[[0, -1], 0], [0, 1])
        upper, lower = (
            np.polyval(np.polyfit(knots, moves, 2), across[:, None]) for moves in motion[lines]
        )
        size = _EXAGGERATION * max(np.ptp(x) / np.ptp(top[:, 0]), 1.0)
        size = size if self.name == "mouth" else min(size, _MAX_BROW_SIZE)
        offsets = (lower + upper) / 2 * [0.5 * size, 0, size]
        if self.name == "mouth":
            lips = size * motion[lines][:, middle, 2]
            gap = max(lips[0] - lips[1], 0.0)
            offsets[:, 2] += self._opened(gap, shuts)
            # What the jaw does to the lips' middle is done to all of it, so that it stays round.
            offsets[:, 2] += min(gap / _WIDE_OPEN, 1) * (
                lips.mean() - (lower + upper)[:, 2] * size / 2
            )
            is_inward = offsets[:, 0] * (across - 0.5) < 0  # A tiny one does not shrink as far.
            offsets[is_inward, 0] *= min(np.ptp(x) / np.ptp(top[:, 0]), 1.0)
        return offsets

    def _squashed(self, down: float, up: float, tilt: float) -> Floats:
        """Return an eye's offsets, given its lids' as shares of its height, and its brow's tilt."""
        (x, y, z), offsets = self.points.T, np.zeros_like(self.points)
        height, part = np.ptp(z), (z - z.min()) / np.ptp(z)
        thinnest = np.clip(_THINNEST_LINE / height, _MIN_THICKNESS, 0.5)
        growth = np.clip(down - up, thinnest - 1, _MAX_GROWTH)
        shut, rises = smoothstep(-0.6, -0.85, growth), growth * part
        if shut and (is_pupil := self._pupil).any():
            # The white folds away, and the pupil is left as the line.
            aside, own = (axis[is_pupil] - _middle(axis[is_pupil]) for axis in (x, z))
            wider = min(_WIDEST_LINE, np.ptp(x) / np.ptp(aside))
            offsets[is_pupil, 0] = shut * (aside * (wider - 1))
            kept = np.zeros(len(x))
            kept[is_pupil] = own / np.ptp(own)
            rises += shut * (1 + growth) * (kept + 0.5 - part)
        across = np.interp(x + offsets[:, 0], [x.min(), x.max()], [-1, 1])
        sag = _SAG * min(growth, 0) * (0.5 - across**2)
        # A frown slants the eye itself, which may have no brow.
        slant = np.clip(_SLANT * np.ptp(x) * tilt * across / 2, -height / 2, 0) * part
        offsets[:, 2] = height * (up + rises + sag) + slant
        if shut:  # A ball would be left as a shelf.
            before = np.fmin(self._depths(self.points + offsets), _middle(y)) - y
            offsets[:, 1] = shut * _FLATTENING * (before.max() > _BALL) * np.maximum(before, 0)
        return offsets

    @cached_property
    def _pupil(self) -> Mask:
        """The widest island that lies over the middle of a wider one."""
        white, *others = (self.islands == label for label in self._layers)
        flat = self.points[:, ::2]
        middle, reach = flat[white].mean(axis=0), np.ptp(flat[white], axis=0) / 4
        over = (own for own in others if (np.abs(flat[own].mean(axis=0) - middle) < reach).all())
        return next((own for own in over if np.ptp(flat[own], axis=0).all()), np.zeros_like(white))

    @cached_property
    def _layers(self) -> list[int]:
        """Its islands, from the widest to the narrowest."""
        labels = np.unique(self.islands).tolist()
        return sorted(labels, key=lambda label: -np.ptp(self.points[self.islands == label, 0]))

    @cached_property
    def _edges(self) -> Floats:
        """The Z of its top and of its bottom, at each vertex's X."""
        x, _, z = self.points.T
        across = np.linspace(x.min(), x.max(), _COLUMNS + 2)[1:-1]
        heights = np.linspace(z.max(), z.min(), 2 * _COLUMNS)
        seen = self.surface.from_the_front(across, heights)[..., 2]
        if not (is_seen := np.isfinite(seen).any(axis=1)).any():
            return np.outer([z.max(), z.min()], np.ones(len(x)))
        ends = np.nanmax(seen[is_seen], axis=1), np.nanmin(seen[is_seen], axis=1)
        return np.array([np.interp(x, across[is_seen], end) for end in ends])

    def _opened(self, gap: float, shuts: bool) -> Floats:
        """Return the Z offsets by which a stroke of any shape swells into an oval, or thins."""
        (x, _, z), (top, bottom) = self.points.T, self._edges
        line, halves = (top + bottom) / 2, np.maximum(top - bottom, _THINNEST_LINE) / 2
        if shuts:
            return (z - line) * (min(_THINNEST_LINE / np.median(halves), 1) - 1)
        aside = np.interp(x, [x.min(), x.max()], [-_ROUNDNESS, _ROUNDNESS])
        oval = ((z - line) / halves).clip(-1, 1) * np.sqrt(1 - aside**2)
        plain = line.mean() + np.median(halves) * oval
        return gap / 2 * oval + min(gap / _WIDE_OPEN, 1) * (plain - z)


def _middle(values: Floats) -> float:
    return float(values.min() + values.max()) / 2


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
            cutouts.append(
                Cutout(
                    name,
                    vertices,
                    points[vertices],
                    island[vertices],
                    placed.surface.subset(np.isin(island, list(labels))).bvh,
                    placed.surface.subset(island == head).bvh,
                )
            )
    return cutouts
