"""Takes off what rigging added, and leaves whatever the user has made of it."""

import bpy
from bpy.types import Object

from ...errors import Warn
from ..animation import bake_records
from ..character import generated_keys
from ..character.character import Character
from ..character.rig_data import RigData
from ..common import meshes, ownership, stored
from ..common.access import mesh_of, shape_keys_of, view_layer
from ..common.usage import actions_of
from . import armature as bones
from . import (
    control_rig,
    landmark_empties,
    mirror,
    original_mesh,
    region_groups,
    undo_repair,
    wrinkles,
)


def remove_rig(character: Character, sculpted_too: bool, warn: Warn) -> None:
    """Take away what rigging added. Actions stay in the file, and sculpted keys unless asked."""
    character.require_editable()
    face, armature = character.face, character.armature
    if not RigData.is_on(face):
        character.required_rig_data()
    # A copy of the face may share the armature, which then keeps the other parts too.
    is_shared = any(RigData.is_on(mesh) for mesh in character.meshes if mesh != face)
    if not is_shared:
        control_rig.remove_controls(character)
    parts = [face] if is_shared else character.meshes
    repainted = [*filter(ownership.are_weights_edited, parts)]
    is_made = armature is not None and stored.ARMATURE.is_on(armature) and not is_shared
    stays = armature and is_made and (repainted or ownership.is_armature_edited(armature, parts))

    for owner in filter(None, [armature, *map(shape_keys_of, parts)]):
        for action in actions_of(owner.animation_data):
            bake_records.keep_in_file(action)
    meshes.make_single_user([mesh for mesh in parts if _is_changed_by_rig(mesh)], warn)
    landmark_empties.hide(face)
    wrinkles.remove(face)
    control_rig.free_keys(face)
    added = [
        mesh
        for mesh in parts
        if mesh not in repainted and original_mesh.is_untouched_addition(mesh)
    ]
    has_original = face.get(stored.ORIGINAL_MESH) is not None
    is_restored = original_mesh.restore(face, not (stays or repainted), sculpted_too, warn)
    if is_restored or not (has_original or stays):
        parts = [mesh for mesh in parts if mesh not in added]
        bpy.data.batch_remove(
            [*added, *(mesh_of(mesh) for mesh in added if mesh_of(mesh).users == 1)]
        )
    if armature and is_made and not stays:
        undo_repair.watch(armature, parts)
    region_groups.forget(face, warn)
    stored.RIG.erase(face)
    stored.STYLE.erase(face)
    for mesh in parts:
        control_rig.free_keys(mesh)  # A mesh that has been brought back has its old drivers.
        generated_keys.remove_generated(mesh, sculpted_too, warn)
        if mesh in repainted:
            warn(f"kept the weights of '{mesh.name}', since you have changed or used them")
        elif not stays:
            bones.unbind(mesh)
        if not mirror.restore_mirror(mesh):
            warn(f"'{mesh.name}' has changed since its mirror was applied, and so stays whole")
    if armature and stays:
        warn(f"kept the armature '{armature.name}', since you have changed it or built on it")
    elif armature and is_made:
        bones.remove(armature)
    view_layer().update()


def _is_changed_by_rig(mesh: Object) -> bool:
    return stored.GENERATED_KEYS.is_on(mesh.data) or stored.SKINNING.is_on(mesh)
