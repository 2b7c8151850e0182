"""Gives a character its armature of controls, and takes that off again."""

from typing import Any

import bpy
import numpy as np
from bpy.types import Object, PoseBone, Scene
from mathutils import Matrix

from ...errors import Warn, first_few
from ...model.binding import bone_gain
from ..animation import bake_records, control_upgrade, solo
from ..character import control_drivers, overrides, posing
from ..character.character import Character
from ..character.controls import CONSTRAINT, Controls
from ..character.skeleton import role_bones
from ..common import meshes, stored
from ..common.access import pose_bones, view_layer
from ..common.usage import actions_of, users_of
from . import armature, control_armature, correctives, following_keys

_NECK_SHARE = 0.35


def with_controls(
    scene: Scene, character: Character, warn: Warn, corrects: bool = False
) -> Character:
    """Return the character with controls. Adding them changes neither its look nor its motion.

    With `corrects`, one that is at rest gets the usual corrective keys too.
    """
    character.require_animatable()
    character = following_keys.add(character, warn)
    if character.controls:
        if character.bones.keys() - character.controls.document["shares"].keys():
            refresh(scene, character.face)  # It has been given a bone since.
        return character
    overrides.make_keys_editable(character.keyed, character.objects)
    meshes.make_single_user(character.keyed, warn)
    blocks = (key for mesh in character.keyed for key in meshes.key_blocks(mesh).values())
    driven = [key.name for key in blocks if control_drivers.has_own_driver(key)]
    if driven := [name for name in driven if name in character.keys]:
        warn(f"the controls leave the keys that have drivers of yours: {first_few(driven)}")
    shown = posing.take_off_shown(character)
    # Controls outlive the keys that they drove, if those are deleted.
    earlier = filter(stored.CONTROLS.is_on, (character.armature or character.face).children)
    controls = Controls(next(earlier, None) or control_armature.add(character))
    controls.face_name = character.face.name
    _constrain_body(character, controls)
    was_at_rest = control_upgrade.connect(scene, character, controls)
    character = Character.from_object(character.face, scene)
    control_armature.hide_dead_controls(character, controls)
    correctives.add_usual(character, adds_new=corrects and was_at_rest)
    if shown and was_at_rest:
        posing.apply_pose(character, shown)
    view_layer().update()
    return Character.from_object(character.face, scene)


def refresh(scene: Scene, face: Object) -> None:
    """Fit the controls, if there are any, to keys, parts or bones that have changed."""
    character = Character.from_object(face, scene)
    if (controls := character.controls) and character.can_add_drivers:
        if controls.object.name.startswith(controls.document["name"]):
            controls.object.name = name = f"{character.face.name} Controls"
            controls.update({"name": name})
        _constrain_body(character, controls)
        control_drivers.connect(character, controls)
        control_armature.hide_dead_controls(character, controls)
        # New correctives would change how an animation looks.
        correctives.add_usual(character, adds_new=not solo.players(controls.object))


def remove_controls(character: Character, keeps_correctives: bool = False) -> None:
    """Take the controls off, and what they play with them. Their actions stay in the file."""
    if (controls := character.controls) is None:
        return
    for bone, constraint in list(control_drivers.constraints(character)):
        bone.constraints.remove(constraint)
    if not keeps_correctives:
        correctives.remove_usual(character)
    for mesh in character.keyed:
        free_keys(mesh)
    delete(controls.object)


def free_keys(mesh: Object) -> None:
    """Take Mien's drivers off a mesh's keys, and put those at rest."""
    for key in filter(control_drivers.is_driven, meshes.key_blocks(mesh).values()):
        key.driver_remove("value")
        key.value = 0.0


def delete(controls: Object) -> None:
    actions = [*actions_of(controls.animation_data)]
    shapes = {bone.custom_shape for bone in pose_bones(controls) if bone.custom_shape}
    armature.remove(controls)
    for action in (action for action in actions if not action.users):
        bake_records.keep_in_file(action)
    unused = [shape for shape, users in users_of([*shapes]).items() if not (users or shape.users)]
    bpy.data.batch_remove([*unused, *(shape.data for shape in unused if isinstance(shape, Object))])


def _constrain_body(character: Character, controls: Controls) -> None:
    """Have the body's bones turn with the controls, on top of whatever else turns them."""
    anchor, bones = controls.bones["anchor"], dict(character.bones)
    for constraint in list(anchor.constraints):
        anchor.constraints.remove(constraint)
    shares = {role: bone_gain(role, character.eye_gain) for role in bones}
    if (body := character.armature) and (head := bones.get("head")):
        follow: Any = anchor.constraints.new("ARMATURE")
        target = follow.targets.new()
        target.target, target.subtarget = body, head.name
        # A neck that is the root, as in Mien's own armature, is a bust's base and must stay still.
        neck = pose_bones(body).get(role_bones(character.face).get("neck", ""))
        if neck and neck.parent and not stored.ARMATURE.is_on(body):
            bones["neck"], shares["neck"] = neck, _NECK_SHARE
            shares["head"] = round(1 - _NECK_SHARE * _inherited_share(head, neck), 3)
    # A constraint that is there stays, with whatever the user has set on it.
    lacking = {(bone, f"turn_{role}") for role, bone in bones.items()}
    for bone, constraint in list(control_drivers.constraints(character)):
        if (bone, constraint.subtarget) in lacking and constraint.target == controls.object:
            lacking.remove((bone, constraint.subtarget))
        else:
            bone.constraints.remove(constraint)
    for bone, turner in lacking:
        turn: Any = bone.constraints.new("COPY_ROTATION")
        turn.name, turn.target, turn.subtarget = CONSTRAINT, controls.object, turner
        turn.mix_mode, turn.owner_space, turn.target_space = "AFTER", "LOCAL", "LOCAL_OWNER_ORIENT"
    controls.update({"shares": shares})


def _inherited_share(head: PoseBone, neck: PoseBone) -> float:
    """Return how much of the neck's turn the head takes. On Rigify it takes none by default."""
    view_layer().update()
    before, basis, angle = head.matrix.to_quaternion(), neck.matrix_basis.copy(), 0.2
    neck.matrix_basis = basis @ Matrix.Rotation(angle, 4, "X")
    view_layer().update()
    turned = before.rotation_difference(head.matrix.to_quaternion()).angle
    neck.matrix_basis = basis
    view_layer().update()
    return min(turned, 2 * np.pi - turned) / angle
