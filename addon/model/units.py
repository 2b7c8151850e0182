"""FACS action units, MPEG-4 visemes and ARKit shapes, as their tables define them."""

from collections.abc import Iterator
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
    suffixes: tuple[str, str]  # These are for the left and the right.

    @property
    def channels(self) -> list[str]:
        return [self.name + suffix for suffix in self.suffixes] if self.sided else [self.name]


def _shapes(file: str, suffixes: tuple[str, str] = ("_L", "_R")) -> dict[str, Shape]:
    return {
        name: Shape(
            name, row["label"], row.get("component", "Lips"), row.get("sided", False), row, suffixes
        )
        for name, row in table(RIGS / file)["shapes"].items()
    }


ACTION_UNITS = _shapes("action_units.json")
VISEMES = _shapes("visemes.json")  # These are in MPEG-4's order, from 1.
ARKIT = _shapes("arkit.json", ("Left", "Right"))
SHAPES = ACTION_UNITS | VISEMES | ARKIT


def same_shapes(name: str) -> Iterator[tuple[str, float]]:
    """Yield the keys whose recipes are only this one's, or the reverse, with their scales."""
    for shape in SHAPES.values():
        terms = shape.recipe.get("terms", ())
        if len(terms) == 1 and (model := SHAPES.get(terms[0].get("like", terms[0].get("use")))):
            for ours, theirs in zip(shape.channels, model.channels, strict=False):
                if name in (ours, theirs):
                    yield (theirs, 1 / terms[0]["by"]) if name == ours else (ours, terms[0]["by"])
