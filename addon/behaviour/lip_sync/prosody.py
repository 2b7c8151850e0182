"""Finds the accents, impulses and emphases in speech."""

from bisect import bisect
from collections.abc import Iterator
from statistics import median

from ...model.moves import Mark, MarkKind
from ...model.phones import Phone, is_vowel

_SPACING = {"emphasis": 1.3, "impulse": 0.6}
_ACCENT_SPACING, _BLURRED = 0.4, ("AH", "IH", "ER")


def energy(vowel: Phone) -> float:
    """Return about 1 for a loud, long, stressed syllable, and under 0.5 for a slight one."""
    length = min((vowel.end - vowel.start) / 0.16, 1.0)
    return vowel.force * (0.5 + 0.3 * length + 0.25 * vowel.stress)


def prominence(vowel: Phone) -> float:
    """Return its energy, with more for a high or a gliding note and less for a blurred vowel."""
    melody = 0.025 * min(max(vowel.pitch, -3), 7) + 0.012 * min(abs(vowel.glide), 6)
    return energy(vowel) + melody - 0.12 * (vowel.name in _BLURRED)


def accents(phones: list[Phone]) -> list[tuple[Phone, float]]:
    """Return the vowels that stand out from those round them, each with its prominence."""
    vowels = [phone for phone in phones if is_vowel(phone.name)]
    strengths = [*map(prominence, vowels)]
    standing = [
        vowel
        for index, (vowel, strength) in enumerate(zip(vowels, strengths, strict=True))
        if strength >= median(strengths[max(index - 3, 0) : index + 4]) and strength > 0
    ]
    chosen = _apart(sorted(standing, key=prominence, reverse=True), [], _ACCENT_SPACING)
    return [(vowel, prominence(vowel)) for vowel in sorted(chosen, key=_peak)]


def marks(phones: list[Phone], impulse: float, emphasis: float) -> list[Mark]:
    """Mark the syllables whose energy passes a threshold, most prominent first and well apart."""
    vowels = sorted((own for own in phones if is_vowel(own.name)), key=prominence, reverse=True)
    taken: list[float] = []
    thresholds: dict[MarkKind, float] = {"emphasis": emphasis, "impulse": impulse}
    return [
        Mark(kind=kind, strength=min(energy(vowel), 1.0), start=_peak(vowel))
        for kind, threshold in thresholds.items()
        for vowel in _apart(
            [own for own in vowels if energy(own) >= threshold], taken, _SPACING[kind]
        )
    ]


def _peak(vowel: Phone) -> float:
    return vowel.start + min(0.05, (vowel.end - vowel.start) / 2)


def _apart(vowels: list[Phone], taken: list[float], seconds: float) -> Iterator[Phone]:
    """Yield each vowel that is so far from all the times `taken`, and add its own to those."""
    for vowel in vowels:
        index = bisect(taken, time := _peak(vowel))
        if all(abs(time - other) > seconds for other in taken[max(index - 1, 0) : index + 1]):
            taken.insert(index, time)
            yield vowel
