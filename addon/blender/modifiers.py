"""Applying modifiers to a mesh that has shape keys, which Blender itself refuses to do."""

from collections.abc import Collection

import bpy
from bpy.types import Mesh, Object
from numpy.typing import NDArray

from ..errors import MienError
from . import meshes, stored, versions

_HALF_MESH, _MIRRORING = "mien_half_mesh", "mien_mirroring"
_KEY_SETTINGS = ("slider_min", "slider_max", "value", "mute", "vertex_group", "interpolation")


def applied(obj: Object, names: Collection[str], muted_too: bool = True) -> Mesh:
    """A new mesh like the object's, keys and their animation included, after these modifiers."""
    helper, plain = obj.copy(), obj.data.copy()
    helper.data = plain
    helper.animation_data_clear()
    meshes.clear_keys(helper)
    helper.hide_viewport = False
    for modifier in list(helper.modifiers):
        modifier.show_viewport = modifier.name in names
    bpy.context.scene.collection.objects.link(helper)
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
        result, shapes = evaluated(meshes.rest_points(obj)), {}
        for name, key in meshes.key_blocks(obj).items():
            if muted_too or not key.mute or key == obj.data.shape_keys.reference_key:
                shapes[name] = meshes.coordinates(
                    evaluated(meshes.coordinates(key.points)).vertices
                )
                bpy.data.meshes.remove(made.pop())
                if len(shapes[name]) != len(result.vertices):
                    cause = "changes how many vertices its modifiers make; is a seam pulled apart?"
                    raise MienError(f"the key '{name}' of '{obj.name}' {cause}")
        helper.data = result
        _copy_keys(obj, helper, shapes)
        return made.pop()
    finally:
        bpy.data.objects.remove(helper)
        for mesh in (plain, *made):
            bpy.data.meshes.remove(mesh)


def _copy_keys(source: Object, target: Object, shapes: dict[str, NDArray]) -> None:
    originals = meshes.key_blocks(source)
    copies = {name: target.shape_key_add(name=name, from_mix=False) for name in shapes}
    for name, key in copies.items():
        key.points.foreach_set("co", shapes[name].ravel())
        key.relative_key = copies.get(originals[name].relative_key.name, key.relative_key)
        for setting in _KEY_SETTINGS:
            setattr(key, setting, getattr(originals[name], setting))
    if copies and (animation := source.data.shape_keys.animation_data):
        versions.copy_animation(animation, target.data.shape_keys.animation_data_create())


def make_whole(obj: Object) -> bool:
    """Swap a mirrored half for the whole mesh, or its keys could only move both sides alike.

    The half and the switched-off modifiers are kept for `make_half`. Returns whether it did so.
    """
    mirrors = [mod for mod in obj.modifiers if mod.type == "MIRROR" and mod.show_viewport]
    if not mirrors or obj.library or obj.data.library or obj.mode == "EDIT":
        return False
    names = [mirror.name for mirror in mirrors]
    whole = applied(obj, names)
    obj[_HALF_MESH], obj.data = obj.data, whole
    stored.save(obj, _MIRRORING, {"modifiers": names, "checksum": meshes.mesh_checksum(obj)})
    for mirror in mirrors:
        mirror.show_viewport = mirror.show_render = False
    return True


def make_half(obj: Object) -> bool:
    """Undo `make_whole`. Returns False if the whole mesh has been worked on, and so must stay."""
    mirroring, half = stored.load(obj, _MIRRORING), obj.get(_HALF_MESH)
    if not mirroring or half is None:
        return True
    del obj[_MIRRORING], obj[_HALF_MESH]
    if mirroring["checksum"] != meshes.mesh_checksum(obj):
        return False
    whole, obj.data = obj.data, half
    bpy.data.meshes.remove(whole)
    for name in set(mirroring["modifiers"]).intersection(obj.modifiers.keys()):
        obj.modifiers[name].show_viewport = obj.modifiers[name].show_render = True
    return True
