"""Opens a video or a recording with PyAV, and puts its picture and its sound on one clock.

The clock starts with whichever of the two starts first, as a player's does.
"""

import importlib
import logging
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any

from ..errors import MienError
from ..jobs import check_stopped
from ..model.events import MAX_SECONDS
from .files import require_file

_log = logging.getLogger(__name__)

RESTART_SECONDS = 1.0  # Times that jump back this far start again, as where files were joined.
_TAIL_SECONDS = 2.0  # Reading this much of a file's end shows whether that end is there.


class UndecodableError(MienError):
    """The file holds no picture or sound of the kind that was asked for."""


@cache
def is_available() -> bool:
    try:
        importlib.import_module("av")
    except ImportError as error:
        _log.debug("PyAV cannot be loaded: %s", error)
        return False
    return True


def pyav() -> Any:
    if not is_available():
        raise MienError("video needs PyAV, which comes in Mien's zip for your platform")
    return importlib.import_module("av")


@contextmanager
def opened(path: Path) -> Iterator["Media"]:
    av = pyav()
    require_file(path)
    # Before PyAV 19, a tag that is not UTF-8 is an error unless it is told otherwise.
    lenient = {"metadata_errors": "ignore"} if int(av.__version__.split(".")[0]) < 19 else {}
    try:
        # A playlist could otherwise name an address on the network.
        options = {"protocol_whitelist": "file"}
        container = av.open(str(path.absolute()), container_options=options, **lenient)
    except PermissionError as error:
        raise MienError(f"cannot be read: {error.strerror}", path) from error
    except av.FFmpegError as error:
        cause = "there is no video or sound in this file that can be decoded; is it cut off?"
        raise UndecodableError(cause, path) from error
    with container:
        yield Media(container)


class Media:
    """An open file. It is read once, so each pass over it needs a fresh one."""

    def __init__(self, container: Any) -> None:
        self._container = container
        flags = pyav().stream.Disposition

        def default_first(streams: Any) -> list[Any]:
            decodable = (stream for stream in streams if stream.codec_context)
            return sorted(decodable, key=lambda stream: not stream.disposition & flags.default)

        # Cover art is a video stream too.
        pictures = default_first(container.streams.video)
        self.picture = next(
            (one for one in pictures if not one.disposition & flags.attached_pic), None
        )
        self.sounds = default_first(container.streams.audio)
        self._played = [stream for stream in (self.picture, *self.sounds[:1]) if stream]
        self._origin = min(map(_start, self._played), default=0.0)

    @property
    def is_video(self) -> bool:
        is_still = self._container.format.name.endswith(("_pipe", "image2"))
        return self.picture is not None and not is_still

    def start_of(self, stream: Any) -> float:
        return _start(stream) - self._origin

    def stated_length(self) -> float:
        """Return the length that the header gives, or 0 if it gives none."""
        if all(one.duration for one in self._played):
            ends = (_start(one) + float(one.duration * one.time_base) for one in self._played)
            return max(ends, default=0.0) - self._origin
        # Matroska has one length for all of its streams, which is counted from its own zero.
        return max((self._container.duration or 0) / pyav().time_base - self._origin, 0.0)

    def length(self) -> float:
        """Return how much is really there, without decoding it. Past the limit it stops looking."""
        tail = min(self.stated_length(), MAX_SECONDS) - _TAIL_SECONDS
        with suppress(pyav().FFmpegError):
            if tail > 0:
                self._container.seek(round((self._origin + tail) * pyav().time_base))
                if end := self._last_packet_end():
                    return end
                self._container.seek(round(self._origin * pyav().time_base))
        return self._last_packet_end()

    def _last_packet_end(self) -> float:
        end = 0.0
        for packet in self._packets(list(self._container.streams)):
            # A timecode track is one packet, as long as the header says that the film is.
            if packet.stream.type == "data" or not packet.size or packet.is_discard:
                continue
            seconds = float((packet.duration or 0) * packet.time_base)
            if (stamp := packet.dts if packet.pts is None else packet.pts) is None:
                end += seconds
            else:
                end = max(end, float(stamp * packet.time_base) - self._origin + seconds)
            if end > MAX_SECONDS + _TAIL_SECONDS:
                break
        return end

    def frames(self, stream: Any) -> Iterator[tuple[float | None, Any]]:
        """Yield each frame with its time, if it has one. Damaged ones are passed over."""
        # An AVI has no times for showing, so its frames take those of its packets, in turn.
        is_in_turn = self._container.format.name == "avi" and stream.type == "video"
        turns = deque[float]()
        for packet in self._packets([stream]):
            try:
                frames = packet.decode()
            except pyav().FFmpegError as error:
                _log.debug("passed over a damaged %s packet: %s", stream.type, error)
                continue
            if is_in_turn and packet.dts is not None:
                turns.append(float(packet.dts * packet.time_base))
            for frame in frames:
                time = turns.popleft() if turns else frame.time
                yield (None if time is None else time - self._origin), frame

    def _packets(self, streams: list[Any]) -> Iterator[Any]:
        """Yield these streams' packets, up to where the file ends or can be read no further."""
        try:
            for packet in self._container.demux(streams):
                check_stopped()
                yield packet
        except pyav().FFmpegError as error:
            _log.debug("the file can be read no further: %s", error)


def _start(stream: Any) -> float:
    return float((stream.start_time or 0) * (stream.time_base or 0))
