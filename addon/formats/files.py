"""Reads text however it was saved."""

import re
import stat
from collections.abc import Iterator
from pathlib import Path

from chardet import detect
from chardet.registry import lookup_encoding

from ..errors import MienError, Warn, located, quoted
from . import file_log

MAX_BYTES = 8 * 2**20
_MAX_STREAMED, _MAX_LINE_LENGTH = 2 * 2**30, 2**17
# A short text is too little to tell one legacy code page from another, so only one is offered.
_ENCODINGS = (
    "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252",
)  # fmt: skip
_SAMPLE_BYTES = 2**16
_ASSUMED = "cp1252"


def require_file(path: Path) -> None:
    try:
        is_file = stat.S_ISREG(path.stat().st_mode)
    except (FileNotFoundError, NotADirectoryError, ValueError) as error:
        raise MienError("no such file", path) from error
    except OSError as error:
        raise MienError(f"cannot be read: {error.strerror}", path) from error
    if not is_file:
        raise MienError("this is not a file", path)
    file_log.note(path)


def read_text(path: Path, max_bytes: int = MAX_BYTES, warn: Warn | None = None) -> str:
    """Return the file's text, with `\\n` for every kind of line end.

    Pass `warn` where the letters matter, to hear that their encoding had to be assumed.
    """
    stored = _first_bytes(path, max_bytes + 1)
    if len(stored) > max_bytes:
        raise MienError(f"the file is larger than the limit of {max_bytes >> 20} MB", path)
    encoding = _encoding(stored, path)
    text = _decoded(stored, encoding, path)
    if warn and encoding.lower() == _ASSUMED and (found := re.search(r"\w*[^\0-\x7f]\w*", text)):
        cause = (
            f"this is not UTF-8, so it is read as Windows-1252 (Western European); if "
            f"{quoted(found[0])} is wrong, save it as UTF-8"
        )
        warn(located(cause, path, text.count("\n", 0, found.start()) + 1))
    return text


def opening_text(path: Path) -> str | None:
    """Return how a file's text begins, or None if it is not text."""
    stored = _first_bytes(path, _SAMPLE_BYTES)
    try:
        return _decoded(stored, _encoding(stored, path), path).lstrip("\ufeff \n\t")
    except MienError:
        return None


def _first_bytes(path: Path, count: int) -> bytes:
    require_file(path)
    try:
        with path.open("rb") as file:
            return file.read(count)
    except OSError as error:
        raise MienError(f"cannot be read: {error.strerror}", path) from error


def _decoded(stored: bytes, encoding: str, path: Path) -> str:
    text = stored.decode(encoding, errors="replace")
    if "\0" in text:
        raise MienError("this is not a text file", path)
    return re.sub("\r+\n?", lambda end: "\n" * (1 if "\n" in end[0] else len(end[0])), text)


def read_lines(path: Path) -> Iterator[tuple[int, str]]:
    """Yield each line that is not blank with its number, without holding the whole file."""
    require_file(path)
    try:
        if path.stat().st_size > _MAX_STREAMED:
            raise MienError(f"the file is larger than the limit of {_MAX_STREAMED >> 30} GB", path)
        with path.open("rb") as file:
            encoding = _encoding(file.read(_SAMPLE_BYTES), path)
        with path.open(encoding=encoding, errors="replace") as text:
            for number, line in enumerate(iter(lambda: text.readline(_MAX_LINE_LENGTH), ""), 1):
                if len(line) == _MAX_LINE_LENGTH or "\0" in line:
                    raise MienError("this is not a text file of the expected kind", path, number)
                if line := line.strip(" \n\x1a\ufeff"):
                    yield number, line
    except (OSError, UnicodeError) as error:
        raise MienError(
            f"cannot be read: {getattr(error, 'strerror', 'it is not text')}", path
        ) from error


def _encoding(stored: bytes, path: Path) -> str:
    candidates = [*_ENCODINGS, *_declared_encoding(stored)]
    found = detect(
        stored,
        max_bytes=len(stored) or 1,
        include_encodings=candidates,
        compat_names=False,
        prefer_superset=True,
    )["encoding"]
    if found is None:
        raise MienError("this is not a text file", path)
    return found


def _declared_encoding(stored: bytes) -> list[str]:
    """Return the encoding that an XML declaration names, which is a candidate for that file."""
    declared = re.match(rb"\s*<\?xml[^>]{0,80}encoding=.([\w-]+)", stored)
    return [name] if declared and (name := lookup_encoding(declared[1].decode())) else []
