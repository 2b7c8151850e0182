"""Notes which files the readers open, so that a command writes over none of them."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

_logs: list[set[Path]] = []


def note(path: Path) -> None:
    for log in _logs:
        log.add(path)


@contextmanager
def files_read() -> Iterator[set[Path]]:
    """Give a set that fills with every file that is read during the block, on any thread."""
    _logs.append(log := set[Path]())
    try:
        yield log
    finally:
        _logs.pop()
