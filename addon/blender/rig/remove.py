"""Takes off what rigging added."""

from ...errors import Warn
from ..character import generated_keys
from ..character.character import Character
from ..character.posing import animation_owners
from ..common import stored
from ..common.access import view_layer
from . import armature as bones
from . import landmark_empties, mirror, region_groups


def remove_rig(character: Character, sculpted_too: bool, warn: Warn) -> None:
    """Take away what rigging added. Actions stay in the file, and sculpted keys unless asked."""
    character.require_editable()
    face = character.face
    character.required_rig_data()
    for owner in animation_owners(character):
        if owner.animation_data and owner.animation_data.action:
            owner.animation_data.action.use_fake_user = True
    landmark_empties.hide(face)
    region_groups.forget(face)
    stored.RIG.erase(face)
    for mesh in character.meshes:
        if kept := generated_keys.remove_generated(mesh, sculpted_too):
            warn(f"kept the keys that you sculpted on '{mesh.name}': {', '.join(kept)}")
        bones.unbind(mesh)
        if not mirror.restore_mirror(mesh):
            warn(f"'{mesh.name}' has changed since its mirror was applied, and so stays whole")
    if character.armature:
        bones.remove_if_made(character.armature)
    view_layer().update()
