"""Keeps the stream's clock, and hands each frame's picture, sound and pose to every viewer."""

import logging
import queue
import threading
import time
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from numpy.typing import NDArray

from ..live.command_queue import BusyError
from ..model.channels import Pose
from .performer import FPS, Performer

_log = logging.getLogger(__name__)

MAX_VIEWERS = 8
# The face is this many frames ahead of the stream, so that a picture is ready when its sound is.
_AHEAD = 12
_MAX_BEHIND = 5 * FPS  # A viewer that falls so many frames behind is dropped.
# After a longer pause, such as a laptop's sleep, the clock does not catch up. It must be shorter
# than a viewer may fall behind, or catching up would drop viewers who are not at fault.
_MAX_PAUSE = 0.7 * _MAX_BEHIND / FPS


class Frame(NamedTuple):
    number: int
    pose: Pose
    sound: NDArray
    picture: NDArray | None = None  # These are rows of RGB bytes, from the top.


class Broadcast:
    def __init__(self, performer: Performer) -> None:
        self.performer, self.pictures_made = performer, 0
        self._frames = deque([Frame(0, *performer.step())])
        self._pictures: deque[tuple[int, NDArray]] = deque()
        self._viewers: set[queue.Queue[Frame]] = set()
        self._lock, self._is_closing = threading.Lock(), threading.Event()
        self._thread = threading.Thread(target=self._run, name="Mien clock", daemon=True)
        self._thread.start()

    @property
    def newest(self) -> Frame:
        """The frame that the renderer should draw next."""
        return self._frames[-1]

    @property
    def viewers(self) -> int:
        return len(self._viewers)

    def add_picture(self, number: int, picture: NDArray) -> None:
        with self._lock:
            self._pictures.append((number, picture))
            self.pictures_made += 1

    @contextmanager
    def watch(self) -> Iterator[Iterator[Frame]]:
        """Give the frames as they fall due, until the stream ends or the viewer stalls."""
        waiting: queue.Queue[Frame] = queue.Queue()

        def frames() -> Iterator[Frame]:
            while waiting in self._viewers and not self._is_closing.is_set():
                try:
                    yield waiting.get(timeout=0.2)
                except queue.Empty:
                    continue

        with self._lock:
            if len(self._viewers) >= MAX_VIEWERS:
                raise BusyError(f"{MAX_VIEWERS} viewers are watching already")
            self._viewers.add(waiting)
        try:
            yield frames()
        finally:
            with self._lock:
                self._viewers.discard(waiting)

    def close(self) -> None:
        self._is_closing.set()
        self._thread.join()

    def _run(self) -> None:
        due = time.monotonic()
        while not self._is_closing.wait(max((due := due + 1 / FPS) - time.monotonic(), 0)):
            due = due if time.monotonic() - due < _MAX_PAUSE else time.monotonic()
            self._frames.append(Frame(self.newest.number + 1, *self.performer.step()))
            if len(self._frames) > _AHEAD:
                self._send(self._frames.popleft())

    def _send(self, frame: Frame) -> None:
        with self._lock:
            pictures = self._pictures
            while (
                len(pictures) > 1 and pictures[1][0] - frame.number <= frame.number - pictures[0][0]
            ):
                pictures.popleft()
            frame = frame._replace(picture=pictures[0][1] if pictures else None)
            if stalled := {viewer for viewer in self._viewers if viewer.qsize() >= _MAX_BEHIND}:
                _log.debug("dropped %d of the viewers, %d frames behind", len(stalled), _MAX_BEHIND)
                self._viewers = self._viewers - stalled
            for waiting in self._viewers:
                waiting.put(frame)
