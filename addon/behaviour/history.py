"""What a player has been told, and how it forgets whatever can no longer show."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field, replace

from ..model.events import Event, Inputs
from ..model.moves import EmotionEvent, Expression, Look, Move, Setting, TraitChange, sort_key
from ..model.sound import Voice
from ..model.timeline import Ending, Script, Timeline

_KEPT_EMOTIONS = 6  # The mood owes next to nothing to any before these.
_KEPT_STATES = 64


@dataclass
class History:
    """A script, with the events, data and commands that a player has been given.

    Commands are in the player's seconds. Events and data are in the script's, from `start`.
    """

    script: Script
    start: float = 0.0
    events: list[Event] = field(default_factory=list)
    data: list[Event] = field(default_factory=list)
    commands: list[Timeline] = field(default_factory=list)
    # The script's moves that start before this are among the commands, or have been forgotten.
    _taken_until: float = 0.0
    # Each state in which the script has waited has the events and data that led to it, and when.
    _states: dict[Hashable, tuple[list[Event], list[Event], float]] = field(default_factory=dict)

    def timeline(self, voice: Voice, horizon: float | None = None) -> Timeline:
        """Return the script as it has gone, with the commands in it.

        With a `horizon` more events may still come. Without one, waiting for them is skipped.
        """
        scheduled = self._scheduled(voice, horizon)
        ending = scheduled.ending or Ending(scheduled.duration)
        scheduled = replace(scheduled, moves=self._untaken(scheduled)).delayed(self.start)
        moves, targets, persona = list(scheduled.moves), dict(scheduled.targets), scheduled.persona
        for command in self.commands:
            moves += command.moves
            targets |= command.targets
            persona |= command.persona
        duration = max(timeline.duration for timeline in (scheduled, *self.commands))
        ending = Ending(*(time + self.start for time in ending))
        return Timeline(moves, duration, persona, targets, scheduled.warnings, ending)

    def forget(self, voice: Voice, before: float, now: float, horizon: float) -> None:
        """Drop the moves that were over by `before`, and the events of a loop that has closed."""
        scheduled, time = self._scheduled(voice, horizon), now - self.start
        if scheduled.waiting_state is not None and all(move.end < time for move in scheduled.moves):
            self.commands.append(Timeline(self._untaken(scheduled)).delayed(self.start))
            first = self._states.get(scheduled.waiting_state, ([*self.events], [*self.data], time))
            if len(self._states) < _KEPT_STATES:
                self._states[scheduled.waiting_state] = first
            events, data, time = first
            latest = {item.name.casefold(): item._replace(seconds=time) for item in self.data}
            self.events, self.data = [*events], [*data, *latest.values()]
            self.start, self._taken_until = now - time, time
        whole = replace(self, script=Script.fixed(Timeline())).timeline(voice)
        self.commands = [replace(whole, moves=still_showing(whole.moves, before), warnings=())]

    def _scheduled(self, voice: Voice, horizon: float | None) -> Timeline:
        horizon = None if horizon is None else horizon - self.start
        return self.script.schedule(Inputs(tuple(self.events), tuple(self.data), horizon), voice)

    def _untaken(self, scheduled: Timeline) -> list[Move]:
        return [move for move in scheduled.moves if move.start >= self._taken_until - 1e-9]


def still_showing(moves: Sequence[Move], before: float) -> list[Move]:
    """Return the moves that can make a difference after this time."""
    kept, covered, emotions = [], dict[object, float](), 0
    for move in sorted(moves, key=sort_key, reverse=True):
        emotions += (is_emotion := isinstance(move, EmotionEvent))
        held = _held_by(move)
        shows = any(move.start >= covered.get(name, move.start) for name in held)
        if move.settled_at > before or shows or (is_emotion and emotions <= _KEPT_EMOTIONS):
            kept.append(move)
        if move.settled_at <= before:
            covered = dict.fromkeys(held, move.start) | covered
    return kept[::-1]


def _held_by(move: Move) -> list[object]:
    if isinstance(move, Expression):
        return [(Expression, move.region)]
    names = (
        move.pose
        if isinstance(move, Setting)
        else move.traits
        if isinstance(move, TraitChange)
        else ()
    )
    return [Look] if isinstance(move, Look) else [(type(move), name) for name in names]
