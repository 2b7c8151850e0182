"""Finds the phones of an English recording, with or without its transcript.

With one, a listener that expects the transcript hears the recording a piece at a time. Runs of
words on which they agree are anchors. Between anchors the transcript's words are forced onto the
sound, and where they do not fit it, that stretch is recognised freely.
"""

import re
from collections.abc import Iterator
from functools import cached_property
from itertools import pairwise

import numpy as np

from ...errors import MienError, Warn, quoted
from ...jobs import Job, scale_progress
from ...maths import Floats
from ...model.phones import Phone
from ...model.sound import Audio
from .. import acoustics
from ..acoustics import STEPS
from . import espeak, matching, sphinx
from .sphinx import Recogniser, Word

_MIN_PIECE_STEPS, _MAX_PIECE_STEPS = 3 * STEPS, 9 * STEPS
_MARGIN = STEPS // 4  # This much quiet is kept around a piece.
_CONTEXT_WORDS, _CONTEXT_SECONDS = 2, 1.0
_MAX_FORCED_SECONDS, _MAX_PHONES_A_SECOND = 25.0, 28.0
# A right word misfits by about 40 a step, or 80 in a noisy room, and a wrong one by 100 or more.
_FAIR_MISFIT, _MAX_EXCESS = 80, 900
_HISS = 30.0  # This much hiss, of 32,768, is added because the model is lost in digital silence.
_NOTICED_SECONDS = 0.15
_MAX_WARNINGS = 5
_NOTES = re.compile(r"\[[^\]\n]{0,80}\]|<[^>\n]{0,80}>|^\d+\n[\d:,.]+ --> .*$", re.MULTILINE)
_WORD = re.compile(r"[$£€]?\w+(?:(?:'|(?<=\d)[.,:](?=\d))\w+)*%?|&")


def recognise(audio: Audio, level: Floats, transcript: str, warn: Warn) -> Job[list[Phone]]:
    words, spoken = _pronounced(transcript)
    recording = _Recording(audio, level, spoken)
    if not words:
        heard = yield from recording.heard_by(Recogniser.for_anything())
        return [phone for word in heard for phone in word.phones]
    heard = yield from scale_progress(
        recording.heard_by(Recogniser.expecting(words, spoken)), 0, 0.7
    )
    phones = yield from scale_progress(_reconciled(recording, words, heard, warn), 0.7, 0.3)
    return _without_overlaps(phones)


def _reconciled(
    recording: "_Recording", words: list[str], heard: list[Word], warn: Warn
) -> Job[list[Phone]]:
    anchors = matching.anchors(words, [word.text for word in heard])
    runs = [heard[run.b : run.b + run.size] for run in anchors]
    phones, misfits = [], []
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
            phones += forced
        elif missed and end - start < _NOTICED_SECONDS:
            misfits.append(f"at {start:.1f} s {quoted(' '.join(missed))} was not heard")
        elif missed or extra > _NOTICED_SECONDS:
            job = recording.recognised(start, end)
            phones += yield from scale_progress(job, count / len(anchors), 1 / len(anchors))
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
    return phones + [phone for run in runs for word in run for phone in word.phones]


