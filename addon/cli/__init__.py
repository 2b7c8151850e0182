"""The `mien` command."""

import sys
import warnings
from collections.abc import Sequence
from typing import NoReturn

from ..errors import MienError, MienWarning
from .arguments import parser
from .console import Console

_BAD_INPUT, _INTERRUPTED = 2, 130


def run() -> NoReturn:
    status = main()
    if "bpy" in sys.modules:
        from ..blender.common.shutdown import leave

        leave(status)
    sys.exit(status)


def main(argv: Sequence[str] | None = None) -> int:
    options = parser().parse_args(argv)
    from . import commands  # NumPy is slow to load, and --help should not wait for it.

    with Console() as console, warnings.catch_warnings():
        warnings.simplefilter("ignore")
        warnings.simplefilter("always", MienWarning)
        if getattr(options, "fix_mouth", False):
            warnings.filterwarnings("ignore", ".*Fix Mouth", MienWarning)
        warnings.showwarning = lambda message, *_, **__: console.warn(str(message))
        try:
            commands.COMMANDS[options.command](options, console)
        except MienError as error:
            console.error(str(error))
            return _BAD_INPUT
        except KeyboardInterrupt:
            console.error("interrupted")
            return _INTERRUPTED
    return 0
