"""Fits a transcript in any language to its recording.

A listener that expects the transcript hears the recording a piece at a time. Runs of
words on which they agree are anchors. Between anchors the transcript's words are forced onto the
sound, and where they do not fit it, that stretch keeps the phones heard without them.
"""

from bisect import bisect
from collections.abc import Iterator
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ...errors import Warn, quoted
from ...jobs import Job, scale_progress
from ...maths import Floats, Mask
from ...model import sound
from ...model.phones import Phone
from ...model.sound import Audio, AudioAnalysis
from .. import acoustics
from ..acoustics import STEPS
from . import languages, matching, pronunciation, sphinx
from .matching import Run
from .pronunciation import Pronunciation
from .sphinx import HeardWord, Recogniser

_MIN_PIECE_STEPS, _MAX_PIECE_STEPS = 3 * STEPS, 9 * STEPS
_MARGIN = STEPS // 4  # This much quiet is kept around a piece.
_CONTEXT_WORDS, _CONTEXT_SECONDS = 2, 1.0
_MAX_FORCED_SECONDS, _MAX_PHONES_A_SECOND = 25.0, 28.0
# A right word misfits by about 40 a step, or 80 in a noisy room, and a wrong one by 100 or more.
_FAIR_MISFIT, _MAX_EXCESS = 80, 900
_HISS = 30.0  # This much hiss, of 32,768, is added because the model is lost in digital silence.
_NOTICED_SECONDS = 0.15
_MAX_WORDS_A_SECOND, _SURE_WORDS = 8, 5
_MAX_WARNINGS = 5


class Sounds(NamedTuple):
    """A recording, with its level on each step and the phones that were heard without its words."""

    audio: Audio
    level: Floats
    is_background: Mask
    guesses: list[Phone]


def recognise(sounds: Sounds, transcript: str, language: str, warn: Warn) -> Job[AudioAnalysis]:
    """Find a transcript's words and phones in a recording, with their times."""
    words, ways = pronunciation.pronounced(transcript, language)
    if not words:
        return AudioAnalysis()
    spoken = {word: [" ".join(way.english) for way in variants] for word, variants in ways.items()}
    is_english = languages.family(language) == "en"
    recording = _Recording(sounds, spoken, is_english)
    expecting = Recogniser.expecting(words, spoken, may_stray=is_english)
    heard = yield from scale_progress(recording.heard_by(expecting), 0, 0.7)
    heard = yield from scale_progress(_reconciled(recording, words, heard, warn), 0.7, 0.3)
    phones = [phone for word in heard for phone in _true_phones(word, ways.get(word.text, []))]
    timed = [
        sound.Word(word.text, word.start, word.end)
        for word in heard
        if not word.text.startswith(sphinx.STRAY)
    ]
    return AudioAnalysis(
        _without_overlaps(phones), words=sorted(timed, key=lambda word: word.start)
    )


def _true_phones(word: HeardWord, ways: list[Pronunciation]) -> list[Phone]:
    """Put back the language's own phones, for which the aligner was given English ones."""
    heard = [phone.name for phone in word.phones]
    names = next((way.phones for way in ways if way.english == heard), heard)
    return [phone._replace(name=name) for phone, name in zip(word.phones, names, strict=True)]


def _reconciled(
    recording: "_Recording", words: list[str], heard: list[HeardWord], warn: Warn
) -> Job[list[HeardWord]]:
    anchors = _plausible_anchors(
        matching.anchors(words, [word.text for word in heard]), heard, recording
    )
    runs = [heard[run.b : run.b + run.size] for run in anchors]
    found, misfits = [], []
    for count, (before, after) in enumerate(pairwise(anchors)):
        yield count / len(anchors)
        leading, trailing = runs[count : count + 2]
        missed = words[before.a + before.size : after.a]
        extra = sum(word.end - word.start for word in heard[before.b + before.size : after.b])
        start, end = (
            leading[-1].end if leading else 0.0,
            trailing[0].start if trailing else recording.seconds,
        )
        if missed and (forced := recording.forced(missed, leading, trailing, start, end)):
            found += forced
        elif missed and end - start < _NOTICED_SECONDS:
            misfits.append(f"at {start:.1f} s {quoted(' '.join(missed))} was not heard")
        elif missed or extra > _NOTICED_SECONDS:
            found += recording.recognised(start, end)
            what = (
                f"{quoted(' '.join(missed))} does not fit"
                if missed
                else "the transcript lacks words"
            )
            misfits.append(
                f"from {start:.1f} to {end:.1f} s {what}, so that stretch was recognised"
            )
    for message in misfits[:_MAX_WARNINGS]:
        warn(message)
    if len(misfits) > _MAX_WARNINGS:
        warn(f"the transcript differs in {len(misfits) - _MAX_WARNINGS} more places")
    return found + [word for run in runs for word in run]


