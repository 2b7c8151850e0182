"""Tidying captured motion: the performer's own resting face taken off, gain, and smoothing."""

from dataclasses import dataclass

import numpy as np

from ..errors import MienError
from ..maths import Floats
from .channels import BLINKS, GAZE, HEAD, MOOD, RANGES
from .clip import Clip

_NEUTRAL_SECONDS = 0.25  # The resting face is measured this long on either side of the time given.
LIMITS = {"gain": (0.0, 5.0), "smoothing": (0.0, 1.0)}
_REACH = np.linspace(-2, 2, 13)


@dataclass(frozen=True)
class Cleanup:
    neutral: float | str | None = None  # This is the time of a resting face, or "auto".
    gain: float = 1.0  # This scales the shapes, but not the blinks.
    smoothing: float = 0.0  # This is in seconds.

    def applied(self, clip: Clip) -> Clip:
        for name, (low, high) in LIMITS.items():
            if not low <= getattr(self, name) <= high:
                raise MienError(f"the {name} must be between {low:g} and {high:g}")
        if self.neutral not in (None, "auto") and not (
            isinstance(self.neutral, int | float) and 0 <= self.neutral <= clip.times[-1]
        ):
            raise MienError(
                f"the neutral must be 'auto', or a time within the take's {clip.times[-1]:.1f} s"
            )
        return Clip(
            clip.times,
            {
                name: values if name in MOOD else self._track(name, clip.times, values)
                for name, values in clip.channels.items()
            },
        )

    def _track(self, name: str, times: Floats, values: Floats) -> Floats:
        is_weight = RANGES.get(name) == (0.0, 1.0)
        if self.neutral is not None:
            if isinstance(self.neutral, str):
                rest = np.percentile(values, 15 if is_weight else 50)
            else:
                rest = np.median(
                    np.interp(self.neutral + _REACH / 2 * _NEUTRAL_SECONDS, times, values)
                )
            # What was fully on still is.
            values = (
                np.maximum(values - rest, 0) / max(1 - rest, 0.3) if is_weight else values - rest
            )
        if name not in (*BLINKS, *HEAD, *GAZE):
            values = values * self.gain
        if self.smoothing and name not in BLINKS:
            # Real eyes jump, so the gaze is smoothed less.
            spread = self.smoothing / 2 * (0.3 if name in GAZE else 1)
            weights = np.exp(-(_REACH**2) / 2)
            around = (
                np.interp(times + offset * spread, times, values) * by
                for offset, by in zip(_REACH, weights, strict=True)
            )
            values = sum(around, 0 * times) / weights.sum()
        return values