class _Recording:
    def __init__(self, audio: Audio, level: Floats, spoken: dict[str, list[str]]) -> None:
        self._audio, self._spoken, self.seconds = audio, spoken, audio.seconds
        self._pieces = [(first / STEPS, last / STEPS) for first, last in _pieces(level)]
        self._gain = 0.7 * 32767 / max(float(np.abs(audio.samples).max()), 1e-6)

    @cached_property
    def _forcer(self) -> Recogniser:
        return Recogniser.for_forcing(self._spoken)

    @cached_property
    def _recogniser(self) -> Recogniser:
        return Recogniser.for_anything()

    def _pcm(self, start: float, end: float) -> bytes:
        samples = self._audio.samples[
            round(start * self._audio.rate) : round(end * self._audio.rate)
        ]
        hiss = np.random.default_rng(0).normal(0, _HISS, len(samples))
        return (samples * self._gain + hiss).astype(np.int16).tobytes()

    def heard_by(
        self, listener: Recogniser, pieces: list[tuple[float, float]] | None = None
    ) -> Job[list[Word]]:
        heard, pieces = [], self._pieces if pieces is None else pieces
        for done, (start, end) in enumerate(pieces):
            yield done / len(pieces)
            heard += listener.hear(self._pcm(start, end), start)
        return heard

    def forced(
        self, words: list[str], leading: list[Word], trailing: list[Word], start: float, end: float
    ) -> list[Phone]:
        """Force `words` onto the sound, steadied by a few anchored words on either side.

        Those may give up a little time, so they are replaced in `leading` and `trailing`.
        """
        before = [word for word in leading[-_CONTEXT_WORDS:] if word.end > start - _CONTEXT_SECONDS]
        after = [word for word in trailing[:_CONTEXT_WORDS] if word.start < end + _CONTEXT_SECONDS]
        start, end = before[0].start if before else start, after[-1].end if after else end
        texts = [*(word.text for word in before), *words, *(word.text for word in after)]
        count = sum(len(self._spoken[word][0].split()) for word in texts)
        if end - start > _MAX_FORCED_SECONDS or count > _MAX_PHONES_A_SECOND * (end - start):
            return []
        found = self._forcer.force(self._pcm(start, end), start, texts)
        excesses = (word.misfit - _FAIR_MISFIT * STEPS * (word.end - word.start) for word in found)
        if not found or sum(max(excess, 0) for excess in excesses) > _MAX_EXCESS:
            return []
        leading[len(leading) - len(before) :] = found[: len(before)]
        trailing[: len(after)] = found[len(found) - len(after) :]
        return [phone for word in found[len(before) :][: len(words)] for phone in word.phones]

    def recognised(self, start: float, end: float) -> Job[list[Phone]]:
        wide = start - _CONTEXT_SECONDS, end + _CONTEXT_SECONDS
        overlapping = (piece for piece in self._pieces if piece[0] < end and piece[1] > start)
        pieces = [(max(first, wide[0]), min(last, wide[1])) for first, last in overlapping]
        heard = yield from self.heard_by(self._recogniser, pieces)
        phones = (phone for word in heard for phone in word.phones)
        return [phone for phone in phones if start <= (phone.start + phone.end) / 2 < end]


def _pronounced(transcript: str) -> tuple[list[str], dict[str, list[str]]]:
    """Return a transcript's words, and the ways to say each.

    Notes in brackets and subtitles' times are left out.
    """
    words = _WORD.findall(_NOTES.sub(" ", transcript).lower().replace("\u2019", "'"))
    words = [word[:40] for word in words]
    spoken = {word: sphinx.pronunciations(word) or _guessed(word) for word in dict.fromkeys(words)}
    spoken = {word: ways for word, ways in spoken.items() if ways}
    return [word for word in words if word in spoken], spoken


def _guessed(word: str) -> list[str]:
    readings = [word]
    if re.fullmatch(r"(1[1-9]|20)[1-9]\d", word):  # The number may be a year.
        readings.append(f"{word[:2]} {word[2:]}")
    try:
        return [" ".join(names) for text in readings if (names := espeak.pronunciation(text))]
    except MienError:  # Without eSpeak NG, such a word is left to recognition.
        return []


def _pieces(level: Floats) -> Iterator[tuple[int, int]]:
    """Cut the recording at its quietest moments, and trim the silence from each piece."""
    is_sounding, quietness = acoustics.above_noise(level), acoustics.smoothed(level, 0.4)
    first = 0
    while first < len(level):
        last = len(level)
        if last - first > _MAX_PIECE_STEPS + STEPS:
            soonest = first + _MIN_PIECE_STEPS
            last = soonest + int(quietness[soonest : first + _MAX_PIECE_STEPS].argmin())
        if len(loud := first + np.flatnonzero(is_sounding[first:last])) > 4:
            yield max(first, loud[0] - _MARGIN), min(last, loud[-1] + _MARGIN)
        first = last


def _without_overlaps(phones: list[Phone]) -> list[Phone]:
    phones = sorted(phones, key=lambda phone: phone.start + phone.end)
    middles = [(phone.start + phone.end) / 2 for phone in phones]
    return [
        phone._replace(start=max(phone.start, earlier), end=min(phone.end, later))
        for phone, earlier, later in zip(
            phones, [0.0, *middles], [*middles[1:], np.inf], strict=False
        )
    ]
