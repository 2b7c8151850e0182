"""What the neural voices share: cutting a text into sentences, and timing and joining those."""

import re
from collections.abc import Container, Iterable, Iterator

import numpy as np
from numpy.typing import NDArray

from ...errors import MienError, quoted
from ...jobs import check_stopped
from ...maths import Floats
from ...model.events import MAX_SECONDS
from ...model.phones import Phone, from_ipa, ipa_symbols
from ...model.sound import Audio
from . import espeak

# Piper keeps only ASCII's punctuation, and ends a sentence at the dot of a title or an initial.
_MARKS = {
    ".": r"\.\.+|[\u2026\u3002\u0964\u0965\u06d4\u0589\u1362]",
    ",": r"[\uff0c\u3001\u060c\u2014]| [\u2013-] |--+",
    "?": r"[\uff1f\u061f]",
    "!": r"\uff01",
    ":": r"\uff1a",
    ";": r"[\uff1b\u061b]",
}
_TITLE = re.compile(
    r"\b(Mrs?|Ms|Mx|Dra?|Prof|St|Mt|Sra?|Srta|Sig|Hr|Fr|Mme|Mlle|Capt|Col|Gen|Lt|Sgt|Rev|vs"
    r"|[A-HJ-Z])\.(?= \w)"
)
_STRESSES = ("\u02c8", "\u02cc")
_PAUSE_SECONDS, _MAX_PHONEMES = 0.15, 400


def pieces(sentences: Iterable[list[str]], known: Container[str]) -> Iterator[list[str]]:
    """Yield each sentence's known phonemes, with the punctuation by which a voice is tuned."""
    espeak.settle()
    for sentence in sentences:
        phonemes = [sign for sign in sentence if sign in known]
        # Memory grows with the square of a sentence's length, so a rambling one is cut up.
        while phonemes:
            check_stopped()
            spaces = [at for at, sign in enumerate(phonemes[:_MAX_PHONEMES], 1) if sign == " "]
            count = spaces[-1] if spaces and len(phonemes) > _MAX_PHONEMES else _MAX_PHONEMES
            yield phonemes[:count]
            del phonemes[:count]


def joined(
    spoken: Iterable[tuple[NDArray, Iterable[Phone]]], rate: int, text: str
) -> tuple[Audio, list[Phone]]:
    """Join the sounds and the phones of a text's pieces, with a pause between them."""
    blocks, phones, now = [], list[Phone](), 0.0
    for samples, own in spoken:
        phones += [phone._replace(start=phone.start + now, end=phone.end + now) for phone in own]
        blocks += [samples, np.zeros(round(_PAUSE_SECONDS * rate), np.float32)]
        if (now := now + (len(samples) + len(blocks[-1])) / rate) > MAX_SECONDS:
            raise MienError("this takes longer to say than the limit of one hour")
    if not phones:
        raise MienError(f"there is nothing to pronounce in {quoted(text)}")
    samples = np.concatenate(blocks[:-1])
    samples *= 0.9 / max(np.abs(samples).max(), 0.01)
    return Audio(samples, rate), phones


def repunctuated(text: str) -> str:
    for mark, others in _MARKS.items():
        text = re.sub(rf" ?(?:{others})", f"{mark} ", text)
    return _TITLE.sub(r"\1", espeak.plain(text))


def phones_of(ipa: str, starts: Floats, language: str) -> Iterator[Phone]:
    """Convert IPA to phones, given the time at which each of its characters starts."""
    ipa, place = espeak.corrected(ipa, language), 0
    for symbol in ipa_symbols(ipa):
        if (first := ipa.find(symbol, place)) < 0:
            continue
        marks = re.match(r"[\u02d0\u02d1\u0300-\u036f]*", ipa[first + len(symbol) :])
        place = first + len(symbol) + (marks.end() if marks else 0)
        first -= first > 0 and ipa[first - 1] in _STRESSES
        yield from from_ipa(ipa[first:place], float(starts[first]), float(starts[place]))
