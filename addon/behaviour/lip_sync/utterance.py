"""Lays a line over a face. The emotion stays, but gives way where the words need the lips."""

from dataclasses import replace

import numpy as np

from ...maths import Floats, smoothstep
from ...model.clip import Tracks
from ...model.expressions import REGIONS
from ...model.moves import MARK_KINDS, Mark, Move, Sound
from ...model.persona import Persona
from ...model.units import SHAPES
from . import coarticulation, prosody

_EASING_SECONDS, _REACTION_SECONDS, _MARGIN_SECONDS = 0.2, 0.05, 0.6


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


class Utterance:
    def __init__(self, move: Sound) -> None:
        if move.line.analysis is None:
            raise ValueError("a recording must be analysed before it is performed")
        self._decided_at = move.decided_at
        self._phones = [
            phone._replace(start=phone.start + move.start, end=phone.end + move.start)
            for phone in move.line.analysis.phones
        ]
        self.phrases = prosody.phrases(self._phones)

    def marks(self, persona: Persona) -> list[Mark]:
        thresholds = (persona.option(f"{mark}_threshold") for mark in MARK_KINDS)
        return [
            replace(mark, decided_at=self._decided_at)
            for mark in prosody.marks(self._phones, *thresholds)
        ]

    def pauses(self) -> list[Move]:
        return [Move(start=end, decided_at=self._decided_at) for _, end in self.phrases]

    def lay_over(self, face: Tracks, times: Floats, articulation: Floats, fps: float) -> None:
        if not self.phrases:
            return
        reach = self.phrases[0][0] - _MARGIN_SECONDS, self.phrases[-1][1] + _MARGIN_SECONDS
        span = slice(*times.searchsorted(reach))
        if not len(span_times := times[span]):
            return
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
        for name, values in mouth.items():
            if name not in face:
                face[name] = np.zeros(len(times))
            face[name][span] += values * ready

    def _talking(self, times: Floats) -> Floats:
        talking = np.zeros(len(times))
        for start, end in self.phrases:
            span = slice(*times.searchsorted((start - _EASING_SECONDS, end + 2 * _EASING_SECONDS)))
            begun = smoothstep(start - _EASING_SECONDS, start, times[span])
            going = smoothstep(end + 2 * _EASING_SECONDS, end, times[span])
            talking[span] = np.maximum(talking[span], begun * going)
        return talking
