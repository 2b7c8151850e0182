"""Finds the breaths, laughs and sighs in a recording."""

from collections.abc import Iterator

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ...maths import Floats, Mask
from ...model.phones import Phone
from ...model.sound import Noise
from .. import acoustics
from ..acoustics import STEPS
from .hearing import NOISES, SOUNDS, Hearing

_MIN_SECONDS = {"laugh": 0.4, "sigh": 0.55}
_SMOOTHING_SECONDS, _SURE, _LIKELY = 0.4, 0.6, 0.3
_BREATH_STEPS, _CLEARANCE_SECONDS, _BEAT_STEPS = (12, 100), 0.08, 7
_UNDER_VOICE, _OVER_ROOM, _SWELL = 45.0, 6.0, 3.0  # These are decibels.


def laughs_and_sighs(heard: Hearing) -> Iterator[Noise]:
    for kind in NOISES:
        chances = acoustics.smoothed(
            np.exp(heard.sounds[:, SOUNDS.index(kind)]), _SMOOTHING_SECONDS
        )
        for first, last in acoustics.runs(chances > _LIKELY).tolist():
            if last - first >= _MIN_SECONDS[kind] * STEPS and chances[first:last].max() > _SURE:
                yield Noise(kind, first / STEPS, last / STEPS)


def voiced(noise: Noise, level: Floats) -> list[Phone]:
    """Return the phones with which the jaw follows each burst of a laugh. A sigh has none."""
    if noise.kind != "laugh":
        return []
    own = np.pad(acoustics.smoothed(level[acoustics.steps_of(noise)], 0.03), _BEAT_STEPS, "minimum")
    around = sliding_window_view(own, 2 * _BEAT_STEPS + 1)
    is_burst = (around.argmax(axis=1) == _BEAT_STEPS) & (np.ptp(around, axis=1) > _SWELL)
    half = _BEAT_STEPS / STEPS / 2
    times = (noise.start + np.flatnonzero(is_burst) / STEPS).tolist()
    return [Phone("AA", max(time - half, noise.start), time + half) for time in times]


def breaths(level: Floats, pitch: Floats, is_taken: Mask) -> Iterator[Noise]:
    """Yield each short, soft sound without a pitch that is not `is_taken` for anything else."""
    level, (room, voice) = acoustics.smoothed(level, 0.05), np.percentile(level, [3, 99])
    is_free = acoustics.smoothed(is_taken * 1.0, _CLEARANCE_SECONDS) == 0
    is_free &= level > max(voice - _UNDER_VOICE, room + _OVER_ROOM)
    for first, last in acoustics.runs(is_free).tolist():
        # Sound that only dies away is the echo of a word.
        swells = level[first:last].max() > level[first] + _SWELL
        is_air = np.isnan(pitch[first:last]).mean() > 0.5
        if _BREATH_STEPS[0] <= last - first <= _BREATH_STEPS[1] and swells and is_air:
            yield Noise("breath", first / STEPS, last / STEPS)
