"""Numbered pictures, each stamped with its scene, so that a stopped render can carry on."""

import re
from contextlib import closing
from pathlib import Path

from ..errors import MienError
from ..jobs import Job
from . import picture_files
from .output_files import atomic_output


def numbered(pattern: Path, frame: int, suffix: str) -> Path:
    """Put the frame's number in place of the last run of # in a name like `shot_####.png`."""
    if not (found := re.fullmatch(rf"(.*?)(#+)([^#]*\{suffix})", pattern.name, re.IGNORECASE)):
        raise MienError("a sequence is named like shot_####.png", pattern)
    return pattern.with_name(f"{found[1]}{frame:0{len(found[2])}}{found[3]}")


def needs_rendering(picture: Path, stamp: str | None) -> bool:
    """Say whether a frame is missing, unfinished or out of date.

    Raises `MienError` rather than replace one that Mien has not rendered, or that has been changed.
    """
    if not picture.exists() or picture_files.is_unfinished(picture):
        return True
    found = picture_files.stamp_of(picture)
    if found is None or (found.fingerprint != stamp and not found.is_untouched):
        cause = "a file of this name is there already, and is not as Mien has rendered it"
        raise MienError(f"{cause}; move it, or give the frames another name", picture)
    return found.fingerprint != stamp


def delivering(job: Job[None], pictures: dict[Path, Path], stamp: str | None) -> Job[None]:
    """Run a job that renders drafts in turn, and move each to its place as soon as it is whole."""
    waiting = [*pictures][::-1]

    def deliver() -> None:
        while waiting and picture_files.is_whole(waiting[-1]):
            content = (draft := waiting.pop()).read_bytes()
            with atomic_output(pictures[draft]) as file:
                file.write_bytes(picture_files.stamped(content, stamp) if stamp else content)
            draft.unlink()

    with closing(job):
        for _ in job:
            deliver()
            yield min(1 - len(waiting) / len(pictures), 0.999)
    deliver()
    for draft in waiting:
        picture_files.require_whole(draft)
