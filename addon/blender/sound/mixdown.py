"""Mixes a scene's sound through Blender's sequencer."""

import shutil
import tempfile
from pathlib import Path

import bpy
from bpy.types import Scene

from ...errors import MienError


def write(scene: Scene, path: Path) -> None:
    """Write the sound of the frame range as a WAV file."""
    # The operator mixes the context's scene. Overriding that crashes Blender while threads run.
    if scene != bpy.context.scene:
        raise MienError(f"switch to the scene '{scene.name}' to write its sound")
    # The operator would replace # and braces in its path, so it writes to a plain one.
    with tempfile.TemporaryDirectory() as folder:
        mix = f"{folder}/mix.wav"
        bpy.ops.sound.mixdown(filepath=mix, container="WAV", codec="PCM", format="S16")
        shutil.copyfile(mix, path)
