"""Practice: match a target face, scored by Bee's deviation and by time."""

import random
from typing import NamedTuple

from ..model.channels import Pose
from ..model.emotions import EMOTIONS, OCC_EMOTIONS
from ..model.presets import EXPRESSIONS
from ..model.units import ACTION_UNITS


class Score(NamedTuple):
    emotion: str
    deviation: float
    seconds: float


def deviation(target: Pose, made: Pose) -> float:
    """Return the sum of the differences in each action unit, with a unit's two sides averaged."""
    return sum(
        abs(target.get(channel, 0.0) - made.get(channel, 0.0)) / len(unit.channels)
        for unit in ACTION_UNITS.values()
        for channel in unit.channels
    )


class Practice:
    def __init__(self, now: float, seed: int = 0) -> None:
        """Shuffle the emotions. The universal ones come first, as they take the fewest units."""
        self._order = random.Random(seed).sample(OCC_EMOTIONS, len(OCC_EMOTIONS))
        self._order.sort(key=lambda name: name not in EXPRESSIONS)
        self.scores: list[Score] = []
        self._began = now

    @property
    def emotion(self) -> str:
        return self._order[len(self.scores) % len(self._order)]

    def standing(self, made: Pose, now: float) -> Score:
        return Score(self.emotion, deviation(EMOTIONS[self.emotion].face, made), now - self._began)

    def hand_in(self, made: Pose, now: float) -> None:
        self.scores.append(self.standing(made, now))
        self._began = now
