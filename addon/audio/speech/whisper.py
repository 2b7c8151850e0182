"""Hears a recording's words and its language with Whisper, and finds when each is said."""

from contextlib import suppress

import numpy as np
from numpy.typing import NDArray

from ...errors import MienError
from ...jobs import Job
from ...maths import Floats, Ints, Mask
from ...model.phones import SILENCE, Phone
from ...model.sound import Audio, AudioAnalysis, Word
from .. import acoustics
from ..acoustics import STEPS
from . import decoder, encoder, espeak, languages, pronunciation
from .hearing import SOUNDS, Hearing

_MAX_PIECE_STEPS, _RETRY_STEPS = 28 * STEPS, 9 * STEPS  # The model takes 30 seconds at a time.
_ESPEAK_CODES = {"zh": "cmn", "no": "nb", "nn": "nb", "en": "en-us"}
# These are nats: for a frame that fits its phone worst, for one of no word, and for a lost phone.
_WORST_FIT, _STRAY_COST, _SKIP_COST = 8.0, 3.0, 6.0
_MAX_MISFIT = 2.5
_EVERY = STEPS // encoder.FRAMES


def is_installed() -> bool:
    """Say whether words can be heard, as they cannot in the zip without libraries."""
    return decoder.WEIGHTS.exists()


def hear(
    audio: Audio, level: Floats, is_voiced: Mask, heard: Hearing, language: str | None
) -> Job[AudioAnalysis]:
    """Hear the steps that have a voice, since the model makes words up for any other sound.

    Without a `language`, that of the first half minute of speech is taken for the whole.
    """
    codes = {theirs: code for code, theirs in reversed(_ESPEAK_CODES.items())}
    code: str | None = codes.get(family := languages.family(language or ""), family)
    code = code if code in decoder.languages() else None
    said, pieces = AudioAnalysis(), _pieces(np.flatnonzero(is_voiced), level, _MAX_PIECE_STEPS)
    while pieces:
        piece = pieces.pop(0)
        yield piece[0] / len(level)
        text, code, is_stuck = decoder.transcribe(acoustics.samples_of(audio, piece), code)
        if is_stuck and len(piece) > _RETRY_STEPS + STEPS:
            # A model that repeats itself has lost its place, which is rarer in shorter pieces.
            pieces[:0] = _pieces(piece, level, _RETRY_STEPS)
        elif code:
            with suppress(MienError):  # The lips can do without words that Mien cannot read.
                espeak.require_language(own := language or _ESPEAK_CODES.get(code, code))
                languages.require_readable(text, own)
                _place(pronunciation.spelt(text, own), heard, piece[::_EVERY], said)
    return said


def _pieces(steps: Ints, level: Floats, longest: int) -> list[Ints]:
    spans = acoustics.cut_at_pauses(level[steps], longest // 2, longest)
    return [steps[first:last] for first, last in spans]


def _place(
    words: list[tuple[str, list[str]]], heard: Hearing, steps: Ints, said: AudioAnalysis
) -> None:
    """Add the words and their phones to what is `said`, where they best fit these steps.

    A word that fits ill has been misheard, and gives no phones.
    """
    states = [(-1, SILENCE)]
    for number, (_, names) in enumerate(words):
        states += [*((number, name) for name in names), (-1, SILENCE)]
    scores, is_gap = heard.sounds[steps], np.array([number < 0 for number, _ in states])
    fits = np.maximum(scores[:, [SOUNDS.index(name) for _, name in states]], -_WORST_FIT)
    fits[:, is_gap] = np.maximum(fits[:, :1], scores.max(axis=1, keepdims=True) - _STRAY_COST)
    path = _in_order(fits, np.where(is_gap, 0, _SKIP_COST))
    misfits = scores.max(axis=1) - fits[np.arange(len(path)), path]
    owners = np.array([number for number, _ in states])[path]
    for number in np.unique(owners[owners >= 0]).tolist():
        rows = np.flatnonzero(owners == number)
        phones = [
            Phone(states[state][1], max(own[0] - 1, 0) / STEPS, (own[-1] + 1) / STEPS)
            for state in np.unique(path[rows]).tolist()
            for own in [steps[path == state].tolist()]
        ]
        said.words.append(Word(words[number][0], phones[0].start, phones[-1].end))
        if misfits[rows].mean() < _MAX_MISFIT:
            said.phones.extend(phones)


def _in_order(fits: NDArray, skips: Floats) -> Ints:
    """Return the best column for each row, never going back, and paying for any skipped."""
    columns, passed = np.arange(len(skips)), np.cumsum(skips)
    origins = np.zeros(fits.shape, np.int32)
    totals = fits[0] + skips - passed
    for row in range(1, len(fits)):
        leaving = totals + passed
        best = np.maximum.accumulate(leaving)
        whence = np.maximum.accumulate(columns * (leaving == best))
        arriving = np.append(-np.inf, (best - passed)[:-1])
        origins[row] = np.where(totals >= arriving, columns, np.roll(whence, 1))
        totals = np.maximum(totals, arriving) + fits[row]
    path = [int((totals + passed).argmax())]
    for own in origins[:0:-1]:
        path.append(own[path[-1]])
    return np.array(path[::-1])
