"""Arellano's affective model: personality, emotions and mood as points in PAD space."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from ..maths import Floats, lengths, smoothstep
from ..model.emotions import EMOTIONS

# Equation 1 gives pleasure, arousal and dominance from O, C, E, A and N.
_AS_PRINTED = np.array(
    [[0, 0, 0.21, 0.59, 0.19], [0.15, 0, 0, 0.30, -0.57], [0.25, 0.17, 0.60, -0.32, 0]]
)
# Mehrabian's last factor is stability, so neuroticism takes the other sign. It also lowers
# dominance here, or a conscientious worrier would come out hostile and not anxious.
_CORRECTED = np.column_stack([_AS_PRINTED[:, :4], [-0.19, 0.57, -0.25]])
_OCTANTS = (
    "bored",
    "disdainful",
    "anxious",
    "hostile",
    "docile",
    "relaxed",
    "dependent",
    "exuberant",
)
_DEGREES = ((1.15, "highly"), (0.57, "moderately"), (0.0, "slightly"))
_NEUTRAL = 0.005

DECAY_SECONDS = 12.0
_RISE_SECONDS, _STAY_SECONDS = 0.6, 3.0
_RISE = np.linspace(0, 1, 9)
_EASE = smoothstep(0, 1, _RISE)[:, None]
# As printed, a mild personality has no mass, so any emotion would sweep it away for good.
_MIN_MASS = 0.45


class Group(NamedTuple):
    """A group holds the emotions that are raised at one instant."""

    time: float
    weights: Mapping[str, float]
    resting: Floats  # This is the character's default state at that time.
    persistence: float = 1.0  # A higher value slows the decay.


def default_state(ocean: Floats, published: bool = False) -> Floats:
    """Return the resting mood for a row or rows of five traits (equation 1)."""
    return np.clip(ocean @ (_AS_PRINTED if published else _CORRECTED).T, -1, 1)


def emotional_centre(weights: Mapping[str, float]) -> Floats:
    """Return the weighted mean of the emotions' places (equation 2)."""
    points = np.array([EMOTIONS[name].pad for name in weights])
    return np.average(points, axis=0, weights=[*weights.values()])


def centre_of_mass(one: Floats, other: Floats, least: float = 0.0, pull: float = 1.0) -> Floats:
    """Combine two points, each weighing its own length (equations 3 and 4).

    `one` weighs at least `least`, and `other` is multiplied by `pull`.
    """
    masses = max(float(lengths(one)), least), pull * float(lengths(other))
    return (one * masses[0] + other * masses[1]) / max(sum(masses), 1e-12)


def in_words(mood: Floats) -> str:
    """Name a mood's degree and octant, such as `moderately exuberant`."""
    if (intensity := lengths(mood)) < _NEUTRAL:
        return "neutral"
    degree = next(word for least, word in _DEGREES if intensity >= least)
    return f"{degree} {_OCTANTS[(mood >= 0) @ np.array([4, 2, 1])]}"


def hostility(places: Floats) -> Floats:
    """Return 1 for each row of PAD that is as hostile as plain anger, and 0 for another octant."""
    pleasure, arousal, dominance = places.T
    is_assertive = smoothstep(-0.15, 0.05, dominance) * smoothstep(-0.4, 0.3, arousal)
    return smoothstep(0, -0.4, pleasure) * is_assertive


class MoodOffset:
    """Tracks how far emotions have moved the mood from its default state."""

    def __init__(self, groups: Sequence[Group], until: float, published: bool) -> None:
        times, offsets = [np.array([-1.0])], [np.zeros((1, 3))]
        for group, following in zip(
            groups, [*(later.time for later in groups[1:]), until], strict=False
        ):
            offset = _interpolate(times[-1], offsets[-1], np.array([group.time]))[0]
            earlier = times[-1] < group.time
            times[-1], offsets[-1] = times[-1][earlier], offsets[-1][earlier]
            seconds, course = _mood_path(group, offset, following - group.time, published)
            times.append(group.time + seconds)
            offsets.append(course)
        self._times, self._offsets = np.concatenate(times), np.concatenate(offsets)

    def sample(self, times: Floats) -> Floats:
        return _interpolate(self._times, self._offsets, times)


def _mood_path(
    group: Group, offset: Floats, seconds: float, published: bool
) -> tuple[Floats, Floats]:
    """Return the path by which the mood rises (equation 3), stays and decays (equation 4)."""
    least = 0.0 if published else _MIN_MASS
    pull = 1.0 if published else max(group.weights.values())
    state = centre_of_mass(group.resting + offset, emotional_centre(group.weights), least, pull)
    rise = offset + (state - group.resting - offset) * _EASE
    times, states = [_STAY_SECONDS], [state]
    while times[-1] < seconds and lengths(states[-1] - group.resting) > 1e-4:
        times.append(len(times) * DECAY_SECONDS * group.persistence)
        states.append(centre_of_mass(group.resting, states[-1], least))
    return np.append(_RISE * _RISE_SECONDS, times), np.vstack([rise, states - group.resting])


def _interpolate(times: Floats, points: Floats, wanted: Floats) -> Floats:
    return np.column_stack([np.interp(wanted, times, axis) for axis in points.T])
