"""Notices a capture whose numbers are in other units than its format's, and converts them."""

import numpy as np

from ..maths import Floats
from ..model.clip import Tracks
from .csv_table import Table

_MAX_RADIANS = 2.0  # No tracker follows a head or an eye that has turned further.
_OVERSHOOT = 1.5  # A tracker or an editor may pass a shape's full value by this factor.
_MIN_SHARE = 0.1  # If fewer values than this share are too large, they are glitches.
_MIN_MILLISECONDS = 4.0  # No capture has rows so many seconds apart, or fewer milliseconds.
_SLOW_SECONDS, _MIN_ROWS = 1.0, 10


def as_weights(table: Table, tracks: Tracks, full: float) -> Tracks:
    """Return tracks that should run from 0 to `full`, converted if they are percentages."""
    sizes = {name: np.abs(np.nan_to_num(track)) for name, track in tracks.items()}
    too_large = sum(np.count_nonzero(size > full * _OVERSHOOT) for size in sizes.values())
    if not too_large:
        return tracks
    name = max(sizes, key=lambda name: sizes[name].max())
    largest = f"{table.names[table.columns[name]]} reaches {sizes[name].max():g}"
    is_general = too_large > _MIN_SHARE * sum(map(np.count_nonzero, sizes.values()))
    if is_general and sizes[name].max() <= 100 * _OVERSHOOT:
        table.warn(f"{largest}, so its values are read as percentages, not as 0 to {full:g}")
        return {name: track * full / 100 for name, track in tracks.items()}
    table.warn(f"{largest}, but its values should run from 0 to {full:g}")
    return tracks


def as_radians(table: Table, tracks: Tracks) -> Tracks:
    """Return tracks that should be in radians, converted if they are in degrees."""
    sizes = np.abs(np.nan_to_num(np.array([*tracks.values()])))
    if np.count_nonzero(sizes > _MAX_RADIANS) <= _MIN_SHARE * np.count_nonzero(sizes):
        return tracks
    table.warn(f"its angles reach {sizes.max():g}, so they are read as degrees, not as radians")
    return {name: np.radians(track) for name, track in tracks.items()}


def as_seconds(table: Table, times: Floats) -> Floats:
    """Return a tracker's times, converted if they are in milliseconds."""
    if (step := _typical_step(times)) >= _MIN_MILLISECONDS:
        table.warn(f"its rows are {step:g} apart, so its times are read as milliseconds")
        return times / 1000
    warn_if_slow(table, times)
    return times


def warn_if_slow(table: Table, times: Floats) -> None:
    if len(times) >= _MIN_ROWS and (step := _typical_step(times)) >= _SLOW_SECONDS:
        cause = f"its rows are {step:g} s apart; times must be in seconds"
        table.warn(f"{cause}, not in frames or milliseconds")


def _typical_step(times: Floats) -> float:
    steps = np.diff(times)
    return float(np.median(steps[steps > 0])) if (steps > 0).any() else 0.0
