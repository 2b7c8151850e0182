"""The command line's inputs as timelines, loading Blender only if a recording needs it."""

from argparse import Namespace
from pathlib import Path

from ..audio.speech import synthesis
from ..errors import MienError, quoted
from ..formats import channel_table, fap, readers, speech_files, suffixes
from ..formats.read_context import ReadContext
from ..model import events
from ..model.cleanup import Cleanup
from ..model.sound import Audio, Voice
from ..model.timeline import Timeline
from .console import Console

WRITERS = {".csv": channel_table.write, ".fap": fap.write}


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


def read_context(language: str = Voice.language) -> ReadContext:
    return ReadContext(speak=synthesis.synthesize_line, decode=_decode, voice=Voice(language))


def scripts(options: Namespace, console: Console) -> list[Timeline]:
    how = speech_files.RecordingOptions(language=options.language, heard_as=options.hear_as)
    if options.transcript:
        if sum(path.suffix.lower() in suffixes.AUDIO for path in options.inputs) != 1:
            raise MienError("a transcript goes with exactly one recording", options.transcript)
        how = speech_files.with_words_file(how, options.transcript)
    cleanup = Cleanup(options.neutral, options.gain, options.smoothing)
    timelines = [
        readers.read(
            path,
            read_context(options.language),
            readers.ReadOptions(_own_words(path, how), cleanup),
        )
        for path in options.inputs
    ]
    for message in (message for timeline in timelines for message in timeline.warnings):
        console.warn(message)
    return timelines


def _own_words(path: Path, how: speech_files.RecordingOptions) -> speech_files.RecordingOptions:
    """`line.txt` beside `line.wav` is its transcript, so a folder of lines needs no options."""
    words = path.with_suffix(".txt")
    is_wanted = path.suffix.lower() in suffixes.AUDIO and not how.transcript and not how.timings
    return speech_files.with_words_file(how, words) if is_wanted and words.is_file() else how


def inputs(options: Namespace) -> events.Inputs:
    for item in options.data:
        if "=" not in item:
            raise MienError(f"data is written NAME=TEXT, not {quoted(item)}")
    data = (events.make_event(*item.split("=", 1)) for item in options.data)
    return events.Inputs(tuple(map(events.parse_event, options.event)), tuple(data))
