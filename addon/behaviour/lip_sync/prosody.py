"""Finds the impulses, emphases and pauses in speech."""

from bisect import bisect, insort

from ...model.moves import Mark, MarkKind
from ...model.phones import Phone, is_vowel

PAUSE_SECONDS = 0.18
_SPACING = {"emphasis": 1.3, "impulse": 0.6}


def energy(vowel: Phone) -> float:
    """Return about 1 for a loud, long, stressed syllable, and under 0.5 for a slight one."""
    length = min((vowel.end - vowel.start) / 0.16, 1.0)
    return vowel.force * (0.5 + 0.3 * length + 0.25 * vowel.stress)


def marks(phones: list[Phone], impulse: float, emphasis: float) -> list[Mark]:
    """Mark the syllables whose energy passes a threshold, strongest first and well apart."""
    vowels = sorted((phone for phone in phones if is_vowel(phone.name)), key=energy, reverse=True)
    taken: list[float] = []
    found = []
    thresholds: dict[MarkKind, float] = {"emphasis": emphasis, "impulse": impulse}
    for kind, threshold in thresholds.items():
        for vowel in vowels:
            time = vowel.start + min(0.05, (vowel.end - vowel.start) / 2)
            near = taken[max((index := bisect(taken, time)) - 1, 0) : index + 1]
            if energy(vowel) >= threshold and all(
                abs(time - other) > _SPACING[kind] for other in near
            ):
                insort(taken, time)
                found.append(Mark(kind=kind, strength=min(energy(vowel), 1.0), start=time))
    return found


def phrases(phones: list[Phone]) -> list[tuple[float, float]]:
    """Return the stretches of speech between pauses."""
    spans: list[tuple[float, float]] = []
    for phone in phones:
        is_same = spans and phone.start - spans[-1][1] < PAUSE_SECONDS
        spans.append((spans.pop()[0] if is_same else phone.start, phone.end))
    return spans
