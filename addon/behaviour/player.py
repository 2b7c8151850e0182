"""Plays a script step by step, while a program raises events, sets data and sends commands."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..errors import MienError, Warn
from ..jobs import finish
from ..maths import Floats, smoothstep
from ..model.channels import BLINKS, Pose, scaled, summed
from ..model.clip import Clip
from ..model.events import MAX_SECONDS, Event, Inputs, make_event
from ..model.moves import Sound
from ..model.persona import nth_seed
from ..model.timeline import Ending, Script, Timeline
from .actor import Actor
from .history import History, still_showing
from .performance import Performance, check_rate, perform

_WINDOW_SECONDS = 2.0  # This much of the performance is worked out at a time.
# The script is scheduled further ahead than any cue lasts, since a cue may have to make way.
_SCHEDULING_SECONDS = 120.0
# Idle life is planned from an origin, which moves up to the first of these behind the present
# whenever it has fallen the second behind. That keeps the cost of a step the same for ever.
_LEAD_IN_SECONDS, _RENEWAL_SECONDS = 10.0, 45.0
_RENEWAL_FADE, _INTERRUPTION_FADE = 1.0, 0.15
_MAX_WARNINGS = 200


class _Window(NamedTuple):
    first_frame: int
    performance: Performance


class _Fade(NamedTuple):
    """A difference from the present pose, which hides a jump and then dies away."""

    pose: Pose
    start: float
    end: float


class Playback:
    def __init__(
        self, script: Script | None, actor: Actor, fps: float, warn: Warn, exact_for: float = 0.0
    ) -> None:
        """Start a player at the script's beginning.

        For `exact_for` seconds it plays just what a bake would, and it can be recorded.
        """
        check_rate(fps)
        self._actor, self._fps, self._warn, self._warned = actor, fps, warn, set[str]()
        self._history = History(script or Script.fixed(Timeline()))
        self._record = History(self._history.script) if exact_for else None
        self._seconds, self._origin, self._renewal = 0.0, 0, max(exact_for, _RENEWAL_SECONDS)
        self._window: _Window | None = None
        self._fade = _Fade({}, -2.0, -1.0)

    @property
    def frame(self) -> int:
        return math.floor(self._seconds * self._fps + 1e-6)

    @property
    def time(self) -> float:
        return self.frame / self._fps

    @property
    def script(self) -> Script:
        return self._history.script

    @property
    def finished(self) -> bool:
        duration = self._current().performance.timelines[0].duration
        return self.time >= duration + self._origin / self._fps - 1e-9

    def raise_event(self, name: str, value: str | float) -> None:
        event = make_event(name, value)
        self._change(lambda history: history.events.append(self._stamped(event, history)))

    def set_data(self, name: str, value: str) -> None:
        item = make_event(name, value)
        self._change(lambda history: history.data.append(self._stamped(item, history)))

    def command(self, script: Script) -> None:
        """Play a script from now, over the rest."""
        timeline = script.schedule(Inputs(), self._actor.voice).delayed(self.time)
        self._change(lambda history: history.commands.append(timeline))

    def interrupt(self, script: Script | None = None) -> None:
        """Stop what is said, drop all that has yet to begin, and go on with this script."""
        pose, now = self._pose(), self.time
        whole = self._history.timeline(self._actor.voice, now)
        begun = [move for move in whole.moves if move.start <= now and not isinstance(move, Sound)]
        kept = replace(whole, moves=begun, duration=now, warnings=())
        self._history = History(script or Script.fixed(Timeline()), now, commands=[kept])
        self._window = self._record = None
        self._fade_from(pose, _INTERRUPTION_FADE)

    def advance(self, seconds: float | None) -> Pose:
        seconds = 1 / self._fps if seconds is None else seconds
        if not 0 <= seconds <= MAX_SECONDS:
            raise MienError(f"a step must be between 0 and {MAX_SECONDS:g} seconds")
        self._seconds += seconds
        if self.time >= self._renewal:
            self._renew()
        return self._pose()

    def sounds_since(self, time: float) -> list[Sound]:
        """Return the sounds that have begun between `time` and now."""
        sounds, origin = self._current().performance.timelines[0].sounds, self._origin / self._fps
        return [sound for sound in sounds if time <= sound.start + origin + 1e-9 < self.time]

    def recording(self) -> Script:
        if self._record is None:
            raise MienError("a player can be recorded for its first hour only")
        return Script.fixed(self._record.timeline(self._actor.voice))

    def _stamped(self, event: Event, history: History) -> Event:
        return event._replace(seconds=self.time - history.start)

    def _change(self, change: Callable[[History], None]) -> None:
        """Add to the history, unless that makes it unplayable: then raise and change nothing."""
        before = self._history, self._window
        history = self._history
        self._history = replace(
            history, events=[*history.events], data=[*history.data], commands=[*history.commands]
        )
        self._window = None
        try:
            change(self._history)
            self._current()
        except MienError:
            self._history, self._window = before
            raise
        if self._record:
            change(self._record)

    def _pose(self) -> Pose:
        first_frame, performance = self._current()
        pose = performance.clip.pose(self.frame - first_frame)
        left = float(smoothstep(self._fade.end, self._fade.start, self.time))
        return summed(pose, scaled(self._fade.pose, left)) if left else pose

    def _fade_from(self, pose: Pose, seconds: float) -> None:
        self._fade = _Fade({}, self.time, self.time + seconds)
        jump = summed(pose, scaled(self._pose(), -1))
        self._fade.pose.update({name: step for name, step in jump.items() if name not in BLINKS})

    def _renew(self) -> None:
        """Move the origin up, and carry over only what still shows."""
        is_near = self._window and self.frame < self._window.first_frame + 2 * self._window_size
        pose = self._pose() if is_near else None
        origin = self.frame - round(_LEAD_IN_SECONDS * self._fps)
        actor, shift = self._actor, (origin - self._origin) / self._fps
        self._history.forget(
            actor.voice, origin / self._fps, self.time, self.time + _SCHEDULING_SECONDS
        )
        keyed = actor.sample_traits and actor.sample_traits(np.array([shift + _LEAD_IN_SECONDS]))
        self._actor = replace(
            actor,
            seed=nth_seed(actor.seed, 1),
            timelines=[
                replace(timeline, moves=still_showing(timeline.moves, shift)).delayed(-shift)
                for timeline in actor.timelines
            ],
            heard=None,
            sample_traits=_constant(keyed) if keyed else None,
        )
        self._origin, self._renewal, self._window = (
            origin,
            origin / self._fps + _RENEWAL_SECONDS,
            None,
        )
        self._record = self._record if self.time <= MAX_SECONDS else None
        if pose is not None:
            self._fade_from(pose, _RENEWAL_FADE)

    @property
    def _window_size(self) -> int:
        return max(round(_WINDOW_SECONDS * self._fps), 2)

    def _current(self) -> _Window:
        if self._window is None or self.frame >= self._window.first_frame + self._window_size:
            timeline = self._history.timeline(self._actor.voice, self.time + _SCHEDULING_SECONDS)
            if self._origin:
                ending = Ending(
                    *(time - self._origin / self._fps for time in timeline.ending or ())
                )
                timeline = replace(timeline.delayed(-self._origin / self._fps), ending=ending)
            times = (self.frame - self._origin + np.arange(self._window_size)) / self._fps
            script = Script.fixed(timeline)
            job = perform([script], self._actor, self._fps, Inputs(), self._warn_once, times)
            self._window = _Window(self.frame, finish(job))
        return self._window

    def _warn_once(self, message: str) -> None:
        if message not in self._warned and len(self._warned) < _MAX_WARNINGS:
            self._warned.add(message)
            self._warn(message)


def _constant(traits: Clip) -> Callable[[Floats], Clip]:
    return lambda times: traits
