"""Tells a whole PNG file from one whose writing was cut off."""

from pathlib import Path

from ..errors import MienError

_START, _END = b"\x89PNG", b"IEND\xaeB`\x82"


def is_whole(picture: Path) -> bool:
    try:
        with picture.open("rb") as file:
            file.seek(-len(_END), 2)
            return file.read() == _END
    except OSError:
        return False


def is_unfinished(picture: Path) -> bool:
    stored = picture.read_bytes()
    return _END not in stored and _START.startswith(stored[: len(_START)])


def require_whole(picture: Path) -> None:
    """Blender reports success even when the disk fills up under a picture."""
    if not is_whole(picture):
        raise MienError("a picture could not be written whole; is the disk full?")
