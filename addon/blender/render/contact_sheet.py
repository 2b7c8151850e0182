"""Labelled contact sheets: of an animation's frames, or of a list of poses."""

import math
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from bpy.types import Scene
from numpy.typing import NDArray

from ...behaviour.mixer import mix_poses
from ...errors import MienError, Warn
from ...formats import picture_files
from ...formats.output_files import atomic_output
from ...jobs import Job
from ...model.channels import Pose
from ..character import posing
from ..character.character import Character
from ..common import compat, images
from ..common.access import all_changed
from ..common.timing import scene_fps
from . import camera_lights, temp_scene

_STAMP_COLOURS: Any = (1, 1, 1, 1), (0, 0, 0, 0.7)
_TILE, _FRAMES = 320, 20
_STAMPS = ("date", "time", "render_time", "frame", "scene", "camera", "filename", "labels")


def render(
    scene: Scene,
    character: Character,
    path: Path,
    poses: Mapping[str, Pose] | None,
    settings: temp_scene.RenderSettings,
    warn: Warn,
) -> Job[None]:
    """Render a tile for each pose, or without poses, for evenly spaced frames."""
    if poses is not None and not poses:
        raise MienError("there are no poses to draw")
    with (
        atomic_output(path) as sheet,
        temp_scene.temporary_render_scene(scene, settings, warn) as copy,
    ):
        copy.render.resolution_x = copy.render.resolution_y = settings.size or _TILE
        camera = camera_lights.add_camera(
            copy, character, camera_lights.PORTRAIT if poses is None else camera_lights.CLOSE_UP
        )
        added = [camera, camera.data, *camera_lights.add_missing(copy, character)]
        try:
            frames = np.unique(np.linspace(scene.frame_start, scene.frame_end, _FRAMES).round())
            tiles: list[NDArray] = []
            if poses is None:
                for frame in frames.astype(int).tolist():
                    yield len(tiles) / len(frames)
                    copy.frame_set(frame)
                    seconds = (frame - scene.frame_start) / scene_fps(scene)
                    tiles.append(_tile(copy, f"{seconds:.2f} s, frame {frame}", sheet))
            else:
                with animation_off(character):
                    for label, pose in poses.items():
                        yield len(tiles) / len(poses)
                        posing.apply_alone(character, mix_poses([pose]))
                        tiles.append(_tile(copy, label, sheet))
            _save(_tiled(tiles), sheet)
        finally:
            bpy.data.batch_remove(added)
    yield 1.0


@contextmanager
def animation_off(character: Character) -> Iterator[None]:
    playing: list[Any] = []
    for owner in posing.animation_owners(character):
        if animation := owner.animation_data:
            playing += [*compat.played_curves(animation), *animation.nla_tracks]
    with posing.kept_pose(character), all_changed(playing, mute=True):
        yield


def _tile(copy: Scene, label: str, scratch: Path) -> NDArray:
    render = copy.render
    for stamp in _STAMPS:
        setattr(render, f"use_stamp_{stamp}", False)
    render.use_stamp = render.use_stamp_note = bool(label)
    render.stamp_note_text = label
    render.stamp_font_size = max(8, render.resolution_x // 21)
    render.stamp_foreground, render.stamp_background = _STAMP_COLOURS
    temp_scene.render_still(copy, scratch)
    image = bpy.data.images.load(str(scratch))
    pixels = images.pixels_of(image)
    bpy.data.images.remove(image)
    return pixels


def _tiled(tiles: list[NDArray]) -> NDArray:
    columns = math.ceil(math.sqrt(len(tiles)))
    tiles = tiles + [tiles[0] * np.array([0, 0, 0, 1], np.float32)] * (-len(tiles) % columns)
    rows = [np.hstack(tiles[first : first + columns]) for first in range(0, len(tiles), columns)]
    return np.vstack(rows[::-1])  # Blender's images start at the bottom.


def _save(pixels: NDArray, path: Path) -> None:
    image = images.from_pixels("Mien Sheet", pixels)
    try:
        image.file_format = "PNG"
        with suppress(RuntimeError):  # The file itself is checked next.
            image.save(filepath=str(path))
        picture_files.require_whole(path)
    finally:
        bpy.data.images.remove(image)
