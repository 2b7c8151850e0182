"""Turns a clip into values for a character's keys and bones, and sets them for one instant."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from typing import Any, NamedTuple

import numpy as np
from bpy.types import Object, PoseBone

from ...behaviour.mixer import without_following_lids
from ...maths import Floats, normalised
from ...model.channels import RANGES, Pose, is_custom_channel, scaled, summed
from ...model.clip import Clip, add_to
from ...model.control_layout import INFLUENCES, group_of
from ...model.faps import FAPS
from ...rotations import as_axis_angles, as_eulers, as_quaternions
from ..common.access import Animated, armature_object, pose_bones, required, shape_keys_of
from ..common.compat import played_curves
from ..common.meshes import key_blocks, widen_slider_range
from . import control_drivers, hand_layer
from .character import Character
from .controls import LIDS_SHUT, Property
from .custom_channels import CustomChannels

_LEAST_SHOWN = 0.004
_shown: dict[int, Clip] = {}  # These are by the session_uid of a face without controls.


class Target(NamedTuple):
    """One property, and its value at each of a clip's times."""

    holder: Any  # This is a shape key or a pose bone.
    name: str
    values: Floats  # There is a row for each time, and a column for each component.
    in_use: bool  # This is False if the values are only its rest position.
    group: str  # A baked curve goes into the group of this name.
    turns: Floats | None = None  # A bone's rotation is also kept as matrices.
    custom: Property | None = None  # On a control rig, each target is a custom property.

    @property
    def owner(self) -> Animated:
        return self.holder.id_data

    @property
    def path(self) -> str:
        return self.custom.curve_path if self.custom else self.holder.path_from_id(self.name)

    def set(self, index: int) -> None:
        value = self.values[index].tolist()
        if self.custom:
            self.custom.set(value[0])
        else:
            setattr(self.holder, self.name, value if len(value) > 1 else value[0])


def targets(character: Character, clip: Clip) -> Iterator[Target]:
    """Yield every property that Mien sets, whether or not this clip moves it."""
    if (controls := character.controls) is None:
        yield from direct_targets(character, clip)
        return
    tracks = control_drivers.outputs(character, clip)
    control_drivers.ensure_driven(character, controls, tracks)
    for name in controls.document["performed"]:
        prop, values = controls.performed(name), tracks.get(name, np.zeros(1))
        group = group_of(character.keys[name]) if name in character.keys else _group_of_angle(name)
        yield Target(prop.bone, prop.name, values[:, None], name in tracks, group, custom=prop)
    if custom := {name: row for name, row in clip.channels.items() if is_custom_channel(name)}:
        direct = direct_targets(character, Clip(clip.times, custom))
        yield from (target for target in direct if target.in_use)


def _group_of_angle(name: str) -> str:
    groups = {"Head": "Head", "Jaw": "Jaw", "Lips": "Speech"}
    return groups.get(name.split()[0], "Eyes" if name in LIDS_SHUT.values() else "Gaze")


def direct_targets(character: Character, clip: Clip, resting_too: bool = True) -> Iterator[Target]:
    """Yield the keys and bones themselves, as they are set on a character without controls."""
    binding, custom = character.binding, CustomChannels(character, clip)
    weights, rest = binding.weights(clip), np.zeros(1)
    add_to(weights, custom.weights)
    for mesh in character.meshes if custom.weights else character.keyed:
        blocks = key_blocks(mesh)
        bound = binding.keys if mesh in character.keyed else {}
        for name in {**bound, **custom.weights}:
            if name in blocks and (resting_too or name in weights or blocks[name].value):
                values = weights.get(name, rest)
                if in_use := values is not rest and bool(values.any()):
                    widen_slider_range(blocks[name], values)
                group = group_of(binding.keys.get(name, {}))
                yield Target(blocks[name], "value", values[:, None], in_use, group)
    rotations = binding.rotations(clip, character.eye_gain)
    turns = {character.bones[role]: turn for role, turn in rotations.items()}
    turns |= {bone: turns.get(bone, np.eye(3)) @ turn for bone, turn in custom.turns.items()}
    for bone in dict.fromkeys([*character.bones.values(), *turns]):
        axes = bone_axes(character, bone)
        local = axes @ turns.get(bone, np.eye(3)[None]) @ axes.T
        group = "Gaze" if bone in map(character.bones.get, ("eye.L", "eye.R")) else "Head"
        yield Target(bone, *rotation_property(bone, local), bone in turns, group, local)
    for bone, shift in custom.shifts.items():
        scale = armature_object(bone).matrix_world.median_scale
        yield Target(bone, "location", shift @ bone_axes(character, bone).T / scale, True, "Head")


def bone_axes(character: Character, bone: PoseBone) -> Floats:
    """Return the bone's own axes at rest, as rows in face space."""
    to_world = np.array(armature_object(bone).matrix_world @ bone.bone.matrix_local)
    return normalised((character.to_face @ to_world)[:3, :3].T)


