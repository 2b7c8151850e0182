"""Hands a scene to another Blender, so that this one stays free while it works."""

import subprocess
import tempfile
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from pathlib import Path

import bpy
from bpy.types import Scene

from ...errors import MienError
from ...jobs import Job


def is_available() -> bool:
    """The bpy wheel has no program to start."""
    return bool(bpy.app.binary_path)


def run(
    made: AbstractContextManager[Scene],
    arguments: Sequence[str | Path],
    part_done: Callable[[], float],
) -> Job[None]:
    """`made` gives a throwaway scene, which is gone again before the user can undo anything."""
    with tempfile.TemporaryDirectory() as folder:
        copy, log = Path(folder, "shot.blend"), Path(folder, "log")
        with made as scene:
            bpy.data.libraries.write(str(copy), {scene}, path_remap="ABSOLUTE")
            name = scene.name
        trust = "-y" if bpy.context.preferences.filepaths.use_scripts_auto_execute else "-Y"
        command = [bpy.app.binary_path, "-b", trust, copy, "-S", name, "--python-exit-code", "1"]
        with (
            log.open("wb") as output,
            subprocess.Popen([*command, *arguments], stdout=output, stderr=output) as worker,
        ):
            try:
                while worker.poll() is None:
                    yield min(part_done(), 0.999)
            finally:
                worker.kill()
        if part_done() < 1:
            lines = reversed(log.read_text(errors="replace").splitlines())
            cause = next((line for line in lines if "rror" in line), "the other Blender stopped")
            raise MienError(f"rendering failed: {cause}")
