"""Lets the emotion list edit a marker, which has only its name to keep an emotion in."""

from collections.abc import Callable
from typing import Any

import bpy
from bpy.types import TimelineMarker

from ....model.markers import MAX_FRAMES, PHASES, Emotion
from ...common.props import EnumProperty, FloatProperty, IntProperty
from ...settings.character import EMOTION_ITEMS
from ...settings.enum_numbers import emotion_number

_EMOTION_NAMES = {number: name for name, _, _, number in EMOTION_ITEMS}


def _field(name: str, read: Callable[[Any], Any], write: Callable[[Any], Any]) -> dict[str, Any]:
    def get(marker: TimelineMarker) -> Any:
        entry = Emotion.parse(marker.name)
        return read(getattr(entry, name)) if entry else 0

    def set_(marker: TimelineMarker, value: Any) -> None:
        if entry := Emotion.parse(marker.name):
            marker.name = entry._replace(**{name: write(value)}).label
            for area in getattr(bpy.context.screen, "areas", ()):
                area.tag_redraw()

    return {"get": get, "set": set_}


def _properties() -> dict[str, Any]:
    return {
        "mien_emotion": EnumProperty(
            "Emotion",
            "What the character feels from this frame",
            items=EMOTION_ITEMS,
            **_field("emotion", emotion_number, _EMOTION_NAMES.__getitem__),
        ),
        "mien_intensity": FloatProperty(
            "Intensity",
            "How strong the event is",
            min=0,
            max=1,
            **_field("intensity", float, float),
        ),
        **{
            f"mien_{phase}": IntProperty(
                phase.title(),
                "Frames; 0 leaves it to the emotion and the personality",
                min=0,
                max=MAX_FRAMES,
                **_field(phase, lambda frames: frames or 0, lambda frames: frames or None),
            )
            for phase in PHASES
        },
    }


def attach() -> None:
    for name, declaration in _properties().items():
        setattr(TimelineMarker, name, declaration)


def detach() -> None:
    for name in _properties():
        delattr(TimelineMarker, name)
