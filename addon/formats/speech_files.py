"""Lines from files: a recording, the timings of one, or both."""

import os
import re
import statistics
from dataclasses import dataclass, replace
from pathlib import Path

from ..errors import MienError, Warn, located, unknown
from ..model.sound import HEARD_AS, Audio, AudioAnalysis, Line
from . import moho, rhubarb, textgrid, transcripts
from .files import opening_text, plain_spaces, read_text
from .json_documents import read_document
from .read_context import ReadContext
from .suffixes import AUDIO
from .xml_tree import parse_tree

MAX_BYTES = 64 * 2**20
# These are how JSON, a TextGrid, Moho's switches, and Rhubarb's XML and rows begin.
TIMINGS_OPENING = (
    r'\{\s*["}\u201c]|.{0,20}ooTextFile|"?MohoSwitch|(?=<)(?s:.{0,1000}?)<rhubarbResult'
    r'|"?[\d.,]+(e[-+]?\d+)?"?[ \t,;]+"?[A-HX]"?[ \t,;]*(\n|$)'
)
_MAX_TYPICAL_SECONDS = 1.5  # No speaker holds most sounds for this long.


@dataclass(frozen=True)
class RecordingOptions:
    transcript: str = ""
    timings: Path | None = None
    language: str | None = None  # None stands for the character's own.
    heard_as: str = "auto"


def with_words_file(options: RecordingOptions, path: Path) -> RecordingOptions:
    """Add a file's words to the options, whether it holds a transcript or timings."""
    if re.match(TIMINGS_OPENING, opening_text(path) or "", re.IGNORECASE):
        return replace(options, timings=path)
    if not (text := read_text(path, MAX_BYTES)).strip():
        raise MienError("there are no words in it", path)
    return replace(options, transcript=text)


def read_recording(path: Path, options: RecordingOptions, context: ReadContext, warn: Warn) -> Line:
    if options.heard_as not in HEARD_AS:
        raise MienError(unknown("kind of sound", options.heard_as, HEARD_AS))
    if context.decode is None:
        raise MienError("recordings cannot be read here", path)
    audio = context.decode(path, warn)
    phones = _parse_timings(options.timings, audio, context, warn)[0] if options.timings else []
    if phones and phones[-1].end > audio.seconds + 0.5:
        warn(located(f"these timings run on after the end of {path.name}", options.timings))
    return Line(
        audio.seconds,
        path,
        None,
        audio,
        path,
        transcripts.spoken_words(options.transcript),
        options.language,
        options.heard_as,
        tuple(phones),
    )


def read_timings(path: Path, context: ReadContext, warn: Warn) -> Line:
    """Read a file of timings, with its recording if that lies beside it."""
    notes: list[str] = []
    phones, seconds, named = _parse_timings(path, None, context, notes.append)
    beside = [path.parent / named, *(path.with_suffix(suffix) for suffix in AUDIO)]
    if phones and context.decode and (sound := next(filter(os.path.isfile, beside), None)):
        line = read_recording(sound, RecordingOptions(timings=path), context, warn)
        return replace(line, seconds=max(line.seconds, line.timed_phones[-1].end))
    for note in notes:
        warn(note)
    if not phones:
        warn(located("nothing is said in it", path))
    return Line(max([seconds, *(phone.end for phone in phones)]), path, AudioAnalysis(phones))


def _parse_timings(
    path: Path, audio: Audio | None, context: ReadContext, warn: Warn
) -> rhubarb.Cues:
    cues = _parse_by_kind(path, audio, context, warn)
    lengths = [phone.end - phone.start for phone in cues[0]]
    if len(lengths) > 2 and (typical := statistics.median(lengths)) > _MAX_TYPICAL_SECONDS:
        cause = f"a typical sound in it lasts {typical:g} s; its times must be in seconds"
        raise MienError(f"{cause}, not in frames or milliseconds", path)
    return cues


def _parse_by_kind(
    path: Path, audio: Audio | None, context: ReadContext, warn: Warn
) -> rhubarb.Cues:
    text = read_text(path, MAX_BYTES)
    opening = plain_spaces(text).lstrip()[:200].lower()
    if not opening:
        raise MienError("this file is empty", path)
    if opening.startswith(("{", "[")) or re.search('"(mouthcues|metadata)"', opening):
        return read_document(path, rhubarb.from_json)
    if opening.startswith("<"):
        return rhubarb.from_xml(parse_tree(text, str(path)))
    if "mohoswitch" in opening:
        return moho.parse(text, path, context.fps, audio, warn)
    if "ootextfile" in opening or path.suffix.lower() == ".textgrid":
        return *textgrid.parse(text, path, warn), ""
    return rhubarb.from_tsv(text, path, warn)
