"""Sums up all that decides a scene's pictures, so that old ones can be told from new."""

from collections.abc import Iterator
from typing import Any

import bpy
import numpy as np
from bpy.types import Image, Mesh, Scene

from ..animation import solo
from ..common import compat, fcurves, meshes
from ..common.access import cycles_settings, shape_keys_of
from ..common.ownership import array_signature, attributes_of, settings_of, signature
from ..common.timing import kept_frame
from .temp_scene import RenderSettings


def of_scene(scene: Scene, settings: RenderSettings) -> str:
    """Return a text that changes with the scene's shapes, looks, animation or render settings."""
    parts: list[object] = [settings.quality, settings.size, scene.camera and scene.camera.name]
    known: dict[Image, int] = {}
    with kept_frame(scene):
        scene.frame_set(0)  # Where the playhead stands must make no difference.
        graph = bpy.context.evaluated_depsgraph_get()
        looks = scene.render, scene.view_settings, cycles_settings(scene), scene.eevee, scene.world
        for group in looks:
            parts += settings_of(group, known)
        parts += [(cut.frame, cut.camera.name) for cut in scene.timeline_markers if cut.camera]
        for obj in sorted(scene.objects, key=lambda obj: obj.name):
            shown, keys = obj.evaluated_get(graph), shape_keys_of(obj)
            place = array_signature(np.array(shown.matrix_world))
            parts += [obj.name, obj.hide_render, obj.visible_camera, place]
            if isinstance(shown.data, Mesh):
                parts += attributes_of(shown.data)
                parts += [
                    array_signature(meshes.coordinates(key.points))
                    for key in meshes.key_blocks(obj).values()
                ]
            materials = (slot.material for slot in obj.material_slots)
            data = obj.data if obj.type in ("CAMERA", "LIGHT") else None
            for holder in (data, *obj.modifiers, *materials):
                parts += settings_of(holder, known)
            for owner in (obj, obj.data, keys):
                parts += _animation(owner)
    return signature(*parts)


def _animation(owner: Any) -> Iterator[object]:
    for player in solo.players(owner) if owner else ():
        yield from settings_of(player, {})
        for curve in compat.played_curves(player):
            yield curve.data_path, curve.array_index, curve.mute, len(curve.modifiers)
            points = np.empty(2 * len(curve.keyframe_points), np.float32)
            for name in fcurves.PLACES:
                curve.keyframe_points.foreach_get(name, points)
                yield array_signature(points)
            yield sorted(fcurves.interpolations(curve))
