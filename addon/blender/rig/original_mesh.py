"""Keeps a mesh as it was before Mien added geometry to it, so that Remove can bring it back."""

import zlib

import bpy
from bpy.types import Mesh, Object

from ...errors import Warn
from ..character import generated_keys
from ..common import materials, meshes, stored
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
    stored.ORIGINAL.save(obj, about | {"checksum": checksum(obj)})


def forget_if_edited(obj: Object) -> None:
    """Call this before changing a mesh again, or the user's edits in between would pass unseen."""
    if stored.ORIGINAL.is_on(obj) and stored.ORIGINAL.load(obj)["checksum"] != checksum(obj):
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
    if not is_wanted or is_sculpted or keys_in_drivers(obj) or about["checksum"] != checksum(obj):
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
    return about.get("name", "") is None and about["checksum"] == checksum(obj) and is_unsculpted


def checksum(obj: Object) -> int:
    """Return a number that changes with anything but Mien's own keys and groups."""
    made = generated_keys.generated_names(obj)
    own_keys = [key for name, key in list(meshes.key_blocks(obj).items())[1:] if name not in made]
    bound = stored.SKINNING.load(obj).get("groups", ())
    names = (group.name for group in obj.vertex_groups)
    groups = [name for name in names if name not in bound and not name.startswith("region ")]
    arrays = [meshes.rest_points(obj), meshes.get_weights(obj, groups), materials.uvs(obj)]
    arrays += [meshes.coordinates(key.points) for key in own_keys]
    slots = repr([slot.name for slot in obj.material_slots])
    return zlib.crc32(b"".join((array + 0.0).tobytes() for array in arrays) + slots.encode())
