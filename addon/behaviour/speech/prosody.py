"""How speech is delivered: each phone's loudness, its impulses and emphases, and its pauses."""

from bisect import bisect, insort
from itertools import pairwise

import numpy as np

from ...face.phones import Phone, is_vowel, parts_of
from ...face.timeline import Kind, Move
from ...maths import Floats
from ..acoustics import STEPS

_RANGE_DECIBELS = 20.0  # this far under the speaker's loud vowels, the jaw hardly moves
_LONGEST_STEADY = 0.4
PAUSE_SECONDS = 0.18
_SPACING = {"emphasis": 1.3, "impulse": 0.6}


def with_loudness(phones: list[Phone], level: Floats) -> list[Phone]:
    """A held note is cut up, so that the jaw follows it as it swells and fades."""
    pieces = []
    for phone in phones:
        is_held = is_vowel(phone.name) and phone.end - phone.start > _LONGEST_STEADY
        count = int((phone.end - phone.start) / _LONGEST_STEADY * 2) if is_held else 1
        edges = np.linspace(phone.start, phone.end, count + 1).tolist()
        parts = parts_of(phone.name)
        names = [*[parts[0]] * (count - 1), parts[-1]] if count > 1 else [phone.name]
        pieces += [
            Phone(name, *span, phone.stress)
            for name, span in zip(names, pairwise(edges), strict=True)
        ]
    peaks = [
        level[int(at.start * STEPS) : int(at.end * STEPS) + 1].max(initial=-120) for at in pieces
    ]
    vowels = [peak for at, peak in zip(pieces, peaks, strict=True) if is_vowel(at.name)]
    loud = np.percentile(vowels or peaks or [0.0], 92)
    forces = np.clip(1 + (np.array(peaks) - loud) / _RANGE_DECIBELS, 0, 1.15).round(3).tolist()
    return [phone._replace(force=force) for phone, force in zip(pieces, forces, strict=True)]


def energy(vowel: Phone) -> float:
    """About 1 for a loud, long, stressed syllable, and under 0.5 for a slight one."""
    length = min((vowel.end - vowel.start) / 0.16, 1.0)
    return vowel.force * (0.5 + 0.3 * length + 0.25 * vowel.stress)


def marks(phones: list[Phone], impulse: float, emphasis: float) -> list[Move]:
    """Syllables whose energy passes a threshold, the strongest first and never in a heap."""
    vowels = sorted((at for at in phones if is_vowel(at.name)), key=energy, reverse=True)
    taken: list[float] = []
    found = []
    for kind, threshold in (("emphasis", emphasis), ("impulse", impulse)):
        for vowel in vowels:
            time = vowel.start + min(0.05, (vowel.end - vowel.start) / 2)
            near = taken[max((at := bisect(taken, time)) - 1, 0) : at + 1]
            if energy(vowel) >= threshold and all(
                abs(time - other) > _SPACING[kind] for other in near
            ):
                insort(taken, time)
                found.append(Move(Kind.MARK, {kind: min(energy(vowel), 1.0)}, time, 0.0))
    return found


def phrases(phones: list[Phone]) -> list[tuple[float, float]]:
    """The stretches of speech between pauses."""
    spans: list[tuple[float, float]] = []
    for phone in phones:
        is_same = spans and phone.start - spans[-1][1] < PAUSE_SECONDS
        spans.append((spans.pop()[0] if is_same else phone.start, phone.end))
    return spans
