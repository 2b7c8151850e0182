"""Applying modifiers to a mesh that has shape keys, which Blender itself refuses to do."""

from collections.abc import Collection
from contextlib import AbstractContextManager, nullcontext

import bpy
from bpy.types import Mesh, Object
from numpy.typing import NDArray

from ...errors import MienError
from . import compat, meshes
from .access import changed, current_scene, mesh_of, required, shape_keys_of

# Each of these modifiers has the property that names the mesh that it follows.
_FOLLOWING = {"SURFACE_DEFORM": "target", "SHRINKWRAP": "target", "MESH_DEFORM": "object"}
_KEY_SETTINGS = ("slider_min", "slider_max", "value", "mute", "vertex_group", "interpolation")


def applied(obj: Object, names: Collection[str]) -> Mesh:
    """Return a new mesh like the object's, keys and their animation included, after these
    modifiers.
    """
    originals = meshes.key_blocks(obj)
    shapes = {name: meshes.coordinates(key.points) for name, key in list(originals.items())[1:]}
    result, shapes = evaluated_shapes(obj, names, shapes)
    helper = bpy.data.objects.new("Helper", result)  # Keys can be added only through an object.
    meshes.add_keys(helper, shapes, next(iter(originals), ""))
    bpy.data.objects.remove(helper)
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


def leader_of(obj: Object) -> Object | None:
    """Return the mesh whose surface a modifier makes this one follow, as brows follow a face."""
    following = (own for own in obj.modifiers if own.show_render and own.type in _FOLLOWING)
    return next(filter(None, (getattr(own, _FOLLOWING[own.type]) for own in following)), None)


def evaluated_shapes(
    obj: Object, names: Collection[str], shapes: dict[str, NDArray], leader: Object | None = None
) -> tuple[Mesh, dict[str, NDArray]]:
    """Return a new mesh like the object's after these modifiers, and each shape after them.

    For each shape, a `leader` shows just its key of the same name.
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

    def evaluated(points: NDArray, key: str = "") -> Mesh:
        plain.vertices.foreach_set("co", points.ravel())
        plain.update()
        with _pinned(leader, key) if leader else nullcontext():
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
                shapes[name] = meshes.coordinates(evaluated(points, name).vertices)
                bpy.data.meshes.remove(made.pop())
                if len(shapes[name]) != len(result.vertices):
                    cause = "changes how many vertices its modifiers make; is a seam pulled apart?"
                    raise MienError(f"the key '{name}' of '{obj.name}' {cause}")
        else:
            made.append(result := required(plain.copy()))
            result.vertices.foreach_set("co", rest.ravel())
        return made.pop(), shapes
    finally:
        bpy.data.objects.remove(helper)
        for mesh in (plain, *made):
            bpy.data.meshes.remove(mesh)


def _pinned(obj: Object, key: str) -> AbstractContextManager[None]:
    index = max(required(shape_keys_of(obj)).key_blocks.find(key), 0)
    return changed(obj, show_only_shape_key=True, active_shape_key_index=index)
