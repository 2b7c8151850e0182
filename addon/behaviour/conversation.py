"""How a character looks and nods while it talks with another.

A listener looks at the speaker three quarters of the time, and a speaker at the listener two fifths
(Argyle and Ingham, 1972). A speaker looks back as a phrase ends (Kendon, 1967).
"""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from ..model.clip import Tracks
from ..model.cues import CUES
from ..model.moves import Gesture, Move
from . import random_timing
from .gaze import keeping_eye_contact

Span = tuple[float, float]
# These are the seconds of one look at the other, and of one look away, on average.
_SPEAKING, _LISTENING = (0.75, 1.6), (3.6, 0.9)
_LOOK_BACK, _MIN_AWAY, _GLANCE_SECONDS = 0.3, 0.35, 0.07
_AWAY_DEGREES, _HEAD_SHARE, _HEAD_SECONDS = (11.0, 17.0), 0.3, 0.3
SAME_TURN = 0.8  # Phrases that are fewer seconds apart than this are one turn at speaking.
_MIN_THOUGHT, _MAX_THOUGHT, _THOUGHT_LEAD, _THOUGHT_CHANCE = 1.1, 1.5, 0.2, 0.7
_THOUGHT_AMOUNTS = ("idle", "unrecorded", "speech_motion", "facing")
_NOD_DELAY, _NOD_CHANCE, _NOD_SPACING = 0.08, 0.7, 1.2
_NOD_WEIGHTS = {"affiliation": 0.3, "dominance": -0.25}  # The warm and the submissive nod most.
_STARE_WEIGHTS = {"affiliation": 0.3, "dominance": 0.3}


def _leaning(traits: Tracks, weights: dict[str, float], time: float) -> float:
    return sum(by * random_timing.on_grid(traits[name], time) for name, by in weights.items())


def _turns(phrases: Sequence[Span]) -> list[Span]:
    turns: list[Span] = []
    for start, end in sorted(phrases):
        is_same = turns and start - turns[-1][1] < SAME_TURN
        turns.append((turns.pop()[0] if is_same else start, end))
    return turns


def looks_away(
    spoken: Sequence[Span], heard: Sequence[Span], traits: Tracks, seed: int
) -> list[Gesture]:
    """Plan the glances away from the other. `traits` are sampled on the timing grid."""
    moves = []
    for phrases, (at, away), first in ((spoken, _SPEAKING, 0.15), (heard, _LISTENING, 0.8)):
        for start, end in _turns(phrases):
            stare = float(np.exp(_leaning(traits, _STARE_WEIGHTS, start)))
            rows = random_timing.random_rows(seed, f"looks {start:.2f}", int(end - start) + 1, 4)
            time = start + first * at
            for wait, length, side, size in rows.tolist():
                seconds = min(away * (0.7 + 0.6 * length) / stare, end - _LOOK_BACK - time)
                if seconds > _MIN_AWAY and time >= 0:
                    strength = math.prod(
                        random_timing.on_grid(traits[name], time) for name in ("idle", "facing")
                    )
                    moves += _away(time, seconds, side, size, strength)
                time += max(seconds, 0) + at * (0.7 + 0.6 * wait) * stare
    return moves


def thinking(spoken: Sequence[Move], traits: Tracks, seed: int) -> Iterator[list[Gesture]]:
    """Yield the glances of one who talks to no other character: away as a thought starts."""
    for phrase in (phrase for phrase in spoken if phrase.duration > _MIN_THOUGHT):
        chances = random_timing.random_rows(seed, f"thought {phrase.duration:.2f}", 1, 4)
        luck, length, side, size = chances[0].tolist()
        start = max(phrase.start - _THOUGHT_LEAD, phrase.decided_at)
        stare = float(np.exp(_leaning(traits, _STARE_WEIGHTS, start)))
        seconds = min(phrase.duration * (0.35 + 0.25 * length), _MAX_THOUGHT / stare)
        amounts = [random_timing.on_grid(traits[name], start) for name in _THOUGHT_AMOUNTS]
        if luck * stare < _THOUGHT_CHANCE and (strength := min(math.prod(amounts), 1.0)):
            yield _away(start, phrase.start + seconds - start, side, size, 0.8 * strength)


def _away(start: float, seconds: float, side: float, size: float, strength: float) -> list[Gesture]:
    degrees = float(np.interp(size, [0, 1], _AWAY_DEGREES)) * strength
    heading = np.interp(side, [0, 1], [0.15, -np.pi - 0.15])  # This is to either side, or down.
    yaw, pitch = degrees * float(np.cos(heading)), 0.8 * degrees * float(np.sin(heading))
    head = keeping_eye_contact({"head_yaw": _HEAD_SHARE * yaw, "head_pitch": _HEAD_SHARE * pitch})
    parts = (
        ({"gaze_yaw": yaw, "gaze_pitch": pitch}, seconds, _GLANCE_SECONDS),
        (head, seconds + _HEAD_SECONDS, _HEAD_SECONDS),
    )
    return [
        Gesture(
            pose=pose,
            envelope=((ease / length, 1.0), (1 - ease / length, 1.0)),
            start=start,
            duration=length,
        )
        for pose, length, ease in parts
    ]


def nods(heard: Sequence[Span], traits: Tracks, seed: int) -> list[Gesture]:
    """Plan a listener's nods, at the ends of the other's phrases."""
    moves: list[Gesture] = []
    cue = CUES["fast-nod"]
    for _, end in sorted(heard):
        luck, size = random_timing.random_rows(seed, f"nod {end:.2f}", 1, 2)[0].tolist()
        leaning, strength = (
            _leaning(traits, _NOD_WEIGHTS, end),
            random_timing.on_grid(traits["idle"], end),
        )
        chance = (_NOD_CHANCE + leaning) * random_timing.on_grid(traits["goodwill"], end)
        if luck < chance and not (moves and end < moves[-1].start + _NOD_SPACING):
            pitch = cue.pose["head_pitch"] * (0.6 + 0.3 * size + 0.5 * leaning) * strength
            pose = keeping_eye_contact({"head_pitch": pitch})
            moves.append(
                Gesture(
                    pose=pose, envelope=cue.envelope, start=end + _NOD_DELAY, duration=cue.duration
                )
            )
    return moves
