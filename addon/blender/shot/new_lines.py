"""Gives a character a line from typed words or a recording, and changes a line's words."""

import math
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from bpy.types import Object, Scene

from ...audio.analysis import analyse_lines
from ...errors import MienError, Warn
from ...formats import speech_files
from ...formats.speech_files import RecordingOptions
from ...jobs import Job, in_thread, scale_progress
from ...model.sound import Line
from ..common import compat, stored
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


def analysed(face: Object, source: Source, warn: Warn) -> Job[Line]:
    """Speak or read the line, and find its sounds. This changes nothing."""
    voice, context = speech_settings(face).as_voice(), read_context()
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
    scene.frame_end = max(scene.frame_end, math.ceil(compat.strip_frames(strip)[2]))
    return strip


def retype(scene: Scene, face: Object, strip: Any, text: str, warn: Warn) -> Job[None]:
    """Speak a typed line anew, or hear a recording anew. The strip and its direction stay."""
    if not text.strip():
        raise MienError("type the line's words")
    about = stored.DIALOGUE.load(strip)
    options = RecordingOptions(text, heard_as="song" if about.get("is_music") else "speech")
    line = yield from analysed(
        face, Source(options, None, None if about.get("is_spoken") else strip), warn
    )
    yield 1.0
    line_markers.hide_of(scene, strip)
    if about.get("is_spoken"):
        sound_strips.replace_sound(scene, strip, line, about.get("text", ""))
    add(scene, face, line, 0, strip)
