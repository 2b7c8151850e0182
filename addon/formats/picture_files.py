"""Tells a whole PNG or JPEG file from one whose writing was cut off."""

from pathlib import Path

from ..errors import MienError

_START, _END = b"\x89PNG", b"IEND\xaeB`\x82"
_JPEG_END = b"\xff\xd9"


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
    """Blender reports success even when the disk fills up under a picture."""
    if not is_whole(picture):
        raise MienError("a picture could not be written whole; is the disk full?")
