"""The queue, the limits and the kinds of command that the server and the UDP listener share."""

import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from enum import Enum, auto
from typing import Generic, TypeVar

from ..errors import MienError

MAX_WAITING = 32

_Command = TypeVar("_Command")


class BusyError(MienError):
    """The request is sound, but there is no room for it now."""


class Kind(Enum):
    SCRIPT = auto()  # FML or EVA script.
    INPUT = auto()  # An event or data, for a script that waits.
    RESET = auto()


_KEYWORDS = {"event": Kind.INPUT, "data": Kind.INPUT, "reset": Kind.RESET}


def kind_of(text: str) -> Kind | None:
    """Return the kind of command that a text's first word begins, or None if it begins none."""
    first_word = next(iter(text.lower().split(maxsplit=1)), "")
    return Kind.SCRIPT if first_word.startswith("<") else _KEYWORDS.get(first_word)


class CommandQueue(Generic[_Command]):
    """Hands out commands in the order they came, each once the one before has had its time.

    Times are in seconds, on whichever clock the owner keeps. The owner does any locking.
    """

    def __init__(self, source: str) -> None:
        """Start empty. `source` is what messages call the thing that was sent."""
        self._source, self._free_at = source, 0.0
        self._waiting: deque[_Command] = deque()

    def __iter__(self) -> Iterator[_Command]:
        return iter(self._waiting)

    def require_room(self) -> None:
        if len(self._waiting) >= MAX_WAITING:
            raise BusyError(f"{MAX_WAITING} {self._source}s are waiting already")

    def add(self, command: _Command) -> None:
        self.require_room()
        self._waiting.append(command)

    def is_free(self, now: float) -> bool:
        return now >= self._free_at

    def take(self, now: float) -> _Command | None:
        """Remove and return the oldest command, unless there is none or the queue is held."""
        return self._waiting.popleft() if self._waiting and self.is_free(now) else None

    def hold_until(self, when: float) -> None:
        self._free_at = when

    def clear(self) -> None:
        """Drop the commands that wait. A hold stays in force."""
        self._waiting.clear()


class RateLimit:
    """A token bucket that holds `at_once` tokens, and gains `a_second`. Any thread may call it."""

    def __init__(
        self, a_second: int, at_once: int, clock: Callable[[], float] = time.monotonic
    ) -> None:
        self._a_second, self._at_once, self._clock = a_second, at_once, clock
        self._allowance, self._counted_at = float(at_once), clock()
        self._lock = threading.Lock()

    def take(self, wanted: int = 1) -> int:
        """Spend up to `wanted` tokens, and return how many there were to spend."""
        with self._lock:
            before, self._counted_at = self._counted_at, self._clock()
            gained = (self._counted_at - before) * self._a_second
            allowance = min(self._allowance + gained, self._at_once)
            granted = min(wanted, int(allowance))
            self._allowance = allowance - granted
            return granted

    def give_back(self, unused: int) -> None:
        with self._lock:
            self._allowance += unused
