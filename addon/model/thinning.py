"""Turns a value on every frame into the few Bezier keys that an animator would have set."""

from dataclasses import dataclass

import numpy as np

from ..maths import Floats, Ints


@dataclass(frozen=True)
class Keys:
    """Between two keys the curve is the cubic with their values and slopes."""

    frames: Ints  # These count from 0.
    values: Floats
    slopes: Floats  # These are changes per frame.


def thin(tracks: Floats, tolerances: Floats) -> list[Keys]:
    """Return keys for each row of `tracks` that stay within that row's tolerance on every frame.

    Keys start where a motion starts, stops or turns. Then every span that strays too far is split
    at its worst frame, in all rows at once, until none does.
    """
    count, length = tracks.shape
    if not count:
        return []
    steps = np.pad(np.diff(tracks, axis=1), ((0, 0), (1, 1)))
    steps[np.abs(steps) < 1e-9] = 0.0
    before, after = steps[:, :-1], steps[:, 1:]
    turning = before * after <= 0
    slopes = np.where(turning, 0.0, (before + after) / 2).ravel()
    is_key = turning & (before != after)
    is_key[:, [0, -1]] = True
    values, is_key = tracks.ravel(), is_key.ravel()

    unsettled = np.flatnonzero(~is_key & (before != 0).ravel())
    while unsettled.size:
        keys = np.flatnonzero(is_key)
        span = np.searchsorted(keys, unsettled)
        first, last = keys[span - 1], keys[span]
        t, width = (unsettled - first) / (last - first), last - first
        curve = values[first] + (values[last] - values[first]) * t * t * (3 - 2 * t)
        curve += width * t * (1 - t) * (slopes[first] * (1 - t) - slopes[last] * t)
        excess = np.abs(curve - values[unsettled]) - tolerances[unsettled // length]
        starts = np.flatnonzero(np.diff(span, prepend=-1))
        worst = np.repeat(np.maximum.reduceat(excess, starts), np.diff(starts, append=len(span)))
        split = (excess == worst) & (worst > 0)
        is_key[unsettled[split]] = True
        unsettled = unsettled[(worst > 0) & ~split]

    rows = zip(is_key.reshape(count, length), tracks, slopes.reshape(count, length), strict=True)
    return [Keys(np.flatnonzero(kept), row[kept], slope[kept]) for kept, row, slope in rows]


def polyline_corners(rows: Floats, tolerance: float, times: Floats | None = None) -> Ints:
    """Return the fewest rows, or nearly, between which straight lines stay within `tolerance` of
    all. Without `times` the rows are evenly spaced.
    """
    times = np.arange(len(rows), dtype=float) if times is None else times
    is_kept = np.zeros(len(rows), bool)
    is_kept[[0, -1]] = True
    spans = [(0, len(rows) - 1)]
    while spans:
        first, last = spans.pop()
        if last - first > 1:
            shares = (times[first : last + 1] - times[first]) / (times[last] - times[first])
            line = rows[first] + shares[:, None] * (rows[last] - rows[first])
            errors = np.abs(rows[first : last + 1] - line).max(axis=1)
            if errors.max() > tolerance:
                # Long spans are halved, or a repeating motion would be split one end at a time.
                worst = first + (
                    int(errors.argmax()) if last - first < 256 else (last - first) // 2
                )
                is_kept[worst] = True
                spans += [(first, worst), (worst, last)]
    return np.flatnonzero(is_kept)
