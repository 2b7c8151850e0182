"""Builds the armature of controls: its bones, their shapes and their limits."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import bpy
import numpy as np
from bpy.types import Object, PoseBone
from mathutils import Matrix

from ...maths import Floats, transformed
from ...model import control_layout as layout
from ...model import point_names as fp
from ...model.channels import GAZE
from ...model.control_shapes import STROKES
from ...model.presets import EXPRESSIONS
from ...rigging.anatomy.template import template
from ...rigging.geometry.bvh import SurfaceBVH
from ..character import control_drivers
from ..character.character import Character
from ..character.controls import Controls, Property
from ..common import meshes, stored
from ..common.access import armature_data, pose_bones
from ..common.selection import only_selected

_MM_PER_UNIT = 10.0
_LIFT = 5.0  # A control floats this many millimetres in front of the skin.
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


def add(character: Character) -> Object:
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
        bone.custom_shape, bone.use_custom_shape_bone_size = _widget(planned.widget), False
        bone.custom_shape_scale_xyz = (planned.size / _MM_PER_UNIT,) * 3
        bone.custom_shape_wire_width = 2.0
        middle = _BOARD_COLOUR if bone.name in _BOARD else _MIDDLE_COLOUR
        colour: Any = bone.bone.color
        colour.palette, normal = "CUSTOM", _COLOURS.get(bone.name[-2:], middle)
        colour.custom.normal, colour.custom.active = normal, (1.0, 1.0, 1.0)
        colour.custom.select = [(part + 1) / 2 for part in normal]


def hide_dead_controls(character: Character, controls: Controls) -> None:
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


def _widget(name: str) -> Object:
    """Return the object with this shape, which belongs to no scene."""
    if found := bpy.data.objects.get((full_name := f"WGT-mien_{name}", None)):
        return found
    strokes = STROKES[name]
    ends = np.cumsum([len(stroke) for stroke in strokes])
    edges = [(index, index + 1) for index in range(ends[-1]) if index + 1 not in ends]
    mesh = bpy.data.meshes.new(full_name)
    mesh.from_pydata(np.vstack(strokes).tolist(), edges, [])
    return bpy.data.objects.new(full_name, mesh)
