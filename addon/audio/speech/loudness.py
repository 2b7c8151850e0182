"""Measures how loudly each phone is spoken."""

from itertools import pairwise

import numpy as np

from ...maths import Floats
from ...model.phones import Phone, is_vowel, parts_of
from ..acoustics import STEPS

_RANGE_DECIBELS = 20.0  # This far under the speaker's loud vowels, the jaw hardly moves.
_MAX_STEADY_SECONDS = 0.4


def with_loudness(phones: list[Phone], level: Floats) -> list[Phone]:
    """Give each phone its loudness. A held note is cut up, so that the jaw follows its swell."""
    pieces = []
    for phone in phones:
        is_held = is_vowel(phone.name) and phone.end - phone.start > _MAX_STEADY_SECONDS
        count = int((phone.end - phone.start) / _MAX_STEADY_SECONDS * 2) if is_held else 1
        edges = np.linspace(phone.start, phone.end, count + 1).tolist()
        parts = parts_of(phone.name)
        names = [*[parts[0]] * (count - 1), parts[-1]] if count > 1 else [phone.name]
        pieces += [
            Phone(name, *span, phone.stress)
            for name, span in zip(names, pairwise(edges), strict=True)
        ]
    peaks = [
        level[int(piece.start * STEPS) : int(piece.end * STEPS) + 1].max(initial=-120)
        for piece in pieces
    ]
    vowels = [peak for piece, peak in zip(pieces, peaks, strict=True) if is_vowel(piece.name)]
    loud = np.percentile(vowels or peaks or [0.0], 92)
    forces = np.clip(1 + (np.array(peaks) - loud) / _RANGE_DECIBELS, 0, 1.15).round(3).tolist()
    return [phone._replace(force=force) for phone, force in zip(pieces, forces, strict=True)]
