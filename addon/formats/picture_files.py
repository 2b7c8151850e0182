"""Tells a whole PNG or JPEG file from one whose writing was cut off, and stamps Mien's PNGs."""

import struct
import zlib
from pathlib import Path
from typing import NamedTuple

from ..errors import MienError

_START, _END = b"\x89PNG", b"IEND\xaeB`\x82"
_JPEG_END = b"\xff\xd9"
_STAMP = b"tEXtMien\0"
_STAMP_LENGTH = 4 + len(_STAMP) + 16 + 4  # It has a length before it, and a checksum after.
_END_LENGTH = 12


class Stamp(NamedTuple):
    fingerprint: str  # This says what was rendered.
    is_untouched: bool


def stamped(picture: bytes, fingerprint: str) -> bytes:
    """Return a PNG with a note of eight letters, and of its own checksum, before its end."""
    body, end = picture[:-_END_LENGTH], picture[-_END_LENGTH:]
    chunk = _STAMP + f"{fingerprint}{zlib.crc32(body):08x}".encode()
    return (
        body
        + struct.pack(">I", len(chunk) - 4)
        + chunk
        + struct.pack(">I", zlib.crc32(chunk))
        + end
    )


def stamp_of(picture: Path) -> Stamp | None:
    stored = picture.read_bytes()
    if (start := stored.rfind(_STAMP)) < 0:
        return None
    note = stored[start + len(_STAMP) :][:16].decode(errors="replace")
    return Stamp(note[:8], note[8:] == f"{zlib.crc32(stored[: -_END_LENGTH - _STAMP_LENGTH]):08x}")


def is_whole(picture: Path) -> bool:
    end = _JPEG_END if picture.suffix == ".jpg" else _END
    try:
        with picture.open("rb") as file:
            file.seek(-len(end), 2)
            return file.read() == end
    except OSError:
        return False


def is_unfinished(picture: Path) -> bool:
    stored = picture.read_bytes()
    return _END not in stored and _START.startswith(stored[: len(_START)])


def require_whole(picture: Path) -> None:
    """Raise if a picture's file has been cut short.

    Blender reports success even when the disk fills up under a picture.
    """
    if not is_whole(picture):
        raise MienError("a picture could not be written whole; is the disk full?")
