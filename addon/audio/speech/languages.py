"""Which writing Mien can read in each language, and spelling out what eSpeak NG cannot read."""

import importlib
import re
import unicodedata
from functools import cache
from typing import Any

from ...errors import MienError, quoted
from . import onnx_models

# Each script, as Unicode's names begin, has the languages that are read in it. All read Latin.
_SCRIPTS = {
    "CYRILLIC": "ab ba be bg cv kk ky mk mn nog ru sr tt uk", "GREEK": "el grc",
    "ARABIC": "ar fa sd ug ur", "CJK": "cmn ja yue zh", "HIRAGANA": "ja", "KATAKANA": "ja",
    "HANGUL": "ko", "DEVANAGARI": "hi kok mr ne", "BENGALI": "as bn bpy", "GUJARATI": "gu",
    "GURMUKHI": "pa", "ORIYA": "or", "TAMIL": "ta", "TELUGU": "te", "KANNADA": "kn",
    "MALAYALAM": "ml", "SINHALA": "si", "GEORGIAN": "ka", "ARMENIAN": "hy hyw",
    "ETHIOPIC": "am ti", "CHEROKEE": "chr", "SHAVIAN": "en",
}  # fmt: skip
_NEUTRAL = ("LATIN", "MODIFIER", "IDEOGRAPHIC", "MASCULINE", "FEMININE")
# eSpeak NG lists these, but drops or misplaces their vowels.
_MISREAD = {"th": "Thai", "he": "Hebrew", "my": "Burmese", "shn": "Shan"}
_LONE_GREEK = re.compile(r"(?<![\u0370-\u03ff])[\u0370-\u03ff](?![\u0370-\u03ff])")


def family(language: str) -> str:
    return language.strip().lower().replace("_", "-").partition("-")[0]


def require_readable(text: str, language: str) -> None:
    """Refuse a text that would be garbled, or spelt out letter by letter."""
    if name := _MISREAD.get(code := family(language)):
        raise MienError(f"Mien cannot read {name}; use a recording, without a transcript")
    # Any language names a Greek letter that stands alone, such as pi.
    for letter in dict.fromkeys(_LONE_GREEK.sub("", unicodedata.normalize("NFKC", text))):
        script = re.split("[ -]", unicodedata.name(letter, "LATIN"))[0]
        readers = _SCRIPTS.get(script, "").split()
        if letter.isalpha() and script not in _NEUTRAL and code not in readers:
            cause = f"the language {quoted(language)} cannot read letters such as {letter}"
            advice = f"choose one that can: {', '.join(readers)}" if readers else "nor can another"
            raise MienError(f"{cause}; {advice}")
    if code == "ja":
        _japanese_reader()


def spelt_out(text: str, language: str) -> str:
    """Return the text with Japanese in kana, and Arabic with its vowels."""
    if family(language) == "ja":
        return "".join(reading for _, reading in japanese_words(text))
    if family(language) == "ar":
        lines = re.findall(r"\S.{0,2000}(?!\S)", " ".join(text.split()))
        return " ".join(map(_arabic_reader(), lines))
    return text


def japanese_words(text: str) -> list[tuple[str, str]]:
    """Return each word as it is written, and in kana as it is said among its neighbours."""
    words: list[tuple[str, str]] = []
    for line in re.findall(r"[^\n\u3002]{1,500}\u3002?", unicodedata.normalize("NFKC", text)):
        reached = 0
        for word in _japanese_reader().g2p_mapping_detailed(line):
            start, end = word.char_span
            is_said = set(word.phonemes) - {"pau", "sp", "unk"}
            reading = word.pron.replace("\u2019", "") if is_said else line[start:end]
            is_within_number = re.fullmatch(r"[\d,.]\d", line[max(start - 1, 0) : start + 1])
            if reached and (start < reached or start == end or is_within_number):
                words[-1] = words[-1][0] + line[reached:end], words[-1][1] + reading
            else:
                words.append((line[start:end], reading))
            reached = max(reached, end)
    return words


@cache
def _japanese_reader() -> Any:
    try:
        return importlib.import_module("haqumei").Haqumei()
    except ImportError as error:
        cause = "reading Japanese needs Mien's zip for Windows, Linux or Apple silicon"
        raise MienError(cause) from error


@cache
def _arabic_reader() -> Any:
    return onnx_models.library("piper.tashkeel").TashkeelDiacritizer()
