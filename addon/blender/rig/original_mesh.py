"""Keeps a mesh as it was before Mien added geometry to it, so that Remove can bring it back."""

import zlib

import bpy
from bpy.types import Mesh, Object

from ...errors import Warn
from ...migrations import Document
from ..character import generated_keys
from ..common import materials, meshes, ownership, stored
from ..common.access import mesh_of
from ..common.usage import keys_in_drivers


def keep(obj: Object, original: Mesh) -> None:
    """Note that `obj` now has a changed copy of `original`. Of several, the first is kept."""
    about = stored.ORIGINAL.load(obj)
    if obj.get(stored.ORIGINAL_MESH) is None:
        obj[stored.ORIGINAL_MESH], about = original, {"name": original.name}
        if original.users == 1:
            original.name = f"{about['name']} (before Mien)"
            mesh_of(obj).name = about["name"]
    elif not original.users:
        name = original.name
        bpy.data.meshes.remove(original)
        mesh_of(obj).name = name
    stored.ORIGINAL.save(obj, about | {"signature": signature(obj)})


def forget_if_edited(obj: Object) -> None:
    """Drop the link to the original mesh, if the user has edited the changed one.

    Call this before changing a mesh again, or the user's edits in between would pass unseen.
    """
    if stored.ORIGINAL.is_on(obj) and not _is_as_noted(obj, stored.ORIGINAL.load(obj)):
        stored.ORIGINAL.erase(obj)
        obj.pop(stored.ORIGINAL_MESH, None)


def restore(obj: Object, is_wanted: bool, warn: Warn) -> bool:
    """Put the original back, unless work has gone into the changed mesh. Returns success."""
    about, original = stored.ORIGINAL.load(obj), obj.get(stored.ORIGINAL_MESH)
    if not about or original is None:
        return False
    stored.ORIGINAL.erase(obj)
    del obj[stored.ORIGINAL_MESH]
    is_sculpted = not all(generated_keys.generated_keys(obj).values())
    if not is_wanted or is_sculpted or keys_in_drivers(obj) or not _is_as_noted(obj, about):
        original.use_fake_user = True
        cause = f"'{obj.name}' keeps its added geometry, since you have worked on it"
        warn(f"{cause}; the mesh from before is '{original.name}'")
        return False
    changed, obj.data = mesh_of(obj), original.copy() if original.users else original
    if not changed.users:
        bpy.data.meshes.remove(changed)
    mesh_of(obj).name = about["name"]
    return True


def is_untouched_addition(obj: Object) -> bool:
    """Say whether Mien added this whole object, such as teeth, and it is still as it was."""
    about = stored.ORIGINAL.load(obj)
    is_unsculpted = all(generated_keys.generated_keys(obj).values()) and not keys_in_drivers(obj)
    return about.get("name", "") is None and _is_as_noted(obj, about) and is_unsculpted


def signature(obj: Object) -> str:
    """Return a text that changes with anything but Mien's own keys and groups."""
    return ownership.mesh_signature(obj, generated_keys.generated_names(obj), _made_groups(obj))


def _made_groups(obj: Object) -> set[str]:
    regions = {group.name for group in obj.vertex_groups if group.name.startswith("region ")}
    return regions.union(stored.SKINNING.load(obj).get("groups", ()))


def _is_as_noted(obj: Object, about: Document) -> bool:
    if "signature" in about:
        return about["signature"] == signature(obj)
    # Older files have a checksum of less.
    made, bound = generated_keys.generated_names(obj), _made_groups(obj)
    keys = [key for name, key in list(meshes.key_blocks(obj).items())[1:] if name not in made]
    groups = [group.name for group in obj.vertex_groups if group.name not in bound]
    arrays = [meshes.rest_points(obj), meshes.get_weights(obj, groups), materials.uvs(obj)]
    arrays += [meshes.coordinates(key.points) for key in keys]
    slots = repr([slot.name for slot in obj.material_slots])
    data = b"".join((array + 0.0).tobytes() for array in arrays) + slots.encode()
    return about["checksum"] == zlib.crc32(data) and not mesh_of(obj).color_attributes
