"""Applying a Mirror modifier while a head is rigged, and taking that back."""

import bpy
from bpy.types import Object

from ..common import stored
from ..common.access import mesh_of
from ..common.modifiers import applied
from ..common.ownership import mesh_signature


def apply_mirror(obj: Object) -> bool:
    """Swap a mirrored half for the whole mesh, or its keys could only move both sides alike.

    The half and the switched-off modifiers are kept for `restore_mirror`. Returns success.
    """
    mirrors = [mod for mod in obj.modifiers if mod.type == "MIRROR" and mod.show_viewport]
    if not mirrors or obj.library or mesh_of(obj).library or obj.mode == "EDIT":
        return False
    names = [mirror.name for mirror in mirrors]
    whole = applied(obj, names)
    obj[stored.HALF_MESH], obj.data = obj.data, whole
    stored.MIRROR.save(obj, {"modifiers": names, "signature": mesh_signature(obj, False)})
    for mirror in mirrors:
        mirror.show_viewport = mirror.show_render = False
    return True


def restore_mirror(obj: Object) -> bool:
    """Undo `apply_mirror`. Returns False if the whole mesh has been worked on, and so must stay."""
    mirroring, half = stored.MIRROR.load(obj), obj.get(stored.HALF_MESH)
    if not mirroring or half is None:
        return True
    stored.MIRROR.erase(obj)
    del obj[stored.HALF_MESH]
    if mirroring.get("signature") != mesh_signature(obj, with_materials=False):
        return False
    whole, obj.data = mesh_of(obj), half
    if not whole.users:
        bpy.data.meshes.remove(whole)
    for name in set(mirroring["modifiers"]).intersection(obj.modifiers.keys()):
        obj.modifiers[name].show_viewport = obj.modifiers[name].show_render = True
    return True
