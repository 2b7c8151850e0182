"""Long work is a generator that yields its progress, so that a caller can show it or stop.

A job yields 1 just before it changes the scene for good, and must then be run to its end. If it is
closed earlier, it undoes whatever it has done.
"""

from collections.abc import Callable, Generator
from contextlib import closing
from typing import TypeVar

from .errors import from_system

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
            except OSError as error:
                raise from_system(error) from error
            if progress:
                progress(done)


def scale_progress(job: Job[_Result], start: float, share: float) -> Job[_Result]:
    """Run a job as one stretch of a larger job's progress."""
    with closing(job):
        while True:
            try:
                yield start + share * next(job)
            except StopIteration as end:
                return end.value
