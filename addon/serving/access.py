"""Decides who may use the server."""

import hmac
from email.message import Message
from http import HTTPStatus
from urllib.parse import urlsplit

from ..errors import MienError, quoted
from ..live.command_queue import RateLimit
from ..live.udp import is_local

MIN_TOKEN, MAX_A_SECOND, _MAX_AT_ONCE = 12, 20, 60
_OWN_NAMES = ("localhost", "127.0.0.1", "[::1]")


class RefusalError(MienError):
    def __init__(self, status: HTTPStatus, cause: str) -> None:
        super().__init__(cause)
        self.status = status


class Access:
    def __init__(self, host: str, token: str) -> None:
        if (token or not is_local(host)) and len(token) < MIN_TOKEN:
            raise MienError(
                f"to serve on {quoted(host)}, give a token of {MIN_TOKEN} characters or more"
            )
        self._host, self._token = host, token
        self._rate = RateLimit(MAX_A_SECOND, _MAX_AT_ONCE)

    def check(self, headers: Message, token_in_url: str) -> None:
        host = headers.get("Host", "").lower()
        name = host if host.endswith("]") else host.rpartition(":")[0] or host
        # Another site can point its own name at this computer, but cannot know a token.
        if is_local(self._host) and name not in (*_OWN_NAMES, self._host):
            raise RefusalError(
                HTTPStatus.FORBIDDEN, "ask for this server as localhost or 127.0.0.1"
            )
        origin, site = headers.get("Origin"), headers.get("Sec-Fetch-Site", "none")
        is_embedded = (
            site not in ("none", "same-origin") and headers.get("Sec-Fetch-Dest") != "document"
        )
        if is_embedded or (origin is not None and urlsplit(origin).netloc.lower() != host):
            raise RefusalError(
                HTTPStatus.FORBIDDEN, "a page of another site may not use this server"
            )
        given = headers.get("Authorization", "").removeprefix("Bearer ") or token_in_url
        if self._token and not hmac.compare_digest(given.encode(), self._token.encode()):
            raise RefusalError(HTTPStatus.UNAUTHORIZED, "the token is missing or wrong")

    def count_command(self) -> None:
        if not self._rate.take():
            cause = f"over {MAX_A_SECOND} commands a second"
            raise RefusalError(HTTPStatus.TOO_MANY_REQUESTS, cause)
