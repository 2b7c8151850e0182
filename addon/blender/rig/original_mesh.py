"""Keeps a mesh as it was before Mien added geometry to it, so that Remove can bring it back."""

from collections.abc import Iterator
from contextlib import contextmanager

import bpy
from bpy.types import Mesh, Object

from ...errors import Warn
from ...migrations import Document
from ..character import generated_keys
from ..common import stored
from ..common.access import mesh_of
from ..common.ownership import mesh_signature
from ..common.usage import keys_in_drivers
from . import armature


@contextmanager
def changing(obj: Object) -> Iterator[None]:
    """Keep the mesh that a block swaps for a changed copy, or put it back if the block fails."""
    if stored.ORIGINAL.is_on(obj) and not _is_as_noted(obj, stored.ORIGINAL.load(obj)):
        stored.ORIGINAL.erase(obj)  # The user's edits since the last change would pass unseen.
        obj.pop(stored.ORIGINAL_MESH, None)
    original, was_unpainted = mesh_of(obj), armature.is_unpainted(obj)
    try:
        yield
    except BaseException:
        changed, obj.data = obj.data, original
        bpy.data.batch_remove({changed} - {original})
        raise
    if obj.data != original:
        _keep(obj, original)
    if was_unpainted:
        armature.mark_as_unpainted(obj)


def _keep(obj: Object, original: Mesh) -> None:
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
    stored.ORIGINAL.save(obj, about | {"signature": mesh_signature(obj)})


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


def _is_as_noted(obj: Object, about: Document) -> bool:
    return about.get("signature") == mesh_signature(obj)
