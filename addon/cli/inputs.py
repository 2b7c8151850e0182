"""Reads the command line's inputs, loading Blender only if a recording has to be decoded."""

from argparse import Namespace
from pathlib import Path

from ..audio.speech import espeak, synthesis
from ..errors import MienError, quoted
from ..formats import readers, speech_files, suffixes
from ..formats.read_context import ReadContext
from ..formats.speech_files import RecordingOptions
from ..model.cleanup import Cleanup
from ..model.events import Inputs, make_event, parse_event
from ..model.sound import Audio
from ..model.timeline import Script
from .console import Console


def require_blender() -> None:
    try:
        import bpy  # noqa: F401
    except ImportError as error:
        cause = f"Blender's bpy module cannot be loaded ({error}); the README lists what it needs"
        raise MienError(cause) from error


def _decode(path: Path) -> Audio:
    require_blender()
    from ..blender.animation.audio.decoding import decode

    return decode(path)


def read_context(language: str | None = None) -> ReadContext:
    return ReadContext(
        speak=synthesis.synthesize_line,
        check_speech=espeak.check,
        decode=_decode,
        voice_changes={} if language is None else {"language": language},
    )


def read_scripts(options: Namespace, console: Console) -> list[Script]:
    recording = RecordingOptions(language=options.language, heard_as=options.hear_as)
    if options.transcript:
        if sum(path.suffix.lower() in suffixes.AUDIO for path in options.inputs) != 1:
            raise MienError("a transcript goes with exactly one recording", options.transcript)
        recording = speech_files.with_words_file(recording, options.transcript)
    context = read_context(options.language)
    cleanup = Cleanup(options.neutral, options.gain, options.smoothing)
    scripts = [
        readers.read(path, context, readers.ReadOptions(_with_own_words(path, recording), cleanup))
        for path in options.inputs
    ]
    for message in (message for script in scripts for message in script.warnings):
        console.warn(message)
    return scripts


def _with_own_words(path: Path, options: RecordingOptions) -> RecordingOptions:
    """Take `line.txt` beside `line.wav` for its transcript, so that a batch needs no options."""
    words = path.with_suffix(".txt")
    has_words = options.transcript or options.timings
    if path.suffix.lower() in suffixes.AUDIO and not has_words and words.is_file():
        return speech_files.with_words_file(options, words)
    return options


def events_and_data(options: Namespace) -> Inputs:
    for item in options.data:
        if "=" not in item:
            raise MienError(f"data is written NAME=TEXT, not {quoted(item)}")
    data = (make_event(*item.split("=", 1)) for item in options.data)
    return Inputs(tuple(map(parse_event, options.event)), tuple(data))
