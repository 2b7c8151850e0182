"""Rhubarb Lip Sync's mouth cues, as JSON, TSV or XML."""

import re
from collections.abc import Iterable
from itertools import pairwise
from typing import Any, NamedTuple

from ..errors import BadEntry, MienError, Source, Warn, located, quoted
from ..model.events import MAX_SECONDS
from ..model.phones import SILENCE, UNMEASURED, Phone
from .files import plain_spaces
from .xml_tree import Element

# A phone that looks like each shape. B is most consonants, and "ee".
_PHONES = {
    "A": "M",
    "B": "IH",
    "C": "EH",
    "D": "AA",
    "E": "AO",
    "F": "UW",
    "G": "F",
    "H": "L",
    "X": SILENCE,
}
_QUIET = {"B": 0.3, "D": 1.0}
# These are the phones, the length, and the name of the sound's file.
Cues = tuple[list[Phone], float, str]


class Row(NamedTuple):
    line: int
    time: str
    shape: str


def _seconds(written: Any) -> float:
    text = str(written).strip().replace(",", ".")
    if (
        not re.fullmatch(r"(\d{1,9}\.?\d{0,20}|\.\d{1,20})([eE][-+]?\d\d?)?", text)
        or float(text) > MAX_SECONDS
    ):
        raise MienError(f"expected a time within an hour, not {quoted(written)}")
    return float(text)


def _cue(start: Any, end: Any, shape: Any) -> Phone:
    if (letter := str(shape).strip().upper()) not in _PHONES:
        raise MienError(f"unknown mouth shape {quoted(shape)}; they are A to H, and X")
    if _seconds(end) < _seconds(start):
        raise MienError(f"this cue ends at {end} s, before it starts at {start} s")
    stress = 1.0 if letter == "D" else 0.5  # The widest mouth is a stressed vowel's.
    force = _QUIET.get(letter, UNMEASURED)
    return Phone(_PHONES[letter], _seconds(start), _seconds(end), stress, force)


def _finished(cues: Iterable[Phone], sound: Any = "") -> Cues:
    if not (phones := sorted(cues, key=lambda phone: phone.start)):
        raise MienError("there are no mouth cues in it")
    spoken = [phone for phone in phones if phone.name != SILENCE and phone.end > phone.start]
    return spoken, max(phone.end for phone in phones), re.split(r"[\\/]", str(sound))[-1].strip()


def _lower(entries: Any) -> dict[str, Any]:
    return (
        {name.lower(): value for name, value in entries.items()}
        if isinstance(entries, dict)
        else {}
    )


def from_json(document: Any) -> Cues:
    if not isinstance(rows := _lower(document).get("mouthcues"), list):
        raise MienError('expected Rhubarb\'s JSON, with a list of "mouthCues"')
    cues = []
    for count, row in enumerate(map(_lower, rows)):
        try:
            cues.append(_cue(row.get("start"), row.get("end"), row.get("value")))
        except MienError as error:
            raise BadEntry(error.cause, '"start"', count) from error
    return _finished(cues, _lower(_lower(document).get("metadata")).get("soundfile", ""))


def from_xml(root: Element) -> Cues:
    parts = [part for section in root.children[0].children for part in section.children]
    cues = []
    for cue in (part for part in parts if part.tag == "mouthcue"):
        with cue.locate_errors():
            cues.append(_cue(cue.required("start"), cue.required("end"), cue.text))
    with root.locate_errors():
        return _finished(cues, next((part.text for part in parts if part.tag == "soundfile"), ""))


def from_tsv(text: str, source: Source, warn: Warn) -> Cues:
    """Read cues from rows, of which each starts a cue and the last marks the end."""
    return from_starts(timed_rows(text, source, warn), source)


def timed_rows(text: str, source: Source, warn: Warn) -> list[Row]:
    """Return the rows of a file that has a time and a mouth shape on each line."""
    lines = (line.strip(" \t,;\x1a") for line in plain_spaces(text).replace('"', "").split("\n"))
    filled = [row for row in enumerate(lines, 1) if row[1] and not row[1].startswith("#")]
    if len(filled) > 1 and re.fullmatch(r"[\d.,]+", filled[-1][1]):
        warn(located("the last row is cut off, and is left out", source, filled.pop()[0]))
    rows = []
    for number, line in filled:
        if not (found := re.fullmatch(r"(-?[\d.,]*\d(?:[eE][-+]?\d+)?)[\s,;]+(\w+)", line)):
            cause = f"expected a time and a mouth shape, not {quoted(line)}"
            raise MienError(cause, source, number)
        rows.append(Row(number, found[1], found[2]))
    return rows


def from_starts(rows: Iterable[Row], source: Source) -> Cues:
    starts: list[Phone] = []
    for line, time, shape in rows:
        try:
            starts.append(_cue(time, time, shape))
            if len(starts) > 1 and starts[-1].start < starts[-2].start:
                raise MienError(f"the time goes back to {time} s")
        except MienError as error:
            raise MienError(error.cause, source, line) from error
    if len(starts) < 2:
        raise MienError("there are no mouth cues in it", source)
    return _finished(cue._replace(end=following.start) for cue, following in pairwise(starts))
