"""What the command prints, kept apart from Blender's own chatter."""

import ctypes
import os
import sys
import time
from collections.abc import Callable
from contextlib import ExitStack, redirect_stderr, redirect_stdout
from typing import Self

_BAR_WIDTH = 24
_STDOUT, _STDERR = 1, 2


def _flush_all() -> None:
    sys.stdout.flush()
    sys.stderr.flush()
    if os.name == "posix":
        ctypes.CDLL(None).fflush(None)  # Blender prints through C's buffers.


_OUTCOMES = {"passed": "ok", "failed": "FAIL", "not measured": "n/a"}


class Console:
    """Prints the command's messages and progress.

    While this is open, only what goes through it is seen, unless MIEN_VERBOSE is set.
    """

    def __enter__(self) -> Self:
        _flush_all()
        self._out, self._err = (
            os.fdopen(os.dup(stream), "w", buffering=1, errors="backslashreplace")
            for stream in (_STDOUT, _STDERR)
        )
        self._bar_is_showing = self.has_warned = self.has_failed = False
        self._warnings: set[str] = set()
        self._silence = ExitStack()
        if not os.environ.get("MIEN_VERBOSE"):
            nowhere = self._silence.enter_context(
                open(os.devnull, "w", encoding="utf-8", errors="ignore")
            )
            os.dup2(nowhere.fileno(), _STDOUT)
            os.dup2(nowhere.fileno(), _STDERR)
            # On Windows, Python's own streams write to a console, and fail once it has been moved.
            self._silence.enter_context(redirect_stdout(nowhere))
            self._silence.enter_context(redirect_stderr(nowhere))
        return self

    def __exit__(self, *_: object) -> None:
        self._end_bar()
        self._silence.close()
        _flush_all()
        for saved, stream in ((self._out, _STDOUT), (self._err, _STDERR)):
            os.dup2(saved.fileno(), stream)
            saved.close()

    def say(self, message: str) -> None:
        self._end_bar()
        print(message, file=self._out)

    def report(self, outcome: str, message: str) -> None:
        """Print the result of one check."""
        self.has_warned |= outcome == "failed"
        self.say(f"{_OUTCOMES[outcome]:4}  {message}")

    def warn(self, message: str) -> None:
        self._end_bar()
        self.has_warned = True
        if message not in self._warnings:
            self._warnings.add(message)
            print(f"mien: warning: {message}", file=self._err)

    def error(self, message: str) -> None:
        self._end_bar()
        self.has_failed = True
        print(f"mien: error: {message}", file=self._err)

    def progress(self, label: str) -> Callable[[float], None]:
        """Make a bar that redraws in place on a terminal, and takes a line each tenth in a log."""
        began, tenths_shown = time.monotonic(), 0

        def show(done: float) -> None:
            nonlocal tenths_shown
            bar = ("#" * round(done * _BAR_WIDTH)).ljust(_BAR_WIDTH, "-")
            line = f"{label} [{bar}] {done:4.0%}"
            if 0.03 < done < 1:
                minutes, seconds = divmod(round((time.monotonic() - began) * (1 / done - 1)), 60)
                line += f"  {minutes}:{seconds:02} left"
            if self._err.isatty():
                print(
                    f"\r{line:<{len(label) + _BAR_WIDTH + 22}}", end="", file=self._err, flush=True
                )
                self._bar_is_showing = True
            elif int(done * 10) > tenths_shown:
                tenths_shown = int(done * 10)
                print(line, file=self._err)

        return show

    def _end_bar(self) -> None:
        if self._bar_is_showing:
            print(file=self._err)
            self._bar_is_showing = False
