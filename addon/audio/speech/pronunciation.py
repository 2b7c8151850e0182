"""Splits a text into words, and finds how each is said in its language."""

import re
import unicodedata
from collections.abc import Iterable
from typing import NamedTuple

from ...errors import MienError
from ...model.phones import english_phone, ipa_names, ipa_symbols, parts_of
from . import espeak, languages, sphinx

_HAN = "\u3400-\u9fff"
# Accents, and the vowel signs of Arabic and of India's scripts, are part of their words.
_LETTER = rf"(?:(?![{_HAN}])[\w\u0300-\u036f\u064b-\u065f\u0670\u0900-\u0963\u0970-\u0dff])"
_WORD = re.compile(rf"[{_HAN}]|[$£€]?{_LETTER}+(?:(?:'|(?<=\d)[.,:](?=\d)){_LETTER}+)*%?|&")


class Pronunciation(NamedTuple):
    """One way to say a word: its true phones, and the English ones that sound most alike."""

    phones: list[str]
    english: list[str]


def pronounced(transcript: str, language: str) -> tuple[list[str], dict[str, list[Pronunciation]]]:
    """Return a text's words, and the ways to say each."""
    text = unicodedata.normalize("NFC", transcript).lower().replace("\u2019", "'")
    if languages.family(language) == "ja":
        pieces = languages.japanese_words(text)
        rows = [(word, reading) for piece, reading in pieces if (word := re.sub(r"\W", "", piece))]
    else:
        rows = [(word[:40],) * 2 for word in _WORD.findall(languages.spelt_out(text, language))]
    is_english = languages.family(language) == "en"
    ways = {word: _in_dictionary(word) if is_english else [] for word, _ in dict.fromkeys(rows)}
    unknown = [
        (word, variant)
        for word, reading in dict.fromkeys(rows)
        if not ways[word]
        for variant in _variants(reading)
    ]
    guesses = _guessed([variant for _, variant in unknown], language)
    for (word, _), way in zip(unknown, guesses, strict=False):
        if way.phones:
            ways[word].append(way)
    said = {word: found for word, found in ways.items() if found}
    return [word for word, _ in rows if word in said], said


def spelt(text: str, language: str) -> list[tuple[str, list[str]]]:
    """Return each word, with the rows of the phones' table that it usually goes through."""
    words, ways = pronounced(text, language)
    return [
        (word, [part for name in ways[word][0].phones for part in parts_of(name)]) for word in words
    ]


def _in_dictionary(word: str) -> list[Pronunciation]:
    found = sphinx.pronunciations(word) if sphinx.is_installed() else []
    return [Pronunciation(phones.split(), phones.split()) for phones in found]


def _variants(word: str) -> list[str]:
    is_year = re.fullmatch(r"(1[1-9]|20)[1-9]\d", word)
    return [word, f"{word[:2]} {word[2:]}"] if is_year else [word]


def _guessed(words: list[str], language: str) -> Iterable[Pronunciation]:
    try:
        spellings = espeak.transcribe(words, language) if words else []
    except MienError:  # Without eSpeak NG, such words are left to recognition.
        return []
    spellings = [espeak.corrected(spelling, language) for spelling in spellings]
    return (
        Pronunciation(ipa_names(spelling), [*map(english_phone, ipa_symbols(spelling))])
        for spelling in spellings
    )
