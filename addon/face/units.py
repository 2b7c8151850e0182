"""FACS action units and MPEG-4 visemes, as their tables define them."""

from dataclasses import dataclass
from typing import Any

from ..resources import RIGS, table


@dataclass(frozen=True)
class Shape:
    name: str
    label: str
    component: str
    sided: bool
    recipe: dict[str, Any]

    @property
    def channels(self) -> list[str]:
        return [f"{self.name}_L", f"{self.name}_R"] if self.sided else [self.name]


def _shapes(file: str) -> dict[str, Shape]:
    return {
        name: Shape(name, row["label"], row.get("component", "Lips"), row.get("sided", False), row)
        for name, row in table(RIGS / file)["shapes"].items()
    }


ACTION_UNITS = _shapes("action_units.json")
VISEMES = _shapes("visemes.json")  # in MPEG-4's order, from 1
SHAPES = ACTION_UNITS | VISEMES
