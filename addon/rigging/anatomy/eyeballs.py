"""Finds the eyeballs among a head's loose parts, and keeps the lids outside them."""

from dataclasses import dataclass, replace

import numpy as np

from ...maths import Floats, Ints, lengths, smoothstep
from ...rotations import about_axis

_LID_THICKNESS = 1.8
_RADIUS_PER_LID_WIDTH = 0.55
_CARD_MARGIN = np.array([1.0, 5.0, 1.0])
_CARD_TRAVEL = 0.5  # A flat iris slides this share of the way that a ball's would.
_CORNEA_EDGE, _CORNEA_PEAK = 0.75, 0.15  # These are fractions of the radius, off the eye's axis.


@dataclass(frozen=True)
class Eyeball:
    centre: Floats
    radius: float
    bulge: float  # The cornea stands this far beyond the radius.
    vertices: Ints  # This is empty if the eye is part of the skin.
    is_flat: bool = False  # A drawn iris is a card, and its sphere is only a guess.
    turning: float = 1.0  # A wide, shallow ball turns by only this share of the gaze.

    @property
    def pupil(self) -> Floats:
        return self.centre - [0, self.radius + self.bulge, 0]

    def behind(self, lid_width: float) -> "Eyeball":
        """Return a ball that turns so far that its iris crosses these lids as a usual one does."""
        return replace(self, turning=min(_RADIUS_PER_LID_WIDTH * lid_width / self.radius, 1.0))

    def looking(self, points: Floats, across: float, up: float) -> Floats:
        """Return the offsets of the eye's own points. A ball turns, and a flat iris slides."""
        spokes = points - self.centre
        if self.is_flat:
            flat = np.column_stack([spokes[:, ::2], np.ones(len(points))])
            slopes = np.linalg.lstsq(flat, spokes[:, 1], rcond=None)[0][:2]
            shift = _CARD_TRAVEL * self.radius * np.sin([across, up])
            return np.tile([shift[0], slopes @ shift, shift[1]], (len(points), 1))
        across, up = self.turning * across, self.turning * up
        turn = about_axis(2, np.array([across])) @ about_axis(0, np.array([-up]))
        return spokes @ (turn[0] - np.eye(3)).T

    def keep_out(self, points: Floats, offsets: Floats) -> None:
        """Push forward whatever `offsets` would sink into the front of the ball."""
        near = np.flatnonzero(np.abs(points[:, 2] - self.centre[2]) < 1.9 * self.radius)
        rest = points[near] - self.centre
        is_near = (lengths(rest) < 1.9 * self.radius) & (rest[:, 1] < 0)
        near, rest = near[is_near], rest[is_near]
        moved = rest + offsets[near]
        clearance = np.minimum(lengths(rest) - self._radius_behind(rest), _LID_THICKNESS)
        room = (self._radius_behind(moved) + clearance) ** 2 - moved[:, 0] ** 2 - moved[:, 2] ** 2
        sunk = np.maximum(moved[:, 1] + np.sqrt(np.maximum(room, 0.0)), 0.0) * (room > 0)
        # At the ball's rim "forward" runs along its surface, and would turn a dent into a spike.
        offsets[near, 1] -= sunk * smoothstep(0.15, 0.5, -moved[:, 1] / self.radius)

    def _radius_behind(self, offsets: Floats) -> Floats:
        off_axis = np.hypot(offsets[:, 0], offsets[:, 2]) / self.radius
        return self.radius + self.bulge * smoothstep(_CORNEA_EDGE, _CORNEA_PEAK, off_axis)


def find_eyeball(points: Floats, islands: list[Ints], middle: Floats, lid_width: float) -> Eyeball:
    """Return the round islands behind the lids: the ball, and any iris or cornea of its own."""
    radius = _RADIUS_PER_LID_WIDTH * lid_width
    guess = middle + [0, radius, 0]
    round_ones = []
    for island in islands:
        width, _, height = np.ptp(points[island], axis=0)
        near = np.linalg.norm(points[island].mean(axis=0) - guess) < 1.4 * radius
        if near and len(island) >= 8 and 0.7 * height < width < min(1.4 * height, 5 * radius):
            round_ones.append((width, island))
    width, ball = max(round_ones, key=lambda found: found[0], default=(0.0, np.zeros(0, int)))
    if width < 0.5 * radius:
        return Eyeball(guess, radius, 0.0, np.zeros(0, int))
    centre, radius, is_flat = _sphere(points[ball], fallback_radius=radius)
    parts = [
        island
        for _, island in round_ones
        if island is ball
        or (
            np.linalg.norm((points[island].mean(axis=0) - centre)[::2]) < 0.25 * radius
            and lengths(points[island] - centre).max() < 1.3 * radius
        )
    ]
    vertices = np.concatenate(parts)
    bulge = centre[1] - points[vertices, 1].min() - radius
    return Eyeball(centre, radius, max(float(bulge), 0.0), vertices, is_flat)


def chosen_eyeball(points: Floats, islands: list[Ints], lid_width: float) -> Eyeball:
    vertices = np.concatenate(islands)
    ball = points[max(islands, key=len)]
    centre, radius, is_flat = _sphere(ball, _RADIUS_PER_LID_WIDTH * lid_width)
    bulge = centre[1] - points[vertices, 1].min() - radius
    return Eyeball(centre, radius, max(float(bulge), 0.0), vertices, is_flat)


def with_highlights(ball: Eyeball, points: Floats, islands: list[Ints]) -> Eyeball:
    """Add the cards that lie wholly over a drawn iris, which would else be taken for lashes."""
    if not ball.vertices.size:
        return ball
    low, high = (end(points[ball.vertices], axis=0) for end in (np.min, np.max))
    own = [
        island
        for island in islands
        if ((points[island] > low - _CARD_MARGIN) & (points[island] < high + _CARD_MARGIN)).all()
    ]
    return replace(ball, vertices=np.unique(np.concatenate([ball.vertices, *own])))


def _sphere(points: Floats, fallback_radius: float) -> tuple[Floats, float, bool]:
    """Return the best sphere, and whether the eye is too flat to have one.

    It is refitted without the vertices that stand off it, as a cornea's do.
    """
    middle = (points.min(axis=0) + points.max(axis=0)) / 2
    kept = points - middle
    for _ in range(3):
        system = np.column_stack([2 * kept, np.ones(len(kept))])
        centre = np.linalg.lstsq(system, lengths(kept) ** 2, rcond=None)[0][:3]
        radius = float(np.median(lengths(kept - centre)))
        misfit = np.abs(lengths(kept - centre) - radius)
        kept = kept[misfit <= np.quantile(misfit, 0.8)]
    if (
        radius > 4 * fallback_radius
        or centre[1] < -0.3 * radius
        or radius < 0.4 * np.ptp(points[:, 0])
    ):
        return middle + [0, fallback_radius, 0], fallback_radius, True
    return middle + centre, radius, False
