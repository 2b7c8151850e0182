"""Takes the tags out of a picture's file without touching its pixels.

They tell of its maker: a camera notes a place, and Blender notes the path of the .blend file.
"""

import re
import struct
from collections.abc import Iterator

_PNG_CHUNKS = {b"IHDR", b"PLTE", b"tRNS", b"IDAT", b"IEND", b"gAMA", b"cHRM", b"sRGB", b"iCCP"}
_WEBP_CHUNKS = {b"VP8 ", b"VP8L", b"VP8X", b"ALPH", b"ICCP"}
_WEBP_HAS_TAGS = 0b1100
_JPEG_COLOUR_SEGMENTS = (b"JFIF\0", b"ICC_PROFILE\0", b"Adobe")
_JPEG_MARKER = re.compile(rb"\xff([^\x00\xff\xd0-\xd8])")


def stripped(picture: bytes) -> bytes:
    """Return a PNG, JPEG or WebP with only what it takes to show it."""
    if picture.startswith(b"\x89PNG"):
        return picture[:8] + b"".join(_png_chunks(picture))
    if picture.startswith(b"\xff\xd8"):
        return b"\xff\xd8" + b"".join(_jpeg_segments(picture))
    if picture[8:12] == b"WEBP":
        body = b"WEBP" + b"".join(_webp_chunks(picture))
        return struct.pack("<4sI", b"RIFF", len(body)) + body
    return picture


def _png_chunks(picture: bytes) -> Iterator[bytes]:
    start = 8
    while start + 12 <= len(picture):
        size, kind = struct.unpack_from(">I4s", picture, start)
        if kind in _PNG_CHUNKS:
            yield picture[start : start + size + 12]
        start += size + 12


def _jpeg_segments(picture: bytes) -> Iterator[bytes]:
    """Yield the segments that a JPEG needs to be shown, up to its end marker.

    A phone puts a video, or more pictures, after that marker.
    """
    start = 2
    while marker := _JPEG_MARKER.search(picture, start):
        yield picture[start : marker.start()]  # These are the pixels that follow a scan's header.
        if (kind := marker[1][0]) == 0xD9:
            yield marker[0]
            return
        start = marker.end() + int.from_bytes(picture[marker.end() : marker.end() + 2])
        if kind < 0xE0 or picture.startswith(_JPEG_COLOUR_SEGMENTS, marker.end() + 2):
            yield picture[marker.start() : start]
    yield picture[start:]


def _webp_chunks(picture: bytes) -> Iterator[bytes]:
    start = 12
    while start + 8 < len(picture):
        kind, size = struct.unpack_from("<4sI", picture, start)
        chunk = bytearray(picture[start : (start := start + 8 + size + size % 2)])
        if kind == b"VP8X":
            chunk[8] &= ~_WEBP_HAS_TAGS
        if kind in _WEBP_CHUNKS:
            yield bytes(chunk)
