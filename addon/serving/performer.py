"""Plays what has been requested, each thing in turn, and gives a pose and sound for each frame."""

import threading
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..audio.channels import resampled
from ..behaviour.actor import Actor
from ..behaviour.player import Playback
from ..errors import MienError, Warn
from ..live.command_queue import CommandQueue
from ..live.remote_scripts import RemoteScripts, pass_on, require_no_targets
from ..model.channels import Pose
from ..model.events import Inputs
from ..model.moves import EmotionEvent
from ..model.sound import Audio
from ..model.timeline import Script, Timeline

FPS, RATE = 25, 48_000
SAMPLES = RATE // FPS
MAX_LETTERS = 1000


class _Request(NamedTuple):
    number: int
    text: str
    timeline: Timeline
    listener: Script | None = None  # A script that waits for events is scheduled as they come.


class Performer:
    """Plays requests in turn, a frame at a time. Any thread may call it."""

    def __init__(self, actor: Actor, script: Script | None, warn: Warn) -> None:
        if script:
            require_no_targets(script.schedule(Inputs(), actor.voice))
        self._player, self._warn = Playback(script, actor, FPS, warn), warn
        self._reader, self._script = RemoteScripts("request", actor.voice, MAX_LETTERS), script
        self._lock, self._speaking = threading.Lock(), threading.Lock()
        self._queue = CommandQueue[_Request]("request")
        self._playing: _Request | None = None
        self._count = 0
        self._sound = np.zeros(0, np.float32)  # This is what has begun, and is still to be heard.

    def add(self, text: str, is_script: bool, interrupts: bool) -> int:
        """Queue a line or a script, and return its number. Emotions alone are felt at once."""
        self._require_room(interrupts)
        with self._speaking:  # Speaking takes a while, during which the face must go on.
            self._require_room(interrupts)
            script = self._reader.script(text) if is_script else None
            timeline = self._reader.timeline(script) if script else self._reader.line(text)
            listener = script if script and script.listens_to else None
            with self._lock:
                if interrupts:
                    self._stop()
                self._count += 1
                if listener or not _only_raises_emotions(timeline):
                    self._queue.add(_Request(self._count, text, timeline, listener))
                else:
                    self._player.command(Script.fixed(timeline))
                return self._count

    def pass_on(self, text: str) -> None:
        with self._speaking, self._lock:
            pass_on(text, self._player)

    def interrupt(self) -> None:
        with self._lock:
            self._stop()

    def status(self) -> dict[str, Any]:
        def described(request: _Request) -> dict[str, Any]:
            seconds = round(request.timeline.duration, 2)
            return {"id": request.number, "text": request.text[:200], "seconds": seconds}

        with self._lock:
            playing = self._playing and described(self._playing)
            return {"playing": playing, "waiting": [*map(described, self._queue)]}

    def step(self) -> tuple[Pose, NDArray]:
        """Return this frame's pose and sound, and go on to the next."""
        with self._lock:
            try:
                return self._step()
            except MienError as error:  # A script's loop may run into a limit long after it began.
                self._warn(f"{error}; the script is stopped")
                if self._player.script is self._script:
                    self._script = None
                self._player.interrupt(self._script)
                return {}, np.zeros(SAMPLES, np.float32)

    def _step(self) -> tuple[Pose, NDArray]:
        player, now = self._player, self._player.time
        if self._queue.is_free(now):
            self._playing = request = self._queue.take(now)
            if request:
                self._queue.hold_until(now + self._start(request))
        pose = player.advance(0)
        player.advance(None)
        for sound in player.sounds_since(now):
            self._mix_in(sound.line.audio)
        heard, self._sound = np.split(self._sound, [SAMPLES])
        return pose, np.clip(np.pad(heard, (0, SAMPLES - len(heard))), -1, 1)

    def _start(self, request: _Request) -> float:
        """Start a request, and return its length. One that cannot be played spoils no other."""
        if request.listener:
            self._player.interrupt(request.listener)
            return request.timeline.duration
        try:
            self._player.command(Script.fixed(request.timeline))
        except MienError as error:
            self._warn(f"request {request.number} is left out: {error}")
            return 0.0
        return request.timeline.duration

    def _mix_in(self, audio: Audio | None) -> None:
        if audio is not None:
            count = len(samples := resampled(audio.samples, audio.rate, RATE))
            self._sound = np.pad(self._sound, (0, max(count - len(self._sound), 0)))
            self._sound[:count] += samples

    def _stop(self) -> None:
        self._queue.clear()
        self._queue.hold_until(0.0)
        self._playing = None
        tail = self._sound[:SAMPLES]
        self._sound = tail * np.linspace(1, 0, len(tail), dtype=np.float32)
        self._player.interrupt(self._script)

    def _require_room(self, interrupts: bool) -> None:
        if not interrupts:
            self._queue.require_room()


def _only_raises_emotions(timeline: Timeline) -> bool:
    is_instant = (isinstance(move, EmotionEvent) and not move.end for move in timeline.moves)
    return bool(timeline.moves) and all(is_instant)
