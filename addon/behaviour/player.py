"""Plays a script step by step, while a program raises events, sets data and sends commands."""

import math
from dataclasses import replace

import numpy as np

from ..audio.analysis import analyse_lines
from ..errors import MienError, Warn
from ..jobs import finish
from ..model import events
from ..model.channels import Pose
from ..model.clip import Clip
from ..model.events import Event, Inputs
from ..model.sound import Line
from ..model.timeline import Move, Timeline, delayed
from .performance import Actor, Shot, check_rate

_AHEAD_SECONDS = 2.0  # worked out at a time
_FORESIGHT_SECONDS = 120.0  # longer than any cue, which may have to make way for what is coming


class Playback:
    def __init__(
        self, script: Timeline, fps: float, constraints: bool, actor: Actor, warn: Warn
    ) -> None:
        check_rate(fps)
        self._warn = warn
        self._script, self._fps, self._constraints, self._actor = script, fps, constraints, actor
        self._events: list[Event] = []
        self._data: list[Event] = []
        self._commands: list[Timeline] = []
        self._seconds = 0.0
        self._spoken: list[Move] = []
        self._ready: tuple[int, Clip, float] | None = None  # from which frame, and the shot's end

    @property
    def frame(self) -> int:
        return math.floor(self._seconds * self._fps + 1e-6)

    @property
    def time(self) -> float:
        return self.frame / self._fps

    @property
    def finished(self) -> bool:
        return self.time >= self._clip()[2] - 1e-9

    def raise_event(self, name: str, value: str | float) -> None:
        self._try(self._events, events.make_event(name, value)._replace(seconds=self.time))

    def set_data(self, name: str, value: str) -> None:
        self._try(self._data, events.make_event(name, value)._replace(seconds=self.time))

    def command(self, timeline: Timeline) -> None:
        self._try(self._commands, delayed(timeline, self.time))

    def advance(self, seconds: float | None) -> Pose:
        seconds = 1 / self._fps if seconds is None else seconds
        if not 0 <= seconds <= events.MAX_SECONDS:
            raise MienError(f"a step must be between 0 and {events.MAX_SECONDS:g} seconds")
        self._seconds += seconds
        first, clip, _ = self._clip()
        return clip.pose(self.frame - first)

    def lines_since(self, time: float) -> list[Line]:
        """Those that have begun from then until now."""
        return [move.line for move in self._spoken if move.line and time <= move.start < self.time]

    def timeline(self, horizon: float | None = None) -> Timeline:
        """The script as it has gone, with the commands in it. Without a horizon, no more comes."""
        inputs = Inputs(tuple(self._events), tuple(self._data), horizon)
        script = self._script.replay(inputs) if self._script.replay else self._script
        whole = replace(
            script,
            moves=list(script.moves),
            stop=script.stop or (script.duration, 0.0),
            replay=None,
        )
        for command in self._commands:
            whole.moves += command.moves
            whole.targets = whole.targets | command.targets
            whole.persona |= command.persona
            whole.duration = max(whole.duration, command.duration)
        return whole

    def _try(self, log: list, entry: object) -> None:
        """What cannot be played is refused now, and leaves the rest as it was."""
        log.append(entry)
        ready, self._ready = self._ready, None
        try:
            self._clip()
        except MienError:
            log.pop()
            self._ready = ready
            raise

    def _clip(self) -> tuple[int, Clip, float]:
        if self._ready is None or self.frame >= self._ready[0] + len(self._ready[1].times):
            horizon = self.time + _FORESIGHT_SECONDS
            timeline = self.timeline(horizon)
            finish(analyse_lines([timeline], self._warn))
            self._spoken = [move for move in timeline.moves if move.line and move.end > self.time]
            shot = Shot([timeline], self._actor, self._fps, horizon=self.time + 5 * _AHEAD_SECONDS)
            times = (self.frame + np.arange(max(round(_AHEAD_SECONDS * self._fps), 2))) / self._fps
            self._ready = self.frame, shot.clip(times, self._constraints), timeline.duration
        return self._ready
