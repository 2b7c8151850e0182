"""Lays a line over a face. The emotion stays, but gives way where the words need the lips."""

from dataclasses import replace
from typing import Any

import numpy as np

from ...maths import Floats, smoothstep
from ...model.clip import Tracks
from ...model.expressions import REGIONS
from ...model.gestures import GESTURES
from ...model.moves import MARK_KINDS, Gesture, Mark, Move, Sound
from ...model.persona import Persona
from ...model.phones import phrases
from ...model.units import SHAPES
from ...model.vocal_emotions import heard_emotions
from .. import speech_motion
from ..suggested_emotions import Suggestion
from . import coarticulation, prosody

_EASING_SECONDS, _REACTION_SECONDS, _MARGIN_SECONDS = 0.2, 0.05, 0.6
_STARTING_SECONDS, _FEELING_LEAD = 0.3, 0.3
_NOISE_LEADS, _NOISE_TAIL = {"laugh": 0.25, "sigh": 0.6}, 0.45  # A sigh is heard as it goes out.


def _shares(**by_shape: float) -> dict[str, float]:
    return {channel: share for name, share in by_shape.items() for channel in SHAPES[name].channels}


# How much of each is given up: throughout a phrase, while the lips are rounded, and as they shut.
_TO_TALKING = _shares(
    AU26=0.8, AU27=0.8, jawOpen=0.8, AU25=0.7, AU17=0.7, AU24=0.9, AU23=0.7, AU28=0.9, AU18=0.7,
    AU22=0.7, AU32=1, AU19=1, AU34=0.8, AU33=0.8, AU16=0.4, AU10=0.3, AU20=0.35, AU12=0.15,
)  # fmt: skip
_TO_ROUNDING = _shares(
    AU25=1,
    AU10=0.6,
    AU12=0.65,
    AU20=0.8,
    AU14=0.6,
    AU13=0.6,
    AU15=0.3,
    mouthSmile=0.55,
    mouthStretch=0.8,
)
TO_CLOSING = dict.fromkeys(REGIONS["mouth"], 1.0) | _shares(
    AU12=0.3, mouthSmile=0.3, AU15=0.3, mouthFrown=0.3, AU20=0.6, AU14=0, AU09=0.6, AU38=0, AU11=0.5
)


def _add(tracks: Tracks, more: Tracks, span: slice, share: Floats | float, length: int) -> None:
    for name, values in more.items():
        if name not in tracks:
            tracks[name] = np.zeros(length)
        tracks[name][span] += values * share


def _delayed(rows: list[Any], seconds: float) -> list[Any]:
    return [row._replace(start=row.start + seconds, end=row.end + seconds) for row in rows]


class Utterance:
    def __init__(self, move: Sound) -> None:
        if move.line.analysis is None:
            raise ValueError("a recording must be analysed before it is performed")
        self._decided_at = move.decided_at
        self._start, self._heard = move.start, (heard := move.line.analysis)
        self._phones = _delayed(heard.phones, move.start)
        self._feelings = _delayed(heard.feelings, move.start)
        self._noises = _delayed(heard.noises, move.start)
        self.phrases = phrases(self._phones)

    def marks(self, persona: Persona) -> list[Mark]:
        thresholds = (persona.option(f"{mark}_threshold") for mark in MARK_KINDS)
        return [
            replace(mark, decided_at=self._decided_at)
            for mark in prosody.marks(self._phones, *thresholds)
        ]

    def spoken(self) -> list[Move]:
        return [
            Move(start=start, duration=end - start, decided_at=self._decided_at)
            for start, end in self.phrases
        ]

    def suggestions(self) -> list[Suggestion]:
        """Return the emotions that are heard, which set in before each phrase's first word."""
        return [
            Suggestion(
                feeling.start - _FEELING_LEAD,
                feeling.end,
                heard_emotions(feeling.pad),
                "heard_emotion",
                self._decided_at,
            )
            for feeling in self._feelings
        ]

    def noises(self) -> list[Gesture]:
        """Return the laughs and sighs that are heard."""
        return [
            replace(
                GESTURES[noise.kind].move(),
                start=(start := max(noise.start - _NOISE_LEADS[noise.kind], self._decided_at)),
                duration=max(noise.end + _NOISE_TAIL - start, 0.0),
                decided_at=self._decided_at,
            )
            for noise in self._noises
            if noise.kind in _NOISE_LEADS
        ]

    def add_motion(self, motion: Tracks, times: Floats, seed: int) -> None:
        """Add the curves of `speech_motion`."""
        if not (span := self._span(times, speech_motion.MARGIN_SECONDS)):
            return
        # The head cannot start on a line before it is decided on, and a shot opens at rest.
        ready = smoothstep(self._decided_at, self._decided_at + _STARTING_SECONDS, times[span])
        curves = speech_motion.curves(self._heard, seed, times[span] - self._start)
        _add(motion, curves, span, ready, len(times))

    def _span(self, times: Floats, margin: float) -> slice | None:
        if not self.phrases:
            return None
        first, last = times.searchsorted(
            (self.phrases[0][0] - margin, self.phrases[-1][1] + margin)
        )
        return slice(first, last) if last > first else None

    def lay_over(self, face: Tracks, times: Floats, articulation: Floats, fps: float) -> None:
        if not (span := self._span(times, _MARGIN_SECONDS)):
            return
        span_times = times[span]
        # The lips cannot get ready for a line before it is decided on.
        ready = (
            smoothstep(self._decided_at, self._decided_at + _REACTION_SECONDS, span_times)
            if self._decided_at
            else 1.0
        )
        mouth = coarticulation.mouth(self._phones, span_times, articulation[span], fps)
        closing = np.minimum(mouth["viseme_PP"] + mouth["viseme_FF"], 1.0)
        rounding = np.minimum(mouth["viseme_O"] + mouth["viseme_U"], 1.0)
        for shares, amount in (
            (_TO_TALKING, self._talking(span_times)),
            (_TO_ROUNDING, rounding),
            (TO_CLOSING, closing),
        ):
            for name in shares.keys() & face.keys():
                face[name][span] *= 1 - shares[name] * amount * ready
        _add(face, mouth, span, ready, len(times))

    def _talking(self, times: Floats) -> Floats:
        talking = np.zeros(len(times))
        for start, end in self.phrases:
            span = slice(*times.searchsorted((start - _EASING_SECONDS, end + 2 * _EASING_SECONDS)))
            begun = smoothstep(start - _EASING_SECONDS, start, times[span])
            going = smoothstep(end + 2 * _EASING_SECONDS, end, times[span])
            talking[span] = np.maximum(talking[span], begun * going)
        return talking
