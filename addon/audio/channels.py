"""A recording's channels: mixing them into one without losing the voice, and resampling them."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

_WINDOW_SECONDS = 0.03
_SILENT_DECIBELS = 45.0  # A channel that is this much quieter than the loudest holds nothing.
_PAUSE_DECIBELS = 20.0  # Speech drops this far between words. Music, hum and timecode do not.
_ALIKE = 0.5  # Channels that correlate this well hold the same sound.
Samples = NDArray[np.float32]


class Track(NamedTuple):
    """Samples from -1 to 1, with a column for each channel."""

    samples: Samples
    rate: int

    @property
    def seconds(self) -> float:
        return len(self.samples) / self.rate


def resampled(samples: Samples, rate: int, new_rate: int) -> Samples:
    """Change the rate by cutting or padding the spectrum, which adds no hiss as lines would."""
    count = round(len(samples) * new_rate / rate)
    if not count or rate == new_rate:
        return samples[:count]
    stretched = np.fft.irfft(np.fft.rfft(samples, axis=0), count, axis=0)
    return (stretched * count / len(samples)).astype(np.float32)


def limited(track: Track, most: int) -> Track:
    """Return the track, mixed into one channel if it has more than `most`."""
    if track.samples.shape[1] <= most:
        return track
    return Track(mixed(track.samples, track.rate, voice_only=False)[:, None], track.rate)


def mixed(channels: Samples, rate: int, voice_only: bool) -> Samples:
    """Return the mean of the columns that hold sound, or with `voice_only`, that may hold a voice.

    A channel that was wired the wrong way round is turned over, or it would cancel the others.
    """
    window = round(_WINDOW_SECONDS * rate)
    if channels.shape[1] == 1 or len(channels) < window:
        return np.ascontiguousarray(channels[:, 0])
    windows = channels[: len(channels) // window * window].reshape(-1, window, channels.shape[1])
    decibels = 10 * np.log10(np.einsum("wsc,wsc->wc", windows, windows) / window + 1e-10)
    quiet, loud = np.percentile(decibels, [10, 99], axis=0)
    is_kept = loud > loud.max() - _SILENT_DECIBELS
    products = (channels.T @ channels).astype(float)
    sizes = np.sqrt(products.diagonal()) + 1e-12
    likeness = products / np.outer(sizes, sizes)
    if voice_only and (has_pauses := is_kept & (loud - quiet > _PAUSE_DECIBELS)).any():
        is_kept = has_pauses
    loudest = int(np.argmax(sizes * is_kept))
    signs = np.where(likeness[loudest] < -_ALIKE, -1, 1) * is_kept
    return channels @ (signs / is_kept.sum()).astype(np.float32)
