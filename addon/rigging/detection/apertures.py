"""Traces the edges of the eyes and the mouth as they are seen from the front, in face space."""

from typing import NamedTuple

import numpy as np

from ...maths import Floats, Ints, Mask, lengths
from ...model.feature_points import OPENINGS
from ..geometry.bvh import SurfaceBVH
from ..geometry.surface import Surface

# These run from the right corner to the left.
STATIONS = np.array([0.0, 0.15, 0.3, 0.5, 0.7, 0.85, 1.0])
MOUTH_REACH, EYE_REACH = 44.0, 20.0  # A slit is looked for this far to each side.
# Rays are cast at these offsets across and down, in millimetres as all that follows.
_EYE_RAYS = np.arange(-26, 26, 0.6), np.arange(18, -18, -0.4)
_SLIT_STEP, _SLIT_ROWS = 0.8, np.arange(11, -11, -0.25)
_PAST_MIDLINE, _SOCKET_DEPTH, _LID_DEPTH, _TOUCHING = 3, 13, 17, 0.05
_MIN_EYE, _MIN_SLIT, _MISSED, _LONGEST_WAY = 12, 16, 99, 150
_DETOUR, _SLACK, _JUMP = 1.5, 0.6, 4.5  # The first is a ratio of the way round to the way straight.
_CLEAR_DETOUR, _CLEAR_JUMP = 5, 10  # A slit has one of these at its middle.


class Contour(NamedTuple):
    """A place on the skin at each of `STATIONS`."""

    upper: Floats
    lower: Floats

    @property
    def width(self) -> float:
        return float(self.upper[-1, 0] - self.upper[0, 0])

    @property
    def middle(self) -> Floats:
        return (self.upper + self.lower)[len(STATIONS) // 2] / 2

    def points(self) -> Floats:
        return np.vstack(
            [(self.upper + self.lower)[[0, -1]] / 2, self.upper[1:-1], self.lower[1:-1]]
        )


def _at_stations(upper: Floats, lower: Floats) -> Contour:
    rows = np.round(STATIONS * (len(upper) - 1)).astype(int)
    return Contour(upper[rows], lower[rows])


def _run_around(flags: Mask, middle: int) -> slice | None:
    """Return the unbroken run of True that is nearest to `middle`."""
    if not flags.any():
        return None
    seed = np.flatnonzero(flags)[np.abs(np.flatnonzero(flags) - middle).argmin()]
    gaps = np.flatnonzero(~np.pad(flags, 1)) - 1
    return slice(gaps[gaps < seed].max() + 1, gaps[gaps > seed].min())


def eye_contour(skin: SurfaceBVH, behind: SurfaceBVH | None, middle: Floats) -> Contour | None:
    """Trace where the skin gives way to a hole, a socket, or the eyeball in `behind`."""
    x, z = middle[0] + _EYE_RAYS[0], middle[2] + _EYE_RAYS[1]
    x = x[x * np.sign(middle[0]) > _PAST_MIDLINE]
    hits = skin.from_the_front(x, z)
    depth = np.nan_to_num(hits[..., 1], nan=np.inf)
    is_open = depth > middle[1] + _SOCKET_DEPTH
    if behind:
        is_open |= behind.from_the_front(x, z)[..., 1] < depth - _TOUCHING
    # Past the side of the head everything is far back too, but has no lids above and below.
    centre_row = np.abs(z - middle[2]).argmin()
    runs = [_run_around(column, centre_row) for column in is_open]
    edges = np.full((len(x), 2, 3), np.nan)
    for column, run in enumerate(runs):
        if run and run.start > 1 and run.stop < len(z) - 1:
            edges[column] = hits[column, [run.start - 2, run.stop + 1]]
    is_lid = (np.abs(edges[..., 1] - middle[1]) < _LID_DEPTH).all(axis=1)
    span = _run_around(is_lid, int(np.abs(x - middle[0]).argmin()))
    if span is None or x[span.stop - 1] - x[span.start] < _MIN_EYE:
        return None
    return _at_stations(edges[span, 0], edges[span, 1])


def slit_contour(skin: Surface, bvh: SurfaceBVH, middle: Floats, reach: float) -> Contour | None:
    """Trace where a scan down the face jumps from one lip or closed lid to the other, if it does.

    Lips that touch look continuous, but the way between them over the surface is long.
    """
    x, z = middle[0] + np.arange(-reach, reach + 0.1, _SLIT_STEP), middle[2] + _SLIT_ROWS
    hits = bvh.from_the_front(x, z)
    missed = np.isnan(hits[..., 0])
    hits[missed] = middle + [0, _MISSED, 0]
    anchors = bvh.anchors(hits.reshape(-1, 3))
    steps = lengths(np.diff(hits, axis=1))
    ends = anchors.nearest_vertices().reshape(missed.shape)[len(x) // 2, [0, -1]]
    ways = [np.minimum(skin.distance([end], _LONGEST_WAY), _LONGEST_WAY) for end in ends]
    over_skin = np.max(
        [np.abs(np.diff(anchors.sample(way).reshape(missed.shape))) for way in ways], axis=0
    )
    jumps = (
        (over_skin > _DETOUR * steps + _SLACK) | (steps > _JUMP) | missed[:, 1:] | missed[:, :-1]
    )
    jumps[missed[:, 0] | missed[:, -1]] = False
    if (
        np.max(over_skin[len(x) // 2] - steps[len(x) // 2]) < _CLEAR_DETOUR
        and steps[len(x) // 2].max() < _CLEAR_JUMP
    ):
        return None
    span = _run_around(jumps.any(axis=1), len(x) // 2)
    if span is None or x[span.stop - 1] - x[span.start] < _MIN_SLIT:
        return None
    columns: Ints = np.arange(len(x))[span]
    first, last = jumps[span].argmax(axis=1), len(z) - 1 - jumps[span, ::-1].argmax(axis=1)
    return _at_stations(hits[columns, first], hits[columns, last])


def margin_vertices(bvh: SurfaceBVH, contour: Contour, opening: str) -> dict[str, int]:
    """Return an opening's middle landmarks.

    The vertex nearest to where lips touch may be on either.
    """
    vertices: dict[str, int] = {}
    for side, margin in zip(("upper", "lower"), contour, strict=True):
        found = bvh.anchors(margin[2:5]).nearest_vertices().tolist()
        vertices |= dict(zip(OPENINGS[opening][side][1:4], found, strict=True))
    return vertices
