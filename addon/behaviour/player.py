"""Plays a script step by step, while a program raises events, sets data and sends commands."""

import math
from dataclasses import replace
from typing import NamedTuple, TypeVar

import numpy as np

from ..errors import MienError, Warn
from ..jobs import finish
from ..model.channels import Pose
from ..model.events import MAX_SECONDS, Event, Inputs, make_event
from ..model.sound import Line
from ..model.timeline import Ending, Script, Timeline
from .actor import Actor
from .performance import Performance, check_rate, perform

_WINDOW_SECONDS = 2.0  # This much of the performance is worked out at a time.
# The script is scheduled further ahead than any cue lasts, since a cue may have to make way.
_SCHEDULING_SECONDS = 120.0
_Entry = TypeVar("_Entry")


class _Window(NamedTuple):
    first_frame: int
    performance: Performance


class Playback:
    def __init__(self, script: Script | None, actor: Actor, fps: float, warn: Warn) -> None:
        check_rate(fps)
        self._script, self._actor, self._fps = script or Script.fixed(Timeline()), actor, fps
        self._warn, self._warned = warn, set[str]()
        self._events: list[Event] = []
        self._data: list[Event] = []
        self._commands: list[Timeline] = []
        self._seconds = 0.0
        self._window: _Window | None = None

    @property
    def frame(self) -> int:
        return math.floor(self._seconds * self._fps + 1e-6)

    @property
    def time(self) -> float:
        return self.frame / self._fps

    @property
    def finished(self) -> bool:
        return self.time >= self._current().performance.timelines[0].duration - 1e-9

    def raise_event(self, name: str, value: str | float) -> None:
        self._append(self._events, make_event(name, value)._replace(seconds=self.time))

    def set_data(self, name: str, value: str) -> None:
        self._append(self._data, make_event(name, value)._replace(seconds=self.time))

    def command(self, script: Script) -> None:
        """Play a script from now, over the rest."""
        timeline = script.schedule(Inputs(), self._actor.voice)
        self._append(self._commands, timeline.delayed(self.time))

    def advance(self, seconds: float | None) -> Pose:
        seconds = 1 / self._fps if seconds is None else seconds
        if not 0 <= seconds <= MAX_SECONDS:
            raise MienError(f"a step must be between 0 and {MAX_SECONDS:g} seconds")
        self._seconds += seconds
        first_frame, performance = self._current()
        return performance.clip.pose(self.frame - first_frame)

    def lines_since(self, time: float) -> list[Line]:
        """Return the lines that have begun between `time` and now."""
        sounds = self._current().performance.timelines[0].sounds
        return [sound.line for sound in sounds if time <= sound.start < self.time]

    def history(self, horizon: float | None = None) -> Script:
        """Return the script as it has gone, with the commands in it.

        With a `horizon` more events may still come. Without one, waiting for them is skipped.
        """
        inputs = Inputs(tuple(self._events), tuple(self._data), horizon)
        own = self._script.schedule(inputs, self._actor.voice)
        moves, targets, persona = list(own.moves), dict(own.targets), own.persona
        for command in self._commands:
            moves += command.moves
            targets |= command.targets
            persona |= command.persona
        duration = max(timeline.duration for timeline in (own, *self._commands))
        whole = replace(own, moves=moves, duration=duration, persona=persona, targets=targets)
        return Script.fixed(replace(whole, ending=own.ending or Ending(own.duration)))

    def _append(self, log: list[_Entry], entry: _Entry) -> None:
        """Add to the history, unless that makes it unplayable: then raise and change nothing."""
        log.append(entry)
        window, self._window = self._window, None
        try:
            self._current()
        except MienError:
            log.pop()
            self._window = window
            raise

    def _current(self) -> _Window:
        count = max(round(_WINDOW_SECONDS * self._fps), 2)
        if self._window is None or self.frame >= self._window.first_frame + count:
            script = self.history(self.time + _SCHEDULING_SECONDS)
            times = (self.frame + np.arange(count)) / self._fps
            job = perform([script], self._actor, self._fps, Inputs(), self._warn_once, times)
            self._window = _Window(self.frame, finish(job))
        return self._window

    def _warn_once(self, message: str) -> None:
        if message not in self._warned:
            self._warned.add(message)
            self._warn(message)
