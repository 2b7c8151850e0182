"""Idle life: blinks, saccades, and a head that is never quite still."""

from bisect import bisect
from operator import attrgetter

import numpy as np

from ..maths import Floats, smoothstep
from ..model.channels import GAZE, HEAD
from ..model.clip import Tracks
from ..model.moves import Gesture, Move
from . import random_timing
from .gaze import HeadTurn

_BLINKS_A_SECOND = 0.25
# Eyes that look at a face move two or three times a second, and about half of those jumps are
# large enough for an onlooker to see (Rayner, 1998).
_SACCADES_A_SECOND = 1.5
# A blink shuts in 75 ms, stays long enough to fall on a frame at 24 fps, and opens in 180 ms.
_BLINK_SECONDS, _BLINK_ENVELOPE = 0.3, ((0.25, 1.0), (0.4, 1.0))
# Blinking reads as warm and a little submissive, so the cold and the assured stare.
_BLINK_RATE_WEIGHTS = {"affiliation": 0.25, "dominance": -0.15}
_BLINK_AROUSAL_WEIGHT, _SACCADE_AROUSAL_WEIGHT = 0.4, 0.6
_START = attrgetter("start")
_SHUT = {"AU45_L": 1.0, "AU45_R": 1.0}
_BLINKING_TURN = 25.0  # A quick turn of the head by this many degrees brings a blink.
_SACCADE_SECONDS, _SACCADE_DEGREES = 0.045, 3.0
_DRIFT_DEGREES = np.array([0.9, 0.65, 0.55])
_DRIFT_PERIODS = np.array([11.3, 6.7, 3.9])  # The last period is that of breathing.
_DRIFT_SHARES = np.array([0.5, 0.32, 0.18])
_WAKING_SECONDS, _PATIENCE_SECONDS = 1.5, 2.0


def blinks(
    traits: Tracks, arousal: Floats, turns: list[HeadTurn], pauses: list[Move], seed: int
) -> list[Gesture]:
    """Plan the blinks. `traits` and `arousal` are sampled on the timing grid."""
    leanings = [weight * traits[name] for name, weight in _BLINK_RATE_WEIGHTS.items()]
    leaning: Floats = 1 + np.sum(leanings, axis=0)
    liveliness = traits["idle"] * traits["unrecorded"]
    rates = _BLINKS_A_SECOND * liveliness * (1 + _BLINK_AROUSAL_WEIGHT * arousal) * leaning
    evoked = [
        move.start
        for move, degrees in turns
        if degrees >= _BLINKING_TURN and random_timing.on_grid(liveliness, move.start) > 0.5
    ]
    pauses = sorted(pauses, key=_START)
    starts = [
        *evoked,
        *(_in_pause(row[0], pauses) for row in random_timing.random_times(seed, "blinks", rates)),
    ]
    return [
        Gesture(pose=_SHUT, envelope=_BLINK_ENVELOPE, start=start, duration=_BLINK_SECONDS)
        for start in starts
    ]


def _in_pause(time: float, pauses: list[Move]) -> float:
    """Put a blink off until the end of a phrase, if one is coming, as a speaker does."""
    coming = pauses[bisect(pauses, time, key=_START) :][:1]
    return next(
        (
            pause.start
            for pause in coming
            if pause.decided_at <= time > pause.start - _PATIENCE_SECONDS
        ),
        time,
    )


def saccades(arousal: Floats, seed: int) -> Floats:
    """Return rows of time, yaw and pitch, as the eyes jump between a listener's eyes and mouth."""
    rows = random_timing.random_times(
        seed, "saccades", _SACCADES_A_SECOND * (1 + _SACCADE_AROUSAL_WEIGHT * arousal)
    )
    starts, across, down, whether = np.array([[-1.0, 0.5, 0.0, 0.0], *rows]).T
    # Each jump goes to the other eye, so that none is too small to see.
    sides = (0.3 + 0.5 * across) * (-1.0) ** np.arange(len(starts)) * (starts >= 0)
    # The eyes only ever go down, where the lids follow without widening the eye.
    drops = -(0.5 + 0.5 * down) * (whether > 0.65)
    return np.column_stack([starts, sides * _SACCADE_DEGREES, drops * _SACCADE_DEGREES])


def sample_saccades(jumps: Floats, times: Floats) -> Tracks:
    latest = jumps[:, 0].searchsorted(times, "right") - 1
    there = smoothstep(0, _SACCADE_SECONDS, times - jumps[latest, 0])
    before = jumps[np.maximum(latest - 1, 0), 1:].T
    return dict(zip(GAZE, before + (jumps[latest, 1:].T - before) * there, strict=True))


def drift(idle: Floats, times: Floats, seed: int) -> Tracks:
    """Return the head's drift.

    It grows from nothing, so that a shot opens on the pose asked for.
    """
    tracks, awake = {}, idle * smoothstep(0, _WAKING_SECONDS, times)
    rows = random_timing.random_rows(seed, "drift", 3, 6)
    for channel, reach, row in zip(HEAD, _DRIFT_DEGREES, rows, strict=True):
        turns = times[:, None] / (_DRIFT_PERIODS * (0.8 + 0.4 * row[:3])) + row[3:]
        tracks[channel] = np.sin(2 * np.pi * turns) @ _DRIFT_SHARES * reach * awake
    return tracks
