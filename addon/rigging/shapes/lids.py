"""Closes an eye by turning whatever lies round it about an axis through the eyeball.

How far a point turns depends only on where it is, and not on the mesh's edges. So a coarse or a
scanned lid closes along a smooth line, and the layers of a drawn eye stay in their order.
"""

import numpy as np

from ...maths import Floats, lengths, pitched_down, smoothstep
from ..anatomy.eyeballs import Eyeball
from ..anatomy.openings import TALL_EYE, Opening, margin_heights
from ..geometry.bvh import SurfaceBVH
from ..geometry.surface import Surface

_COLUMNS, _STEP = 41, 0.2
_FEW_VERTICES = 6  # A margin with more zigzags through a scan, and one with these few is as drawn.
_MIN_BALL_SHARE = 0.72  # A ball that shows over less of the opening's width is only an iris.
_LINE = 0.06  # An eye in the skin keeps this share of its height, so that no face turns over.
_OVERLAP, _OVERLAP_SHARE = 0.7, 0.05  # Lids pass each other by millimetres and by a share.
_MIN_REACH, _REACH = np.radians(28), 1.5  # The skin stretches over this many times its travel.
_MIN_SKIN_REACH, _SKIN_REACH = 17.0, 1.5  # It ends at millimetres, or at heights of the eye.
_MAX_SMOOTHING = 3.0  # On a coarse mesh, more millimetres would put a margin far from itself.
_DRAWN_UPPER_SHARE = 0.7
_WIDENING = 45.0  # At this many millimetres from its margin, a lid's motion is twice as wide.


class Lids:
    def __init__(
        self, skin: Surface, opening: Opening, ball: Eyeball, seen: SurfaceBVH | None
    ) -> None:
        """`seen` is the eyeball's surface, if there is one."""
        self._points, self._opening, self._is_sealed = (
            (points := skin.points),
            opening,
            seen is None,
        )
        # Distance along edges is slightly rough, which shading would show.
        smooth = skin.smoothed(opening.distance, 3, 0.5 * (opening.distance < 60))
        self._over_skin = np.minimum(smooth, opening.distance + _MAX_SMOOTHING)
        self._x = _columns(opening.corners[:, 0])
        edges = np.array([own.sample(points, self._x) for own in (opening.upper, opening.lower)])
        traced = _traced(skin.bvh, seen, opening) if seen else None
        if traced is not None:
            self._x, edges = traced[0, :, 0], traced
        elif self._is_sealed and len(opening.upper.vertices) > _FEW_VERTICES:
            edges[..., 2] = [_arch(own) for own in edges[..., 2]]
        depth = _arch(edges[..., 1].mean(axis=0))
        if traced is None:
            self._height = float(np.median(edges[..., 2].mean(axis=0)))
            self._behind = depth + max(0.55 * opening.width, 1.2 * opening.height)
        else:
            self._height = float(ball.centre[2])
            # At the corners the skin lies beside the ball, too near its axis to turn about it.
            self._behind = np.maximum(ball.centre[1], depth + 0.7 * ball.radius)
        spokes = np.array([self._spokes(edge) for edge in edges])
        self._top, self._bottom = _pitch(spokes)
        self._top = np.maximum(self._top, self._bottom)
        self._radii = lengths(spokes).mean(axis=0)

    def closing(self, upper_share: float, brow: Floats) -> Floats:
        """Return the offsets of the skin that shut the eye, and leave the brow at this place."""
        points = self._points
        offsets, near = np.zeros_like(points), self._near(points)
        spokes = self._spokes(points[near])
        pitch, x, middle = _pitch(spokes), points[near, 0], self._opening.middle[0]
        top, bottom, radius = (
            np.interp(x, self._x, own) for own in (self._top, self._bottom, self._radii)
        )
        beyond = np.maximum(np.maximum(pitch - top, bottom - pitch), 0.0)
        widened = middle + (x - middle) / (1 + beyond * radius / _WIDENING)
        travels = self._travels(upper_share)
        down, up = (np.interp(widened, self._x, own) for own in travels)
        reaches = [max(_REACH * own.max(), _MIN_REACH) for own in travels]
        within = np.clip((pitch - bottom) / (top - bottom + 1e-9), 0, 1)
        turn = down * within * smoothstep(reaches[0], 0, pitch - top)
        turn -= up * (1 - within) * smoothstep(reaches[1], 0, bottom - pitch)
        # The brow's ridge stands further from the axis than any lid does.
        turn *= smoothstep(1.8, 1.2, lengths(spokes) / radius) * smoothstep(
            0, 0.3, -spokes[:, 1] / radius
        )
        room = float(lengths(brow - points[self._opening.upper.vertices]).min())
        reach = min(_SKIN_REACH * self._opening.height, 0.9 * room)
        reach = max(reach, _MIN_SKIN_REACH)
        turn *= np.where(beyond > 0, smoothstep(reach, 0.25 * reach, self._over_skin[near]), 1.0)
        offsets[near] = pitched_down(spokes, turn) - spokes
        return offsets

    def gaze_shares(self, points: Floats) -> Floats:
        """Return how far each point goes with the gaze, on an eye that is part of the skin."""
        opening = self._opening
        radii = np.array([0.55 * opening.width, opening.width, max(0.6 * opening.height, 6.0)])
        share = np.interp(opening.height, [0, 10], [0.12, 0.4])
        return share * smoothstep(1, 0, lengths((points - opening.middle) / radii))

    def share(self, points: Floats) -> Floats:
        """Return 1 on the lids and 0 well away from them, where the template knows best."""
        opening = self._opening
        radii = np.array([0.6 * opening.width, 1.5 * opening.width, 0.5 * opening.height + 6])
        return smoothstep(1.8, 1.1, lengths((points - opening.middle) / radii))

    def _travels(self, upper_share: float) -> tuple[Floats, Floats]:
        """Return the angles by which the upper lid comes down and the lower goes up."""
        gap = self._top - self._bottom
        if self._opening.height > TALL_EYE:  # Its lower lid is too round to be the line.
            upper_share = min(upper_share, _DRAWN_UPPER_SHARE)
        line = np.clip(_arch(self._top - upper_share * gap), self._bottom, self._bottom + gap / 3)
        down, up = self._top - line, line - self._bottom
        if self._is_sealed:
            return down * (1 - _LINE), up * (1 - _LINE)
        inside = smoothstep(0, 0.25, gap / (gap.max() + 1e-9))
        return down + inside * _OVERLAP / self._radii + _OVERLAP_SHARE * gap, up

    def _near(self, points: Floats) -> np.ndarray:
        return lengths(points - self._opening.middle) < 2 * self._opening.width

    def _spokes(self, points: Floats) -> Floats:
        behind = np.interp(points[:, 0], self._x, self._behind)
        return np.column_stack([0 * behind, points[:, 1] - behind, points[:, 2] - self._height])


