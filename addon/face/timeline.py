"""A timeline: what a script asks for and when, before it is sampled into a clip."""

from dataclasses import dataclass, field
from enum import Enum

from .channels import Pose
from .persona import Persona
from .sound import Line

LONGEST_SECONDS = 3600.0
MARKS = ("impulse", "emphasis")


class Kind(Enum):
    EXPRESSION = "expression"  # takes over from the expression before it, within its region
    SETTING = "setting"  # takes its own channels to a value, and leaves the others
    GESTURE = "gesture"  # goes and returns, on top of everything else
    # In the rest, the pose's names are not channels.
    TRAIT = "trait"  # takes traits to a value
    EMOTION = "emotion"  # raises emotions; with no duration, each for as long as is natural
    MARK = "mark"  # an impulse or an emphasis, which fires a cue
    LOOK = "look"  # turns the gaze to a scene object, or with none lets it go
    SOUND = "sound"  # plays a line, which the mouth or the mood follows


@dataclass(frozen=True)
class Move:
    kind: Kind
    pose: Pose
    start: float
    duration: float
    release: float | None = None  # how long it takes to let go once reached; None holds
    kept: Pose = field(default_factory=dict)  # what stays after the release
    course: tuple[tuple[float, float], ...] = ()  # a gesture's strength at parts of its duration
    region: str = "face"
    emotion: tuple[str, float] | None = None  # which one an expression shows, and how strongly
    line: Line | None = None

    @property
    def end(self) -> float:
        return self.start + self.duration


@dataclass
class Timeline:
    moves: list[Move] = field(default_factory=list)
    duration: float = 0.0
    warnings: list[str] = field(default_factory=list)
    persona: Persona = field(default_factory=Persona)  # laid over the character's own
    targets: dict[str, tuple[str, int]] = field(default_factory=dict)  # where each is first named


def of_kind(moves: list[Move], kind: Kind) -> list[Move]:
    """In the order of play. One that takes no time sets the scene for others with its start."""
    return sorted((move for move in moves if move.kind is kind), key=turn)


def turn(move: Move) -> tuple[float, bool]:
    return round(move.start, 6), move.duration > 0
