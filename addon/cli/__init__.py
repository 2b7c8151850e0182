"""The `mien` command."""

import signal
import sys
import warnings
from collections.abc import Sequence
from types import FrameType
from typing import NoReturn

from ..errors import MienError, MienWarning, from_system
from .arguments import parser
from .console import Console

_FAILED_CHECK, _BAD_INPUT, _BY_SIGNAL = 1, 2, 128
_STOPPING_SIGNALS = [
    getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)
]
_received: list[int] = []


def run() -> NoReturn:
    for number in _STOPPING_SIGNALS:
        if signal.getsignal(number) != signal.SIG_IGN:  # `nohup` has asked for it to be ignored.
            signal.signal(number, _stop)
    status = main()
    if "bpy" in sys.modules:
        from ..blender.common.shutdown import leave

        leave(status)
    sys.exit(status)


def _stop(number: int, frame: FrameType | None) -> None:
    """Stop as Ctrl+C does, so that scratch folders are removed on the way out."""
    _received.append(number)
    if len(_received) == 1:  # A second signal must not cut the clean-up short.
        raise KeyboardInterrupt


def main(argv: Sequence[str] | None = None) -> int:
    options = parser().parse_args(argv)
    with Console() as console, warnings.catch_warnings():
        warnings.simplefilter("ignore")
        warnings.simplefilter("always", MienWarning)
        warnings.showwarning = lambda message, *_, **__: console.warn(str(message))
        try:
            from . import commands  # NumPy is slow to load, and --help should not wait for it.

            commands.COMMANDS[options.command](options, console)
        except (MienError, OSError, KeyboardInterrupt) as error:
            # Blender turns an interruption inside one of its own operators into their failure.
            if _received or isinstance(error, KeyboardInterrupt):
                console.error("interrupted")
                return _BY_SIGNAL + (_received[0] if _received else signal.SIGINT)
            console.error(str(from_system(error) if isinstance(error, OSError) else error))
            return _BAD_INPUT
    is_faulty = console.has_failed or (getattr(options, "strict", False) and console.has_warned)
    return _FAILED_CHECK if is_faulty else 0
