"""MPEG-4's 84 feature points in iFACE's hierarchy, and the iBUG points beside them."""

from dataclasses import dataclass

from ..resources import RIGS, table

_TABLE = table(RIGS / "feature_points.json")


@dataclass(frozen=True)
class FeaturePoint:
    name: str
    feature: str
    component: str


FEATURE_POINTS = {
    name: FeaturePoint(name, feature, component)
    for component, features in _TABLE["components"].items()
    for feature, names in features.items()
    for name in names
}
COMPONENTS: list[str] = list(_TABLE["components"])
# The 68 iBUG points in order. Those that are also feature points go by that name.
IBUG: list[str] = [_TABLE["ibug"].get(str(number), f"ibug.{number}") for number in range(68)]
REQUIRED: list[str] = _TABLE["required"]
RIGHT_OF: dict[str, str] = _TABLE["right_of"]
TWIN = RIGHT_OF | {right: left for left, right in RIGHT_OF.items()}
OPENINGS: dict[str, dict[str, list[str]]] = _TABLE["openings"]

# A landmark is a vertex index, or a position in the mesh's own coordinates.
Landmarks = dict[str, int | tuple[float, float, float]]
