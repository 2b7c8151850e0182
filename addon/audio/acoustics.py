"""Measures of a sound on every hundredth of a second, for speech and for music."""

from collections.abc import Iterable, Iterator

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from ..maths import Floats, Ints, Mask
from ..model.phones import Phone
from ..model.sound import Audio, Noise, Word

STEPS = 100  # Sound is measured this many times a second.
SILENT_DECIBELS = -75.0
_BLOCK = 250  # Working on this many steps at a time keeps the memory small.


def windows(audio: Audio, seconds: float, every: int = 1) -> Iterator[NDArray]:
    """Yield blocks of rows, each the sound round one step."""
    width = 2 * round(seconds * audio.rate / 2)
    rows = sliding_window_view(np.pad(audio.samples, width // 2), width)
    centres = np.arange(0, max(int(audio.seconds * STEPS), 1), every) * audio.rate // STEPS
    for first in range(0, len(centres), _BLOCK):
        yield rows[centres[first : first + _BLOCK]]


def steps_of(span: Phone | Word | Noise) -> slice:
    return slice(max(round(span.start * STEPS), 0), max(round(span.end * STEPS), 0))


def covered(spans: Iterable[Phone | Word | Noise], count: int) -> Mask:
    """Mark those of so many steps that are within any of the spans."""
    is_covered = np.zeros(count, bool)
    for span in spans:
        is_covered[steps_of(span)] = True
    return is_covered


def decibels(power: NDArray) -> Floats:
    return 10 * np.log10(power.astype(float) + 1e-12)


def samples_of(audio: Audio, steps: Ints) -> NDArray:
    """Return the sound of these steps, joined."""
    size = audio.rate // STEPS
    return audio.samples[: len(audio.samples) // size * size].reshape(-1, size)[steps].ravel()


def at_full_level(samples: NDArray) -> NDArray[np.float32]:
    return (samples * 0.7 / max(float(np.abs(samples).max()), 1e-4)).astype(np.float32)


def levels(audio: Audio) -> Floats:
    """Return the sound's level on each step, in decibels from full scale."""
    return decibels(np.concatenate([block.var(axis=1) for block in windows(audio, 0.03)]))


def voice_levels(audio: Audio) -> Floats:
    """Return the level on each step without the rumble and hum that lie under a voice."""
    return decibels(bands(audio, np.array([230, 7000]))[:, 0]) + 7


def bands(audio: Audio, edges: Floats, seconds: float = 0.032, every: int = 1) -> Floats:
    """Return the power between each two of these frequencies: a row for `every` so many steps."""
    rows = []
    for block in windows(audio, seconds, every):
        width = block.shape[1]
        power = np.abs(np.fft.rfft(block * np.hanning(width))) ** 2 / width**2
        bins = np.searchsorted(np.fft.rfftfreq(width, 1 / audio.rate), edges)
        rows.append(np.add.reduceat(power, bins, axis=1)[:, :-1])
    return np.concatenate(rows)


def smoothed(values: Floats, seconds: float) -> Floats:
    """Return a moving average, twice over, that does not sag at the ends."""
    half = max(round(seconds * STEPS / 4), 1)
    for _ in range(2):
        totals, steps = np.append(0.0, np.cumsum(values)), np.arange(len(values))
        low, high = np.maximum(steps - half, 0), np.minimum(steps + half + 1, len(values))
        values = (totals[high] - totals[low]) / (high - low)
    return values


def runs(is_on: Mask) -> Ints:
    """Return a row for each stretch of True: its first step, and the one after its last."""
    return np.flatnonzero(np.diff(is_on, prepend=False, append=False)).reshape(-1, 2)


def cut_at_pauses(level: Floats, shortest: int, longest: int) -> Iterator[tuple[int, int]]:
    """Cut a recording at its quietest moments, into pieces of about so many steps."""
    quietness, first = smoothed(level, 0.4), 0
    while first < len(level):
        last = len(level)
        if last - first > longest + STEPS:
            last = first + shortest + int(quietness[first + shortest : first + longest].argmin())
        yield first, last
        first = last


def above_noise(level: Floats) -> Mask:
    """Mark the steps that are louder than the room's own noise."""
    floor, peak = np.percentile(level, [3, 98])
    peak = max(peak, level.max() - 15)
    return level > max(min(floor + 9, peak - 14), peak - 42, SILENT_DECIBELS)
