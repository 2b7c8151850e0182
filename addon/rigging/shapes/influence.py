"""The regions of influence laid out on one head's skin, as a weight for each vertex."""

from collections.abc import Mapping

import numpy as np

from ...maths import Floats, lengths, smoothstep
from ...model import point_names as fp
from ...model.feature_points import FEATURE_POINTS, RIGHT_OF
from ..anatomy.head import Head
from .regions import Region, regions

ON_SKIN = [name for name in regions() if FEATURE_POINTS[name].component != "Tongue"]
_LIDS = {
    fp.LEFT_UPPER_LID: "upper",
    fp.RIGHT_UPPER_LID: "upper",
    fp.LEFT_LOWER_LID: "lower",
    fp.RIGHT_LOWER_LID: "lower",
}


def side_of(point: str) -> str:
    return "L" if point in RIGHT_OF else "R"


def across_lid(head: Head, point: str) -> Floats:
    """Return for each skin vertex the X of the part of this lid's margin that it goes with.

    Away from the margin the lid's profile widens, or its corners would crease the brow.
    """
    lids = head.lids[side_of(point)]
    distance = getattr(lids, _LIDS[point]).distance
    return lids.middle[0] + (head.skin.points[:, 0] - lids.middle[0]) / (1 + distance / 14)


class Influence:
    def __init__(
        self,
        head: Head,
        settings: Mapping[str, Region],
        painted: Mapping[str, Floats] | None = None,
    ) -> None:
        self._head, self.regions = head, settings
        self._weights = dict(painted or {})
        self._altered = [
            name
            for name, default in regions().items()
            if name in ON_SKIN and (name in self._weights or settings[name] != default)
        ]

    def weights(self, point: str) -> Floats:
        """Return a region's painted weights, or else its computed ones, without its strength."""
        if point not in self._weights:
            self._weights[point] = self._computed(point, self.regions[point])
        return self._weights[point]

    def emphasis(self) -> Floats:
        """Return how much more or less each vertex is influenced than usual.

        AUs are scaled by it.
        """
        if not self._altered:
            return np.ones(len(self._head.skin))
        default = {name: self._computed(name, regions()[name]) for name in ON_SKIN}
        change = sum(
            self.weights(name) * self.regions[name].strength - default[name]
            for name in self._altered
        )
        return np.clip(1 + change / np.maximum(sum(default.values()), 0.25), 0.0, 3.0)

    def _computed(self, point: str, region: Region) -> Floats:
        head = self._head
        if point in (fp.LEFT_PUPIL, fp.RIGHT_PUPIL):
            ball = head.eyeballs[side_of(point)]
            beyond = lengths(head.skin.points - ball.centre) - 1.15 * ball.radius
            return region.weights(np.maximum(beyond, 0.0))
        centre = head.fit.landmarks[point]
        weights = self._lid(point, region) if point in _LIDS else self._round(point, region)
        weights = np.minimum(weights / max(weights[centre], 0.05), 1.0)
        weights[centre] = 1.0
        return weights

    def _lid(self, point: str, region: Region) -> Floats:
        """Compute weights from a lid's whole margin, each part of which has its share of the gap to
        close.
        """
        lids, points = self._head.lids[side_of(point)], self._head.skin.points
        x = across_lid(self._head, point)
        gap = (lids.upper.sample(points, x) - lids.lower.sample(points, x))[:, 2]
        own_side = smoothstep(0.3, 0.7, lids.side(_LIDS[point]))
        distance = getattr(lids, _LIDS[point]).distance
        return region.weights(distance) * np.maximum(gap, 0.0) * own_side

    def _round(self, point: str, region: Region) -> Floats:
        head = self._head
        weights = region.weights(head.skin.distance([head.fit.landmarks[point]], region.reach))
        # Distance along edges is slightly rough, which shading would show.
        amount = np.where(weights > 0, 0.5 * smoothstep(1.0, 0.8, weights), 0.0)
        weights = head.skin.smoothed(weights, 2, amount)
        if region.side:
            weights *= head.lips.side(region.side)
        if FEATURE_POINTS[point].component != "Lips":
            for lids in head.lids.values():
                weights *= smoothstep(1.0, 12.0, lids.distance)
        return weights
