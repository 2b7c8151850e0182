"""Long work is a generator that yields its progress, so that a caller can show it or stop.

A job yields 1 just before it changes the scene for good, and must then be run to its end. If it is
closed earlier, it undoes whatever it has done.
"""

import threading
from collections.abc import Callable, Generator
from concurrent.futures import CancelledError, ThreadPoolExecutor, wait
from contextlib import closing
from typing import TypeVar

from .errors import from_system

_Result = TypeVar("_Result")
Job = Generator[float, None, _Result]
Progress = Callable[[float], None]
_POLL_SECONDS = 0.05
_local = threading.local()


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


def in_thread(work: Callable[[], _Result]) -> Job[_Result]:
    """Run work that cannot yield, and that uses no Blender data, so that it can still be stopped.

    The work must call `check_stopped` now and then, and may tell it what share is done.
    """
    stop, done = threading.Event(), [0.0]

    def run() -> _Result:
        _local.stop, _local.done = stop, done
        return work()

    with ThreadPoolExecutor(1) as pool:
        future = pool.submit(run)
        try:
            while not wait([future], _POLL_SECONDS).done:
                yield done[0]
        finally:
            stop.set()
    return future.result()


def is_stopped() -> bool:
    return hasattr(_local, "stop") and _local.stop.is_set()


def check_stopped(done: float | None = None) -> None:
    if done is not None and hasattr(_local, "done"):
        _local.done[0] = min(done, 0.99)
    if is_stopped():
        raise CancelledError
