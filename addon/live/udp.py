"""A UDP listener that never blocks, and gives only so much time to what arrives."""

import errno
import socket
import time

from ..errors import MienError, quoted

MAX_BYTES = 8192
_MAX_A_SECOND, _MAX_AT_ONCE = 500, 100
_MAX_SECONDS = 0.002  # One poll reads for this long at most. The system drops what piles up.


class UdpListener:
    def __init__(self, port: int, host: str = "127.0.0.1") -> None:
        self.received = self.dropped = 0
        self.last_fault = ""
        self._allowance, self._polled_at = float(_MAX_AT_ONCE), time.monotonic()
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
        self._socket.setblocking(False)
        self.address: tuple[str, int] = self._socket.getsockname()

    def poll(self) -> list[str]:
        began, packets = time.monotonic(), []
        self._allowance = min(
            self._allowance + (began - self._polled_at) * _MAX_A_SECOND, _MAX_AT_ONCE
        )
        self._polled_at = began
        while time.monotonic() < began + _MAX_SECONDS:
            try:
                packet = self._socket.recv(MAX_BYTES + 1)
            except BlockingIOError:
                break
            except OSError:  # Windows raises this for a packet that is too large.
                packet = bytes(MAX_BYTES + 1)
            self.received += 1
            if len(packet) > MAX_BYTES:
                self.drop(f"larger than {MAX_BYTES} bytes")
            elif self._allowance < 1:
                self.drop(f"more than {_MAX_A_SECOND} packets a second")
            else:
                self._allowance -= 1
                packets.append(packet.decode("utf-8-sig", errors="replace"))
        return packets

    def drop(self, cause: str) -> None:
        self.dropped += 1
        self.last_fault = cause

    def close(self) -> None:
        self._socket.close()
