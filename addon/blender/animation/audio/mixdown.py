"""Mixes and decodes sound through Blender's sequencer."""

import shutil
import tempfile
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from bpy.types import Scene
from numpy.typing import NDArray

from ....errors import MienError
from ....formats import wav
from ...common import compat

UNDECODABLE = "this is not audio that Blender can decode"
_FPS = 100


def write(scene: Scene, path: Path, **settings: Any) -> None:
    """Write the sound of the frame range as a WAV file."""
    # The operator would replace # and braces in its path, so it writes to a plain one.
    with (
        tempfile.TemporaryDirectory() as folder,
        bpy.context.temp_override(scene=scene, view_layer=scene.view_layers[0]),
    ):
        bpy.ops.sound.mixdown(
            filepath=f"{folder}/mix.wav", container="WAV", codec="PCM", format="S16", **settings
        )
        shutil.copyfile(f"{folder}/mix.wav", path)


def decode(path: Path, rate: int) -> NDArray[np.float32]:
    """Decode a recording by mixing down a temporary scene."""
    scene, sounds = bpy.data.scenes.new("Mien Decoder"), set(bpy.data.sounds)
    try:
        scene.render.fps, scene.render.fps_base = _FPS, 1
        strip = compat.strips_of(scene).new_sound("Sound", str(path.absolute()), 1, 1)
        if (frames := compat.strip_frames(strip)[2] - 1) <= 1:
            raise MienError(UNDECODABLE, path)
        wav.require_within_limit(frames / _FPS, path)
        scene.frame_start, scene.frame_end = 1, round(frames)
        with tempfile.TemporaryDirectory() as folder:
            write(scene, mix := Path(folder, "mix.wav"), **compat.stereo_mixdown(scene, rate))
            return wav.read(mix, rate)
    except RuntimeError as error:
        raise MienError(UNDECODABLE, path) from error
    finally:
        bpy.data.scenes.remove(scene)
        bpy.data.batch_remove(set(bpy.data.sounds) - sounds)
