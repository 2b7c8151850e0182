"""FML's `talk` and `play`."""

import os
from dataclasses import replace

from ...errors import Warn, quoted
from ...model.sound import VOICE_LIMITS, Line, Voice
from .. import speech_files
from ..read_context import ReadContext
from ..xml_tree import COMMON, Element

VOICE_SETTINGS = ("voice", "language", "rate", "pitch")


def changed_voice(voice: Voice, element: Element, names: dict[str, str]) -> Voice:
    """`names` has the attribute that holds each setting."""
    for setting, name in names.items():
        if setting in VOICE_LIMITS:
            voice = replace(voice, **{setting: element.number(name, VOICE_LIMITS[setting])})  # type: ignore[arg-type]
        elif setting == "voice":
            voice = replace(voice, variant=element.required(name))
        else:
            voice = replace(voice, language=element.required(name))
    return voice


def own_voice(element: Element, usual: Voice) -> Voice:
    given = {name: name for name in VOICE_SETTINGS if name in element.attributes}
    return changed_voice(usual, element, given)


def read_line(element: Element, context: ReadContext, warn: Warn) -> Line | None:
    """None where there is nothing to say yet, or a sound to play is missing."""
    is_talk, given = element.tag == "talk", element.attributes
    element.allow_only(
        (*COMMON, "file", "timings", *(VOICE_SETTINGS if is_talk else ("type", "language")))
    )
    voice, text = own_voice(element, context.voice), element.text.strip()
    timings = context.file(given["timings"]) if given.get("timings") else None
    if is_talk and not given.get("file"):
        if timings:
            return speech_files.read_timings(timings, context, warn)
        return context.speak(text, voice) if text else None
    path = context.file(element.required("file"))
    if not is_talk and not os.path.exists(path):
        warn(element.located(f"<play> is skipped: there is no file {quoted(given['file'])}"))
        return None
    heard_as = "speech" if is_talk else given.get("type", "auto").lower()
    return speech_files.read_recording(
        path, speech_files.RecordingOptions(text, timings, voice.language, heard_as), context, warn
    )
