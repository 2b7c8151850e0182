"""A UDP listener that never blocks, and under a flood keeps what is newest."""

import errno
import ipaddress
import logging
import select
import socket
import threading
import time
from collections import deque
from collections.abc import Callable, Hashable
from contextlib import suppress

from ..errors import MienError, quoted
from .command_queue import RateLimit

_log = logging.getLogger(__name__)

MAX_BYTES = 8192
_MAX_A_SECOND, _MAX_AT_ONCE, _MAX_WAITING = 500, 100, 2048
_MAX_SECONDS = 0.002  # Reading gives way to Blender's own work after this long.
_WAKE_SECONDS = 0.02
_BUFFER_BYTES = 2**22


def is_local(host: str) -> bool:
    """Say whether only this computer can reach the address. A faulty one is refused later."""
    try:
        return ipaddress.ip_address(socket.inet_aton(host)).is_loopback
    except (OSError, ValueError):
        return True


class UdpListener:
    """Receives packets on a port, and counts those that are dropped.

    A thread empties the system's buffer between polls, since a full one drops the newest.
    """

    def __init__(self, port: int, host: str = "127.0.0.1") -> None:
        self.received = self.dropped = 0
        self.last_fault = ""
        self._rate = RateLimit(_MAX_A_SECOND, _MAX_AT_ONCE)
        self._socket = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
        try:
            socket.inet_aton(host)  # A name would have to be looked up, which can take seconds.
            self._socket.bind((host, port))
        except (OSError, OverflowError, ValueError) as error:
            self._socket.close()
            if getattr(error, "errno", None) == errno.EADDRINUSE:
                raise MienError(
                    f"port {port} is in use; close the other program, or choose another"
                ) from error
            raise MienError(f"cannot listen on {quoted(host)}, port {port}: {error}") from error
        with suppress(OSError):  # The system may allow only a smaller buffer.
            self._socket.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, _BUFFER_BYTES)
        self._socket.setblocking(False)
        self.address: tuple[str, int] = self._socket.getsockname()
        self._waiting: deque[bytes] = deque()
        self._lock, self._is_closing = threading.Lock(), threading.Event()
        self._thread = threading.Thread(target=self._listen, name="Mien UDP", daemon=True)
        self._thread.start()

    def poll(
        self, as_text: Callable[[bytes], str], subject: Callable[[str], Hashable]
    ) -> list[str]:
        """Return the packets that have come. Of too many, the newest on each subject are kept."""
        with self._lock:
            self._read()
            packets = [*map(as_text, self._waiting)]
            self._waiting.clear()
            allowed = self._rate.take(len(packets))
            if len(packets) > allowed:
                newest: dict[Hashable, str] = {}
                for packet in reversed(packets):
                    newest.setdefault(subject(packet), packet)
                kept = [*newest.values()][:_MAX_AT_ONCE][::-1]
                self._drop_excess(len(packets) - len(kept))
                # What the allowance does not cover yet waits for the next poll.
                packets, later = kept[:allowed], kept[allowed:]
                self._waiting.extend(packet.encode() for packet in later)
                self._rate.give_back(allowed - len(packets))
        return packets

    def drop(self, cause: str, count: int = 1) -> None:
        _log.debug("dropped %d of the packets on port %d: %s", count, self.address[1], cause)
        self.dropped += count
        self.last_fault = cause

    def close(self) -> None:
        self._is_closing.set()
        self._thread.join()
        self._socket.close()

    def _listen(self) -> None:
        while not self._is_closing.is_set():
            if select.select([self._socket], [], [], _WAKE_SECONDS)[0]:
                with self._lock:
                    is_empty = self._read()
                if not is_empty:
                    time.sleep(_MAX_SECONDS / 4)

    def _read(self) -> bool:
        """Move packets from the system's buffer to the queue, and say whether that emptied it."""
        until = time.monotonic() + _MAX_SECONDS
        while time.monotonic() < until:
            try:
                packet = self._socket.recv(MAX_BYTES + 1)
            except BlockingIOError:
                return True
            except OSError:  # Windows raises this for a packet that is too large.
                packet = bytes(MAX_BYTES + 1)
            self.received += 1
            if len(packet) > MAX_BYTES:
                self.drop(f"larger than {MAX_BYTES} bytes")
                continue
            self._waiting.append(packet)
            if len(self._waiting) > _MAX_WAITING:
                self._waiting.popleft()
                self._drop_excess(1)
        return False

    def _drop_excess(self, count: int) -> None:
        if count:
            self.drop(f"more than {_MAX_A_SECOND} packets a second", count)
