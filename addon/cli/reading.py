"""The command line's inputs as timelines, loading Blender only if a recording needs it."""

from argparse import Namespace
from pathlib import Path

from ..behaviour import listening
from ..errors import MienError, quoted
from ..face import events
from ..face.cleanup import Cleanup
from ..face.sound import Audio, Voice
from ..face.timeline import Timeline
from ..formats import channel_table, fap, lines, sources, suffixes
from ..formats.surroundings import Surroundings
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
    from ..blender.decoding import decode

    return decode(path)


def surroundings(language: str = Voice.language) -> Surroundings:
    return Surroundings(speak=listening.spoken, decode=_decode, voice=Voice(language))


def scripts(options: Namespace, console: Console) -> list[Timeline]:
    how = lines.Listening(language=options.language, heard_as=options.hear_as)
    if options.transcript:
        if sum(path.suffix.lower() in suffixes.AUDIO for path in options.inputs) != 1:
            raise MienError("a transcript goes with exactly one recording", options.transcript)
        how = lines.with_words(how, options.transcript)
    cleanup = Cleanup(options.neutral, options.gain, options.smoothing)
    timelines = [
        sources.read(
            path, surroundings(options.language), sources.Options(_own_words(path, how), cleanup)
        )
        for path in options.inputs
    ]
    for message in (message for timeline in timelines for message in timeline.warnings):
        console.warn(message)
    return timelines


def _own_words(path: Path, how: lines.Listening) -> lines.Listening:
    """`line.txt` beside `line.wav` is its transcript, so a folder of lines needs no options."""
    words = path.with_suffix(".txt")
    is_wanted = path.suffix.lower() in suffixes.AUDIO and not how.transcript and not how.timings
    return lines.with_words(how, words) if is_wanted and words.is_file() else how


def inputs(options: Namespace) -> events.Inputs:
    for item in options.data:
        if "=" not in item:
            raise MienError(f"data is written NAME=TEXT, not {quoted(item)}")
    data = (events.checked(*item.split("=", 1)) for item in options.data)
    return events.Inputs(tuple(map(events.parse_event, options.event)), tuple(data))
