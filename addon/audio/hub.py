"""Downloads files from the Hugging Face hub, resuming them and checking them against its hashes."""

import hashlib
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote

from ..errors import MienError, quoted
from ..jobs import Job
from ..resources import VERSION

_BLOCK_BYTES, _MAX_LISTING_BYTES, _MAX_BYTES, _TIMEOUT_SECONDS = 2**18, 2**20, 2**31, 30
_PARTIAL_CONTENT, _NOT_FOUND = 206, 404
_GIT_HASH_LENGTH = 40


class File(NamedTuple):
    path: str  # This is its path in the repository.
    bytes: int = 0
    hash: str = ""  # This is its SHA-256, or for a small file it may be Git's name for it.

    @property
    def name(self) -> str:
        return self.path.rpartition("/")[2]

    def matches(self, path: Path) -> bool:
        if not path.is_file() or path.stat().st_size != self.bytes:
            return False
        digest = hashlib.sha256()
        if len(self.hash) == _GIT_HASH_LENGTH:
            digest = hashlib.sha1(b"blob %d\0" % self.bytes)
        with path.open("rb") as stored:
            return hashlib.file_digest(stored, lambda: digest).hexdigest() == self.hash


class _NotFound(MienError):
    pass


def described(repository: str, files: tuple[File, ...]) -> tuple[File, ...]:
    """Return files of one folder with the sizes and hashes that the hub lists for them."""
    folder = files[0].path.rpartition("/")[0]
    with _reply(f"api/models/{repository}/tree/main/{folder}", files[0].name) as reply:
        listing = reply.read(_MAX_LISTING_BYTES)
    try:
        rows = {row["path"]: row.get("lfs") or row for row in json.loads(listing)}
        if absent := [file.name for file in files if file.path not in rows]:
            raise MienError(f"the hub has no {quoted(absent[0])}")
        found = [File(path, int(rows[path]["size"]), rows[path]["oid"]) for path, *_ in files]
        if all(bytes.fromhex(file.hash) and file.bytes < _MAX_BYTES for file in found):
            return tuple(found)
    except (ValueError, LookupError, TypeError, AttributeError):
        pass
    raise MienError("the answer was not the hub's; does this network want you to log in?")


def download(repository: str, revision: str, file: File, path: Path) -> Job[None]:
    """Complete the file at `path`, which may hold the start of an earlier try."""
    if not path.exists() or path.stat().st_size < file.bytes:
        try:
            yield from _append(f"{repository}/resolve/{revision}/{file.path}", file, path)
        except _NotFound:  # A mirror may keep only the main branch. The hash still holds.
            yield from _append(f"{repository}/resolve/main/{file.path}", file, path)
    if not file.matches(path):
        path.unlink()
        cause = "is not what the hub lists, so it was not kept"
        raise MienError(f"what came as {file.name} {cause}; does this network want you to log in?")


def _append(address: str, file: File, path: Path) -> Job[None]:
    count = path.stat().st_size if path.exists() else 0
    with _reply(address, file.name, count) as reply:
        if reply.status != _PARTIAL_CONTENT:
            count = 0
        if count + (reply.length or file.bytes - count) != file.bytes:
            cause = f"what came is not {file.name}; does this network want you to log in?"
            raise MienError(cause)
        with path.open("ab" if count else "wb") as out:
            while count < file.bytes:
                if not (block := reply.read1(_BLOCK_BYTES)):
                    raise MienError(f"{file.name} was cut off; fetch it again to go on from there")
                count += out.write(block)
                yield min(count / file.bytes, 1.0)


@contextmanager
def _reply(address: str, name: str, start: int = 0) -> Iterator[Any]:
    # These take longer to import than all of Mien's interface, which loads this module.
    from http.client import HTTPException
    from ssl import SSLError
    from urllib.error import HTTPError, URLError
    from urllib.request import Request, urlopen

    hub = os.environ.get("HF_ENDPOINT", "https://huggingface.co").rstrip("/")
    headers = {"User-Agent": f"mien/{VERSION}"} | ({"Range": f"bytes={start}-"} if start else {})
    try:
        request = Request(f"{hub}/{quote(address)}", headers=headers)
        with urlopen(request, timeout=_TIMEOUT_SECONDS) as reply:
            yield reply
    except HTTPError as error:
        if error.code == _NOT_FOUND:
            raise _NotFound(f"the hub has no {quoted(name)}") from error
        raise MienError(f"the hub refused {quoted(name)}: {error.code} {error.reason}") from error
    except (URLError, HTTPException, SSLError, ConnectionError, TimeoutError) as error:
        cause = getattr(error, "reason", None) or error
        raise MienError(f"{quoted(name)} could not be fetched: {cause}") from error
