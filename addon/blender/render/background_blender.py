"""Hands a scene to a second Blender, so that this one stays free while it renders."""

import json
import subprocess
import tempfile
from collections.abc import Mapping
from contextlib import AbstractContextManager
from pathlib import Path

import bpy
from bpy.types import Scene

from ...errors import MienError
from ...jobs import Job
from ..common.access import preferences

_WORKER = Path(__file__).with_name("worker.py")


def is_available() -> bool:
    """Say whether there is a program to start. The bpy wheel has none."""
    return bool(bpy.app.binary_path)


def render(
    temporary_scene: AbstractContextManager[Scene], pictures: Mapping[int, Path] | None
) -> Job[None]:
    """Render frames to `pictures`, or without any, the scene's animation to its own output path.

    The temporary scene is removed again before the first yield, so an undo cannot bring it back.
    """
    with tempfile.TemporaryDirectory() as folder:
        copy, task, report = (Path(folder, name) for name in ("shot.blend", "task.json", "error"))
        with temporary_scene as scene:
            bpy.data.libraries.write(str(copy), {scene}, path_remap="ABSOLUTE")
            name = scene.name
        frames = pictures and [(frame, str(path.absolute())) for frame, path in pictures.items()]
        task.write_text(json.dumps({"frames": frames, "report": str(report)}))
        trust = "-y" if preferences().filepaths.use_scripts_auto_execute else "-Y"
        command = [bpy.app.binary_path, "-b", trust, copy, "-S", name, "--python-exit-code", "1"]
        with subprocess.Popen(
            [*map(str, command), "-P", _WORKER, "--", task],
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        ) as worker:
            try:
                while worker.poll() is None:
                    yield 0.0
            finally:
                worker.kill()
        if worker.returncode:
            stopped = f"the second Blender stopped with exit code {worker.returncode}"
            cause = report.read_text(encoding="utf-8") if report.exists() else stopped
            raise MienError(f"rendering failed: {cause}")
