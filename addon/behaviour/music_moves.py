"""Turns the mood and the beats of a piece of music into moves."""

from dataclasses import replace
from itertools import pairwise

from ..model.moves import Gesture, Move, Sound, TraitChange
from ..model.sound import AudioAnalysis
from .gaze import keeping_eye_contact

_MIN_NOD_SECONDS, _MAX_NOD_SECONDS = 0.4, 1.2
_NOD_PEAK = 0.4  # The head is lowest this far through a nod, which is on the beat.
_NOD_DEGREES, _SWAY_DEGREES = 4.0, 3.5
_MOOD_FADE_SECONDS = 1.5


def music_moves(sound: Sound) -> list[Move]:
    """Return the mood as changes of traits, and the beats as nods with a sway across every two."""
    analysis = sound.line.analysis or AudioAnalysis()
    moves: list[Move] = [*_mood_changes(analysis, sound), *_nods(analysis, sound.start)]
    decided_at = sound.decided_at
    return [replace(move, decided_at=decided_at) for move in moves if move.start >= decided_at]


def _mood_changes(analysis: AudioAnalysis, sound: Sound) -> list[TraitChange]:
    changes = [
        TraitChange(
            traits={"valence": valence, "arousal": arousal}, start=sound.start + time, duration=1.0
        )
        for time, valence, arousal in analysis.moods
    ]
    if changes:
        release = max(sound.end - changes[-1].end, 0.0) + _MOOD_FADE_SECONDS
        changes[-1] = replace(changes[-1], release=release)
    return changes


def _nods(analysis: AudioAnalysis, start: float) -> list[Gesture]:
    beats: list[tuple[float, float]] = []
    for time, strength in analysis.beats:
        if not beats or time - beats[-1][0] >= _MIN_NOD_SECONDS:
            beats.append((time, strength))
    gestures = []
    for count, ((earlier, _), (time, strength)) in enumerate(pairwise(beats)):
        beat = min(time - earlier, _MAX_NOD_SECONDS)
        nod = keeping_eye_contact({"head_pitch": -_NOD_DEGREES * strength})
        gestures.append(_peaking_at(start + time, nod, beat, _NOD_PEAK))
        if count % 2:
            sway = {"head_roll": _SWAY_DEGREES * strength * (-1) ** (count // 2)}
            gestures.append(_peaking_at(start + time, sway, 4 * beat, 0.5))
    return gestures


def _peaking_at(time: float, pose: dict[str, float], duration: float, peak: float) -> Gesture:
    start = time - peak * duration
    return Gesture(pose=pose, envelope=((peak, 1.0),), start=start, duration=duration)
