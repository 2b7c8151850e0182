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

_BLINKS_A_SECOND, _SACCADES_A_SECOND = 0.25, 0.7
# Shut in 75 ms, for long enough to fall on a frame at 24 fps, and open again in 180 ms.
_BLINK_SECONDS, _BLINK_ENVELOPE = 0.3, ((0.25, 1.0), (0.4, 1.0))
_START = attrgetter("start")
_SHUT = {"AU45_L": 1.0, "AU45_R": 1.0}
_BLINKING_TURN = 25.0  # degrees; a quick turn of the head this large brings a blink
_SACCADE_SECONDS, _SACCADE_DEGREES = 0.045, 3.0
_DRIFT_DEGREES = np.array([0.9, 0.65, 0.55])
_DRIFT_PERIODS = np.array([11.3, 6.7, 3.9])  # the last is breathing
_WAKING_SECONDS, _PATIENCE_SECONDS = 1.5, 2.0


def blinks(
    traits: Tracks, arousal: Floats, turns: list[HeadTurn], pauses: list[Move], seed: int
) -> list[Gesture]:
    """`traits` and `arousal` are on the grid. `turns` are the script's, with their sizes."""
    # Blinking reads as warm and a little submissive, so the cold and the assured stare.
    leaning = 1 + 0.25 * traits["affiliation"] - 0.15 * traits["dominance"]
    liveliness = traits["idle"] * traits["unrecorded"]
    rates = _BLINKS_A_SECOND * liveliness * (1 + 0.4 * arousal) * leaning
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
    """A speaker saves a blink for the end of a phrase, if one is coming."""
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
    """Rows of time, yaw and pitch: the eyes jump between a listener's eyes and mouth."""
    rows = random_timing.random_times(seed, "saccades", _SACCADES_A_SECOND * (1 + 0.6 * arousal))
    starts, across, down, whether = np.array([[-1.0, 0.5, 0.0, 0.0], *rows]).T
    # Only ever downwards, where the lids follow without widening the eye.
    return np.column_stack(
        [starts, (2 * across - 1) * _SACCADE_DEGREES, -down * (whether > 0.6) * _SACCADE_DEGREES]
    )


def sample_saccades(jumps: Floats, times: Floats) -> Tracks:
    latest = jumps[:, 0].searchsorted(times, "right") - 1
    there = smoothstep(0, _SACCADE_SECONDS, times - jumps[latest, 0])
    before = jumps[np.maximum(latest - 1, 0), 1:].T
    return dict(zip(GAZE, before + (jumps[latest, 1:].T - before) * there, strict=True))


def drift(idle: Floats, times: Floats, seed: int) -> Tracks:
    """It grows from nothing, so that a shot opens on the pose that was asked for."""
    tracks, awake = {}, idle * smoothstep(0, _WAKING_SECONDS, times)
    rows = random_timing.random_rows(seed, "drift", 3, 6)
    for channel, reach, row in zip(HEAD, _DRIFT_DEGREES, rows, strict=True):
        turns = times[:, None] / (_DRIFT_PERIODS * (0.8 + 0.4 * row[:3])) + row[3:]
        tracks[channel] = np.sin(2 * np.pi * turns) @ [0.5, 0.32, 0.18] * reach * awake
    return tracks
