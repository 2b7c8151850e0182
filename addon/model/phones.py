"""The sounds of speech, by their ARPAbet names, and reading those from IPA."""

import re
import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

from ..resources import RIGS, table

TABLE = table(RIGS / "phones.json")
SILENCE = "SIL"
GLIDE_SPLIT = 0.62  # A diphthong moves to its second vowel this far through.
PAUSE_SECONDS = 0.18  # A shorter gap is within a phrase.
UNMEASURED = 0.75  # A phone has this force until its sound is measured.
KNOWN = {*TABLE["phones"], *TABLE["glides"], *TABLE["alike"]}
_FROM_IPA = {
    unicodedata.normalize("NFD", symbol): name
    for name, symbols in TABLE["ipa"].items()
    for symbol in symbols.split()
}
_IPA_SYMBOL = re.compile("|".join(sorted(_FROM_IPA, key=len, reverse=True)))
_SOUNDS_LIKE = {
    symbol: name for name, symbols in TABLE["sounds_like"].items() for symbol in symbols.split()
}
_WEAK, _STRONG = 0.0, 1.0


class Phone(NamedTuple):
    name: str
    start: float
    end: float
    stress: float = 0.5  # This runs from 0 for unstressed to 1 for stressed.
    force: float = UNMEASURED  # Its loudness is 1 at the speaker's loudest, and more in a shout.
    # These are semitones: above the speaker's usual pitch, and from its own start to its end.
    pitch: float = 0.0
    glide: float = 0.0


def parts_of(name: str) -> list[str]:
    """Return the rows of the table that a phone moves through."""
    return TABLE["glides"].get(name) or [TABLE["alike"].get(name, name)]


def is_vowel(name: str) -> bool:
    return TABLE["phones"][parts_of(name)[0]].get("vowel", False)


def phrases(phones: Sequence[Phone]) -> list[tuple[float, float]]:
    """Return the stretches of speech between pauses."""
    spans: list[tuple[float, float]] = []
    for phone in phones:
        is_same = spans and phone.start - spans[-1][1] < PAUSE_SECONDS
        spans.append((spans.pop()[0] if is_same else phone.start, phone.end))
    return spans


def ipa_symbols(text: str) -> list[str]:
    """Return the sounds in IPA text, passing over diacritics and anything unknown."""
    return _IPA_SYMBOL.findall(re.sub("[\u0361\u035c]", "", unicodedata.normalize("NFD", text)))


def english_phone(symbol: str) -> str:
    """Return the English phone that sounds most like an IPA symbol."""
    return _SOUNDS_LIKE.get(symbol) or _FROM_IPA[symbol]


def ipa_names(text: str) -> list[str]:
    return [_FROM_IPA[symbol] for symbol in ipa_symbols(text)]


def from_ipa(label: str, start: float, end: float) -> list[Phone]:
    stress = _STRONG if "\u02c8" in label else _WEAK if "ə" in label else 0.4
    return spread(ipa_names(label), start, end, stress)


def spread(names: Sequence[str], start: float, end: float, stress: float = 0.5) -> list[Phone]:
    """Spread phones over a span of time, giving vowels longer."""
    shares = [1.6 if is_vowel(name) else 1.0 for name in names]
    phones, unit = [], (end - start) / max(sum(shares), 1.0)
    for name, share in zip(names, shares, strict=True):
        phones.append(Phone(name, start, start := start + share * unit, stress))
    return phones
