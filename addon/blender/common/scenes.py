"""Runs Blender's operators on a scene other than the one that the window shows.

`Context.temp_override` must not be used for that. An operator reads the override without Python's
lock, and on Python 3.11 that crashes Blender if any other thread runs, such as a server's.
"""

from collections.abc import Iterator
from contextlib import contextmanager

import bpy
from bpy.types import Scene, SpaceView3D

from ...errors import MienError
from .access import required


@contextmanager
def shown(scene: Scene) -> Iterator[None]:
    """Make this the window's scene for the length of a block, which must not yield to the user."""
    if (window := bpy.context.window) is None:
        raise MienError("Blender offers no window at this moment; run this from a button or script")
    spaces = (space for area in required(window.screen).areas for space in area.spaces)
    views = [
        (space, space.camera, space.region_3d and space.region_3d.view_perspective)
        for space in spaces
        if isinstance(space, SpaceView3D)
    ]
    before, layer = window.scene, window.view_layer
    window.scene = scene
    try:
        yield
    finally:
        window.scene = before
        window.view_layer = layer
        # A scene without a camera has taken the viewports out of camera view.
        for space, camera, perspective in views:
            space.camera = camera
            if space.region_3d and perspective:
                space.region_3d.view_perspective = perspective
