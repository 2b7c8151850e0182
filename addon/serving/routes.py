"""Answers one HTTP request."""

import json
import logging
from collections.abc import Callable
from contextlib import suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from typing import Any
from urllib.parse import parse_qs, urlsplit

from ..errors import MienError, quoted
from ..live.command_queue import BusyError, Kind, kind_of
from ..resources import PRESETS
from . import encoding
from .access import Access, RefusalError
from .broadcast import Broadcast
from .performer import FPS

_log = logging.getLogger(__name__)

MAX_BYTES = 65_536
_PAGE = {"/": ("index.html", "text/html"), "/page.js": ("page.js", "text/javascript")}
_VIDEO = {"/stream.ts": ("mpegts", "video/mp2t"), "/stream.mp4": ("mp4", "video/mp4")}
_POLICY = (
    "default-src 'self'; style-src 'unsafe-inline'; media-src blob:; img-src data:; "
    "frame-ancestors 'none'"
)


class Routes(BaseHTTPRequestHandler):
    timeout = 5  # A client that neither sends nor reads for so many seconds is dropped.

    def __init__(self, broadcast: Broadcast, access: Access, *arguments: Any) -> None:
        self._broadcast, self._access = broadcast, access
        with suppress(OSError):  # The client has gone.
            super().__init__(*arguments)

    def do_GET(self) -> None:
        self._answer(self._get)

    def do_POST(self) -> None:
        self._answer(self._post)

    def log_message(self, format: str, *arguments: Any) -> None:
        """Discard the base class's log, since an address may have the token in it."""

    def send_error(self, code: int, message: str | None = None, explain: str | None = None) -> None:
        """Refuse what is not a well-formed GET or POST. `message` may quote the address."""
        self._log_refusal(code, HTTPStatus(code).phrase)
        super().send_error(code, message, explain)

    def _log_refusal(self, status: int, cause: str) -> None:
        _log.debug("refused a request from %s with %d: %s", self.client_address[0], status, cause)

    def _answer(self, route: Callable[[str, dict[str, list[str]]], None]) -> None:
        try:
            url = urlsplit(self.path)
            query = parse_qs(url.query, keep_blank_values=True)
            # The page cannot pass its token on to its script, which is no secret.
            if url.path != "/page.js":
                self._access.check(self.headers, query.get("token", [""])[0])
            route(url.path, query)
        except (MienError, ValueError) as error:
            status = _status_for(error)
            # These causes may quote the address, and a mistyped one may hold the token anywhere.
            is_private = status is HTTPStatus.NOT_FOUND or type(error) is ValueError
            self._log_refusal(status, status.phrase if is_private else str(error))
            self._send_json({"error": str(error)}, status)

    def _get(self, path: str, query: dict[str, list[str]]) -> None:
        broadcast = self._broadcast
        if path in _PAGE:
            name, kind = _PAGE[path]
            self._send(f"{kind}; charset=utf-8", (PRESETS / "page" / name).read_bytes())
        elif path == "/status":
            counts = {"viewers": broadcast.viewers, "pictures": broadcast.pictures_made}
            self._send_json(
                {**broadcast.performer.status(), **counts, "time": broadcast.newest.number / FPS}
            )
        elif path in _VIDEO:
            with broadcast.watch() as frames:
                self._send(_VIDEO[path][1])
                encoding.encode(frames, self.wfile, _VIDEO[path][0])
        elif path == "/channels":
            with broadcast.watch() as frames:
                self._send("text/event-stream")
                for frame in frames:
                    channels = {
                        name: round(value, 4) for name, value in frame.pose.items() if value
                    }
                    event = json.dumps({"time": frame.number / FPS, "channels": channels})
                    self.wfile.write(f"data: {event}\n\n".encode())
        else:
            raise RefusalError(HTTPStatus.NOT_FOUND, f"there is nothing to get at {quoted(path)}")

    def _post(self, path: str, query: dict[str, list[str]]) -> None:
        if path not in ("/say", "/script", "/event", "/data", "/interrupt"):
            raise RefusalError(
                HTTPStatus.NOT_FOUND, f"there is nothing to post to at {quoted(path)}"
            )
        text, performer, answer = self._body(), self._broadcast.performer, {}
        self._access.count_command()
        kind = kind_of(text) if path == "/script" else None
        if path == "/interrupt" or kind is Kind.RESET:
            performer.interrupt()
        elif not text:
            raise MienError("the request is empty")
        elif kind is Kind.INPUT:
            performer.pass_on(text)
        elif path in ("/event", "/data"):
            performer.pass_on(f"{path[1:]} {text}")
        else:
            interrupts = query.get("interrupt", ["0"])[0].lower() not in ("0", "false")
            answer = {"id": performer.add(text, path == "/script", interrupts)}
        self._send_json(answer)

    def _body(self) -> str:
        length = self.headers.get("Content-Length", "0")
        if "Transfer-Encoding" in self.headers or not length.isdecimal():
            raise RefusalError(HTTPStatus.LENGTH_REQUIRED, "give the request a Content-Length")
        if int(length) > MAX_BYTES:
            raise RefusalError(HTTPStatus(413), f"a request may be {MAX_BYTES} bytes at most")
        return self.rfile.read(int(length)).decode("utf-8-sig").strip()

    def _send_json(self, answer: object, status: HTTPStatus = HTTPStatus.OK) -> None:
        self._send("application/json", json.dumps(answer).encode(), status)

    def _send(
        self, kind: str, body: bytes | None = None, status: HTTPStatus = HTTPStatus.OK
    ) -> None:
        self.send_response(status)
        headers = {
            "Content-Type": kind,
            "Cache-Control": "no-store",
            "Content-Security-Policy": _POLICY,
            "X-Content-Type-Options": "nosniff",
            "Referrer-Policy": "same-origin",
        }
        for name, value in (headers | ({"Content-Length": str(len(body))} if body else {})).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body or b"")


def _status_for(error: Exception) -> HTTPStatus:
    if isinstance(error, RefusalError):
        return error.status
    return HTTPStatus.TOO_MANY_REQUESTS if isinstance(error, BusyError) else HTTPStatus.BAD_REQUEST
