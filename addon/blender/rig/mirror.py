"""Applying a Mirror modifier while a head is rigged, and taking that back."""

import bpy
from bpy.types import Object

from ..character import generated_keys
from ..common.modifiers import applied
from ..storage import stored

_HALF_MESH, _MIRRORING = "mien_half_mesh", "mien_mirroring"


def apply_mirror(obj: Object) -> bool:
    """Swap a mirrored half for the whole mesh, or its keys could only move both sides alike.

    The half and the switched-off modifiers are kept for `make_half`. Returns whether it did so.
    """
    mirrors = [mod for mod in obj.modifiers if mod.type == "MIRROR" and mod.show_viewport]
    if not mirrors or obj.library or obj.data.library or obj.mode == "EDIT":
        return False
    names = [mirror.name for mirror in mirrors]
    whole = applied(obj, names)
    obj[_HALF_MESH], obj.data = obj.data, whole
    stored.save(
        obj, _MIRRORING, {"modifiers": names, "checksum": generated_keys.mesh_checksum(obj)}
    )
    for mirror in mirrors:
        mirror.show_viewport = mirror.show_render = False
    return True


def restore_mirror(obj: Object) -> bool:
    """Undo `make_whole`. Returns False if the whole mesh has been worked on, and so must stay."""
    mirroring, half = stored.load(obj, _MIRRORING), obj.get(_HALF_MESH)
    if not mirroring or half is None:
        return True
    del obj[_MIRRORING], obj[_HALF_MESH]
    if mirroring["checksum"] != generated_keys.mesh_checksum(obj):
        return False
    whole, obj.data = obj.data, half
    bpy.data.meshes.remove(whole)
    for name in set(mirroring["modifiers"]).intersection(obj.modifiers.keys()):
        obj.modifiers[name].show_viewport = obj.modifiers[name].show_render = True
    return True
