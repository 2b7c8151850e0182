"""Reading text however it was saved, and writing files whole or not at all."""

import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import chardet
from chardet.registry import lookup_encoding

from ..errors import MienError

MAX_BYTES = 8 * 2**20
_MAX_STREAMED, _MAX_LINE_LENGTH = 2 * 2**30, 2**17
# A short text is too little to tell one legacy code page from another, so only one is offered.
_ENCODINGS = (
    "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252",
)  # fmt: skip
_SAMPLE_BYTES = 2**16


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
    text = stored.decode(_encoding(stored, path), errors="replace")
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
    found = chardet.detect(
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
    """Give a scratch path to write to.

    If the block succeeds, all that it wrote there is moved in.
    """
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
