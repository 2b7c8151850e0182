"""The emotions: where each lies in PAD space, how long it shows, and its face."""

from dataclasses import dataclass
from typing import Any

from ..errors import MienError, unknown
from ..resources import PRESETS, table
from .channels import Pose, as_pose, summed
from .intermediates import Place, Profile, intermediate, parents
from .presets import ALIASES, EXPRESSIONS
from .units import SHAPES

_TABLE = table(PRESETS / "emotions.json")
_MIN_STRENGTH = 0.4  # A universal emotion's ranges begin at this part of its full expression.
# An action unit that undoes another is the negative half of that one's parameter.
_POSITIVE_OF = {
    channel: positive
    for name, opposite in _TABLE["opposites"].items()
    for channel, positive in zip(SHAPES[name].channels, SHAPES[opposite].channels, strict=True)
}
_NEGATIVE_OF = {positive: channel for channel, positive in _POSITIVE_OF.items()}


@dataclass(frozen=True)
class Emotion:
    pad: tuple[float, float, float]
    phases: tuple[float, float, float]  # These are the seconds of its onset, apex and offset.
    parents: tuple[str, ...]
    face: Pose
    bearing: Pose  # This is how it carries the head and the eyes.


def _profile(pose: Pose) -> Profile:
    return {
        _POSITIVE_OF.get(channel, channel): (
            (-value, -value * _MIN_STRENGTH)
            if channel in _POSITIVE_OF
            else (value * _MIN_STRENGTH, value)
        )
        for channel, value in pose.items()
    }


def _strongest_pose(profile: Profile) -> Pose:
    return {
        name if high > 0 else _NEGATIVE_OF[name]: max(high, -low)
        for name, (low, high) in profile.items()
    }


def _emotion(name: str, row: dict[str, Any]) -> Emotion:
    face = as_pose(row["face"]) if "face" in row else EXPRESSIONS.get(name)
    own_parents = {name: 1.0}
    if face is None:
        own_parents = parents(_PLACES[name], _UNIVERSALS)
        generated = _strongest_pose(intermediate(_PLACES[name], _UNIVERSALS, _PROFILES))
        accented = summed(generated, as_pose(row["accent"], signed=True))
        face = {channel: min(value, 1.0) for channel, value in accented.items() if value > 0.02}
    bearing = as_pose(row["bearing"])
    return Emotion(tuple(row["pad"]), tuple(row["seconds"]), tuple(own_parents), face, bearing)


_PLACES = {
    name: Place(row["activation"], row["evaluation"]) for name, row in _TABLE["emotions"].items()
}
_UNIVERSALS = {name: place for name, place in _PLACES.items() if name in EXPRESSIONS}
_PROFILES = {name: _profile(EXPRESSIONS[name]) for name in _UNIVERSALS}
# These are the papers' 24. The attitudes can be directed too, but never arise by themselves.
OCC_EMOTIONS = (*_TABLE["emotions"],)
EMOTIONS = {
    name: _emotion(name, row) for name, row in (_TABLE["emotions"] | _TABLE["attitudes"]).items()
}
# Every shipped expression. A universal one is the face alone, as MPEG-4's FAP 2 has it.
FACES = EXPRESSIONS | {
    name: emotion.face | emotion.bearing
    for name, emotion in EMOTIONS.items()
    if name not in EXPRESSIONS
}
# An expression that a user saves may have an attitude's name, and then takes its place.
RESERVED = {*EXPRESSIONS, *OCC_EMOTIONS}


def place_of(emotion: str, strength: float) -> tuple[float, ...]:
    """Return the PAD of an emotion at some strength, or of none if its name is empty."""
    return tuple(strength * by for by in (EMOTIONS[emotion].pad if emotion else (0.0, 0.0, 0.0)))


def canonical_name(written: str) -> str:
    """Return the lower-case name that a name, an alias or a number in FAP 2 stands for."""
    name = written.strip().lower()
    return ALIASES.get(name, name)


def emotion_name(written: str) -> str:
    if (name := canonical_name(written)) not in EMOTIONS:
        raise MienError(unknown("emotion", written, EMOTIONS))
    return name
