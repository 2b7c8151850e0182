"""Starts and stops the service. Whoever owns it draws the pictures, through `broadcast`."""

import errno
import ipaddress
import logging
import socket
import threading
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from socketserver import ThreadingTCPServer
from typing import Any

from ..behaviour.actor import Actor
from ..errors import MienError, Warn, quoted
from ..formats import media
from ..model.timeline import Script
from . import encoding
from .access import Access
from .broadcast import Broadcast
from .performer import Performer
from .routes import Routes

_log = logging.getLogger(__name__)

_MAX_CONNECTIONS = 64
_BUSY = b"HTTP/1.0 503 Too many connections\r\nContent-Length: 0\r\n\r\n"


@dataclass(frozen=True)
class Address:
    host: str = "127.0.0.1"
    port: int = 9764
    token: str = ""
    rtp: str = ""  # The stream is also sent to this ADDRESS:PORT.


class _Listener(ThreadingTCPServer):
    # On Windows this option would let a second server take a port that is in use.
    allow_reuse_address = not hasattr(socket, "SO_EXCLUSIVEADDRUSE")
    request_queue_size = _MAX_CONNECTIONS

    def __init__(self, address: tuple[str, int]) -> None:
        self.connections: set[socket.socket] = set()
        super().__init__(address, Routes)

    def verify_request(self, request: Any, client_address: Any) -> bool:
        if has_room := len(self.connections) < _MAX_CONNECTIONS:
            self.connections.add(request)
        else:
            _log.debug("refused %s: %d connections are open", client_address[0], _MAX_CONNECTIONS)
            with suppress(OSError):
                request.sendall(_BUSY)
        return has_room

    def shutdown_request(self, request: Any) -> None:
        self.connections.discard(request)
        super().shutdown_request(request)


class Server:
    def __init__(self, address: Address, actor: Actor, script: Script | None, warn: Warn) -> None:
        media.pyav()
        rtp, access = _rtp_url(address.rtp), Access(address.host, address.token)
        performer, self._listener = Performer(actor, script, warn), _listen(address)
        try:
            self.broadcast = Broadcast(performer)
        except BaseException:
            self._listener.server_close()
            raise
        self._listener.RequestHandlerClass = partial(Routes, self.broadcast, access)
        self.url = f"http://{address.host}:{self._listener.server_address[1]}/"
        tasks = [
            partial(self._listener.serve_forever, 0.05),
            *[partial(self._send, rtp, warn)] * bool(rtp),
        ]
        self._threads = [
            threading.Thread(target=task, name="Mien server", daemon=True) for task in tasks
        ]
        self._is_closing = False
        for thread in self._threads:
            thread.start()

    def close(self) -> None:
        self._is_closing = True
        self._listener.shutdown()
        self.broadcast.close()
        for connection in [*self._listener.connections]:
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)
        self._listener.server_close()
        for thread in self._threads:
            thread.join()

    def _send(self, url: str, warn: Warn) -> None:
        with self.broadcast.watch() as frames:
            encoding.encode(frames, url, "rtp_mpegts")
        if not self._is_closing:
            warn(f"sending to {url} has failed, and is stopped")


def _listen(address: Address) -> _Listener:
    try:
        host = "127.0.0.1" if address.host == "localhost" else address.host
        return _Listener((str(ipaddress.IPv4Address(host)), address.port))
    except (OSError, OverflowError, ValueError) as error:
        if getattr(error, "errno", None) == errno.EADDRINUSE:
            cause = f"port {address.port} is in use; close the other program, or choose another"
        else:
            cause = f"cannot listen on {quoted(address.host)}, port {address.port}: {error}"
        raise MienError(cause) from error


def _rtp_url(written: str) -> str:
    host, _, port = written.removeprefix("rtp://").rpartition(":")
    with suppress(ValueError):
        if not written or 0 < int(port) < 2**16:
            return written and f"rtp://{ipaddress.IPv4Address(host)}:{int(port)}"
    raise MienError(f"an RTP address is written like 192.168.1.5:5004, not {quoted(written)}")
