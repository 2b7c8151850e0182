"""Long work as generators that yield the part done, so that a caller can show progress or stop."""

from collections.abc import Callable, Generator
from contextlib import closing
from typing import TypeVar

_Result = TypeVar("_Result")
Job = Generator[float, None, _Result]
Progress = Callable[[float], None]


def finish(job: Job[_Result], progress: Progress | None = None) -> _Result:
    with closing(job):
        while True:
            try:
                done = next(job)
            except StopIteration as end:
                return end.value
            if progress:
                progress(done)


def scale_progress(job: Job[_Result], start: float, share: float) -> Job[_Result]:
    """A job as one stretch of a larger one's progress."""
    with closing(job):
        while True:
            try:
                yield start + share * next(job)
            except StopIteration as end:
                return end.value
