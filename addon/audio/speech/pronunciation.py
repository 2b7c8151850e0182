"""Splits a text into words, and finds how each is said in its language."""

import re
import unicodedata
from collections.abc import Iterable
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ...errors import MienError
from ...model.phones import Phone, english_phone, ipa_names, ipa_symbols, parts_of
from ...model.sound import AudioAnalysis, Word
from . import espeak, languages, matching, sphinx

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


def timed(text: str, language: str, phones: list[Phone]) -> AudioAnalysis:
    """Time a text's words and their phones, by phones that differ from those here and there."""
    words, ways = pronounced(text, language)
    spellings = [
        [part for name in ways[word][0].phones for part in parts_of(name)] for word in words
    ]
    expected = [name for spelling in spellings for name in spelling]
    heard = [(index, part) for index, phone in enumerate(phones) for part in parts_of(phone.name)]
    pairs = [(a, heard[b][0]) for a, b in matching.pairs(expected, [part for _, part in heard])]
    ours, theirs = np.array([(-1, -1), *pairs, (len(expected), len(phones))]).T
    places = np.interp(np.arange(len(expected)), ours, theirs).round().clip(0, len(phones) - 1)
    found = [phones[int(at)]._replace(name=name) for at, name in zip(places, expected, strict=True)]
    spans = pairwise(np.cumsum([0, *map(len, spellings)]))
    return AudioAnalysis(
        found,
        words=[
            Word(word, found[first].start, found[last - 1].end)
            for word, (first, last) in zip(words, spans, strict=True)
        ],
    )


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
