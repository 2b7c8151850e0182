"""Reads network packets and acts on them. A packet can name no file, and is never run as code."""

import re
import time
from collections.abc import Callable, Hashable

from ..behaviour.actor import Actor
from ..behaviour.player import Playback
from ..errors import MienError, quoted
from ..formats import live_link
from ..formats.layouts import FINGERS
from ..model.channels import SPELLINGS, Pose, as_pose
from ..model.persona import Persona
from ..model.sound import Line, Voice
from ..model.timeline import Script
from .command_queue import CommandQueue, Kind, kind_of
from .remote_scripts import RemoteScripts, pass_on
from .udp import UdpListener

_FPS = 60.0
_MAX_VALUES, _MAX_LETTERS = 256, 300
_REST = 3.0  # After a command, this many times its cost must pass before the next.


class NetworkInput:
    def __init__(
        self,
        listener: UdpListener,
        script: Script | None,
        voice: Voice,
        warn: Callable[[str], None],
    ) -> None:
        self.listener, self._script, self._warn = listener, script, warn
        self._voice = voice
        self.glove: list[float] | None = None
        self._values: Pose = {}
        self._queue = CommandQueue[str]("packet")
        self._reader = RemoteScripts("packet", voice, _MAX_LETTERS)
        self._player = self._new_player() if script else None

    def tick(self, seconds: float) -> tuple[Pose, Pose, list[Line]]:
        """Return the values that were sent, the scripts' mixed pose, and lines that begin now."""
        for packet in self.listener.poll(_as_text, _subject):
            self._attempt(self._receive, packet.strip(" \t\r\n\0"))
        if command := self._queue.take(began := time.monotonic()):
            self._attempt(self._run_command, command)
            self._queue.hold_until(time.monotonic() + _REST * (time.monotonic() - began))
        if self._player is None:
            return self._values, {}, []
        before, pose = self._player.time, self._player.advance(min(seconds, 1.0))
        return self._values, pose, [sound.line for sound in self._player.sounds_since(before)]

    def reset(self) -> None:
        self._values = {}
        self._queue.clear()
        if self._player:
            self._queue.add("reset")

    def _attempt(self, step: Callable[[str], None], packet: str) -> None:
        try:
            step(packet)
        except MienError as error:
            self.listener.drop(str(error))

    def _receive(self, packet: str) -> None:
        if _is_command(words := _words(packet)):
            self._queue.add(packet)
        elif words[0].lower() == "glove":
            if len(words) != FINGERS + 2:
                raise MienError("a glove packet has five bends and a position")
            self.glove = [*map(_number, words[1:])]
        elif packet.lower() == "reset":
            self.reset()
        elif len(words) % 2:
            raise MienError(f"expected pairs of a channel and a value, not {quoted(packet)}")
        else:
            self._values |= as_pose(
                {
                    _channel(name): _number(value)
                    for name, value in zip(words[::2], words[1::2], strict=True)
                }
            )

    def _run_command(self, packet: str) -> None:
        kind = kind_of(packet)
        if kind is Kind.RESET or self._player is None:
            self._player = self._new_player()
        if kind is Kind.SCRIPT:
            self._player.command(Script.fixed(self._reader.timeline(self._reader.script(packet))))
        elif kind is not Kind.RESET:
            pass_on(packet, self._player)

    def _new_player(self) -> Playback:
        # Without a script of the user's, the face is still until a command asks for life.
        persona = Persona({} if self._script else {"idle": 0.0})
        actor = Actor(persona, voice=self._voice, use_constraints=False)
        return Playback(self._script, actor, _FPS, self._warn)


def _as_text(packet: bytes) -> str:
    if (pose := live_link.packet_pose(packet)) is None:
        return packet.decode("utf-8-sig", errors="replace")
    return " ".join(f"{name} {value:.4f}" for name, value in pose.items())


def _words(packet: str) -> list[str]:
    return re.split(r"[\s=:,;]+", packet.strip(";, \t\r\n\0"), maxsplit=2 * _MAX_VALUES)


def _is_command(words: list[str]) -> bool:
    return kind_of(words[0]) in (Kind.SCRIPT, Kind.INPUT)


def _subject(packet: str) -> Hashable:
    """Return what a packet sets, so that a newer one that sets the same can stand in for it."""
    words = _words(packet)
    if _is_command(words):
        return packet
    return "glove" if words[0].lower() == "glove" else (len(words), *words[::2])


def _channel(written: str) -> str:
    """Return a channel's proper name. `12`, `au12` and `AU12` are one action unit."""
    name = re.sub(r"^(?:au)?(\d\d?)(?=_|$)", lambda found: f"au{int(found[1]):02}", written.lower())
    if name not in SPELLINGS:
        raise MienError(f"unknown channel {quoted(written)}")
    return SPELLINGS[name]


def _number(written: str) -> float:
    try:
        if abs(value := float(written)) < 1e9:
            return value
    except ValueError:
        pass
    raise MienError(f"expected a number, not {quoted(written)}")
