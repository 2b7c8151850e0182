"""The teeth, gums and tongue: which jaw each belongs to, and keeping the lips in front."""

from functools import cached_property

import numpy as np

from ...maths import Floats, Ints, lengths, normalised, smoothstep
from ..geometry.bvh import SurfaceBVH
from ..geometry.surface import Surface
from .openings import Opening
from .part_roles import AUTO, LOWER_TEETH, TONGUE, UPPER_TEETH

_LIP_THICKNESS = 4.0
_BEARINGS = np.radians(np.linspace(-80, 80, 17))
# All lengths are millimetres in face space, measured from the middle of the lips.
_HALF_WIDTH, _DEPTH, _HALF_HEIGHT, _MAX_PART_SIZE = 40, 80, 34, 130
_ARCH_AXIS_DEPTH, _CROWN_HEIGHT = 45, 9
_TONGUE_PROBE_DEPTHS, _MAX_TONGUE_DROP, _MAX_TONGUE_WIDTH = (32, 40, 25), 25, 56
_MIN_ROW_WIDTH = 15.0
_LIP_LINING = 11.0  # The inside of a lip runs this far before the gums begin.
_BITE_DROP, _BITE_SLOPE, _FRONT_TEETH_DEPTH = 1.0, 0.06, 30


def is_in_mouth(points: Floats, lips: Opening, skin: SurfaceBVH) -> bool:
    centre = points.mean(axis=0)
    x, y, z = centre - lips.middle
    in_reach = abs(x) < _HALF_WIDTH and 0 < y < _DEPTH and abs(z) < _HALF_HEIGHT
    is_small = np.ptp(points, axis=0).max() < _MAX_PART_SIZE
    # A stuck-on nose may be rooted deep in the head, but its tip stands out in front of the skin.
    tip = points[points[:, 1].argmin()]
    is_behind_lips = (
        tip[1] > lips.middle[1] - _LIP_THICKNESS or skin.hit(tip, (0, -1, 0)) is not None
    )
    return (
        bool(in_reach and is_small and is_behind_lips)
        and skin.hit(centre, (0.1, -1, 0.1)) is not None
    )


def joined_teeth(skin: Surface, bvh: SurfaceBVH, lips: Opening) -> Ints:
    """Return the skin's vertices that are teeth and a tongue, where those are folds of it."""
    # A line down through a mouth meets its roof and its floor, and a tongue's two sides.
    start, crossings = lips.middle + [0.3, _TONGUE_PROBE_DEPTHS[0], _HALF_HEIGHT * 0.7], 0
    while (hit := bvh.place(start, (0, 0, -1))) is not None and hit[2] > lips.middle[
        2
    ] - _MAX_TONGUE_DROP:
        start, crossings = hit - [0, 0, 0.05], crossings + 1
    if crossings < 4 or lips.is_sealed:
        return np.zeros(0, int)
    beyond = np.flatnonzero(lips.distance > _LIP_LINING)
    island = skin.subset(lips.distance > _LIP_LINING).islands()
    is_near = (
        np.abs(skin.points[beyond] - lips.middle) < [_HALF_WIDTH + 10, _DEPTH + 10, _HALF_HEIGHT]
    ).all(axis=1)
    return beyond[~np.isin(island, island[~is_near])]


