"""A clip as CSV: a `time` column in seconds, then one for each channel."""

import csv
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from ..errors import MienError
from ..model.channels import ALL_RANGES, SPELLINGS, channels_of, is_custom_channel
from ..model.clip import Clip
from . import arkit_takes, capture_clock
from .csv_table import Table, fill_gaps


def channels_in(names: Iterable[str]) -> set[str]:
    return {name for name in names if name in SPELLINGS or is_custom_channel(name)}


def read(table: Table, fps: float) -> Clip:
    spelt = arkit_takes.shapes_in(table.columns) | SPELLINGS
    known = {*channels_in(table.columns), *spelt.keys() & table.columns.keys()}
    names = {
        index: spelt.get(name, table.names[index])
        for name, index in table.columns.items()
        if name in known
    }
    if not names and len(table.columns) > 1:
        raise MienError("none of its columns is a channel", table.path, table.line)
    table.warn_of_others({*known, *filter(capture_clock.is_clock, table.columns)})
    rows = capture_clock.read_rows(table, table.rows(), [*names], fps, is_typed=True)
    times, channels = capture_clock.checked(table, rows), {}
    for name, column in zip(names.values(), rows.values.T, strict=True):
        for channel in channels_of(name):
            low, high = ALL_RANGES.get(channel, (-1e4, 1e4))
            if (is_out := (column < low - 0.01) | (column > high + 0.01)).any():
                cause = f"{name} must be between {low:g} and {high:g}"
                raise MienError(cause, table.path, int(rows.lines[is_out.argmax()]))
            channels[channel] = fill_gaps(times, column)
    return Clip(times, channels)


def write(clip: Clip, path: Path) -> None:
    # Adding 0.0 turns -0.0 into 0.0.
    rows = np.column_stack([clip.times, *clip.channels.values()]).round(6) + 0.0
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, lineterminator="\n").writerow(["time", *clip.channels])
        np.savetxt(file, rows, fmt="%.10g", delimiter=",")
