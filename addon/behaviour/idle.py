"""Idle life: blinks, saccades, and a head that is never quite still."""

from bisect import bisect

import numpy as np

from ..face.channels import HEAD
from ..face.clip import Tracks
from ..face.timeline import Kind, Move
from ..maths import Floats, smoothstep
from . import chance
from .agenda import Agenda

_BLINKS_A_SECOND, _SACCADES_A_SECOND = 0.25, 0.7
# Shut in 75 ms, for long enough to fall on a frame at 24 fps, and open again in 180 ms.
_BLINK_SECONDS, _BLINK_COURSE = 0.3, ((0.25, 1.0), (0.4, 1.0))
_SHUT = {"AU45_L": 1.0, "AU45_R": 1.0}
_BLINKING_TURN = 25.0  # degrees; a quick turn of the head this large brings a blink
_SACCADE_SECONDS, _SACCADE_DEGREES = 0.045, (3.0, 1.5)
_DRIFT_DEGREES = np.array([0.9, 0.65, 0.55])
_DRIFT_PERIODS = np.array([11.3, 6.7, 3.9])  # the last is breathing
_WAKING_SECONDS, _PATIENCE_SECONDS = 1.5, 1.5


def blinks(
    traits: Tracks, arousal: Floats, turns: list[tuple[Move, float]], pauses: list[float], agenda: Agenda, seed: int
) -> list[Move]:
    """`traits` and `arousal` are on the grid. `turns` are the script's, with their sizes."""
    # Blinking reads as warm and a little submissive, so the cold and the assured stare.
    leaning = 1 + 0.25 * traits["affiliation"] - 0.15 * traits["dominance"]
    rates = _BLINKS_A_SECOND * traits["idle"] * (1 + 0.4 * arousal) * leaning
    evoked = [
        move.start
        for move, degrees in turns
        if degrees >= _BLINKING_TURN and np.interp(move.start, traits["time"], traits["idle"]) > 0.5
    ]
    starts = [*evoked, *(_in_pause(row[0], pauses) for row in chance.moments(seed, "blinks", rates))]
    wanted = (Move(Kind.GESTURE, _SHUT, at, _BLINK_SECONDS, course=_BLINK_COURSE) for at in starts)
    return [move for move in wanted if agenda.book("lids", move)]


def _in_pause(time: float, pauses: list[float]) -> float:
    """A speaker saves a blink for the end of a phrase, if one is near."""
    near = pauses[max((at := bisect(pauses, time)) - 1, 0) : at + 1]
    nearest = min(near, key=lambda pause: abs(pause - time), default=time)
    return nearest if abs(nearest - time) < _PATIENCE_SECONDS else time


def saccades(traits: Tracks, arousal: Floats, times: Floats, seed: int) -> Tracks:
    """The eyes jump between a listener's eyes and mouth, and rest in between."""
    rows = chance.moments(seed, "saccades", _SACCADES_A_SECOND * (1 + 0.6 * arousal))
    starts, *spots = np.array([[-1.0, 0.5, 0.5, 0.0], *rows]).T
    latest = starts.searchsorted(times, "right") - 1
    there = smoothstep(0, _SACCADE_SECONDS, times - starts[latest])
    idle = np.interp(times, traits["time"], traits["idle"])
    tracks = {}
    for channel, spot, reach in zip(
        ("gaze_yaw", "gaze_pitch"), spots, _SACCADE_DEGREES, strict=False
    ):
        angles = (2 * spot - 1) * reach
        # Only ever downwards, where the lids follow without widening the eye.
        angles = -np.abs(angles) * (spots[2] > 0.6) * 2 if channel == "gaze_pitch" else angles
        before = angles[np.maximum(latest - 1, 0)]
        tracks[channel] = (before + (angles[latest] - before) * there) * idle
    return tracks


def drift(idle: Floats, times: Floats, seed: int) -> Tracks:
    """It grows from nothing, so that a shot opens on the pose that was asked for."""
    tracks, awake = {}, idle * smoothstep(0, _WAKING_SECONDS, times)
    rows = chance.draws(seed, "drift", 3, 6)
    for channel, reach, row in zip(HEAD, _DRIFT_DEGREES, rows, strict=True):
        turns = times[:, None] / (_DRIFT_PERIODS * (0.8 + 0.4 * row[:3])) + row[3:]
        tracks[channel] = np.sin(2 * np.pi * turns) @ [0.5, 0.32, 0.18] * reach * awake
    return tracks