def _pitch(spokes: Floats) -> Floats:
    return np.arctan2(spokes[..., 2], -spokes[..., 1])


def _arch(values: Floats) -> Floats:
    """Return the nearest plain arch between the same two ends."""
    along = np.linspace(0, 1, len(values))
    return margin_heights(np.column_stack([along, along, values]), along)


def _traced(skin: SurfaceBVH, ball: SurfaceBVH, opening: Opening) -> Floats | None:
    """Return the edges of the two lids as they show against the eyeball, from corner to corner."""
    x = _columns(opening.corners[:, 0] + [-2, 2])
    reach = 0.8 * abs(opening.height) + 4
    z = opening.middle[2] + np.arange(reach, -reach, -_STEP)
    front = skin.from_the_front(x, z)
    shows = ball.from_the_front(x, z)[..., 1] < np.nan_to_num(front[..., 1], nan=np.inf) - 0.05
    first, last = shows.argmax(axis=1), len(z) - 1 - shows[:, ::-1].argmax(axis=1)
    columns = np.flatnonzero(shows.any(axis=1) & (first > 1) & (last < len(z) - 2))
    if not len(columns) or np.ptp(x[columns]) < _MIN_BALL_SHARE * np.ptp(opening.corners[:, 0]):
        return None
    edges = np.array([front[columns, first[columns] - 1], front[columns, last[columns] + 1]])
    if np.isnan(edges).any():
        return None
    # The lids meet a little past where the ball stops showing.
    ends = edges[:, [0, -1]].mean(axis=0)
    ends[:, 0] += np.array([-1, 1]) * np.clip(edges[0, [0, -1], 2] - edges[1, [0, -1], 2], 0.7, 3)
    even = _columns(ends[:, 0])
    lines = (np.vstack([ends[0], edge, ends[1]]) for edge in edges)
    return np.array(
        [np.transpose([np.interp(even, own[:, 0], axis) for axis in own.T]) for own in lines]
    )


def _columns(ends: Floats) -> Floats:
    return np.linspace(ends[0], ends[1], _COLUMNS)