def _plausible_anchors(
    anchors: list[Run], heard: list[HeardWord], recording: "_Recording"
) -> list[Run]:
    """Drop each short anchor that leaves too little time for the words before or after it."""

    def is_crowded(before: Run, after: Run) -> bool:
        start = heard[before.b + before.size - 1].end if before.size else 0.0
        end = heard[after.b].start if after.size else recording.seconds
        return after.a - before.a - before.size > 1 + _MAX_WORDS_A_SECOND * (end - start)

    kept = anchors[:1]
    for anchor, after in pairwise(anchors[1:]):
        is_sure = anchor.size >= _SURE_WORDS
        if is_sure or not (is_crowded(kept[-1], anchor) or is_crowded(anchor, after)):
            kept.append(anchor)
    return [*kept, anchors[-1]]


class _Recording:
    def __init__(self, sounds: Sounds, spoken: dict[str, list[str]], is_english: bool) -> None:
        audio, level, is_background, self._guesses = sounds
        # Every word of another language misfits English sounds, so there the misfit says nothing.
        self._max_excess = _MAX_EXCESS if is_english else np.inf
        self._audio, self._spoken, self.seconds = audio, spoken, audio.seconds
        self._pieces = [*_pieces(level, ~is_background)]
        self._gain = 0.7 * 32767 / max(float(np.abs(audio.samples).max()), 1e-6)

    @cached_property
    def _forcer(self) -> Recogniser:
        return Recogniser.for_forcing(self._spoken, is_scored=self._max_excess < np.inf)

    def _pcm(self, start: float, end: float) -> bytes:
        samples = self._audio.samples[
            round(start * self._audio.rate) : round(end * self._audio.rate)
        ]
        hiss = np.random.default_rng(0).normal(0, _HISS, len(samples))
        return (samples * self._gain + hiss).astype(np.int16).tobytes()

    def heard_by(self, listener: Recogniser) -> Job[list[HeardWord]]:
        heard = []
        for done, (start, end) in enumerate(self._pieces):
            yield done / len(self._pieces)
            heard += listener.hear(self._pcm(start, end), start)
        return heard

    def forced(
        self,
        words: list[str],
        leading: list[HeardWord],
        trailing: list[HeardWord],
        start: float,
        end: float,
    ) -> list[HeardWord]:
        """Force `words` onto the sound, steadied by a few anchored words on either side.

        Those may give up a little time, so they are replaced in `leading` and `trailing`.
        """
        before = [word for word in leading[-_CONTEXT_WORDS:] if word.end > start - _CONTEXT_SECONDS]
        after = [word for word in trailing[:_CONTEXT_WORDS] if word.start < end + _CONTEXT_SECONDS]
        if pieces := self._pieces_within(start, end):  # The words are not in a band's opening bars.
            start, end = max(start, pieces[0][0]), min(end, pieces[-1][1])
        start, end = before[0].start if before else start, after[-1].end if after else end
        texts = [*(word.text for word in before), *words, *(word.text for word in after)]
        count = sum(len(self._spoken[word][0].split()) for word in texts)
        if end - start > _MAX_FORCED_SECONDS or count > _MAX_PHONES_A_SECOND * (end - start):
            return []
        found = self._forcer.force(self._pcm(start, end), start, texts)
        excesses = (word.misfit - _FAIR_MISFIT * STEPS * (word.end - word.start) for word in found)
        if not found or sum(max(excess, 0) for excess in excesses) > self._max_excess:
            return []
        leading[len(leading) - len(before) :] = found[: len(before)]
        trailing[: len(after)] = found[len(found) - len(after) :]
        return found[len(before) :][: len(words)]

    def _pieces_within(self, start: float, end: float) -> list[tuple[float, float]]:
        return [piece for piece in self._pieces if piece[0] < end and piece[1] > start]

    def recognised(self, start: float, end: float) -> list[HeardWord]:
        first, last = (bisect(self._guesses, 2 * at, key=_twice_the_middle) for at in (start, end))
        within = self._guesses[first:last]
        return [HeardWord(sphinx.STRAY, within)] if within else []


def _pieces(level: Floats, is_wanted: Mask) -> Iterator[tuple[float, float]]:
    """Cut the wanted stretches at their quietest moments, and trim the silence from each piece."""
    is_sounding = acoustics.above_noise(level)
    for start, end in acoustics.runs(is_wanted).tolist():
        for span in acoustics.cut_at_pauses(level[start:end], _MIN_PIECE_STEPS, _MAX_PIECE_STEPS):
            first, last = start + span[0], start + span[1]
            if len(loud := first + np.flatnonzero(is_sounding[first:last])) > 4:
                yield max(first, loud[0] - _MARGIN) / STEPS, min(last, loud[-1] + _MARGIN) / STEPS


def _twice_the_middle(phone: Phone) -> float:
    return phone.start + phone.end


def _without_overlaps(phones: list[Phone]) -> list[Phone]:
    phones = sorted(phones, key=_twice_the_middle)
    middles = [(phone.start + phone.end) / 2 for phone in phones]
    return [
        phone._replace(start=max(phone.start, earlier), end=min(phone.end, later))
        for phone, earlier, later in zip(
            phones, [0.0, *middles], [*middles[1:], np.inf], strict=False
        )
    ]
