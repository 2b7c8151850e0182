"""Reads FML's `talk` and `play` elements."""

import os
from pathlib import Path
from typing import NamedTuple

from ...errors import Warn, quoted
from ...model.sound import VOICE_LIMITS, Line, Voice, VoiceChanges
from .. import speech_files
from ..read_context import ReadContext
from ..xml_tree import COMMON, Element

# Each of FML's voice settings is one of `Voice`'s fields.
VOICE_FIELDS = {
    "voice": "variant",
    "language": "language",
    "rate": "rate",
    "pitch": "pitch",
    "speaker": "speaker",
}


class Speech(NamedTuple):
    """Text that is spoken when the script is performed, in the character's voice with changes."""

    text: str
    voice_changes: VoiceChanges
    data_name: str | None  # The data of this name replaces the text, once there is any.


def voice_change(element: Element, setting: str, attribute: str) -> VoiceChanges:
    """Read one voice setting from one of an element's attributes."""
    if setting in VOICE_LIMITS:
        return {setting: element.number(attribute, VOICE_LIMITS[setting])}
    return {VOICE_FIELDS[setting]: element.required(attribute)}


def read_sound(element: Element, context: ReadContext, warn: Warn) -> Line | Speech:
    """Return a line from a file, or text to speak."""
    is_talk, given = element.tag == "talk", element.attributes
    element.allow_only(
        (*COMMON, "file", "timings", *(VOICE_FIELDS if is_talk else ("type", "language")))
    )
    changes, text = dict(context.voice_changes), element.text.strip()
    for setting in (setting for setting in VOICE_FIELDS if setting in given):
        changes |= voice_change(element, setting, setting)
    if given.get("voice", "").lower().endswith(".onnx"):
        changes["variant"] = str(context.file(given["voice"]))
    timings = _named_file(element, "timings", context) if given.get("timings") else None
    if is_talk and not given.get("file"):
        if timings:
            return speech_files.read_timings(timings, context, warn)
        if text:
            context.check_speech(text, Voice().changed(changes))
        return Speech(text, changes, given.get("name"))
    path = _named_file(element, "file", context)
    heard_as = "speech" if is_talk else given.get("type", "auto").lower()
    options = speech_files.RecordingOptions(text, timings, changes.get("language"), heard_as)
    return speech_files.read_recording(path, options, context, warn)


def _named_file(element: Element, attribute: str, context: ReadContext) -> Path:
    written = element.required(attribute)
    if not os.path.exists(path := context.file(written)):
        element.fail(f"there is no file {quoted(written)}")
    return path
