"""The kinds of move that a timeline holds. Times are in seconds."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal, TypeVar

from .channels import Pose
from .clip import Clip
from .sound import Line

MarkKind = Literal["impulse", "emphasis"]
MARK_KINDS: tuple[MarkKind, ...] = ("impulse", "emphasis")
# Pairs of a fraction of a gesture's duration and its strength there. It starts and ends at 0.
Envelope = tuple[tuple[float, float], ...]


@dataclass(frozen=True, kw_only=True)
class Move:
    """Something that happens over a span of time.

    A move that an event triggered stores that event's time in `decided_at`. It must not affect
    earlier frames, so that live playback matches a bake.
    """

    start: float = 0.0
    duration: float = 0.0
    decided_at: float = 0.0

    @property
    def end(self) -> float:
        return self.start + self.duration

    @property
    def settled_at(self) -> float:
        """The time from which the move changes nothing more."""
        return self.end


@dataclass(frozen=True, kw_only=True)
class Hold(Move):
    """Eases to some values over its duration, and stays there.

    With a `release` it lets go again over that many seconds, `release_delay` after it arrives.
    """

    release: float | None = None
    release_delay: float = 0.0
    easing: str = "inout"

    @property
    def settled_at(self) -> float:
        return self.end + self.release_delay + (self.release or 0.0)


@dataclass(frozen=True, kw_only=True)
class Setting(Hold):
    """Takes its own channels to a value, and leaves the others alone."""

    pose: Pose


@dataclass(frozen=True, kw_only=True)
class Expression(Hold):
    """Replaces the previous expression within its region of the face."""

    pose: Pose
    region: str = "face"
    emotion: tuple[str, float] | None = None  # The emotion that it shows, with its strength.


@dataclass(frozen=True, kw_only=True)
class TraitChange(Hold):
    """Takes personality or mood traits to a value."""

    traits: dict[str, float]


@dataclass(frozen=True, kw_only=True)
class Look(Hold):
    """Turns the gaze to a scene object, or frees it if there is no `target`."""

    target: str | None


@dataclass(frozen=True, kw_only=True)
class Gesture(Move):
    """Goes to a pose and returns, on top of everything else.

    Meanwhile its `throb` comes and goes so many times a second, as in a laugh.
    """

    pose: Pose
    envelope: Envelope
    throb: Pose = field(default_factory=dict)
    throbs: float = 0.0


@dataclass(frozen=True, kw_only=True)
class EmotionEvent(Move):
    """Raises an emotion in the affect model. With no duration it lasts its natural length.

    Each of `onset`, `hold` and `release` that is given sets the seconds of that phase exactly.
    """

    emotion: str
    intensity: float
    onset: float | None = None
    hold: float | None = None
    release: float | None = None
    moves_mood: bool = True  # Otherwise it only shows, and leaves nothing behind.


@dataclass(frozen=True, kw_only=True)
class Mark(Move):
    """Stresses an instant of speech, which fires one of the personality's cues."""

    kind: MarkKind
    strength: float


@dataclass(frozen=True, kw_only=True)
class Sound(Move):
    """Plays a line, which the mouth or the mood follows."""

    line: Line


@dataclass(frozen=True, kw_only=True)
class Recording(Move):
    """Plays captured motion. A clip that `is_mixed` has been through the mixer already."""

    clip: Clip
    is_mixed: bool = False


_Move = TypeVar("_Move", bound=Move)


def of_type(moves: Iterable[Move], move_type: type[_Move]) -> list[_Move]:
    """Return the moves of one type, in the order of play."""
    return sorted((move for move in moves if isinstance(move, move_type)), key=sort_key)


def sort_key(move: Move) -> tuple[float, bool]:
    """Sort by start. Among equal starts, instant moves come first."""
    return round(move.start, 6), move.duration > 0
