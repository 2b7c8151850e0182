"""Applying modifiers to a mesh that has shape keys, which Blender itself refuses to do."""

from collections.abc import Collection

import bpy
import numpy as np
from bpy.types import Mesh, Object
from numpy.typing import NDArray

from ...errors import MienError
from . import compat, meshes
from .access import current_scene, mesh_of, required, shape_keys_of

_KEY_SETTINGS = ("slider_min", "slider_max", "value", "mute", "vertex_group", "interpolation")


def applied(obj: Object, names: Collection[str]) -> Mesh:
    """Return a new mesh like the object's, keys and their animation included, after these
    modifiers.
    """
    originals = meshes.key_blocks(obj)
    shapes = {name: meshes.coordinates(key.points) for name, key in list(originals.items())[1:]}
    result = with_shapes(obj, names, shapes)
    copies = dict(result.shape_keys.key_blocks.items()) if result.shape_keys else {}
    for name in shapes:
        copies[name].relative_key = copies[originals[name].relative_key.name]
        for setting in _KEY_SETTINGS:
            setattr(copies[name], setting, getattr(originals[name], setting))
    if shapes and (animation := required(shape_keys_of(obj)).animation_data):
        compat.copy_animation(
            animation, required(required(result.shape_keys).animation_data_create())
        )
    return result


def with_shapes(obj: Object, names: Collection[str], shapes: dict[str, NDArray]) -> Mesh:
    """Return a new mesh like the object's after these modifiers, with a key for each of these
    shapes.
    """
    helper, plain = required(obj.copy()), required(mesh_of(obj).copy())
    helper.data = plain
    helper.animation_data_clear()
    meshes.clear_keys(helper)
    helper.hide_viewport = False
    for modifier in list(helper.modifiers):
        modifier.show_viewport = modifier.name in names
    current_scene().collection.objects.link(helper)
    made: list[Mesh] = []

    def evaluated(points: NDArray) -> Mesh:
        plain.vertices.foreach_set("co", points.ravel())
        plain.update()
        graph = bpy.context.evaluated_depsgraph_get()
        made.append(
            bpy.data.meshes.new_from_object(
                helper.evaluated_get(graph), preserve_all_data_layers=True, depsgraph=graph
            )
        )
        return made[-1]

    try:
        rest = meshes.rest_points(obj)
        if names:
            result, shapes = evaluated(rest), dict(shapes)
            for name, points in shapes.items():
                shapes[name] = meshes.coordinates(evaluated(points).vertices)
                bpy.data.meshes.remove(made.pop())
                if len(shapes[name]) != len(result.vertices):
                    cause = "changes how many vertices its modifiers make; is a seam pulled apart?"
                    raise MienError(f"the key '{name}' of '{obj.name}' {cause}")
        else:
            made.append(result := required(plain.copy()))
            result.vertices.foreach_set("co", rest.ravel())
        helper.data = result
        if shapes:
            helper.shape_key_add(
                name=required(shape_keys_of(obj)).reference_key.name, from_mix=False
            )
        for name, points in shapes.items():
            key = helper.shape_key_add(name=name, from_mix=False)
            key.points.foreach_set("co", points.astype(np.float32).ravel())
            key.value = 0.0
        return made.pop()
    finally:
        bpy.data.objects.remove(helper)
        for mesh in (plain, *made):
            bpy.data.meshes.remove(mesh)
