"""Tells by a capture's columns which kind it is, and reads it."""

from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

from ..errors import MienError, Warn, located
from ..model.channels import SPELLINGS
from ..model.clip import Clip
from . import arkit_layouts, arkit_takes, capture_clock, channel_table, openface
from .csv_table import Table
from .files import read_lines

_MAX_TYPED_SHAPES = 10
_EDGE = r"[,;\t|]"
_KNOWN = rf"(?:{capture_clock.TIME_NAME}|[\w.: ]*(?:jaw[_ ]?open|eye[_ ]?blink[\w ]*))"
# The header may follow up to twenty rows of titles.
CSV_OPENING = (
    rf'(.*\n){{0,20}}?([ "]*{_KNOWN}[ "]*{_EDGE}|.*?{_EDGE}[ "]*{_KNOWN}[ "]*({_EDGE}|\n))'
)


class Capture(NamedTuple):
    clip: Clip
    is_mixed: bool  # Mien wrote it, with the character's mood in it already.


def read_csv(path: Path, fps: float, warn: Warn) -> Capture:
    table = Table(path, read_lines(path), _header_rank, warn)
    clock, shapes = capture_clock.column_of(table.columns), arkit_takes.shapes_in(table.columns)
    channels = channel_table.channels_in(table.columns) - shapes.keys()
    # OpenFace's AU12_r is also how Mien spells the right side of AU12.
    is_openface = any(map(openface.is_its_alone, table.columns)) or (
        clock != "time" and channels and all(name.endswith("_r") for name in channels)
    )
    if is_openface and not shapes:
        return Capture(openface.read(table, fps), is_mixed=False)
    is_spelt_as_mien = all(name in SPELLINGS for name in shapes)
    turns = arkit_takes.turns_in(table.columns)
    is_miens = clock == "time" and is_spelt_as_mien and channels >= turns.keys()
    has_miens_channels = channels - turns.keys() and not (shapes and clock == "timecode")
    if has_miens_channels or (is_miens and (channels or not shapes)):
        return Capture(channel_table.read(table, fps), is_mixed=True)
    is_typed = is_miens and len(shapes) <= _MAX_TYPED_SHAPES
    return Capture(arkit_takes.read(table, fps, is_typed), is_mixed=is_miens)


def read_face_cap(path: Path, fps: float, warn: Warn) -> Capture:
    table = Table(path, arkit_layouts.face_cap_lines(path), _header_rank, warn)
    return Capture(arkit_takes.read(table, fps), is_mixed=False)


def read_json(path: Path, fps: float, warn: Warn) -> Capture:
    """Read a JSON take. Messages name its frames, where those of a table would name lines."""

    def warn_of_frame(message: str) -> None:
        line, _, cause = message.removeprefix(f"{path}:").partition(": ")
        warn(located(_in_frame(int(line), cause), path) if line.isdecimal() else message)

    lines = arkit_layouts.json_lines(path)
    try:
        table = Table(path, lines, _header_rank, warn_of_frame)
        return Capture(arkit_takes.read(table, fps), is_mixed=False)
    except MienError as error:
        raise MienError(_in_frame(error.line, error.cause), path) from error


def _in_frame(frame: int | None, cause: str) -> str:
    return f"frame {frame}: {cause}" if frame else cause


def _header_rank(names: Collection[str]) -> int:
    """Return 0 for a row that is no header. A title may name a time, but not with a movement."""
    shapes = arkit_takes.shapes_in(names)
    has_motion = (
        shapes or channel_table.channels_in(names) or any(map(openface.is_its_alone, names))
    )
    if capture_clock.column_of(names):
        return 3 if has_motion else 1
    return 2 if shapes else 0
