"""Turns a recording's channels into one, without losing the voice."""

import numpy as np
from numpy.typing import NDArray

_WINDOW_SECONDS = 0.03
_SILENT_DECIBELS = 45.0  # A channel that is this much quieter than the loudest holds nothing.
_PAUSE_DECIBELS = 20.0  # Speech drops this far between words. Music, hum and timecode do not.
_ALIKE = 0.5  # Channels that correlate this well hold the same sound.
Samples = NDArray[np.float32]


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
