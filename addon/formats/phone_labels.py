"""The alphabets in which aligners label phones, and telling which one a set of labels is in."""

import re
import unicodedata
from collections.abc import Callable, Collection
from typing import NamedTuple

from ..model.phones import KNOWN, TABLE, Phone, from_ipa, ipa_names, ipa_symbols, is_vowel

NAMES = "ARPAbet, IPA, SAMPA, pinyin or romaji"
UNKNOWN_WORD = "spn"
_UNKNOWN = re.compile(r"[<\[{(]?(spn|unk|usb|oov)(_[bies])?[>\]})]?", re.IGNORECASE)
_PAUSE = re.compile(
    r"!?(sil(ence|b|e)?|sp|pau(se)?|epi|nsn|noise|breath|laugh(ter)?|h#|@@)\d?(_[bies])?"
    r"|[_#+*.-]*|<.*>|\{.+\}|\(.*\)|\[.{3,}\]|\[(br|ns|lg)\]",
    re.IGNORECASE,
)
_SAMPA = str.maketrans(TABLE["sampa"])
_INITIALS, _FINALS = TABLE["pinyin"]["initials"], TABLE["pinyin"]["finals"]
_SYLLABLE = re.compile(f"({'|'.join(_INITIALS)}|)({'|'.join(_FINALS)}|)(r?)[0-5]?")
_STRESSES = {"0": 0.0, "1": 1.0}


class Alphabet(NamedTuple):
    has: Callable[[str], object]  # This is true of a label that is properly one of its sounds.
    read: Callable[[str, float, float], list[Phone]]


def spoken(label: str) -> str:
    """Return a label without the brackets of a transcription, or nothing for a pause or a noise."""
    if _UNKNOWN.fullmatch(label):
        return UNKNOWN_WORD
    return "" if _PAUSE.fullmatch(label) else re.sub(r"^[/\[](.+)[/\]]$", r"\1", label)


def alphabet_of(labels: Collection[str], min_share: float) -> Alphabet | None:
    """Return the alphabet that has most of these labels. They share letters, so one serves all."""
    labels = [label for label in labels if label != UNKNOWN_WORD]
    counts = [sum(bool(alphabet.has(label)) for label in labels) for alphabet in _ALPHABETS]
    if max(counts) < min_share * len(labels):
        return None
    has, read = _ALPHABETS[counts.index(max(counts))]
    return Alphabet(has, lambda label, *span: [] if label == UNKNOWN_WORD else read(label, *span))


def from_arpabet(label: str, start: float = 0, end: float = 1) -> list[Phone]:
    """Read a label such as `AH0`, or TIMIT's `pcl` for the closure before a stop."""
    found = re.fullmatch(r"(?:([BDGKPT])CL|([A-Z]{1,3}))([012])?(_[BIES]|-H)?", label.upper())
    if not found or (name := found[1] or found[2]) not in KNOWN - {"O", "BH"}:
        return []
    return [Phone(name, start, end, _STRESSES.get(found[3], 0.5))]


def _is_one_sound(ipa: str) -> bool:
    """Tell a sound, an affricate or a diphthong from a word, a syllable or an ordinary spelling."""
    kinds = ("Ll", "Lu", "Lo")
    letters = [
        sign for sign in unicodedata.normalize("NFD", ipa) if unicodedata.category(sign) in kinds
    ]
    symbols = ipa_symbols("".join(letters))
    if len("".join(symbols)) < len(letters) or not 0 < len(symbols) <= 2:
        return False
    first, last = (ipa_names(symbol)[0] for symbol in (symbols[0], symbols[-1]))
    is_syllable = is_vowel(first) != is_vowel(last) and not {first, last} & {"W", "Y", "R", "L"}
    return not is_syllable and not re.search("[csz]h|ng", ipa)


def _sampa_as_ipa(label: str) -> str:
    # An underscore ties an affricate or begins a diacritic, and a backslash makes a variant.
    return (
        re.sub(r"(?<=[tdp])_(?=[sSzZf])|_[^w]|\\", "", label).replace("_w", "ʷ").translate(_SAMPA)
    )


def _pinyin_as_ipa(label: str) -> str:
    """Spell an initial, a final or a whole syllable, whose tone may be a digit or a mark."""
    plain = re.sub("u[\u0308:]", "v", unicodedata.normalize("NFD", label.lower()))
    if not (found := _SYLLABLE.fullmatch(re.sub("[\u0300-\u036f]", "", plain))):
        return ""
    initial, final, curl = found.groups()
    if final == "i" and initial[:1] in ("z", "c", "s", "r"):
        final = "ii"
    return _INITIALS.get(initial, "") + _FINALS.get(final, "") + "ɻ" * len(curl)


def _romaji_as_ipa(label: str) -> str:
    return TABLE["romaji"].get(label.removesuffix(":"), "")


def _reader(as_ipa: Callable[[str], str]) -> Callable[[str, float, float], list[Phone]]:
    return lambda label, start, end: from_ipa(as_ipa(label), start, end)


# Where several have all the labels, the first is taken.
_ALPHABETS = (
    Alphabet(from_arpabet, from_arpabet),
    # Digits after plain letters are another alphabet's tones.
    Alphabet(lambda label: _is_one_sound(label) and not re.match(r"[a-z]+\d", label), from_ipa),
    Alphabet(_romaji_as_ipa, _reader(_romaji_as_ipa)),
    Alphabet(_pinyin_as_ipa, _reader(_pinyin_as_ipa)),
    Alphabet(
        lambda label: label.isascii() and _is_one_sound(_sampa_as_ipa(label)),
        _reader(_sampa_as_ipa),
    ),
)
