"""A timeline: what a script asks for and when, before it is sampled into a clip."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from enum import Enum
from typing import NamedTuple

from .channels import Pose
from .clip import Clip
from .events import Inputs
from .persona import Persona
from .sound import Line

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
    RECORDING = "recording"  # plays a clip


class Move(NamedTuple):
    kind: Kind
    pose: Pose
    start: float
    duration: float
    release: float | None = None  # how long it takes to let go once reached; None holds
    kept: Pose = {}  # what stays after the release
    course: tuple[tuple[float, float], ...] = ()  # a gesture's strength at parts of its duration
    region: str = "face"
    emotion: tuple[str, float] | None = None  # which one an expression shows, and how strongly
    line: Line | None = None
    clip: Clip | None = None
    is_mixed: bool = False  # the clip has had its constraints, and its lids follow its gaze
    known: float = 0.0  # when it was decided on, if that hung on an event
    hold: float = 0.0  # how long it stays before its release
    easing: str = "inout"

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
    unmet: list[str] = field(default_factory=list)  # warnings that other events might not give
    # Where no cue may be under way, and when that became certain; its end, unless given.
    stop: tuple[float, float] | None = None
    listens_to: frozenset[str] = frozenset()  # the names of events and data, in lower case
    # For a script that listens to events: itself, as it goes when given some.
    replay: Callable[[Inputs], "Timeline"] | None = field(default=None, compare=False)


# Played beside a recording, it asks for idle life as well.
LIVELY = Timeline([Move(Kind.TRAIT, {"idle": 1.0}, 0.0, 0.0)])


def with_inputs(timeline: Timeline, inputs: Inputs) -> Timeline:
    """A script as it goes with these events and data."""
    return timeline.replay(inputs) if timeline.replay and inputs != Inputs() else timeline


def playing(line: Line, warnings: list[str] | None = None) -> Timeline:
    return Timeline(
        [Move(Kind.SOUND, {}, 0.0, line.seconds, line=line)], line.seconds, warnings or []
    )


def recorded(clip: Clip, warnings: list[str], is_mixed: bool = False) -> Timeline:
    seconds = float(clip.times[-1])
    return Timeline(
        [Move(Kind.RECORDING, {}, 0.0, seconds, clip=clip, is_mixed=is_mixed)], seconds, warnings
    )


def delayed(timeline: Timeline, seconds: float) -> Timeline:
    """As if it were decided on only then."""
    moves = [
        move._replace(start=move.start + seconds, known=move.known + seconds)
        for move in timeline.moves
    ]
    return replace(
        timeline, moves=moves, duration=timeline.duration + seconds, stop=None, replay=None
    )


def of_kind(moves: list[Move], kind: Kind) -> list[Move]:
    """In the order of play. One that takes no time sets the scene for others with its start."""
    return sorted((move for move in moves if move.kind is kind), key=sort_key)


def sort_key(move: Move) -> tuple[float, bool]:
    return round(move.start, 6), move.duration > 0
