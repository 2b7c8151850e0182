"""Whisper-tiny's encoder (Radford et al. 2022): a sound in, a vector for each 20 ms of it out."""

from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from ... import networks
from ...model.sound import RATE
from ...resources import BUILT

FRAMES = 50  # There are so many vectors a second.
TAPS = (1, 2, 3)  # The outputs of these blocks are joined.
WEIGHTS = BUILT / "whisper_encoder.npz"
_WINDOW, _HOP, _BANDS = 400, 160, 80
_RANGE, _PEAK = 8.0, 1.3  # These are powers of ten. Fixing the peak makes the gain not matter.


def features(samples: NDArray) -> NDArray:
    """Return the vectors of up to 30 seconds. The cost goes by their length: they aren't padded."""
    model, tokens = networks.weights(WEIGHTS), _spectrogram(samples)
    for name, stride in (("first", 1), ("second", 2)):
        threes = sliding_window_view(np.pad(tokens, ((1, 1), (0, 0))), 3, axis=0)[::stride]
        tokens = networks.gelu(networks.linear(threes.reshape(len(threes), -1), model, name))
    turns = np.outer(np.arange(len(tokens)), np.geomspace(1, 1e-4, tokens.shape[1] // 2))
    tokens += np.hstack([np.sin(turns), np.cos(turns)])
    return networks.transformed(tokens, model, TAPS)


def _spectrogram(samples: NDArray) -> NDArray:
    windows = sliding_window_view(np.pad(samples, _WINDOW // 2), _WINDOW)[::_HOP]
    power = np.abs(np.fft.rfft(windows * np.hanning(_WINDOW + 1)[:-1])) ** 2
    levels = np.log10(power @ _mel_filters() + 1e-20)
    return (np.maximum(levels - levels.max(), -_RANGE) + _PEAK).astype(np.float32) / 4 + 1


@cache
def _mel_filters() -> NDArray:
    """Return Slaney's triangles of equal area, on a scale that is linear up to 1 kHz."""
    step = np.log(6.4) / 27
    mels = np.linspace(0, 15 + np.log(RATE / 2000) / step, _BANDS + 2)
    edges = np.where(mels < 15, mels * 200 / 3, 1000 * np.exp(step * (mels - 15)))
    hertz = np.fft.rfftfreq(_WINDOW, 1 / RATE)
    triangles = sliding_window_view(edges, 3)
    return np.transpose([np.interp(hertz, own, [0, 2 / np.ptp(own), 0]) for own in triangles])
