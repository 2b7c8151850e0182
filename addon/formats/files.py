"""Reads text however it was saved."""

import logging
import re
import stat
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import chardet

from ..errors import MienError
from . import file_log

_log = logging.getLogger(__name__)

MAX_BYTES = 8 * 2**20
_MAX_STREAMED, _MAX_LINE_LENGTH = 2 * 2**30, 2**17
_SAMPLE_BYTES = 2**16
# Until Debian's Blender is restarted, the system's old chardet hides the one that came with Mien.
_IS_OUTDATED = not hasattr(chardet, "EncodingEra")
_DETECTION: dict[str, Any] = {}
if not _IS_OUTDATED:
    _DETECTION = {
        "encoding_era": chardet.EncodingEra.MODERN_WEB | chardet.EncodingEra.LEGACY_ISO,
        "exclude_encodings": [f"iso8859-{part}" for part in (3, 4, 10, 13, 14, 16)],  # All rare.
        "prefer_superset": True,
    }
# The detector weighs only the first 16 kB, and long stretches of ASCII tell it nothing.
_LONG_ASCII = re.compile(rb"([\t\n\r -~]{60})[\t\n\r -~]+(?=[\t\n\r -~]{10})")
# Word processors and web pages leave these: spaces of other widths, and marks that have none.
_ODD_SPACES = dict.fromkeys(
    (0xA0, *range(0x2000, 0x200B), 0x202F, 0x205F, 0x3000), " "
) | dict.fromkeys((0xAD, 0x200B, 0x200E, 0x200F, *range(0x202A, 0x202F), 0x2060, 0xFEFF))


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


def read_text(path: Path, max_bytes: int = MAX_BYTES) -> str:
    """Return the file's text, with `\\n` for every kind of line end."""
    stored = _first_bytes(path, max_bytes + 1)
    if len(stored) > max_bytes:
        raise MienError(f"the file is larger than the limit of {max_bytes >> 20} MB", path)
    if _IS_OUTDATED and not stored.isascii():
        raise MienError("restart Blender once, so that Mien can read letters beyond A to Z", path)
    return _decoded(stored, _encoding(stored, path), path)


def plain_spaces(text: str) -> str:
    """Make every kind of space an ordinary one, and drop the marks that take up no room."""
    return text.translate(_ODD_SPACES)


def opening_text(path: Path) -> str | None:
    """Return how a file's text begins, or None if it is not text."""
    stored = _first_bytes(path, _SAMPLE_BYTES)
    try:
        return plain_spaces(_decoded(stored, _encoding(stored, path), path)).lstrip()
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
                if line := line.strip(" \n\x1a\ufeff\xa0"):
                    yield number, line
    except (OSError, UnicodeError) as error:
        raise MienError(
            f"cannot be read: {getattr(error, 'strerror', 'it is not text')}", path
        ) from error


def _encoding(stored: bytes, path: Path) -> str:
    guess = chardet.detect(_LONG_ASCII.sub(rb"\1", stored), **_DETECTION)
    if (found := guess["encoding"]) is None:
        raise MienError("this is not a text file", path)
    _log.debug("%s: taken for %s text, with confidence %.2f", path, found, guess["confidence"])
    return found
