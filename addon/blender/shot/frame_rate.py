"""Changes a scene's frame rate, and leaves everything in it at the same second."""

import math
from typing import Any

import bpy
import numpy as np
from bpy.types import Action, Scene

from ...model.markers import Emotion
from ..common import compat, stored
from ..common.access import shape_keys_of
from ..common.fcurves import PLACES
from ..common.timing import scene_fps
from ..sound import sound_strips
from . import line_markers


def change(scene: Scene, fps: float) -> None:
    """Set the scene's frame rate, and move keys, strips and markers to keep their seconds.

    Bakes are left as they are, since the caller bakes again.
    """
    factor, pivot = fps / scene_fps(scene), scene.frame_start
    if math.isclose(factor, 1.0):
        return

    def moved(frame: Any) -> Any:
        return pivot + (frame - pivot) * factor

    line_markers.apply_edits(scene)
    line_markers.hide(scene)
    scene.render.fps = round(fps)
    scene.render.fps_base = scene.render.fps / fps
    local = (action for action in bpy.data.actions if not action.library)
    retimed = {action for action in local if not stored.BAKE.is_on(action)}
    for action in retimed:
        _move_keys(action, moved)
        if timing := stored.IMPORTED.load(action):
            stored.IMPORTED.save(
                action, {"fps": timing["fps"] * factor, "start": moved(timing["start"])}
            )
    owners = (owner for obj in scene.objects for owner in (obj, shape_keys_of(obj)) if owner)
    for animation in {owner.animation_data for owner in owners if not owner.library} - {None}:
        for track in animation.nla_tracks if animation else ():
            strips = [strip for strip in track.strips if strip.action in retimed]
            _move_strips(strips, moved, factor)
    for marker in scene.timeline_markers:
        marker.frame = round(moved(marker.frame))
        if entry := Emotion.parse(marker.name):
            marker.name = entry.stretched(factor).label
    for strip in sorted(sound_strips.all_in(scene), key=compat.strip_frames, reverse=factor > 1):
        if not sound_strips.is_from_script(strip):
            setattr(strip, compat.STRIP_START, round(moved(getattr(strip, compat.STRIP_START))))
    scene.frame_end = round(moved(scene.frame_end))


def _move_keys(action: Action, moved: Any) -> None:
    for curve in compat.curves_of(action):
        points = np.empty(2 * len(curve.keyframe_points), np.float32)
        for name in PLACES:
            curve.keyframe_points.foreach_get(name, points)
            points[::2] = moved(points[::2])
            curve.keyframe_points.foreach_set(name, points)
    if action.use_frame_range:
        action.frame_range = moved(np.array(action.frame_range)).tolist()


def _move_strips(strips: list[Any], moved: Any, factor: float) -> None:
    """Move and stretch NLA strips to the new frame rate."""
    # Strips may not overlap on the way, so the one that moves ahead of the others goes first.
    for strip in strips[::-1] if factor > 1 else strips:
        first, last = moved(strip.action_frame_start), moved(strip.action_frame_end)
        start = moved(strip.frame_start)
        if factor > 1:
            strip.frame_start_ui = start
        strip.action_frame_end, strip.action_frame_start = last, first
        strip.action_frame_end, strip.frame_start_ui = last, start
        strip.blend_in, strip.blend_out = strip.blend_in * factor, strip.blend_out * factor
