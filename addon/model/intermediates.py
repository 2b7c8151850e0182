"""Intermediate emotions from universal ones, by activation and angle (Raouzaiou; Arellano)."""

import math
from collections.abc import Mapping
from typing import NamedTuple

Range = tuple[float, float]
Profile = dict[str, Range]  # A profile says how far each signed parameter may go.

_MEAN_ACTIVATION, _MEAN_EVALUATION = 4.3, 3.7
_MAX_ANGLE = 45.0


class Place(NamedTuple):
    """An emotion's place in Whissell's plane."""

    activation: float
    evaluation: float

    def angle_to(self, other: "Place") -> float:
        """Return the angle to another place, the shorter way round and in degrees."""
        bearing, others = (
            math.atan2(place.activation - _MEAN_ACTIVATION, place.evaluation - _MEAN_EVALUATION)
            for place in (self, other)
        )
        return math.degrees(math.remainder(others - bearing, math.tau))


def parents(place: Place, universals: Mapping[str, Place]) -> dict[str, float]:
    """Return the nearest universal emotion, or the nearest two if it lies between them, with
    shares.
    """
    first, second = sorted(universals, key=lambda name: math.dist(place, universals[name]))[:2]
    to_first, to_second = (place.angle_to(universals[name]) for name in (first, second))
    if abs(to_second) > _MAX_ANGLE or to_first * to_second >= 0:
        return {first: 1.0}
    if abs(to_first) > _MAX_ANGLE:
        return {second: 1.0}
    share = to_second / (to_second - to_first)
    return {first: share, second: 1.0 - share}


def intermediate(
    place: Place, universals: Mapping[str, Place], profiles: Mapping[str, Profile]
) -> Profile:
    shares = parents(place, universals)
    translated = [
        _times(profiles[name], place.activation / universals[name].activation) for name in shares
    ]
    if len(shares) == 1:
        return translated[0]
    (one, other), share = translated, next(iter(shares.values()))
    halved = _times(one | other, 0.5)  # Rule III averages it with the neutral face.
    ranges = {
        name: _merged(one[name], other[name], share) if name in one and name in other else alone
        for name, alone in halved.items()
    }
    return {name: found for name, found in ranges.items() if found}


def _times(profile: Profile, factor: float) -> Profile:
    return {name: (low * factor, high * factor) for name, (low, high) in profile.items()}


def _merged(one: Range, other: Range, share: float) -> Range | None:
    # Rule I weights centres and lengths, which is to weight the ends.
    if sum(one) * sum(other) > 0:
        low, high = (share * a + (1 - share) * b for a, b in zip(one, other, strict=True))
    else:  # Rule II takes the intersection.
        low, high = max(one[0], other[0]), min(one[1], other[1])
    return (low, high) if low <= high else None
