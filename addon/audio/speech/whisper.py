"""Hears a recording's words and its language with Whisper."""

from typing import NamedTuple

import numpy as np

from ...jobs import Job
from ...maths import Floats, Ints, Mask
from ...model.sound import Audio
from .. import acoustics
from ..acoustics import STEPS
from . import decoder, languages

_MAX_PIECE_STEPS, _RETRY_STEPS = 28 * STEPS, 9 * STEPS  # The model takes 30 seconds at a time.
_ESPEAK_CODES = {"zh": "cmn", "no": "nb", "nn": "nb", "en": "en-us"}


class Heard(NamedTuple):
    text: str
    language: str | None


def hear(audio: Audio, level: Floats, is_voiced: Mask, language: str | None) -> Job[Heard]:
    """Hear the steps that have a voice, since the model makes words up for any other sound.

    Without a `language`, that of the first half minute of speech is taken for the whole.
    """
    codes = {theirs: code for code, theirs in reversed(_ESPEAK_CODES.items())}
    code: str | None = codes.get(family := languages.family(language or ""), family)
    code = code if code in decoder.languages() else None
    texts, pieces = [], _pieces(np.flatnonzero(is_voiced), level, _MAX_PIECE_STEPS)
    while pieces:
        piece = pieces.pop(0)
        yield piece[0] / len(level)
        text, code, is_stuck = decoder.transcribe(acoustics.samples_of(audio, piece), code)
        if is_stuck and len(piece) > _RETRY_STEPS + STEPS:
            # A model that repeats itself has lost its place, which is rarer in shorter pieces.
            pieces[:0] = _pieces(piece, level, _RETRY_STEPS)
        else:
            texts.append(text)
    return Heard(" ".join(texts).strip(), language or _ESPEAK_CODES.get(code or "", code))


def _pieces(steps: Ints, level: Floats, longest: int) -> list[Ints]:
    spans = acoustics.cut_at_pauses(level[steps], longest // 2, longest)
    return [steps[first:last] for first, last in spans]
