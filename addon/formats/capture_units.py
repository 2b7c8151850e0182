"""Converts a capture's percentages and degrees, and refuses numbers that fit no unit."""

from typing import NoReturn

import numpy as np

from ..errors import MienError
from ..maths import Floats, Ints
from ..model.clip import Tracks
from .csv_table import Table

_OVERSHOOT = 1.5  # A tracker or an editor may pass a shape's full value by this factor.
# No tracker follows a head or an eye that has turned further, though it may slip to a half turn.
_TRACKED_RADIANS, _MAX_RADIANS, _MAX_DEGREES = 1.4, 3.2, 360
# Values that are too large show another unit if they are this share of all, or this many.
_MIN_SHARE, _MIN_COUNT = 0.1, 5


def as_weights(table: Table, lines: Ints, tracks: Tracks, full: float) -> Tracks:
    """Return tracks that should run from 0 to `full`, converted if they are percentages."""
    sizes = _sizes(tracks)
    if not (too_large := sizes > full * _OVERSHOOT).any():
        return tracks
    if sizes.max() > 100 * _OVERSHOOT or not _is_general(too_large, sizes):
        _refuse(table, lines, tracks, f"it should run from 0 to {full:g}, or all from 0 to 100")
    table.warn(f"its values reach {sizes.max():g}, so they are read as percentages")
    return {name: track * full / 100 for name, track in tracks.items()}


def as_radians(table: Table, lines: Ints, tracks: Tracks) -> Tracks:
    """Return tracks that should be in radians, converted if they are in degrees."""
    sizes = _sizes(tracks)
    too_large = sizes > _MAX_RADIANS
    if too_large.any() and sizes.max() <= _MAX_DEGREES and _is_general(too_large, sizes):
        table.warn(f"its angles reach {sizes.max():g}, so they are read as degrees")
        return {name: np.radians(track) for name, track in tracks.items()}
    if too_large.any() or np.sum(sizes > _TRACKED_RADIANS) > _MIN_SHARE * np.count_nonzero(sizes):
        _refuse(table, lines, tracks, "its angles fit neither radians nor degrees; give radians")
    return tracks


def _sizes(tracks: Tracks) -> Floats:
    return np.abs(np.nan_to_num(np.array([*tracks.values()])))


def _is_general(too_large: np.ndarray, sizes: Floats) -> bool:
    return bool(too_large.sum() >= min(_MIN_SHARE * np.count_nonzero(sizes), _MIN_COUNT))


def _refuse(table: Table, lines: Ints, tracks: Tracks, why: str) -> NoReturn:
    sizes = _sizes(tracks)
    column, row = np.unravel_index(sizes.argmax(), sizes.shape)
    name = [*tracks][column]
    cause = f"{table.names[table.columns[name]]} is {tracks[name][row]:g} here, but {why}"
    raise MienError(cause, table.path, int(lines[row]))
