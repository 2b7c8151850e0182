"""Splits a text into words, and finds how each is said in its language."""

import importlib
import re
import unicodedata
from collections.abc import Iterable, Iterator
from functools import cache
from typing import Any, NamedTuple

from ...errors import MienError, quoted
from ...model.phones import english_phone, ipa_names, ipa_symbols
from . import espeak, sphinx

_NOTES = re.compile(r"\[[^\]\n]{0,80}\]|<[^>\n]{0,80}>|^\d+\n[\d:,.]+ --> .*$", re.MULTILINE)
_HAN = "\u3400-\u9fff"
_LETTER = rf"(?:(?![{_HAN}])[\w\u0300-\u036f\u0900-\u0963\u0970-\u0dff\u0e31-\u0e4e])"
_WORD = re.compile(rf"[{_HAN}]|[$£€]?{_LETTER}+(?:(?:'|(?<=\d)[.,:](?=\d)){_LETTER}+)*%?|&")
# Each script, as Unicode's names begin, has the languages that are written in it.
_SCRIPTS = {
    "CYRILLIC": "ba be bg cv kk ky mk mn nog ru sr tt uk", "GREEK": "el grc",
    "ARABIC": "ar fa ku ps sd ug ur", "HEBREW": "he", "CJK": "cmn hak ja yue zh", "HIRAGANA": "ja",
    "KATAKANA": "ja", "HANGUL": "ko", "THAI": "th", "DEVANAGARI": "hi kok mr ne",
    "BENGALI": "as bn bpy",
    "TAMIL": "ta", "TELUGU": "te", "GEORGIAN": "ka", "ARMENIAN": "hy hyw", "ETHIOPIC": "am ti",
}  # fmt: skip
_PARTICLES = {"\u306f": "\u308f", "\u3078": "\u3048"}  # As particles, ha and he are said wa and e.


class Way(NamedTuple):
    """One way to say a word: its true phones, and the English ones that sound most alike."""

    phones: list[str]
    english: list[str]


def family(language: str) -> str:
    return language.strip().lower().replace("_", "-").partition("-")[0]


def script_warnings(text: str, language: str) -> Iterator[str]:
    scripts = {unicodedata.name(own, "").partition(" ")[0]: own for own in text if own.isalpha()}
    for script in sorted(scripts.keys() & _SCRIPTS.keys()):
        if family(language) not in _SCRIPTS[script].split():
            cause = f"the language {quoted(language)} cannot read letters such as {scripts[script]}"
            yield f"{cause}; choose one that can, such as {_SCRIPTS[script].replace(' ', ', ')}"


@cache
def _japanese_reader() -> Any:
    try:
        return importlib.import_module("pykakasi").kakasi()
    except ImportError as error:
        raise MienError("reading kanji needs Mien's zip for your platform") from error


def _japanese(text: str) -> Iterator[tuple[str, str]]:
    """Yield each word with its reading in kana, which is all the Japanese that eSpeak NG knows."""
    follows_word = False
    for piece in _japanese_reader().convert(" ".join(text.split())):
        written, reading = piece["orig"], piece["hira"]
        if follows_word and written[:1] in _PARTICLES:
            reading = _PARTICLES[written[0]] + reading[1:]
        # The particle also ends a greeting, and follows other particles.
        reading = re.sub("(?<=[\u3061\u3067\u306b\u3093\u308c])\u306f$", "\u308f", reading)
        yield written, reading if not written.isascii() else written
        follows_word = written[-1:].isalpha()


def readable(text: str, language: str) -> str:
    return "".join(own for _, own in _japanese(text)) if family(language) == "ja" else text


def pronounced(transcript: str, language: str) -> tuple[list[str], dict[str, list[Way]]]:
    """Return a text's words, and the ways to say each. Notes and subtitles' times are left out."""
    text = _NOTES.sub(" ", unicodedata.normalize("NFC", transcript)).lower().replace("\u2019", "'")
    if family(language) == "ja":
        pieces = ((re.sub(r"\W", "", word), reading) for word, reading in _japanese(text))
        rows = [(word, reading) for word, reading in pieces if word]
    else:
        rows = [(word[:40], word[:40]) for word in _WORD.findall(text)]
    readings, is_english = dict(rows), family(language) == "en"
    ways = {word: _in_dictionary(word) for word in readings} if is_english else {}
    unknown = [
        (word, own) for word in readings if not ways.get(word) for own in _variants(readings[word])
    ]
    for (word, _), way in zip(
        unknown, _guessed([own for _, own in unknown], language), strict=False
    ):
        if way.phones:
            ways.setdefault(word, []).append(way)
    return [word for word, _ in rows if ways.get(word)], {
        word: own for word, own in ways.items() if own
    }


def _in_dictionary(word: str) -> list[Way]:
    found = sphinx.pronunciations(word) if sphinx.is_installed() else []
    return [Way(own.split(), own.split()) for own in found]


def _variants(word: str) -> list[str]:
    is_year = re.fullmatch(r"(1[1-9]|20)[1-9]\d", word)
    return [word, f"{word[:2]} {word[2:]}"] if is_year else [word]


def _guessed(words: list[str], language: str) -> Iterable[Way]:
    try:
        spellings = espeak.transcribe(words, language) if words else []
    except MienError:  # Without eSpeak NG, such words are left to recognition.
        return []
    spellings = [espeak.corrected(own, language) for own in spellings]
    return (Way(ipa_names(own), [*map(english_phone, ipa_symbols(own))]) for own in spellings)
