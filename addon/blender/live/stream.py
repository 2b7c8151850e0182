"""Draws a character's pictures for the stream, with or without a window."""

import tempfile
import time
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any, NoReturn

import gpu
import numpy as np
from bpy.types import Context, Scene, SpaceView3D
from numpy.typing import NDArray

from ...behaviour.actor import Actor
from ...errors import Warn
from ...formats import media
from ...model.clip import Clip
from ...serving.broadcast import Broadcast
from ...serving.performer import FPS
from ..character import posing
from ..character.character import Character
from ..common.access import required
from ..render import contact_sheet, temp_scene
from ..shot.scene_performance import PerformOptions, actor_for


def actor_of(scene: Scene, character: Character, options: PerformOptions) -> Actor:
    """Return the character's personality and voice, without what its timeline has it do."""
    actor = actor_for(scene, character, options)
    return replace(actor, timelines=(), heard=None, sample_traits=None, sample_gaze=None)


def render_for_ever(
    scene: Scene, character: Character, broadcast: Broadcast, size: int, warn: Warn
) -> NoReturn:
    """Render the newest pose, again and again. With nobody watching, one picture is enough."""
    settings, drawn = temp_scene.RenderSettings("preview", size), -1
    with (
        tempfile.TemporaryDirectory() as folder,
        temp_scene.temporary_render_scene(scene, settings, warn) as copy,
        contact_sheet.animation_off(character),
    ):
        required(copy.display).render_aa, copy.render.image_settings.compression = "FXAA", 0
        copy.render.dither_intensity = 0.0
        while True:
            if (frame := broadcast.newest).number == drawn or (
                drawn >= 0 and not broadcast.viewers
            ):
                time.sleep(0.25 / FPS)
                continue
            posing.apply_pose(character, Clip.of_pose(frame.pose))
            temp_scene.render_still(copy, path := Path(folder, "frame.png"))
            with closing(media.pyav().open(str(path))) as file:
                picture = next(file.decode(video=0)).to_ndarray(format="rgb24")
            broadcast.add_picture(drawn := frame.number, picture)


def draw_viewport(context: Context, area: Any, size: int) -> NDArray:
    """Return the camera's view as this viewport would shade it, without overlays."""
    scene, view = required(context.scene), area.spaces.active
    assert isinstance(view, SpaceView3D)
    width, height = temp_scene.picture_size(scene, size)
    camera = required(scene.camera)
    region = next(region for region in area.regions if region.type == "WINDOW")
    projection = camera.calc_matrix_camera(context.evaluated_depsgraph_get(), x=width, y=height)
    screen: Any = gpu.types.GPUOffScreen(width, height)
    had_overlays, view.overlay.show_overlays = view.overlay.show_overlays, False
    try:
        matrices = camera.matrix_world.inverted_safe(), projection
        screen.draw_view3d(
            scene, context.view_layer, view, region, *matrices, do_color_management=True
        )
        pixels = screen.texture_color.read()
        pixels.dimensions = width * height * 4
    finally:
        view.overlay.show_overlays = had_overlays
        screen.free()
    return np.ascontiguousarray(np.asarray(pixels, np.uint8).reshape(height, width, 4)[::-1, :, :3])
