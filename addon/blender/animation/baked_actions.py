"""Baked actions: where a new one goes, and what becomes of what was there. No edit is ever lost."""

import zlib
from contextlib import suppress
from typing import Any

import bpy
import numpy as np
from bpy.types import ID, Action, AnimData, FCurve, NlaTrack, PoseBone, ShapeKey
from mathutils import Matrix

from ...errors import Warn
from ..common import compat
from ..common.fcurves import PLACES

# On a baked action: the name asked for, and a checksum by which later edits are noticed.
_BAKE = "mien_bake"
TRACK = "Mien"


def mark_as_baked(action: Action, name: str) -> None:
    action[_BAKE] = {"version": 1, "name": name, "checksum": _checksum(action)}


def _bake_holder(owner: ID) -> Any:
    """The animation data or the strip that plays a bake on it."""
    if (animation := owner.animation_data) is None:
        return None
    holders = [animation, *(track.strips if (track := _track(animation)) else ())]
    return next(filter(_is_bake, holders), None)


def assigned_bake(owner: ID) -> Action | None:
    return holder.action if (holder := _bake_holder(owner)) else None


def assigned_bake_curves(owner: ID) -> list[FCurve]:
    return compat.played_curves(_bake_holder(owner))


def is_main_bake(action: Action) -> bool:
    """Whether it is a bake, and not one's companion for another data-block."""
    return _BAKE in action and not action.name.startswith(action[_BAKE]["name"] + " (")


def action_and_slot_for(owner: ID, action: Action) -> tuple[Action | None, Any]:
    """The action and slot, of this action or its companions, that animate `owner`."""
    label = compat.label_of(owner)
    if compat.HAS_SLOTS and action.slots:
        slots = [slot for slot in action.slots if slot.target_id_type == owner.id_type]
        slot = next((slot for slot in slots if slot.name_display == label), next(iter(slots), None))
        if slot:
            return action, slot
    if _BAKE in action and (
        companion := bpy.data.actions.get(f"{action[_BAKE]['name']} ({label})")
    ):
        return companion, next(iter(getattr(companion, "slots", ())), None)
    return (
        (action, None) if not compat.HAS_SLOTS and action.id_root == owner.id_type else (None, None)
    )


def is_layered(owners: list[ID]) -> bool:
    return any(_track(owner.animation_data) for owner in owners if owner.animation_data)


def remove_previous_bake(owners: list[ID], name: str, layered: bool, warn: Warn) -> None:
    """Take off the present bake. Only an unedited one of the same name is deleted."""
    taken_off: dict[Action, None] = {}
    for owner in owners:
        if (animation := owner.animation_data) is None:
            continue
        if animation.use_tweak_mode:
            animation.use_tweak_mode = False
        for action in unassign_bakes(animation, keep_track=layered):
            _reset_animated(owner, action)
            taken_off[action] = None
        if (action := animation.action) and not layered:
            compat.push_to_nla(owner)
            warn(f"your action '{action.name}' now plays from an NLA track, under the bake")
        if not layered:
            animation.action_blend_type = "REPLACE"
    for action in bpy.data.actions:
        if _BAKE in action and action[_BAKE]["name"] == name and _is_unused(action):
            taken_off[action] = None
    for action in taken_off:
        compat.split_foreign_slots(action, owners)
        _delete_or_keep(action, name, warn)


def unassign_bakes(animation: AnimData, keep_track: bool = False) -> list[Action]:
    """Returns the bakes that it played."""
    actions = []
    if track := _track(animation):
        for strip in list(filter(_is_bake, track.strips)):
            actions.append(strip.action)
            track.strips.remove(strip)
        if not keep_track and not track.strips:
            animation.nla_tracks.remove(track)
    if _is_bake(animation):
        actions.append(animation.action)
        animation.action = None
    return actions


def _reset_animated(owner: ID, action: Action) -> None:
    """Or an arm that the last script raised would stay up."""
    for path in {curve.data_path.rpartition(".")[0] for curve in compat.curves_of(action)}:
        with suppress(ValueError):  # it is another owner's
            holder = owner.path_resolve(path)
            if isinstance(holder, PoseBone):
                holder.matrix_basis = Matrix.Diagonal(holder.scale).to_4x4()
            elif isinstance(holder, ShapeKey):
                holder.value = 0.0


def push_bake_to_nla(owner: ID, hand_keys: tuple[Action | None, Any]) -> None:
    """Move the new bake to Mien's NLA track, and put back the user's action on top."""
    animation = owner.animation_data
    track = _track(animation)
    compat.push_to_nla(
        owner, track if track and not track.strips else None, TRACK
    ).blend_type = "REPLACE"
    compat.assign(animation, *hand_keys)
    if animation.action is None:
        animation.action_blend_type = "ADD" if owner.id_type == "KEY" else "COMBINE"


def _is_bake(holder: Any) -> bool:
    return holder.action is not None and _BAKE in holder.action


def _is_unused(action: Action) -> bool:
    return action.users == action.use_fake_user


def _track(animation: AnimData) -> NlaTrack | None:
    return next((track for track in animation.nla_tracks if track.name == TRACK), None)


def _delete_or_keep(action: Action, name: str, warn: Warn) -> None:
    is_replaced = action[_BAKE]["name"] == name and _is_unused(action)
    if is_replaced and action[_BAKE]["checksum"] == _checksum(action):
        bpy.data.actions.remove(action)
        return
    action.use_fake_user = True
    if is_replaced:
        del action[_BAKE]
        action.name += " (edited)"
        warn(f"the last bake had been edited, and is kept as '{action.name}'")


def _checksum(action: Action) -> str:
    total = 0
    for curve in compat.curves_of(action):
        total = zlib.crc32(f"{curve.data_path} {len(curve.modifiers)}".encode(), total)
        numbers = np.empty(2 * len(curve.keyframe_points), dtype=np.float32)
        for name in PLACES:
            curve.keyframe_points.foreach_get(name, numbers)
            total = zlib.crc32(numbers.tobytes(), total)
        modes = np.empty(len(curve.keyframe_points), dtype=np.int32)
        curve.keyframe_points.foreach_get("interpolation", modes)
        total = zlib.crc32(modes.tobytes(), total)
    return f"{total:08x}"
