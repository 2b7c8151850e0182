"""Keeps a mesh as it was before Mien added geometry to it, so that Remove can bring it back."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

import bpy
from bpy.types import Mesh, Modifier, Object, SubsurfModifier

from ...errors import Warn
from ...migrations import Document
from ..character import generated_keys
from ..common import materials, modifiers, stored
from ..common.access import mesh_of, required
from ..common.ownership import mesh_signature, users_keys_and_groups
from ..common.usage import driver_targets, keys_in_drivers
from . import armature, later_edits


@contextmanager
def changing(obj: Object, is_smoothed: bool = False) -> Iterator[None]:
    """Give a block a copy of the mesh to change, and keep the original, or put it back on failure.

    A copy that `is_smoothed` has the Subdivision Surface modifiers applied, which are switched off.
    """
    if stored.ORIGINAL.is_on(obj) and not _is_as_noted(obj, stored.ORIGINAL.load(obj)):
        stored.ORIGINAL.erase(obj)  # The user's edits since the last change would pass unseen.
        obj.pop(stored.ORIGINAL_MESH, None)
    original, was_unpainted = mesh_of(obj), armature.is_unpainted(obj)
    smoothing = [modifier.name for modifier in subdivisions(obj)] * is_smoothed
    unsculpted = [name for name, is_same in generated_keys.generated_keys(obj).items() if is_same]
    try:
        _swap(obj, required(original.copy()))
        later_edits.number_elements(mesh_of(obj))
        if smoothing:
            materials.discard(_swap(obj, modifiers.applied(obj, smoothing)))
            generated_keys.mark_as_generated(obj, unsculpted)
            _switch(obj, smoothing, False)
        yield
    except BaseException:
        materials.discard(_swap(obj, original))
        _switch(obj, smoothing, True)
        raise
    notes = later_edits.noted(obj, original) | {"modifiers": smoothing}
    _keep(obj, original, notes)
    if was_unpainted:
        armature.mark_as_unpainted(obj)


def subdivisions(obj: Object) -> list[Modifier]:
    """Return the modifiers whose smooth surface would move if edges were cut into their cage."""
    return [
        modifier
        for modifier in obj.modifiers
        if isinstance(modifier, SubsurfModifier)
        and (modifier.show_viewport and modifier.show_render and modifier.levels)
        and modifier.subdivision_type == "CATMULL_CLARK"
    ]


def _switch(obj: Object, names: Iterable[str], is_on: bool) -> None:
    for name in set(names).intersection(obj.modifiers.keys()):
        obj.modifiers[name].show_viewport = obj.modifiers[name].show_render = is_on


def _swap(obj: Object, mesh: Mesh) -> Mesh:
    """Give an object another mesh, whose keys all drivers then read. Returns the one it had."""
    before, obj.data = mesh_of(obj), mesh
    for old, new in ((before, mesh), (before.shape_keys, mesh.shape_keys)):
        if old and new and not before.users:
            for target in driver_targets([old], apart_from=before.shape_keys):
                target.id = new
    return before


def _keep(obj: Object, original: Mesh, notes: Document) -> None:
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
    stored.ORIGINAL.save(obj, about | notes | {"signature": mesh_signature(obj)})


def restore(obj: Object, is_wanted: bool, sculpted_too: bool, warn: Warn) -> bool:
    """Put the original back, with later edits, unless those need the new mesh. Returns success."""
    about, original = stored.ORIGINAL.load(obj), obj.get(stored.ORIGINAL_MESH)
    if not about or original is None:
        return False
    stored.ORIGINAL.erase(obj)
    del obj[stored.ORIGINAL_MESH]
    made = generated_keys.generated_keys(obj)
    is_edited = not _is_as_noted(obj, about) or later_edits.are_layers_edited(mesh_of(obj), about)
    users_keys = users_keys_and_groups(obj)[0]
    built_on = keys_in_drivers(obj) | {key.relative_key.name for key in users_keys}
    is_needed = built_on.intersection(made) or not (sculpted_too or all(made.values()))
    is_rebuilt = is_edited and not later_edits.can_be_carried(obj, original, about)
    if not is_wanted or is_needed or is_rebuilt:
        original.use_fake_user = True
        cause = f"'{obj.name}' keeps its added geometry, since you have worked on it"
        warn(f"{cause}; the mesh from before is '{original.name}'")
        return False
    if is_edited:
        restored = later_edits.carried(obj, original, about)
    else:
        restored = original.copy() if original.users else original
        if (keys := restored.shape_keys) and (changed := mesh_of(obj).shape_keys):
            modifiers.copy_key_settings(changed, keys)
    materials.discard(_swap(obj, restored))
    materials.discard(original)
    _switch(obj, about.get("modifiers", ()), True)
    mesh_of(obj).name = about["name"]
    return True


def comparable(obj: Object) -> Mesh | None:
    """Return the original, if nothing but added geometry makes the object's mesh differ from it."""
    about = stored.ORIGINAL.load(obj)
    is_comparable = about and not about.get("modifiers") and _is_as_noted(obj, about)
    return obj.get(stored.ORIGINAL_MESH) if is_comparable else None


def is_untouched_addition(obj: Object) -> bool:
    """Say whether Mien added this whole object, such as teeth, and it is still as it was."""
    about = stored.ORIGINAL.load(obj)
    is_unsculpted = all(generated_keys.generated_keys(obj).values()) and not keys_in_drivers(obj)
    return about.get("name", "") is None and _is_as_noted(obj, about) and is_unsculpted


def _is_as_noted(obj: Object, about: Document) -> bool:
    return about.get("signature") == mesh_signature(obj)
