"""Carries what a character's keys play over to the controls that take those keys' place."""

from dataclasses import replace
from typing import Any

import bpy
import numpy as np
from bpy.types import Action, FCurve, NlaStrip, Scene
from mathutils import Matrix

from ...maths import Floats
from ...model.control_layout import group_of
from ...model.thinning import thin
from ..character import control_drivers, hand_layer
from ..character.character import Character
from ..character.controls import Controls, Property
from ..common import compat, fcurves, stored
from ..common.access import required, shape_keys_of
from ..common.drivers import Source
from ..common.meshes import key_blocks
from ..common.timing import scene_fps
from . import bake_records, baked_actions, played_poses, solo
from .played_poses import WEIGHT_TOLERANCE, Poses

_UNSEEN_WEIGHT, _UNSEEN_TURN = 0.005, 0.003
_STRIP_SETTINGS = (
    "action_frame_end", "action_frame_start", "scale", "repeat", "frame_start_ui", "blend_in",
    "blend_out", "extrapolation", "use_reverse",
)  # fmt: skip


def connect(scene: Scene, character: Character, controls: Controls) -> bool:
    """Have new controls drive the character just as it plays now. Says whether it was at rest."""
    keys = required(shape_keys_of(character.face))
    old = baked_actions.assigned_bake(keys)
    flat = stored.FLATTENED.load(old) if old else {}
    bones = [bone for bone, _ in control_drivers.constraints(character)] if flat else []
    owners = filter(None, map(shape_keys_of, character.keyed))
    before = played_poses.sample(scene, character, bones, played_poses.frames_of(scene, owners))
    moved = {name: track for name, track in _tracks(character, before).items() if track.any()}
    wide = [name for name, track in moved.items() if track.min() < 0 or track.max() > 1]
    controls.update(flat.get("controls", {}) | {"unclamped": wide})
    control_drivers.connect(character, controls, moved)
    if old and flat:
        _unflatten(character, controls, old)
    elif old:
        carry_bake(scene, character, controls, baked_actions.bake_holder(keys))
    if flat or moved:
        _make_up_difference(scene, character, controls, before, is_by_hand=not flat)
    return not (old or moved)


def _tracks(character: Character, poses: Poses) -> dict[str, Floats]:
    """Return how each key that the controls can drive plays, on the first mesh that has it."""
    return {
        name: poses.weights[mesh][name]
        for mesh in (*reversed(character.keyed), character.face)
        for name, key in key_blocks(mesh).items()
        if name in character.keys and not control_drivers.has_own_driver(key)
    }


def carry_bake(scene: Scene, character: Character, controls: Controls, player: Any) -> None:
    """Make a bake of plain keys the performance. The old action stays."""
    if (record := bake_records.record_of(old := player.action)) is None:
        return
    title = f"{controls.character_name} {record.name}"
    curves = compat.assign_new_curves(action := bpy.data.actions.new(title), controls.object)
    baked = {
        name: curve
        for mesh in (*reversed(character.keyed), character.face)
        for played in [baked_actions.assigned_bake_curves(required(shape_keys_of(mesh)))]
        for curve in played
        if (name := curve.data_path.split('"')[1]) in character.keys
    }
    if character.can_add_drivers:
        control_drivers.ensure_driven(character, controls, baked)
    for name in filter(controls.document["performed"].__contains__, baked):
        path, group = controls.performed(name).curve_path, group_of(character.keys[name])
        fcurves.copy(baked[name], fcurves.new(curves, path, 0, group))
    strip = baked_actions.push_bake_to_nla(controls.object, (None, None))
    for name in _STRIP_SETTINGS if isinstance(player, NlaStrip) else ():
        setattr(strip, name, getattr(player, name))
    for name in (stored.MOOD_CURVES.name, stored.SCRIPT_HOLDER):
        if name in old:
            action[name] = old[name]
    about = replace(record, id=f"{record.id} controls", is_layered=True)
    bake_records.mark(action, replace(about, fps=record.fps or scene_fps(scene)), None)


