"""Sums up a file that is not a head in one line, for `mien check`."""

from collections.abc import Callable
from typing import Any, NamedTuple

from .. import migrations
from ..formats import key_mapping, landmarks, layouts, personas, rhubarb, saved_expressions
from ..model.moves import Expression, Gesture, Recording, Setting
from ..model.timeline import Script, Timeline


class _JsonKind(NamedTuple):
    """A file is of this kind if it names the format or has one of the entries."""

    format_name: str
    entries: set[str]
    summary: Callable[[Any], str]


def _character(document: Any) -> str:
    persona = personas.parse(document)
    return f"a character with {len(persona.traits)} traits and {len(persona.cues)} cues set"


_JSON_KINDS = (
    _JsonKind(
        migrations.MAPPING.name, {"keys"}, lambda doc: f"{len(key_mapping.parse(doc))} keys mapped"
    ),
    _JsonKind(
        migrations.LAYOUT.name,
        {"layers"},
        lambda doc: f"a layout of {len(layouts.parse(doc).layers)} layers",
    ),
    _JsonKind(
        "rhubarb", {"mouthcues"}, lambda doc: f"{rhubarb.from_json(doc)[1]:g} s of mouth cues"
    ),
    _JsonKind(
        migrations.EXPRESSION.name,
        {"channels"},
        lambda doc: f"an expression on {len(saved_expressions.parse(doc))} channels",
    ),
    _JsonKind(migrations.CHARACTER_PRESET.name, {"traits", "options", "cues", "moods"}, _character),
)


def of_json(document: Any) -> str:
    entries = (
        {name.lower(): document[name] for name in document} if isinstance(document, dict) else {}
    )
    for kind in _JSON_KINDS:
        if entries.get("format") == kind.format_name or entries.keys() & kind.entries:
            return kind.summary(document)
    return f"{len(landmarks.parse(document).points)} landmarks"


def of_script(script: Script, timeline: Timeline) -> str:
    channels: set[str] = set()
    for move in timeline.moves:
        if isinstance(move, Recording):
            channels |= move.clip.channels.keys()
        elif isinstance(move, Expression | Gesture | Setting):
            channels |= move.pose.keys()
    counts = f"{len(timeline.moves)} moves on {len(channels)} channels"
    waits = f"; it listens to {', '.join(sorted(script.listens_to))}" if script.listens_to else ""
    return f"{round(timeline.duration, 2):g} s, {counts}{waits}"
