"""Gives eSpeak NG and PocketSphinx paths that they can open.

They call C's `fopen`, which on Windows fails on a user name such as Zoë or 李.
"""

import os
import shutil
import tempfile
from functools import cache
from pathlib import Path

from ...errors import MienError

NEEDS_ASCII = os.name == "nt"


def temporary_folder() -> "tempfile.TemporaryDirectory[str]":
    # The user's own temporary folder has their name in it, but Windows has some for everyone.
    shared = (os.environ.get(name, "") for name in ("PUBLIC", "PROGRAMDATA"))
    for parent in (tempfile.gettempdir(), *shared):
        if _is_usable(Path(parent)) and os.path.isdir(parent):
            return tempfile.TemporaryDirectory(prefix="mien", dir=parent)
    raise MienError("speech needs a folder with a plain English name; set TEMP to one")


def readable_folder(folder: Path, max_length: int = 4096) -> Path:
    """Return the folder, or a copy that lasts as long as the program if its path will not do."""
    if _is_usable(folder) and len(os.fsencode(folder)) <= max_length:
        return folder
    return Path(_copy_of(folder).name)


@cache
def _copy_of(folder: Path) -> "tempfile.TemporaryDirectory[str]":
    copy = temporary_folder()
    shutil.copytree(folder, copy.name, dirs_exist_ok=True, copy_function=shutil.copyfile)
    return copy


def _is_usable(path: Path) -> bool:
    return str(path).isascii() or not NEEDS_ASCII
