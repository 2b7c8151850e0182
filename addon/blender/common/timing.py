"""The scene's frame rate and current frame."""

from collections.abc import Iterator
from contextlib import contextmanager

from bpy.types import Scene


def scene_fps(scene: Scene) -> float:
    return scene.render.fps / scene.render.fps_base


@contextmanager
def kept_frame(scene: Scene) -> Iterator[None]:
    frame, subframe = scene.frame_current, scene.frame_subframe
    try:
        yield
    finally:
        scene.frame_set(frame, subframe=subframe)
