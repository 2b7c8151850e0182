"""Guesses phones from the spectrum alone, which works in any language and needs no recogniser."""

from itertools import groupby

import numpy as np

from ...maths import Floats, Mask
from ...model.phones import SILENCE, Phone
from ...model.sound import Audio
from .. import acoustics
from ..acoustics import STEPS

# The bands hold voicing, a low and a high first formant, a low and a high second one, and hiss.
_EDGES = np.array([80, 350, 600, 1100, 1700, 3200, 7900.0])
# Each vowel has an openness and a frontness, in standard deviations from the speaker's mean.
_VOWELS = {
    "AA": (1.1, -0.5), "EH": (0.6, 0.8), "AH": (0.1, -0.1), "IY": (-1.0, 1.0), "AO": (0.2, -1.5),
    "UW": (-1.2, -1.2),
}  # fmt: skip
_DIP_DECIBELS, _MIN_PAUSE_STEPS, _MIN_PHONE_STEPS = 5.0, 12, 3


def guess_phones(audio: Audio, level: Floats, is_background: Mask) -> list[Phone]:
    power = acoustics.bands(audio, _EDGES)
    murmur, low, high, back, front, hiss = power.T

    def ratio(over: Floats, under: Floats) -> Floats:
        return acoustics.smoothed(acoustics.decibels(over) - acoustics.decibels(under), 0.03)

    resonance = acoustics.smoothed(acoustics.decibels(low + high + back + front), 0.02)
    around = np.lib.stride_tricks.sliding_window_view(np.pad(resonance, 10, "edge"), 21).max(axis=1)
    is_sounding = acoustics.above_noise(level) & ~is_background
    for first, last in acoustics.runs(~is_sounding):
        is_sounding[first:last] = last - first < _MIN_PAUSE_STEPS and 0 < first < last < len(level)
    is_hiss = ratio(hiss, murmur + low + high) > -3
    is_vowel = is_sounding & ~is_hiss & (resonance > around - _DIP_DECIBELS - 3)

    names = np.full(len(level), "T", dtype=object)
    names[is_hiss] = "S"
    if is_vowel.any():
        qualities = np.column_stack([ratio(high + back, murmur + low), ratio(front, high + back)])[
            is_vowel
        ]
        qualities = (qualities - qualities.mean(axis=0)) / np.maximum(qualities.std(axis=0), 2.0)
        nearest = ((qualities[:, None] - np.array([*_VOWELS.values()])) ** 2).sum(axis=2).argmin(1)
        names[is_vowel] = np.array(list(_VOWELS))[nearest]
    names[~is_sounding] = SILENCE

    phones: list[Phone] = []
    step = 0
    for name, run in groupby(names):
        first, step = step, step + len(list(run))
        if phones and step - first < _MIN_PHONE_STEPS:
            phones[-1] = phones[-1]._replace(end=step / STEPS)
        else:
            phones.append(Phone(name, first / STEPS, step / STEPS))
    return [phone for phone in phones if phone.name != SILENCE]
