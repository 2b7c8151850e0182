"""Turns the measured eyes into blinks, winks, squints and a gaze."""

import numpy as np

from ..audio.acoustics import runs
from ..maths import Floats, smoothstep
from ..model.clip import Tracks

# A lid starts to blink, and is shut, when this share of its neutral opening is gone.
_BLINK, _WIDE, _SMILE_SQUINT = (0.12, 0.68), (0.08, 0.4), 0.3
_CLOSED = 0.3  # Further than this it is no jitter.
_BLINK_SECONDS = 0.22  # No blink stays closed for longer.
# While the other eye closes by between these shares as much, it takes ever longer to be a wink.
_OTHER_EYE, _SURE_WINK_SECONDS = (0.15, 0.45), 0.35
_FLANK_SECONDS = 0.15
_EYEBALL_MM = 12.0


def solve(times: Floats, eyes: Floats, neutral: Floats, smiles: Floats, is_live: bool) -> Tracks:
    """Return the tracks of the lids and the gaze, from the eyes' measures.

    `eyes` and `smiles` have the left and the right side on their second axis.
    """
    seen = 1 - eyes[:, :, 0] / np.maximum(neutral[:, 0], 1.0)
    # Live, there is no waiting to see how long one eye stays shut.
    closings = paired(times, seen, 0.0 if is_live else _BLINK_SECONDS)
    # A smile narrows the eyes from below, which is no blink.
    squints = np.clip(closings, 0, _SMILE_SQUINT * smiles)
    blinks = np.interp((closings - squints) / (1 - squints), _BLINK, [0, 1])
    sided = {"AU06": squints / _SMILE_SQUINT, "AU05": np.interp(-closings, _WIDE, [0, 1])}
    sided["AU45"] = _completed(times, blinks)
    tracks = {
        f"{unit}_{side}": both[:, place]
        for unit, both in sided.items()
        for place, side in enumerate("LR")
    }
    # A shut eye's iris is a guess.
    trust = 1 - smoothstep(0.3, 0.6, closings)
    moved = ((eyes[:, :, 1:] - neutral[:, 1:]) * trust[..., None]).mean(axis=1)
    yaw, pitch = np.degrees(np.arcsin(np.clip(moved / _EYEBALL_MM, -0.6, 0.6))).T
    return tracks | {"gaze_yaw": yaw, "gaze_pitch": pitch}


def paired(times: Floats, closings: Floats, shortest_wink: float) -> Floats:
    """Close both eyes as far as either is seen to close, except in a wink.

    A rim or a glint of glasses hides some of a blink, and seldom alike on both sides.
    """
    more, less = closings.max(axis=1), closings.min(axis=1)
    both = np.column_stack([more, more])
    for first, end in runs((more > _CLOSED) & (less < _OTHER_EYE[1] * more)):
        share = np.median(less[first:end] / more[first:end])
        needed = np.interp(share, _OTHER_EYE, [shortest_wink, _SURE_WINK_SECONDS])
        if _seconds(times, first, end) >= needed:
            wink = _with_flanks(times, first, end)
            both[wink] = closings[wink]
    return both


def _completed(times: Floats, blinks: Floats) -> Floats:
    """Let each quick dip of both lids shut them, however little of it the tracker saw."""
    completed, both = blinks.copy(), blinks.min(axis=1)
    for first, end in runs(both > 0):
        peak = both[first:end].max()
        is_whole = first > 0 and end < len(times)
        shut = first + np.flatnonzero(both[first:end] > peak / 2)
        is_quick = _seconds(times, shut[0], shut[-1] + 1) <= _BLINK_SECONDS
        if is_whole and is_quick and peak > np.interp(_CLOSED, _BLINK, [0, 1]):
            completed[first:end] = np.minimum(blinks[first:end] / peak, 1)
    return completed


def _seconds(times: Floats, first: int, end: int) -> float:
    """Return how long these frames last. Each reaches halfway to its neighbours."""
    before, after = times[max(first - 1, 0)], times[min(end, len(times) - 1)]
    return float(times[end - 1] + after - before - times[first]) / 2


def _with_flanks(times: Floats, first: int, end: int) -> slice:
    return slice(
        *times.searchsorted([times[first] - _FLANK_SECONDS, times[end - 1] + _FLANK_SECONDS])
    )
