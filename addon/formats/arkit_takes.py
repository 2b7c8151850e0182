"""Tables of ARKit's 52 shapes, as Live Link Face, Audio2Face, MediaPipe and others write them."""

import re
from collections.abc import Iterable, Iterator

import numpy as np

from ..errors import MienError, quoted
from ..model.channels import is_custom_channel
from ..model.clip import Clip, Tracks
from ..model.units import ARKIT
from . import capture_clock, live_link
from .capture_units import as_radians, as_weights
from .csv_table import Row, Table, fill_gaps

# Some programs give two sides to a shape that ARKit has whole, such as browInnerUp_L.
_SPELLINGS = {
    f"{shape.name}{side}".lower(): shape.channels[index]
    for shape in ARKIT.values()
    for index, sides in ((0, ("Left", "L")), (-1, ("Right", "R")))
    for side in sides
} | {shape.name.lower(): shape.name for shape in ARKIT.values() if not shape.sided}
_PASSED_OVER = {"blendshapecount", "lefteyeroll", "righteyeroll", "neutral", "index"}
_MAX_WORDS = 5  # No shape's name has more.


def shapes_in(names: Iterable[str]) -> dict[str, str]:
    """Return the channel of each lower-case name that is an ARKit shape's."""
    found = {name: _known(name, _SPELLINGS) for name in names if not is_custom_channel(name)}
    return {name: _SPELLINGS[spelling] for name, spelling in found.items() if spelling}


def turns_in(names: Iterable[str]) -> dict[str, str]:
    found = {name: _known(name, live_link.TURN_NAMES) for name in names}
    return {name: spelling for name, spelling in found.items() if spelling}


def _known(name: str, spellings: Iterable[str]) -> str | None:
    """Return the longest known spelling that a name ends in, whatever its prefix and joints."""
    words = re.findall("[a-z0-9]+", name)[-_MAX_WORDS:]
    endings = ("".join(words[first:]) for first in range(len(words)))
    return next((ending for ending in endings if ending in spellings), None)


def read(table: Table, fps: float, is_typed: bool = False) -> Clip:
    shapes, turns = shapes_in(table.columns), turns_in(table.columns)
    if not (names := [*shapes, *turns]):
        raise MienError(
            "it has times, but no channel, action unit or ARKit shape", table.path, table.line
        )
    _require_one_face(table, shapes)
    others = (
        name for name in table.columns if capture_clock.is_clock(name) or _known(name, _PASSED_OVER)
    )
    table.warn_of_others({*names, *others})
    columns = [table.columns[name] for name in names]
    rows = capture_clock.read_rows(table, _without_lost(table), columns, fps, is_typed)
    times = capture_clock.checked(table, rows)
    if np.isnan(rows.values).all():
        raise MienError("no face was tracked in this take", table.path)
    tracks = dict(zip(names, rows.values.T, strict=True))
    weights = as_weights(table, rows.lines, {name: tracks[name] for name in shapes}, 1.0)
    angles = as_radians(table, rows.lines, {name: tracks[name] for name in turns})
    sides: dict[str, list] = {}
    for name, channel in shapes.items():
        sides.setdefault(channel, []).append(fill_gaps(times, weights[name]))
    channels: Tracks = {channel: np.mean(both, axis=0) for channel, both in sides.items()}
    turned = {spelling: fill_gaps(times, angles[name]) for name, spelling in turns.items()}
    if _is_live_link(table, rows.has_timecodes):
        channels = live_link.with_true_sides(channels)
    return Clip(times, live_link.with_turns(channels, turned))


def _require_one_face(table: Table, shapes: dict[str, str]) -> None:
    first_with: dict[str | None, str] = {}
    for name in shapes:
        if (first := first_with.setdefault(_known(name, _SPELLINGS), name)) != name:
            both = " and ".join(quoted(table.names[table.columns[one]]) for one in (first, name))
            raise MienError(f"{both} are the same shape; keep one", table.path, table.line)


def _is_live_link(table: Table, has_timecodes: bool) -> bool:
    """Say whether it has that app's clock or its order, with names as the app spells them."""
    right, left = (table.columns.get(name, -1) for name in ("jawright", "jawleft"))
    has_its_order = "blendshapecount" in table.columns and 0 <= right < left
    is_plain = all(
        name.replace("_", "") == channel.lower()
        for name, channel in shapes_in(table.columns).items()
    )
    return is_plain and (has_its_order or ("timecode" in table.columns and has_timecodes))


def _without_lost(table: Table) -> Iterator[Row]:
    """Yield the rows. One that counts no shapes has lost the face, and keeps only its time."""
    count = table.columns.get("blendshapecount")
    clock = table.columns.get(capture_clock.column_of(table.columns) or "", -1)

    def is_lost(cells: list[str]) -> bool:
        return count is not None and "".join(cells[count : count + 1]).strip() == "0"

    for number, cells in table.rows(is_lost):
        if is_lost(cells):
            table.lost_lines.add(number)
            cells = [cell if index == clock else "" for index, cell in enumerate(cells)]
        yield number, cells
