"""Gives a character a line from typed words or a recording, and changes a line's words."""

import math
from dataclasses import astuple, dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

from bpy.types import Object, Scene

from ...audio.analysis import analyse_lines
from ...behaviour.line_acting import Direction, checked
from ...errors import MienError, Warn
from ...formats import speech_files
from ...formats.speech_files import RecordingOptions
from ...jobs import Job, in_thread, scale_progress
from ...model.emotions import place_of
from ...model.sound import Line
from ..common import compat, ownership, stored
from ..settings import speech_settings
from ..sound import sound_strips
from . import dialogue_strips, line_markers
from .script_context import read_context


@dataclass(frozen=True)
class Source:
    """A recording, or a strip that plays one. With neither, the transcript is spoken."""

    options: RecordingOptions = field(default_factory=RecordingOptions)
    recording: Path | None = None
    strip: Any = None
    direction: Direction = field(default_factory=Direction)


def analysed(face: Object, source: Source, warn: Warn) -> Job[Line]:
    """Speak or read the line, and find its sounds. This changes nothing."""
    feeling = place_of(source.direction.emotion, source.direction.intensity)
    voice, context = replace(speech_settings(face).as_voice(), feeling=feeling), read_context()
    if source.strip:
        line = dialogue_strips.line_of(source.strip, source.options, context, warn)
    elif source.recording:
        warnings: list[str] = []
        arguments = source.recording, source.options, context, warnings.append
        line = yield from in_thread(partial(speech_files.read_recording, *arguments))
        for message in warnings:
            warn(message)
    elif source.options.transcript.strip():
        line = yield from in_thread(partial(context.speak, source.options.transcript, voice))
    else:
        raise MienError("type what to say, or choose a recording or a strip")
    found = yield from scale_progress(analyse_lines([line], voice.language, warn), 0.0, 0.99)
    return found.get(line, line)


def add(scene: Scene, face: Object, line: Line, frame: int, strip: Any = None) -> Any:
    """Give the character a line, on the user's `strip` or a new one, within the frame range."""
    strip = dialogue_strips.add(scene, face, line, frame, strip)
    if line.file is None:
        stored.DIALOGUE.save(
            strip, stored.DIALOGUE.load(strip) | {"spoken": _as_spoken(face, strip)}
        )
    scene.frame_end = max(scene.frame_end, math.ceil(compat.strip_frames(strip)[2]))
    return strip


def _as_spoken(face: Object, strip: Any) -> str:
    """Return a signature that changes with a typed line's voice, and with any edit but a move."""
    origin, first, last = compat.strip_frames(strip)
    cut = first - origin, last - origin, compat.retiming_frames(strip)
    voice = astuple(speech_settings(face).as_voice())
    return ownership.signature(cut, voice, strip[stored.LINE_ANALYSIS.name])


def direct(scene: Scene, face: Object, strip: Any, direction: Direction, warn: Warn) -> Job[None]:
    """Direct a line. A typed one that is still as it was spoken is said anew, with the feeling."""
    direction = checked(direction, dialogue_strips.analysis_of(strip))
    about, before = stored.DIALOGUE.load(strip), dialogue_strips.direction_of(strip)
    is_untouched = about.get("spoken") == _as_spoken(face, strip) and not line_markers.has_edits(
        scene
    )
    if is_untouched and place_of(*direction[:2]) != place_of(*before[:2]):
        yield from retype(scene, face, strip, about["text"], warn, direction)
    yield 1.0
    dialogue_strips.direct(strip, direction)


def retype(
    scene: Scene,
    face: Object,
    strip: Any,
    text: str,
    warn: Warn,
    direction: Direction | None = None,
) -> Job[None]:
    """Speak a typed line anew, or hear a recording anew. The strip and its direction stay."""
    if not text.strip():
        raise MienError("type the line's words")
    about = stored.DIALOGUE.load(strip)
    options = RecordingOptions(text, heard_as="song" if about.get("is_music") else "speech")
    recorded = None if about.get("is_spoken") else strip
    direction = direction or dialogue_strips.direction_of(strip)
    line = yield from analysed(face, Source(options, None, recorded, direction), warn)
    yield 1.0
    line_markers.hide_of(scene, strip)
    if about.get("is_spoken"):
        sound_strips.replace_sound(scene, strip, line, about.get("text", ""))
    add(scene, face, line, 0, strip)
