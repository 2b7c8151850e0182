"""A timeline: what a script asks for and when, before it is sampled into a clip."""

from dataclasses import dataclass, field
from enum import Enum

from .channels import Pose


class Kind(Enum):
    EXPRESSION = "expression"  # takes over from the expression before it
    SETTING = "setting"  # takes its own channels to a value, and leaves the others
    GESTURE = "gesture"  # goes and returns, on top of everything else


@dataclass(frozen=True)
class Move:
    kind: Kind
    pose: Pose
    start: float
    duration: float
    release: float | None = None  # how long it takes to let go once reached; None holds
    kept: Pose = field(default_factory=dict)  # what stays after the release
    course: tuple[tuple[float, float], ...] = ()  # a gesture's strength at parts of its duration

    @property
    def end(self) -> float:
        return self.start + self.duration


@dataclass
class Timeline:
    moves: list[Move] = field(default_factory=list)
    duration: float = 0.0
    warnings: list[str] = field(default_factory=list)