class Mouth:
    """Every array has one row for each of `vertices`."""

    def __init__(self, whole: Surface, islands: list[Ints], lips: Opening, roles: Ints) -> None:
        inside = np.zeros(len(whole), dtype=bool)
        for island in islands:
            inside[island] = True
        self.vertices = np.flatnonzero(inside)
        self._surface = whole.subset(inside)
        self.points = self._surface.points
        self._lips = lips.middle
        self._islands = [np.searchsorted(self.vertices, island) for island in islands]
        self.tongue = np.zeros(len(self.points))
        self.tongue_tip: int | None = None
        roles = roles[self.vertices]
        if (is_tongue := roles == TONGUE).any():
            self.tongue[is_tongue] = 1.0
            x, y, _ = (self.points - self._lips).T
            self.tongue_tip = int(np.where(is_tongue, y + np.abs(x), np.inf).argmin())
        else:
            self._find_tongue()
            self.tongue[roles != AUTO] = 0.0
            if self.tongue_tip is not None and not self.tongue[self.tongue_tip]:
                self.tongue_tip = None
        self.jaw = np.zeros(len(self.points))
        for island in self._islands:
            self.jaw[island] = self._jaw_share(island)
        self._part_the_rows()
        self.jaw[roles == UPPER_TEETH], self.jaw[roles == LOWER_TEETH] = 0.0, 1.0
        self.jaw = np.maximum(self.jaw, self.tongue)

    def lips_pushed_out(self, skin: Surface, offsets: Floats, jaw_shares: Floats) -> Floats | float:
        """Return what to add to `offsets` for the lips to slide over the upper teeth, not through
        them.
        """
        if not self._arch.any() or not offsets.any():
            return 0.0
        rest = self._clearance(skin.points)
        height = skin.points[:, 2] + offsets[:, 2] - self._lips[2]
        concerned = smoothstep(22, 12, np.abs(height)) * (rest > 0) * (1 - 0.5 * jaw_shares)
        sunk = np.minimum(rest, _LIP_THICKNESS) - self._clearance(skin.points + offsets)
        push = np.maximum(sunk, 0.0) * concerned * smoothstep(0.2, 1.5, lengths(offsets))
        if push.max() < 0.05:
            return 0.0
        for _ in range(3):
            push = np.maximum(push, skin.smoothed(push, 3, 0.9))
        return normalised(self._from_axis(skin.points + offsets)) * skin.smoothed(push, 2)[:, None]

    @cached_property
    def _arch(self) -> Floats:
        """Return how far the teeth reach from the mouth's upright axis, at each of `_BEARINGS`."""
        teeth = self.points[
            (self.tongue == 0) & (np.abs(self.points[:, 2] - self._lips[2]) < _CROWN_HEIGHT)
        ]
        spokes = self._from_axis(teeth)
        apart = np.abs(np.arctan2(spokes[:, 0], -spokes[:, 1]) - _BEARINGS[:, None])
        return np.where(apart < 0.12, lengths(spokes), 0.0).max(axis=1, initial=0.0)

    def _from_axis(self, points: Floats) -> Floats:
        return (points - self._lips - [0, _ARCH_AXIS_DEPTH, 0]) * [1, 1, 0]

    def _clearance(self, points: Floats) -> Floats:
        spokes = self._from_axis(points)
        bearing = np.arctan2(spokes[:, 0], -spokes[:, 1])
        return lengths(spokes) - np.interp(bearing, _BEARINGS, self._arch, left=0, right=0)

    def _find_tongue(self) -> None:
        """Find the tongue, which lies under the middle of the mouth and may be one piece with the
        gums.
        """
        if not len(self._surface.triangles):
            return
        bvh = self._surface.bvh
        hits = (bvh.hit(self._lips + [0.3, back, 7], (0, 0, -1)) for back in _TONGUE_PROBE_DEPTHS)
        top = next((hit for hit in hits if hit is not None), None)
        if top is None or self.points[top, 2] < self._lips[2] - _MAX_TONGUE_DROP:
            return
        x, y, z = (self.points - self._lips).T
        island = next(island for island in self._islands if top in island)
        over_top = self._surface.distance([top], 36)
        midline = np.flatnonzero(np.isfinite(over_top) & (np.abs(x) < 5) & (z > z[top] - 14))
        self.tongue_tip = tip = (
            int(midline[(y + np.abs(x))[midline].argmin()]) if midline.size else top
        )
        self.tongue[island] = 1.0
        if y[island].min() < y[tip] - 1 or np.ptp(x[island]) > _MAX_TONGUE_WIDTH:
            # Teeth that all but touch the tip are still far from it over the surface.
            on_top = np.append(midline[z[midline] >= z[tip]], tip)
            self.tongue *= smoothstep(30, 20, self._surface.distance(on_top, 30))
            self.tongue *= smoothstep(z[tip] - 13, z[tip] - 4, z) * smoothstep(-3, -1, y - y[tip])

    def _part_the_rows(self) -> None:
        """Give a row of teeth to each jaw, even if both lie above the lips or both below."""
        teeth = [island for island in self._islands if not self.tongue[island].any()]
        rows = [island for island in teeth if np.ptp(self.points[island, 0]) > _MIN_ROW_WIDTH]
        if len(rows) == 2 and np.ptp(self.jaw[np.concatenate(rows)]) == 0:
            lower, upper = sorted(rows, key=lambda island: self.points[island, 2].mean())
            if self.points[upper, 2].mean() - self.points[lower, 2].mean() > _BITE_DROP:
                self.jaw[lower], self.jaw[upper] = 1.0, 0.0

    def _jaw_share(self, island: Ints) -> Floats | float:
        _, back, height = (self.points[island] - self._lips).T
        # This is the height above the bite, which rises towards the throat.
        height = height + _BITE_DROP - _BITE_SLOPE * back
        top, bottom = (
            island[(sign * height > _CROWN_HEIGHT) & (back < _FRONT_TEETH_DEPTH)]
            for sign in (1, -1)
        )
        if not (top.size and bottom.size):
            return float(height.mean() < 0)
        to_top, to_bottom = (
            np.minimum(self._surface.distance(end)[island], 999) for end in (top, bottom)
        )
        return smoothstep(0.38, 0.62, to_top / (to_top + to_bottom))
