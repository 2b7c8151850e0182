"""Assigns baked actions, and decides what becomes of earlier ones."""

import zlib
from contextlib import suppress
from typing import Any

import bpy
import numpy as np
from bpy.types import Action, AnimData, FCurve, NlaTrack, PoseBone, ShapeKey
from mathutils import Matrix

from ...errors import MienError, Warn
from ..common import compat, stored
from ..common.access import Animated, required
from ..common.fcurves import PLACES

TRACK = "Mien"


def mark_as_baked(action: Action, name: str) -> None:
    stored.BAKE.save(action, {"name": name, "checksum": _checksum(action)})


def _bake_holder(owner: Animated) -> Any:
    """Return the animation data or the NLA strip that plays a bake on `owner`."""
    if (animation := owner.animation_data) is None:
        return None
    holders = [animation, *(track.strips if (track := _track(animation)) else ())]
    return next(filter(_is_bake, holders), None)


def assigned_bake(owner: Animated) -> Action | None:
    return holder.action if (holder := _bake_holder(owner)) else None


def assigned_bake_curves(owner: Animated) -> list[FCurve]:
    return compat.played_curves(_bake_holder(owner))


def is_main_bake(action: Action) -> bool:
    """Say whether it is a bake, and not one's companion for another data-block."""
    return stored.BAKE.is_on(action) and not action.name.startswith(f"{_baked_as(action)} (")


def action_and_slot_for(owner: Animated, action: Action) -> tuple[Action | None, Any]:
    """Return the action and slot, of this action or its companions, that animate `owner`."""
    name = _baked_as(action)
    companion = bpy.data.actions.get(f"{name} ({compat.label_of(owner)})") if name else None
    parts = (compat.part_for(own, owner) for own in (companion, action) if own)
    return next(filter(None, parts), (None, None))


def is_layered(owners: list[Animated]) -> bool:
    return any(_track(owner.animation_data) for owner in owners if owner.animation_data)


def remove_previous_bake(owners: list[Animated], name: str, use_nla: bool, warn: Warn) -> None:
    """Take off the present bake. Only an unedited one of the same name is deleted."""
    taken_off: dict[Action, None] = {}
    for owner in owners:
        if (animation := owner.animation_data) is None:
            continue
        if animation.use_tweak_mode:
            animation.use_tweak_mode = False
        for action in unassign_bakes(animation, keep_track=use_nla):
            _reset_animated(owner, action)
            taken_off[action] = None
        if (own := animation.action) and not use_nla:
            compat.push_to_nla(animation)
            warn(f"your action '{own.name}' now plays from an NLA track, under the bake")
        if not use_nla:
            animation.action_blend_type = "REPLACE"
    for action in bpy.data.actions:
        if _baked_as(action) == name and _is_unused(action):
            taken_off[action] = None
    for action in taken_off:
        compat.split_foreign_slots(action, owners)
        _delete_or_keep(action, name, warn)


def unassign_bakes(animation: AnimData, keep_track: bool = False) -> list[Action]:
    """Take the bakes off this animation data, and return them."""
    actions = []
    if track := _track(animation):
        for strip in list(filter(_is_bake, track.strips)):
            actions.append(required(strip.action))
            track.strips.remove(strip)
        if not keep_track and not track.strips:
            animation.nla_tracks.remove(track)
    if _is_bake(animation):
        actions.append(required(animation.action))
        animation.action = None
    return actions


def _reset_animated(owner: Animated, action: Action) -> None:
    """Reset every bone and key that the action animated, so that none keeps its last value."""
    for path in {curve.data_path.rpartition(".")[0] for curve in compat.curves_of(action)}:
        with suppress(ValueError):  # The path may belong to another owner.
            holder = owner.path_resolve(path)
            if isinstance(holder, PoseBone):
                holder.matrix_basis = Matrix.Diagonal(holder.scale[:]).to_4x4()
            elif isinstance(holder, ShapeKey):
                holder.value = 0.0


def push_bake_to_nla(owner: Animated, hand_keys: tuple[Action | None, Any]) -> None:
    """Move the new bake to Mien's NLA track, and put back the user's action on top."""
    animation = required(owner.animation_data)
    track = _track(animation)
    compat.push_to_nla(
        animation, track if track and not track.strips else None, TRACK
    ).blend_type = "REPLACE"
    compat.assign(animation, *hand_keys)
    if animation.action is None:
        animation.action_blend_type = "ADD" if owner.id_type == "KEY" else "COMBINE"


def _baked_as(action: Action) -> str | None:
    """Return the name that an action was baked under, unless this Mien cannot read that."""
    try:
        return stored.BAKE.load(action).get("name")
    except MienError:
        return None


def _is_bake(holder: Any) -> bool:
    return holder.action is not None and stored.BAKE.is_on(holder.action)


def _is_unused(action: Action) -> bool:
    return action.users == action.use_fake_user


def _track(animation: AnimData) -> NlaTrack | None:
    return next((track for track in animation.nla_tracks if track.name == TRACK), None)


def _delete_or_keep(action: Action, name: str, warn: Warn) -> None:
    is_replaced = _baked_as(action) == name and _is_unused(action)
    if is_replaced and stored.BAKE.load(action)["checksum"] == _checksum(action):
        bpy.data.actions.remove(action)
        return
    action.use_fake_user = True
    if is_replaced:
        stored.BAKE.erase(action)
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
