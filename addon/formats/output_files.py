"""Writes files whole or not at all, and never over a file that was not asked for."""

import itertools
import os
import re
import secrets
import shutil
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from hashlib import file_digest
from pathlib import Path

from ..errors import MienError


def require_writable(path: Path) -> None:
    """Refuse now what would otherwise fail only after the work is done."""
    with _scratch_folder(path) as scratch:
        if path.is_dir():
            raise MienError("this is a folder, not a file", path)
        for name in path.absolute().relative_to(scratch.parent).parts:
            (scratch / name).touch()  # The system refuses a name that is too long, or not allowed.


@contextmanager
def atomic_output(path: Path) -> Iterator[Path]:
    """Give a scratch path to write to.

    If the block succeeds, all that it wrote in that folder is moved in, the file itself last.
    """
    require_writable(path)
    with _scratch_folder(path) as scratch:
        yield scratch / path.name
        path.parent.mkdir(parents=True, exist_ok=True)
        for written in sorted(scratch.iterdir(), key=lambda file: file.name == path.name):
            written.replace(path.parent / written.name)


@contextmanager
def _scratch_folder(path: Path) -> Iterator[Path]:
    """Give an empty folder on the same disk as `path`, and name `path` in any system error."""
    # On Windows, `tempfile` retries a protected folder almost for ever, and makes folders whose
    # private permissions stay with the files that are moved out of them.
    try:
        nearest = next(parent for parent in path.absolute().parents if os.path.exists(parent))
        scratch = nearest / f".mien-{secrets.token_hex(6)}"
        try:
            scratch.mkdir()
            yield scratch
        finally:
            shutil.rmtree(scratch, ignore_errors=True)
    except OSError as error:
        raise MienError(f"cannot be written: {error.strerror or error}", path) from error


def file_safe(name: str) -> str:
    return re.sub(r"[^\w-]+", "_", name)


def identity(path: Path) -> tuple[int, int] | None:
    """Return what is the same for a file under any of its names, or None if there is no file."""
    try:
        found = path.stat()
    except (OSError, ValueError):
        return None
    return found.st_dev, found.st_ino


def is_among(path: Path, others: Iterable[Path]) -> bool:
    """Say whether the file exists, and is one of the others under any name."""
    return (found := identity(path)) is not None and found in map(identity, others)


def checksum(path: Path) -> str:
    with path.open("rb") as file:
        return file_digest(file, "sha256").hexdigest()[:16]


def free_name(
    file: Path, folder: Path, replaced: Mapping[str, str], inputs: Collection[Path]
) -> str:
    """Return a name under which a side file can go into `folder` without losing anything.

    `replaced` has the checksums of the side files that were written with the output being replaced.
    """

    def is_free(name: str) -> bool:
        if name != file.name and file.with_name(name).exists():
            return False
        if not os.path.lexists(there := folder / name):
            return True
        found = checksum(there) if there.is_file() else None
        is_replaced = (
            found is not None and replaced.get(name) == found and not is_among(there, inputs)
        )
        return is_replaced or found == checksum(file)

    numbered = (f"{file.stem}_{number}{file.suffix}" for number in itertools.count(2))
    return next(filter(is_free, itertools.chain([file.name], numbered)))
