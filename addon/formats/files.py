"""Reading text however it was saved, and writing files whole or not at all."""

import codecs
import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ..errors import MienError

MAX_BYTES = 8 * 2**20
_MAX_STREAMED, _MAX_LINE_LENGTH = 2 * 2**30, 2**17
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8-sig"),
)


def require_file(path: Path) -> None:
    if not path.is_file():
        raise MienError("this is not a file" if path.exists() else "no such file", path)


def read_text(path: Path, max_bytes: int = MAX_BYTES) -> str:
    """The file's text, with `\\n` for every kind of line end."""
    require_file(path)
    try:
        with path.open("rb") as file:
            stored = file.read(max_bytes + 1)
    except OSError as error:
        raise MienError(f"cannot be read: {error.strerror}", path) from error
    if len(stored) > max_bytes:
        raise MienError(f"the file is larger than the limit of {max_bytes >> 20} MB", path)
    for encoding in _likely_encodings(stored):
        try:
            text = stored.decode(encoding)
        except (UnicodeError, LookupError):
            continue
        if "\0" not in text:
            return re.sub("\r+\n?", lambda end: "\n" * (1 if "\n" in end[0] else len(end[0])), text)
    raise MienError("this is not a text file", path)


def read_lines(path: Path) -> Iterator[tuple[int, str]]:
    """Numbered lines that are not blank, from a file too large to hold at once."""
    require_file(path)
    try:
        if path.stat().st_size > _MAX_STREAMED:
            raise MienError(f"the file is larger than the limit of {_MAX_STREAMED >> 30} GB", path)
        with path.open("rb") as file:
            encoding = _likely_encodings(file.read(4))[0]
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


def _likely_encodings(stored: bytes) -> list[str]:
    for mark, encoding in _MARKS:
        if stored.startswith(mark):
            return [encoding]
    if b"\0" in stored[:2]:
        return ["utf-16-be" if stored[0] == 0 else "utf-16-le"]
    # UTF-8 goes first: editors re-save in it and leave an XML declaration as it was.
    declared = re.match(rb"\s*<\?xml[^>]{0,80}encoding=.([\w-]+)", stored)
    return [
        "utf-8",
        *([declared[1].decode()] if declared and b"16" not in declared[1] else []),
        "cp1252",
    ]


def require_writable(path: Path) -> None:
    """Refuse now what would otherwise fail only after the work is done."""
    if path.is_dir():
        raise MienError("this is a folder, not a file", path)
    folder = next(parent for parent in path.absolute().parents if parent.exists())
    try:
        with tempfile.TemporaryFile(dir=folder):
            pass
    except OSError as error:
        raise MienError(f"cannot be written: {error.strerror}", path) from error


@contextmanager
def atomic_output(path: Path) -> Iterator[Path]:
    """A place to write `path` at. If the block succeeds, all that it wrote there is moved in."""
    require_writable(path)
    try:
        folder = next(parent for parent in path.absolute().parents if parent.exists())
        with tempfile.TemporaryDirectory(prefix=".mien-", dir=folder) as scratch:
            yield Path(scratch, path.name)
            path.parent.mkdir(parents=True, exist_ok=True)
            for written in Path(scratch).iterdir():
                written.replace(path.parent / written.name)
    except OSError as error:
        raise MienError(f"cannot be written: {error.strerror}", path) from error
