"""Regions of influence: how strongly the skin around a feature point follows it."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from ...errors import MienError, unknown
from ...maths import Floats
from ...model.feature_points import FEATURE_POINTS, RIGHT_OF
from ...resources import RIGS, table
from ..choices import LIMITS

_CUT_OFF = 0.01  # Smaller weights become exactly 0, which keeps keys local and files small.
Changes = Mapping[str, Mapping[str, float]]


@dataclass(frozen=True)
class Region:
    half_distance: float  # This is measured over the surface, in face space.
    slope: float  # A higher value is flatter at the centre and steeper at the half distance.
    strength: float = 1.0
    side: str | None = None  # A region with a side moves only that lip.

    @property
    def reach(self) -> float:
        return float(self.half_distance * (-np.log2(_CUT_OFF)) ** (1 / self.slope))

    def weights(self, distance: Floats) -> Floats:
        """Return 1 at the feature point, a half at `half_distance`, and 0 from `reach` on."""
        weight = np.exp2(-((distance / self.half_distance) ** self.slope))
        return weight * np.clip(weight / _CUT_OFF - 1.0, 0.0, 9.0) / 9.0


def regions(
    changes: Changes | None = None, base: dict[str, Region] | None = None
) -> dict[str, Region]:
    """Return each feature point's region: the usual one or that in `base`, changed.

    `changes` has new settings by feature point, feature, component or `all`. The narrowest wins.
    """
    changes = changes or {}
    found = {}
    for name, row in table(RIGS / "regions.json")["regions"].items():
        found[name] = found[RIGHT_OF.get(name, name)] = Region(**row)
    found |= base or {}
    levels = {
        name: ("all", FEATURE_POINTS[name].component, FEATURE_POINTS[name].feature, name)
        for name in found
    }
    known = {level for names in levels.values() for level in names}
    for name, settings in changes.items():
        if name not in known:
            raise MienError(unknown("region", name, sorted(known)))
        for setting, value in settings.items():
            if setting not in LIMITS:
                raise MienError(unknown("region setting", setting, LIMITS))
            low, high = LIMITS[setting]
            if not low <= value <= high:
                raise MienError(f"the {setting} of '{name}' must be between {low:g} and {high:g}")
    for name in found:
        for level in levels[name]:
            found[name] = replace(found[name], **changes.get(level, {}))  # type: ignore[arg-type]
    return found
