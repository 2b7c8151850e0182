"""Keeps a held vowel open for its length. An aligner that was trained on talk gives it up early."""

from itertools import pairwise

import numpy as np

from ...maths import Floats, Mask
from ...model.phones import Phone, is_vowel
from .. import acoustics
from ..acoustics import STEPS

_MIN_HELD_SECONDS, _CONSONANT_SECONDS = 0.3, 0.12
_DROP_DECIBELS = 9.0  # A note is over once it has fallen this far below its vowel.
_BAND_PERCENTILE = 75  # It is over, too, once it is no louder than the band plays without it.


def sustained(phones: list[Phone], level: Floats, is_background: Mask) -> list[Phone]:
    """Run each vowel on while its note sounds, and put the consonants that end it after that."""
    level, phones = acoustics.smoothed(level, 0.05), list(phones)
    is_band = is_background.copy()
    for phone in phones:
        is_band[int(phone.start * STEPS) : int(phone.end * STEPS)] = False
    band = np.percentile(level[is_band], _BAND_PERCENTILE) if is_band.any() else -np.inf
    vowels = [index for index, phone in enumerate(phones) if is_vowel(phone.name)]
    for index, following in pairwise([*vowels, len(phones)]):
        vowel, between = phones[index], range(index + 1, following)
        limit = phones[following].start if following < len(phones) else len(level) / STEPS
        first, vowel_end, last = (round(time * STEPS) for time in (vowel.start, vowel.end, limit))
        note = np.median(level[first : vowel_end + 1] if first < len(level) else 0)
        floor = max(note - _DROP_DECIBELS, band)
        ends = (vowel_end + int(np.append(level[vowel_end:last] < floor, True).argmax())) / STEPS
        # The consonants that lie within the note keep a short time each, at its end.
        within = [other for other in between if phones[other].start < ends]
        ends = max([ends, *(phones[other].end for other in within)])
        lengths = [
            min(phones[other].end - phones[other].start, _CONSONANT_SECONDS) for other in within
        ]
        if (time := ends - sum(lengths)) - vowel.end > _MIN_HELD_SECONDS:
            phones[index] = vowel._replace(end=time)
            for other, length in zip(within, lengths, strict=True):
                phones[other] = phones[other]._replace(start=time, end=(time := time + length))
    return phones