def rotation_property(bone: PoseBone, matrices: Floats) -> tuple[str, Floats]:
    if bone.rotation_mode == "QUATERNION":
        return "rotation_quaternion", as_quaternions(matrices)
    if bone.rotation_mode == "AXIS_ANGLE":
        return "rotation_axis_angle", as_axis_angles(matrices)
    return "rotation_euler", as_eulers(matrices, bone.rotation_mode)


def apply_pose(character: Character, clip: Clip) -> None:
    """Put the face in the clip's first pose."""
    if character.controls:
        found = targets(character, clip)
    else:
        found = direct_targets(character, clip, resting_too=False)
    for target in found:
        if target.in_use or target.name != "value" or target.holder.value:
            target.set(0)


def show(character: Character, clip: Clip) -> None:
    """Put the face in a pose that stays until the next one, or until a bake."""
    apply_pose(character, clip)
    if not character.controls:
        _shown[character.face.session_uid] = clip


def take_off_shown(character: Character) -> Clip | None:
    """Put keys and bones at rest if they still have the pose from `show`, and return that."""
    if (clip := _shown.pop(character.face.session_uid, None)) is None:
        return None
    posed = [target for target in direct_targets(character, clip) if target.in_use]
    if not all(
        np.allclose(getattr(one.holder, one.name), one.values[0], atol=1e-4) for one in posed
    ):
        return None
    paths = {target.path for target in posed}
    for target in direct_targets(character, Clip.of_pose({})):
        if target.path in paths:
            target.set(0)
    return clip


def apply_alone(character: Character, clip: Clip, is_kept: bool = False) -> None:
    """Put the face in the clip's first pose, with nothing added to it or taken from it by hand."""
    if controls := character.controls:
        hand_layer.replace(character, controls, {})
        for region in INFLUENCES:
            controls.influence(region).set(1.0)
    (show if is_kept else apply_pose)(character, clip)


@contextmanager
def kept_pose(character: Character, others: Sequence[Object] = ()) -> Iterator[None]:
    """Put the keys, bones and places of the character and of `others` back when the block ends."""
    objects = dict.fromkeys([*character.objects, *others])
    keys = [(key, key.value) for obj in objects for key in key_blocks(obj).values()]
    bones = [bone for obj in objects if obj.type == "ARMATURE" for bone in pose_bones(obj)]
    names = ("location", "rotation_euler", "rotation_quaternion", "rotation_axis_angle", "scale")
    values = [(bone, name, getattr(bone, name)[:]) for bone in (*bones, *others) for name in names]
    try:
        with hand_layer.kept(character.controls) if character.controls else nullcontext():
            yield
    finally:
        for holder, name, value in (*((key, "value", value) for key, value in keys), *values):
            now = getattr(holder, name)
            if (now if name == "value" else now[:]) != value:
                setattr(holder, name, value)


def apply_touched(character: Character, clip: Clip, touched: set[str]) -> None:
    """Apply the clip's first pose to what it moves or has `touched`, and add to that set."""
    for target in targets(character, clip):
        if target.in_use or target.path in touched:
            touched.add(target.path)
            target.set(0)


def read_pose(character: Character) -> Pose:
    """Return the channels that the character's keys show now, whatever set them."""
    values = {name: key.value for mesh in character.keyed for name, key in key_blocks(mesh).items()}
    pose = summed(*(scaled(meaning, values[name]) for name, meaning in character.keys.items()))
    pose |= {name: pose[name] * fap.full_scale for name, fap in FAPS.items() if name in pose}
    shown = (name for name in pose if abs(pose[name]) > _LEAST_SHOWN)
    return {name: float(np.clip(pose[name], *RANGES[name])) for name in shown}


def insert_keyframes(character: Character, clip: Clip, frame: int) -> int:
    """Set hand keys for the clip's first pose, and for what has some already. Returns how many."""
    controls = required(character.controls)
    values = hand_layer.values_for(character, controls, without_following_lids(clip.pose(0)))
    keyed = {curve.data_path for curve in played_curves(controls.object.animation_data)}
    zeros = {held: 0.0 for held in hand_layer.properties(controls) if held.curve_path in keyed}
    return hand_layer.set_and_key(controls, zeros | values, frame)


def animation_owners(character: Character) -> list[Animated]:
    """Return what Mien animates: the controls, or else the face's keys first, the armature last."""
    if character.controls:
        return [character.controls.object]
    driven = set(character.binding.keys)
    meshes = sorted(character.keyed, key=lambda mesh: mesh != character.face)
    owners = [
        required(shape_keys_of(mesh)) for mesh in meshes if driven.intersection(key_blocks(mesh))
    ]
    return list(
        dict.fromkeys([*owners, *(armature_object(bone) for bone in character.bones.values())])
    )