def _unflatten(character: Character, controls: Controls, flat: Action) -> None:
    """Give the controls back the actions and the values that Flatten took from them."""
    about, animation = stored.FLATTENED.load(flat), required(controls.object.animation_data)
    if baked := flat.get(stored.LAYERED_BAKE):
        compat.assign(animation, *required(compat.part_for(baked, controls.object)))
        strip = baked_actions.push_bake_to_nla(controls.object, (None, None))
        for name, value in about["strip"].items():
            setattr(strip, name, value)
    if (polish := flat.get(stored.LAYERED_POLISH)) and (
        part := compat.part_for(polish, controls.object)
    ):
        compat.assign(animation, *part)
    for bone, name, axis, value in about["values"]:
        Property(controls.bones[bone], name, axis).set(value)
    parts = [flat, *bake_records.companions(flat).values()]
    is_edited = any(map(bake_records.is_edited, parts))
    for owner in solo.owners(character, character.objects):
        if owner.animation_data and owner.animation_data.action in parts:
            owner.animation_data.action = None
            compat.split_foreign_slots(flat, [owner])
    for bone, constraint in control_drivers.constraints(character):
        if basis := about["bones"].get(constraint.subtarget):
            bone.matrix_basis = Matrix(basis)
    for action in (action for action in parts if action.users == action.use_fake_user):
        if is_edited:
            bake_records.keep_in_file(action)
            action.name += " (edited)"
        else:
            bake_records.delete(action)
    if baked:
        bake_records.rename(baked, about["name"])


def flattened_record(character: Character, controls: Controls) -> dict[str, Any]:
    """Return what `_unflatten` needs, apart from the actions."""
    strip = baked_actions.bake_holder(controls.object)
    values = hand_layer.settable(controls)
    return {
        "name": strip and strip.action.name,
        "strip": {name: getattr(strip, name) for name in _STRIP_SETTINGS if hasattr(strip, name)},
        "controls": {
            name: controls.document.get(name, {}) for name in ("performed", "hand", "extra")
        },
        "values": [(held.bone.name, held.name, held.axis, held.get()) for held in values],
        "bones": {
            constraint.subtarget: np.array(bone.matrix_basis).tolist()
            for bone, constraint in control_drivers.constraints(character)
        },
    }


def _make_up_difference(
    scene: Scene, character: Character, controls: Controls, before: Poses, is_by_hand: bool
) -> None:
    """Add what the controls do not play yet: as hand keys, and past what holds those back."""

    def differences() -> tuple[dict[str, Floats], Poses]:
        now = played_poses.sample(scene, character, [*before.turns], before.frames)
        wanted, got = _tracks(character, before), _tracks(character, now)
        gaps = {name: wanted[name] - got[name] for name in wanted}
        return {name: gap for name, gap in gaps.items() if abs(gap).max() > _UNSEEN_WEIGHT}, now

    gaps, now = differences()
    if gaps and is_by_hand:
        for name, gap in gaps.items():
            _add(controls, controls.hand(name), gap, before.frames, _curve_of(character, name))
        gaps, now = differences()
    if gaps:
        extra = {name: name for name in gaps} | controls.document.get("extra", {})
        controls.update({"extra": extra})
        control_drivers.connect(character, controls)
        for name, gap in gaps.items():
            _add(controls, controls.extra(name), gap, before.frames, None)
    turns = {
        bone: wanted
        @ now.turns[bone].swapaxes(1, 2)
        @ np.array(bone.matrix_basis.to_quaternion().to_matrix())
        for bone, wanted in before.turns.items()
        if abs(wanted - now.turns[bone]).max() > _UNSEEN_TURN
    }
    if turns:
        action = bpy.data.actions.new(f"{character.name} Head")
        tracks = played_poses.rotation_tracks(turns)
        played_poses.write(action, required(character.armature), tracks, before.frames.start)


def _curve_of(character: Character, name: str) -> FCurve | None:
    """Return the curve that the user has keyed on the face's key of this name."""
    key = key_blocks(character.face).get(name)
    curves = compat.played_curves(required(shape_keys_of(character.face)).animation_data)
    return next((curve for curve in curves if key and curve.data_path == Source.of(key).path), None)


def _add(
    controls: Controls, target: Property, added: Floats, frames: range, source: FCurve | None
) -> None:
    """Add to a property on each frame. A `source` that does just that is copied key for key."""
    played = compat.played_curves(controls.object.animation_data)
    curve = next((curve for curve in played if curve.data_path == target.curve_path), None)
    total = added + ([*map(curve.evaluate, frames)] if curve else target.get())
    if curve is None and np.ptp(total) < WEIGHT_TOLERANCE:
        target.set(float(total[0]))
        return
    hand_layer.insert_keyframes(controls, [target], frames.start)
    played = compat.played_curves(controls.object.animation_data)
    curve = next(curve for curve in played if curve.data_path == target.curve_path)
    curve.keyframe_points.clear()
    is_plain = source and not source.modifiers and source.extrapolation == "CONSTANT"
    if source and is_plain and np.allclose(total, [*map(source.evaluate, frames)], atol=1e-4):
        fcurves.copy(source, curve)
    else:
        fcurves.fill(curve, thin(total[None], np.array([WEIGHT_TOLERANCE]))[0], frames.start)
