"""Lines from files: a recording, the timings of one, or both."""

import os
import re
from dataclasses import dataclass, replace
from pathlib import Path

from ..errors import MienError, Warn, located, unknown
from ..model.phones import Phone
from ..model.sound import HEARD_AS, AudioAnalysis, Line
from . import rhubarb, textgrid
from .files import read_text
from .json_documents import read_document
from .read_context import ReadContext
from .suffixes import AUDIO
from .xml_tree import parse_tree

MAX_BYTES = 64 * 2**20


@dataclass(frozen=True)
class RecordingOptions:
    transcript: str = ""
    timings: Path | None = None
    language: str | None = None  # None stands for the character's own.
    heard_as: str = "auto"


def with_words_file(options: RecordingOptions, path: Path) -> RecordingOptions:
    """Add a file's words to the options, whether it holds a transcript or timings."""
    text = read_text(path, MAX_BYTES)
    is_timed = re.match(
        r'\s*("?[\d.,]+"?[\s,;]+"?[A-HXa-hx]"?\s*\n|{|<\?xml|<rhubarb|.{0,20}ooTextFile)',
        text,
        re.IGNORECASE,
    )
    if not text.strip():
        raise MienError("there are no words in it", path)
    return replace(options, timings=path) if is_timed else replace(options, transcript=text)


def read_recording(path: Path, options: RecordingOptions, context: ReadContext, warn: Warn) -> Line:
    if options.heard_as not in HEARD_AS:
        raise MienError(unknown("kind of sound", options.heard_as, HEARD_AS))
    if context.decode is None:
        raise MienError("recordings cannot be read here", path)
    audio = context.decode(path)
    phones = _parse_timings(options.timings, warn)[0] if options.timings else []
    if phones and phones[-1].end > audio.seconds + 0.5:
        warn(located(f"these timings run on after the end of {path.name}", options.timings))
    return Line(
        audio.seconds,
        path,
        None,
        audio,
        path,
        options.transcript,
        options.language,
        options.heard_as,
        tuple(phones),
    )


def read_timings(path: Path, context: ReadContext, warn: Warn) -> Line:
    """Read a file of timings, with its recording if that lies beside it."""
    phones, seconds, named = _parse_timings(path, warn)
    if not phones:
        warn(located("nothing is said in it", path))
    beside = [path.parent / named, *(path.with_suffix(suffix) for suffix in AUDIO[:6])]
    if phones and context.decode and (sound := next(filter(os.path.isfile, beside), None)):
        try:
            audio = context.decode(sound)
            return Line(
                max(seconds, audio.seconds), sound, None, audio, sound, timed_phones=tuple(phones)
            )
        except MienError as error:
            warn(f"{error}; the timings play without it")
    return Line(max([seconds, *(phone.end for phone in phones)]), path, AudioAnalysis(phones))


def _parse_timings(path: Path, warn: Warn) -> tuple[list[Phone], float, str]:
    text = read_text(path, MAX_BYTES)
    opening = text.lstrip("\ufeff \n\t")[:200].lower()
    if opening.startswith("{"):
        return read_document(path, rhubarb.from_json)
    if opening.startswith("<"):
        return rhubarb.from_xml(parse_tree(text, str(path)))
    if "ootextfile" in opening or path.suffix.lower() == ".textgrid":
        return *textgrid.parse(text, path, warn), ""
    return rhubarb.from_tsv(text, path)
