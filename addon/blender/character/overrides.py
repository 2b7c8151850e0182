"""Lets a character that is linked from another file be animated through its library override."""

from collections.abc import Iterable

from bpy.types import Object

from ..common.access import mesh_of


def is_linked(obj: Object) -> bool:
    return any(block and (block.library or block.override_library) for block in (obj, obj.data))


def make_editable(objects: Iterable[Object]) -> None:
    """Make these library overrides editable, or Blender would throw away changes to them."""
    for obj in objects:
        if obj.override_library:
            obj.override_library.is_system_override = False


def make_keys_editable(keyed: Iterable[Object], objects: Iterable[Object]) -> None:
    """Override the meshes and their keys too, which Make Library Override leaves linked."""
    make_editable(objects)
    for obj in keyed:
        if mesh_of(obj).library:
            obj.data = mesh_of(obj).override_create(remap_local_usages=False)
        if override := mesh_of(obj).override_library:
            override.is_system_override = False
