"""Ending a process that has the bpy wheel loaded."""

import os
import shutil
import sys
from pathlib import Path
from typing import NoReturn

import bpy


def leave(status: int) -> NoReturn:
    """Exit without Blender's clean-up, which crashes in 4.2 after a glTF export and can hang."""
    sys.stdout.flush()
    sys.stderr.flush()
    if Path(bpy.app.tempdir).name.startswith("blender_"):
        shutil.rmtree(bpy.app.tempdir, ignore_errors=True)
    os._exit(status)
