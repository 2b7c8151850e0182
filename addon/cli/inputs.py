"""Reads the command line's inputs, loading Blender only if a recording has to be decoded."""

import glob
import os
from argparse import Namespace
from dataclasses import replace
from functools import partial
from pathlib import Path

from ..audio.speech import espeak, synthesis
from ..errors import MienError, Warn, quoted
from ..formats import readers, speech_files
from ..formats.read_context import DEFAULT_FPS, ReadContext
from ..formats.speech_files import RecordingOptions
from ..jobs import Progress, finish, in_thread
from ..model.cleanup import Cleanup
from ..model.clip import Clip
from ..model.events import Inputs, make_event, parse_event
from ..model.sound import Audio
from ..model.timeline import Script
from . import batch
from .console import Console


def require_blender() -> None:
    try:
        import bpy  # noqa: F401
    except ImportError as error:
        cause = f"Blender's bpy module cannot be loaded ({error}); the README lists what it needs"
        raise MienError(cause) from error


def expanded(paths: list[Path]) -> list[Path]:
    """Expand patterns such as `lines/*.wav`, which Windows' shells leave to the program."""
    found: list[Path] = []
    for path in paths:
        matches = [] if os.path.lexists(path) else sorted(glob.glob(str(path)))
        found += [*map(Path, matches)] or [path]
    return found


def read_context(progress: Progress | None = None) -> ReadContext:
    def decode(path: Path, warn: Warn) -> Audio:
        require_blender()
        from ..blender.sound import decoding

        return decoding.decode_voice(path, warn)

    def capture(path: Path, neutral_time: float | None, warn: Warn) -> Clip:
        require_blender()
        from ..capture import video

        watching = in_thread(partial(video.capture, path, neutral_time, warn))
        return finish(watching, progress)

    return ReadContext(
        speak=synthesis.synthesize_line,
        check_speech=synthesis.check,
        decode=decode,
        capture=capture,
    )


def read_scripts(options: Namespace, names: list[str], console: Console) -> dict[str, Script]:
    context = replace(read_context(console.progress("watching")), fps=options.fps or DEFAULT_FPS)
    if options.language is not None:
        espeak.require_language(options.language)
        context = replace(context, voice_changes={"language": options.language})
    if options.voice:
        context = replace(
            context, voice_changes={**context.voice_changes, "variant": options.voice}
        )
    given = RecordingOptions(language=options.language, heard_as=options.hear_as)
    if options.transcript:
        if sum(map(readers.is_recording, options.inputs)) != 1:
            raise MienError("a transcript goes with exactly one recording", options.transcript)
        given = speech_files.with_words_file(given, options.transcript)
    cleanup = Cleanup(options.neutral, options.gain, options.smoothing)
    amounts = {name: getattr(options, name) for name in ("heard_emotion", "speech_motion")}
    traits = {name: by for name, by in amounts.items() if by is not None}
    scripts, captured = {}, tuple(options.regions.split(",")) if options.capture else None
    for name, path in zip(names, options.inputs, strict=True):
        with batch.skipping(options.keep_going, console):
            recording = _with_own_words(path, given)
            reading = readers.ReadOptions(recording, cleanup, captured)
            scripts[name] = readers.read(path, context, reading).with_traits(traits)
    batch.require_any(scripts)
    for message in (message for script in scripts.values() for message in script.warnings):
        console.warn(message)
    return scripts


def _with_own_words(path: Path, options: RecordingOptions) -> RecordingOptions:
    """Take `line.txt` beside `line.wav` for its transcript, so that a batch needs no options."""
    words = path.with_suffix(".txt")
    has_words = options.transcript or options.timings
    if not has_words and os.path.isfile(words) and words != path and readers.is_recording(path):
        return speech_files.with_words_file(options, words)
    return options


def events_and_data(options: Namespace) -> Inputs:
    for item in options.data:
        if "=" not in item:
            raise MienError(f"data is written NAME=TEXT, not {quoted(item)}")
    data = (make_event(*item.split("=", 1)) for item in options.data)
    return Inputs(tuple(map(parse_event, options.event)), tuple(data))
