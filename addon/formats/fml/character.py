"""FML's elements for who the character is and what it feels: `param`, `cue`, `emotion`, `mark`."""

from typing import Any

from ...errors import quoted, unknown
from ...model.emotions import emotion_name
from ...model.gestures import GESTURES
from ...model.moves import MARK_KINDS, EmotionEvent, Mark, TraitChange
from ...model.persona import CUE_SETTINGS, OPTIONS, TRAITS, Persona, as_persona, setting_name
from ..library import Library
from ..xml_tree import COMMON, Element

_WHOLE_SHOT = ("character", *OPTIONS)
_PARAMETERS = [name.replace("_", "-") for name in (*TRAITS, *_WHOLE_SHOT)]


def is_gesture(element: Element) -> bool:
    """Say whether a `param` is a gesture, and not a trait or an option."""
    if element.attributes.get("type", "").lower() == "comp":
        return True
    name = element.required("name")
    if name.lower() not in GESTURES and setting_name(name) not in (*TRAITS, *_WHOLE_SHOT):
        element.fail(unknown("parameter", name, [*_PARAMETERS, *GESTURES]))
    return name.lower() in GESTURES


def is_profile(element: Element) -> bool:
    """Say whether an element holds for the whole shot, wherever it stands."""
    if element.tag == "param" and not is_gesture(element):
        return setting_name(element.required("name")) in _WHOLE_SHOT
    return element.tag in ("cue", "mood")


def read_profile(element: Element, library: Library) -> Persona:
    if element.tag == "cue":
        return _cue(element)
    element.allow_only(("name", "type", "value", "id"))
    if element.tag == "mood":
        return as_persona(moods={element.required("type", "name"): element.percentage("value")})
    name, value = setting_name(element.required("name")), element.required("value")
    if name == "character":
        return library.character(value).whole()
    if name.endswith("_threshold"):
        return as_persona(options={name: element.number("value", (0, 200)) / 100})
    return as_persona(
        options={name: element.seconds("value") if name == "mood_interval" else value}
    )


def _cue(element: Element) -> Persona:
    element.allow_only(("type", "name", "id", *CUE_SETTINGS))
    given = element.attributes
    settings: dict[str, Any] = {name: given[name] for name in CUE_SETTINGS if name in given}
    if "strength" in given:
        settings["strength"] = element.number("strength", (0, 200)) / 100
    if "duration" in given:
        settings["duration"] = element.seconds("duration")
    if "frequency" in given:
        settings["frequency"] = element.number("frequency", (0, float("inf")))
    return as_persona(cues={element.required("type", "name"): settings})


def read_trait(element: Element) -> TraitChange:
    element.allow_only((*COMMON, "type", "value", "release"))
    name = setting_name(element.required("name"))
    value = element.number("value", (100 * TRAITS[name][0], 100 * TRAITS[name][1])) / 100
    return TraitChange(traits={name: value}, release=element.seconds("release"))


def read_emotion(element: Element) -> EmotionEvent:
    element.allow_only((*COMMON, "type", "value"))
    name = emotion_name(element.required("type", "name"))
    return EmotionEvent(emotion=name, intensity=element.percentage("value"))


def read_mark(element: Element) -> Mark:
    element.allow_only((*COMMON, "type", "value"))
    written = element.required("type").lower()
    if (kind := next((kind for kind in MARK_KINDS if kind == written), None)) is None:
        element.fail(f"a mark is an impulse or an emphasis, not {quoted(written)}")
    return Mark(kind=kind, strength=element.percentage("value"))
