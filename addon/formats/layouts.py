"""A controller layout: layers, each saying what the sticks, triggers or fingers drive."""

import re
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ..errors import BadEntry, quoted, unknown
from ..migrations import LAYOUT
from ..model.channels import ALL_RANGES, SPELLINGS
from ..model.emotions import FACES
from .json_documents import lower_cased, upgraded

DIRECTIONS = ("up", "down", "left", "right")
STICKS, TRIGGERS = ("left_stick", "right_stick"), ("left_trigger", "right_trigger")
FINGERS = 5
_MAX_ITEMS = 12  # This limits both the layers and the places around a stick.
_NAMES = SPELLINGS | {name: name for name in FACES} | {"valence": "pleasure"}


class Drive(NamedTuple):
    """A shape, channel or emotion, and its value with the control at its end."""

    name: str
    amount: float = 1.0


# A stick has four half-axes, or places that go clockwise from the top.
Stick = dict[str, Drive] | list[Drive]


@dataclass(frozen=True)
class Layer:
    name: str
    select: str = "up"  # This direction of the D-pad chooses the layer.
    base: Drive | None = None  # Choosing the layer puts this emotion on the face.
    sticks: dict[str, Stick] = field(default_factory=dict)
    triggers: dict[str, Drive] = field(default_factory=dict)
    fingers: list[Drive] = field(default_factory=list)


@dataclass(frozen=True)
class Layout:
    layers: list[Layer]
    document: dict[str, Any]


def parse(document: Any) -> Layout:
    document = upgraded(document, LAYOUT)
    entries = lower_cased(document, ("layers",))
    return Layout(
        [_layer(layer) for layer in _listed(entries.get("layers"), "layers", _MAX_ITEMS)], document
    )


def as_document(layout: Layout) -> dict[str, Any]:
    return layout.document


def _listed(given: Any, what: str, limit: int) -> list[Any]:
    if not isinstance(given, list) or not 0 < len(given) <= limit:
        raise BadEntry(f'"{what}" must be a list of 1 to {limit}', f'"{what}"')
    return given


def _layer(given: Any) -> Layer:
    entries = lower_cased(given, ("name", "select", "base", "fingers", *STICKS, *TRIGGERS))
    if (select := str(entries.get("select", "up")).strip().lower()) not in DIRECTIONS:
        raise BadEntry(unknown("direction", select, DIRECTIONS), f'"{entries["select"]}"')
    if (base := _drive(entries["base"]) if "base" in entries else None) and base.name not in FACES:
        raise BadEntry(unknown("emotion", base.name, FACES), f'"{entries["base"]}"')
    fingers = _listed(entries["fingers"], "fingers", FINGERS) if "fingers" in entries else []
    return Layer(
        str(entries.get("name", "Layer"))[:40],
        select,
        base,
        {name: _stick(entries[name], name) for name in STICKS if name in entries},
        {name: _drive(entries[name]) for name in TRIGGERS if name in entries},
        [*map(_drive, fingers)],
    )


def _stick(given: Any, name: str) -> Stick:
    if isinstance(given, dict):
        halves = lower_cased(given, DIRECTIONS)
        return {
            direction: _drive(halves[direction]) for direction in DIRECTIONS if direction in halves
        }
    return [*map(_drive, _listed(given, name, _MAX_ITEMS))]


def _drive(written: Any) -> Drive:
    found = re.fullmatch(r"\s*(\w+)(?:\s+(-?\d{1,6}(?:\.\d*)?|-?\.\d+))?\s*", str(written))
    if not found or not isinstance(written, str):
        raise BadEntry(
            f"expected such as 'AU12' or 'head_yaw -30', not {quoted(written)}", str(written)
        )
    if (name := _NAMES.get(found[1].lower())) is None:
        raise BadEntry(unknown("channel or emotion", found[1], _NAMES.values()), f'"{written}"')
    low, high = ALL_RANGES.get(name, (0.0, 1.0))
    if not low <= (amount := float(found[2] or 1)) <= high:
        raise BadEntry(f"{name} must be between {low:g} and {high:g}", f'"{written}"')
    return Drive(name, amount)
