"""Lays clips out on whole frames, one after another, as an FBX exporter needs them."""

from itertools import accumulate

import numpy as np

from ..maths import Floats
from ..model.motion import Curve, KeyedClip, Stance

_RATES = (24, 25, 30, 30_000 / 1001, 24_000 / 1001, 48, 50, 60, 120)
_ANY_RATE = 60  # A clip whose keys follow no rate is sampled at this one.
_GAP = 5  # So many frames lie between takes.


def rate_of(clip: KeyedClip, preferred: float) -> float:
    """Return a rate at which all the clip's keys are on frames, which the exporter samples."""
    times = np.unique(np.concatenate([curve.times for curve in clip.curves.values()]))
    fitting = (
        rate
        for rate in (preferred, *_RATES)
        if np.abs(times * rate - (times * rate).round()).max() < 0.02
    )
    return next(fitting, _ANY_RATE)


def in_a_row(
    clips: list[KeyedClip], rates: list[float], stance: Stance
) -> tuple[KeyedClip, list[tuple[int, int]]]:
    """Return one clip, timed in frames and with the stance on frame 0, and each take's span."""
    lengths = [max(round(clip.seconds * rate), 1) for clip, rate in zip(clips, rates, strict=True)]
    starts = [*accumulate((length + _GAP for length in lengths), initial=_GAP)]
    curves = {}
    for channel in clips[0].curves:
        parts = map(_on_frames, (clip.curves[channel] for clip in clips), starts, lengths, rates)
        frames, values = zip(([0.0], [stance[channel]]), *parts, strict=True)
        curves[channel] = Curve(np.concatenate(frames), np.concatenate(values))
    spans = [(start, start + length) for start, length in zip(starts, lengths, strict=False)]
    return KeyedClip("Takes", starts[-1], curves), spans


def _on_frames(curve: Curve, start: int, length: int, rate: float) -> tuple[Floats, Floats]:
    """Return frames and values for straight lines that play a curve over the whole of its take."""
    keyed = (curve.times * rate).round(3)
    frames = np.unique([0, *np.clip(keyed, 0, length), length, *range(length * curve.is_stepped)])
    if curve.is_stepped:
        return start + frames, curve.values[
            np.maximum(np.searchsorted(keyed, frames, "right") - 1, 0)
        ]
    return start + frames, np.column_stack(
        [np.interp(frames, keyed, column) for column in curve.values.T]
    )
