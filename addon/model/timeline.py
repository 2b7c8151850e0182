"""Scripts, and the timelines that they become once their events and their voice are known."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from .clip import Clip
from .events import Inputs
from .moves import Move, Recording, Sound, TraitChange
from .persona import Persona
from .sound import Line, Voice

RESTING_SECONDS = 0.2  # The mouth is at rest this long after its last sound.


class Ending(NamedTuple):
    """The time by which every cue must be over, and the time at which that became certain."""

    time: float
    decided_at: float = 0.0


@dataclass(frozen=True)
class Timeline:
    """Moves with their times. Its persona is laid over the character's own."""

    moves: Sequence[Move] = ()
    duration: float = 0.0
    persona: Persona = field(default_factory=Persona)
    # Each object that is looked at has the file and line that first name it, for messages.
    targets: dict[str, tuple[str, int]] = field(default_factory=dict)
    warnings: Sequence[str] = ()
    ending: Ending | None = None  # This is the duration, unless it is given.
    # A script that waits for events has a state here. Those with equal states will go on alike.
    waiting_state: Hashable = None

    @property
    def sounds(self) -> list[Sound]:
        return [move for move in self.moves if isinstance(move, Sound)]

    def delayed(self, seconds: float) -> "Timeline":
        """Return the timeline as if it were decided on, and began, that much later."""
        moves = [
            replace(move, start=move.start + seconds, decided_at=move.decided_at + seconds)
            for move in self.moves
        ]
        return replace(self, moves=moves, duration=self.duration + seconds, ending=None)


@dataclass(frozen=True, eq=False)
class Script:
    """Anything that can be performed. Text stays text until `schedule` is given a voice."""

    schedule: Callable[[Inputs, Voice], Timeline]
    warnings: Sequence[str] = ()  # These came from reading it.
    listens_to: frozenset[str] = frozenset()  # Names of events and data are in lower case.

    @classmethod
    def fixed(cls, timeline: Timeline, warnings: Sequence[str] = ()) -> "Script":
        """Make a script that plays the same whatever the events and the voice."""
        return cls(lambda inputs, voice: timeline, warnings)

    def with_traits(self, traits: dict[str, float]) -> "Script":
        """Return a script that starts by setting these."""

        def schedule(inputs: Inputs, voice: Voice) -> Timeline:
            timeline = self.schedule(inputs, voice)
            return replace(timeline, moves=[TraitChange(traits=traits), *timeline.moves])

        return replace(self, schedule=schedule) if traits else self

    @property
    def duration(self) -> float:
        """The length in seconds, with no events and in the default voice."""
        return played_seconds([self.schedule(Inputs(), Voice())])


# Played beside a recording, this script asks for idle life as well.
IDLE_LIFE = Script.fixed(Timeline([TraitChange(traits={"idle": 1.0})]))


def played_seconds(timelines: Sequence[Timeline]) -> float:
    """Return how long timelines play together, until the mouth has come to rest."""
    length = max(timeline.duration for timeline in timelines)
    ends = (
        sound.start + sound.line.analysis.phones[-1].end
        for timeline in timelines
        for sound in timeline.sounds
        if sound.line.analysis and sound.line.analysis.phones and sound.start < length
    )
    return max([length, *(min(end, length) + RESTING_SECONDS for end in ends)])


def line_timeline(line: Line) -> Timeline:
    return Timeline([Sound(line=line, duration=line.seconds)], line.seconds)


def clip_timeline(clip: Clip, is_mixed: bool = False) -> Timeline:
    seconds = float(clip.times[-1])
    return Timeline([Recording(clip=clip, is_mixed=is_mixed, duration=seconds)], seconds)
