"""Gives a character its armature of controls, and takes that off again."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import bpy
import numpy as np
from bpy.types import Object, PoseBone, Scene
from mathutils import Matrix

from ...errors import Warn, first_few
from ...maths import Floats, transformed
from ...model import control_layout as layout
from ...model import point_names as fp
from ...model.binding import bone_gain
from ...model.channels import GAZE
from ...model.presets import EXPRESSIONS
from ...rigging.anatomy.template import template
from ...rigging.geometry.bvh import SurfaceBVH
from ..animation import bake_records, control_upgrade, solo
from ..character import control_drivers, overrides, posing
from ..character.character import Character
from ..character.controls import CONSTRAINT, Controls, Property
from ..character.skeleton import role_bones
from ..common import meshes, stored
from ..common.access import armature_data, pose_bones, view_layer
from ..common.selection import only_selected
from ..common.usage import actions_of, users_of
from . import armature, correctives, following_keys
from .control_widgets import widget

_MM_PER_UNIT = 10.0
_LIFT = 5.0  # A control floats this many millimetres in front of the skin.
_NECK_SHARE = 0.35
_BOARD_X, _BOARD_Y, _BOARD_STEP = 115.0, -20.0, 26.0
_BOARD = {
    layout.EMOTION: "smiley", layout.SPEECH: "balloon", layout.INFLUENCE: "dial",
    layout.OTHERS: "dots",
}  # fmt: skip
# The theme's own bone colours are too dark to see against skin.
_COLOURS = {".L": (0.1, 0.55, 1.0), ".R": (1.0, 0.15, 0.2)}
_MIDDLE_COLOUR, _BOARD_COLOUR = (1.0, 0.8, 0.0), (0.2, 0.85, 0.3)
_SHOWN, _UNUSED = "Controls", "No Keys to Move"
_TURNED = ("neck", "head", "eye.L", "eye.R", "jaw")


class _Bone(NamedTuple):
    place: Floats  # This is in face space.
    parent: str | None = "anchor"
    widget: str | None = None  # A bone without one is hidden.
    size: float = 10.0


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
    controls = Controls(next(earlier, None) or _add_armature(character))
    controls.face_name = character.face.name
    _constrain_body(character, controls)
    was_at_rest = control_upgrade.connect(scene, character, controls)
    character = Character.from_object(character.face, scene)
    _hide_dead_controls(character, controls)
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
        _hide_dead_controls(character, controls)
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


def _places(character: Character) -> dict[str, Floats]:
    """Return each control's place in face space. Without feature points the template's are used."""
    rig_data, face = character.rig_data, character.face
    points = transformed(character.to_face, meshes.world_points(face))
    skin, places = SurfaceBVH(points, meshes.triangles(face)), {}
    for control in layout.CONTROLS:
        place = template().position(control.point)
        if rig_data and not rig_data.is_stale:
            place = transformed(
                np.array(rig_data.to_face), np.array(rig_data.feature_points[control.point])
            )
        place = place + control.offset
        hit = skin.place(place - [0, 25, 0], (0, 1, 0))
        is_near = hit is not None and (hit[1] < place[1] + 15 or rig_data is None)
        places[control.name] = (hit if hit is not None and is_near else place) - [0, _LIFT, 0]
    return places


def _bones(character: Character) -> Iterator[tuple[str, _Bone]]:
    origin, joint = np.zeros(3), np.array([0.0, 75.0, -50.0])
    if (head := character.bones.get("head")) and character.armature:
        joint = transformed(
            character.to_face, np.array(character.armature.matrix_world @ head.bone.head_local)
        )
    # The anchor follows the head. Under it the hand's own turn is taken off again, so that the head
    # control stays on the head, and the eye target stays where it is while that control turns.
    yield "anchor", _Bone(origin, None)
    yield "unturned", _Bone(joint)
    yield layout.HEAD, _Bone(joint, "unturned", "halo" if head else None, 75.0)
    ahead = np.array([0, -layout.EYE_TARGET_DISTANCE * _MM_PER_UNIT, 0])
    yield layout.EYE_TARGET, _Bone(ahead, "unturned", "eyes", 70.0)
    places = _places(character)
    for control in layout.CONTROLS:
        yield control.name, _Bone(places[control.name], "anchor", control.widget, control.size)
    for row, (name, shape) in enumerate(_BOARD.items()):
        yield (
            name,
            _Bone(np.array([_BOARD_X, _BOARD_Y, 10 - row * _BOARD_STEP]), "anchor", shape, 9.0),
        )
    for name in (layout.PERFORMANCE, layout.SUMS, *(f"turn_{role}" for role in _TURNED)):
        yield name, _Bone(origin, None)


def _add_armature(character: Character) -> Object:
    face, bones = character.face, dict(_bones(character))
    name = f"{face.name} Controls"
    obj = bpy.data.objects.new(name, data := bpy.data.armatures.new(name))
    local = (
        group for group in face.users_collection if not (group.library or group.override_library)
    )
    next(local, bpy.context.scene and bpy.context.scene.collection).objects.link(obj)  # type: ignore[union-attr]
    obj.parent = parent = character.armature or face
    placed = np.linalg.inv(character.to_face @ np.array(parent.matrix_world))
    # A constraint compares bones' axes as if both armatures were turned alike, so they must be.
    left, _, right = np.linalg.svd(placed[:3, :3])
    turn = np.eye(4)
    turn[:3, :3] = left @ right * np.linalg.det(left @ right)
    unturned = placed @ np.diag([*[_MM_PER_UNIT] * 3, 1]) @ turn.T
    obj.matrix_parent_inverse = Matrix(unturned.tolist())
    obj.show_in_front, obj.hide_render = True, True
    obj.lock_location = obj.lock_rotation = obj.lock_scale = (True,) * 3  # type: ignore[assignment]
    with only_selected([obj]):
        bpy.ops.object.mode_set(mode="EDIT")
        for bone_name, planned in bones.items():
            bone = data.edit_bones.new(bone_name)
            bone.head, bone.tail = planned.place / _MM_PER_UNIT + [[0, 0, 0], [0, 0, 1]]
            bone.roll, bone.use_deform = 0.0, False
            bone.parent = data.edit_bones.get(planned.parent or "")
        bpy.ops.object.mode_set(mode="OBJECT")
    shown, hidden = data.collections.new(_SHOWN), data.collections.new("Mechanism")
    hidden.is_visible = False
    for bone_name, planned in bones.items():
        _dress(posed := pose_bones(obj)[bone_name], planned)
        (shown if planned.widget else hidden).assign(posed.bone)
    stored.CONTROLS.save(obj, {"name": name, "performed": {}, "hand": {}, "shares": {}})
    _set_up(Controls(obj))
    data.transform(Matrix(turn.tolist()))
    return obj


def _dress(bone: PoseBone, planned: _Bone) -> None:
    # The inverse of a turn has its axes in the opposite order.
    bone.rotation_mode = "YXZ" if bone.name == "unturned" else "ZXY"
    bone.lock_location = bone.lock_rotation = bone.lock_scale = (True,) * 3  # type: ignore[assignment]
    if planned.widget:
        bone.custom_shape, bone.use_custom_shape_bone_size = widget(planned.widget), False
        bone.custom_shape_scale_xyz = (planned.size / _MM_PER_UNIT,) * 3
        bone.custom_shape_wire_width = 2.0
        middle = _BOARD_COLOUR if bone.name in _BOARD else _MIDDLE_COLOUR
        colour: Any = bone.bone.color
        colour.palette, normal = "CUSTOM", _COLOURS.get(bone.name[-2:], middle)
        colour.custom.normal, colour.custom.active = normal, (1.0, 1.0, 1.0)
        colour.custom.select = [(part + 1) / 2 for part in normal]


def _hide_dead_controls(character: Character, controls: Controls) -> None:
    """Keep the controls that would move nothing in a hidden bone collection that says so."""
    collections = armature_data(controls.object).collections
    if (shown := collections.get(_SHOWN)) is None:
        return
    poses = {control.name: [*control.moves.values()] for control in layout.CONTROLS}
    is_dead = {name: not any(control_drivers.gains(character, poses[name])) for name in poses}
    is_dead[layout.EYE_TARGET] = len(character.binding.unsupported(GAZE)) == len(GAZE)
    for name, dead in is_dead.items():
        bone, unused = controls.bones[name].bone, collections.get(_UNUSED)
        if dead and unused is None:
            (unused := collections.new(_UNUSED)).is_visible = False
        old, new = (shown, unused) if dead else (unused, shown)
        if old and new and old.unassign(bone):
            new.assign(bone)


def _set_up(controls: Controls) -> None:
    for control in layout.CONTROLS:
        bone = controls.bones[control.name]
        limit: Any = bone.constraints.new("LIMIT_LOCATION")
        limit.owner_space, limit.use_transform_limit = "LOCAL", True
        for index, axis in enumerate("xyz"):
            bone.lock_location[index] = all(moved != index for moved, _ in control.moves)  # type: ignore[index]
            for end, sign in (("min", -1), ("max", 1)):
                setattr(limit, f"use_{end}_{axis}", True)
                setattr(limit, f"{end}_{axis}", sign * control.travel)
    head, target = controls.bones[layout.HEAD], controls.bones[layout.EYE_TARGET]
    head.lock_rotation = target.lock_location = (False,) * 3  # type: ignore[assignment]
    above = template().position(fp.SKULL_TOP)[2] / _MM_PER_UNIT - head.bone.head_local.z
    head.custom_shape_translation = (0.0, above + 1.0, 1.5)
    share = {"min": 0.0, "soft_min": 0.0, "max": 1.0}
    about = "How far the eyes stay on their target as the head control turns"
    Property(target, layout.HOLD_GAZE).create(1.0, description=about, **share)
    for region in layout.INFLUENCES:
        controls.influence(region).create(1.0, description="How much of the bake shows", **share)
    for name in EXPRESSIONS:
        controls.emotion(name).create(description="Added to the performance", **share)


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
