"""Regions of influence: how strongly the skin around a feature point follows it."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from ..errors import MienError, unknown
from ..face.feature_points import FEATURE_POINTS, RIGHT_OF
from ..maths import Floats
from ..resources import RIGS, table

FACTOR_RANGE = (0.25, 4.0)
_CUT_OFF = 0.01  # smaller weights become exactly 0, which keeps keys local and files small


@dataclass(frozen=True)
class Region:
    half_distance: float  # over the surface, in face space
    slope: float  # higher is flatter at the centre and steeper at the half-weight distance
    side: str | None = None  # the one lip that it may move

    @property
    def reach(self) -> float:
        return float(self.half_distance * (-np.log2(_CUT_OFF)) ** (1 / self.slope))

    def weights(self, distance: Floats) -> Floats:
        """1 at the feature point, a half at `half_distance`, and 0 from `reach` on."""
        weight = np.exp2(-((distance / self.half_distance) ** self.slope))
        return weight * np.clip(weight / _CUT_OFF - 1.0, 0.0, 9.0) / 9.0


def regions(changes: Mapping[str, tuple[float, float]] | None = None) -> dict[str, Region]:
    """Each feature point's region.

    `changes` multiplies the half-weight distance and the slope of a feature point, of a
    feature, of a component, or of `all`. The narrowest name wins.
    """
    changes = changes or {}
    found = {}
    for name, row in table(RIGS / "regions.json")["regions"].items():
        found[name] = found[RIGHT_OF.get(name, name)] = Region(**row)
    levels = {
        name: (name, FEATURE_POINTS[name].feature, FEATURE_POINTS[name].component, "all")
        for name in found
    }
    known = {level for names in levels.values() for level in names}
    for name, factors in changes.items():
        if name not in known:
            raise MienError(unknown("region", name, sorted(known)))
        low, high = FACTOR_RANGE
        if len(factors) != 2 or not all(low <= factor <= high for factor in factors):
            raise MienError(f"region '{name}' needs two factors between {low:g} and {high:g}")
    for name, region in found.items():
        size, slope = next((changes[level] for level in levels[name] if level in changes), (1, 1))
        found[name] = replace(
            region, half_distance=region.half_distance * size, slope=region.slope * slope
        )
    return found
