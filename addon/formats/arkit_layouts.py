"""ARKit takes that are no CSV, rewritten as the lines of one: Face Cap's text, and JSON."""

import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ..errors import MienError
from . import arkit_takes, capture_clock
from .files import read_lines
from .json_documents import read_document

FACE_CAP_OPENING = r'("?info"?[,;\t].*\n)*"?bs"?[,;\t]'
JSON_OPENING = r'((```|//).*\n)*[\[{](?s:.*?)(facsNames|weightMat|jaw_?Open|eye_?Blink_?(L|Left))"'
_MAX_JSON_BYTES = 64 * 2**20
_NAME_KEYS = ("categoryName", "category_name", "name")
_VALUE_KEYS = ("score", "value", "weight")
_RATE_KEYS = ("exportfps", "fps", "framerate", "frame_rate")
Lines = Iterator[tuple[int, str]]


def face_cap_lines(path: Path) -> Lines:
    """Yield a Face Cap take as the numbered lines of a table.

    A `bs` line names the shapes. Each `k` line has a time, 10 numbers, and then their values. The
    numbers are the head's place and its turns about X, Y and Z in degrees, and the eyes' turns,
    which the eyeLook shapes repeat. X is to the face's left, Y up and Z forward.
    """
    for number, line in read_lines(path):
        separator = max(",;\t", key=line.count)
        kind, *cells = (cell.strip(' "') for cell in line.split(separator))
        if kind.lower() == "bs":
            names = ["time_ms", "HeadPitch", "HeadYaw", "HeadRoll", *filter(None, cells)]
            yield number, separator.join(names)
        elif kind.lower() == "k":
            turns = map(_radians, cells[4:7], (-1, 1, -1))
            yield number, separator.join([*cells[:1], *turns, *cells[11:]])


def _radians(degrees: str, sign: int) -> str:
    try:
        return str(sign * math.radians(float(degrees.replace(",", "."))))
    except ValueError:  # The table will say what is wrong with it, and where.
        return degrees


def json_lines(path: Path) -> Lines:
    """Return a JSON take as the numbered lines of a table.

    The header is line 0, and each frame's line is its number, from 1.
    """
    return iter(read_document(path, _as_lines, _MAX_JSON_BYTES))


def _as_lines(document: Any) -> list[tuple[int, str]]:
    entries = document if isinstance(document, dict) else {"frames": document}
    lists = [value for value in entries.values() if isinstance(value, list) and value]
    names = next(filter(_names_shapes, lists), [])
    for number, row in enumerate(
        rows if isinstance(rows := entries.get("weightMat"), list) else (), 1
    ):
        if names and isinstance(row, list) and len(row) != len(names):
            raise MienError(f"frame {number} has {len(row)} values for {len(names)} names")
    takes = ([dict(_numbers(frame, names)) for frame in value] for value in lists)
    if not (
        frames := next((take for take in takes if any(map(arkit_takes.shapes_in, take))), None)
    ):
        raise MienError("there are no frames of ARKit's shapes in it")
    if "numFrames" in entries and str(entries["numFrames"]) != str(len(frames)):
        raise MienError(f"it has {len(frames)} frames, but numFrames says {entries['numFrames']}")
    header = [*dict.fromkeys(name for frame in frames for name in frame)]
    header = [
        *filter(capture_clock.is_clock, header),
        *arkit_takes.shapes_in(header),
        *arkit_takes.turns_in(header),
    ]
    rates = [f"fps {value}" for key, value in entries.items() if key.lower() in _RATE_KEYS]
    # A row is numbered, so that one whose face is lost is not taken for a blank line.
    lines = (
        ",".join([str(number), *(str(frame.get(name, "")) for name in header)])
        for number, frame in enumerate(frames)
    )
    return [*((0, line) for line in [*rates, ",".join(["index", *header])]), *enumerate(lines, 1)]


def _names_shapes(values: list[Any]) -> bool:
    names = [value.lower() for value in values if isinstance(value, str)]
    return len(names) == len(values) and bool(arkit_takes.shapes_in(names))


def _numbers(value: Any, names: list[str], key: str = "") -> Iterator[tuple[str, Any]]:
    """Yield each value in a frame with its lower-case name, however it is nested."""
    if isinstance(value, dict):
        name = next((value[one] for one in _NAME_KEYS if one in value), None)
        weight = next((value[one] for one in _VALUE_KEYS if one in value), None)
        for inner, part in (value if None in (name, weight) else {str(name): weight}).items():
            yield from _numbers(part, names, inner)
    elif isinstance(value, list):
        is_row = len(value) == len(names) and not isinstance(next(iter(value), 0), list | dict)
        for place, part in enumerate(value):
            yield from _numbers(part, names, names[place] if is_row else "")
    elif key and value is not None:
        yield key.lower(), value
