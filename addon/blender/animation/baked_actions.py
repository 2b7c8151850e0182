"""Assigns baked actions, and takes them off again."""

import math
from contextlib import suppress
from typing import Any

from bpy.types import (
    Action,
    AnimData,
    FCurve,
    NlaStrip,
    NlaTrack,
    Object,
    PoseBone,
    Scene,
    ShapeKey,
)
from mathutils import Matrix

from ...errors import Warn
from ..character.character import Character
from ..common import compat, ownership, stored
from ..common.access import Animated, required, shape_keys_of
from ..common.timing import scene_fps
from . import bake_records

TRACK = "Mien"


def bake_holder(owner: Animated) -> Any:
    """Return the animation data or the NLA strip that plays a bake on `owner`."""
    if (animation := owner.animation_data) is None:
        return None
    holders = [animation, *(strip for _, strip in _bake_strips(animation))]
    return next(filter(_is_bake, holders), None)


def _tracks(animation: AnimData) -> list[NlaTrack]:
    """Return Mien's tracks, less any from a library that the shot has switched off."""
    named = (track for track in animation.nla_tracks if track.name.partition(".")[0] == TRACK)
    return [track for track in named if not (track.mute and _is_from_library(track))]


def _is_from_library(track: NlaTrack) -> bool:
    """Say whether a track is linked. Blender forgets any change to its strips."""
    return bool(required(track.id_data).override_library) and track.is_override_data


def _bake_strips(animation: AnimData) -> list[tuple[NlaTrack, NlaStrip]]:
    """Return the strips that Mien has made. A bake that the user has pushed down is theirs."""
    return [
        (track, strip)
        for track in _tracks(animation)
        for strip in track.strips
        if _is_bake(strip) and not strip.mute
        if (record := bake_records.record_of(strip.action)) is None or record.is_layered
    ]


def assigned_bake(owner: Animated) -> Action | None:
    return holder.action if (holder := bake_holder(owner)) else None


def assigned_bake_curves(owner: Animated) -> list[FCurve]:
    return compat.played_curves(bake_holder(owner))


def is_main_bake(action: Action) -> bool:
    """Say whether it is a bake, and not one's companion for another data-block."""
    return (record := bake_records.record_of(action)) is not None and record.part is None


def action_and_slot_for(owner: Animated, action: Action) -> tuple[Action | None, Any]:
    """Return the action and slot, of this action or its companions, that animate `owner`."""
    companions = bake_records.companions(action)
    choices = companions.get(compat.label_of(owner)), action, *companions.values()
    return next(filter(None, (compat.part_for(one, owner) for one in choices if one)), (None, None))


def is_edited(owner: Animated) -> bool:
    """Say whether the user has changed the bake that plays here, or its strip."""
    holder = bake_holder(owner)
    is_moved = isinstance(holder, NlaStrip) and ownership.is_nla_strip_edited(holder)
    return is_moved or (holder is not None and bake_records.is_edited(holder.action))


def take_off_bake(owners: list[Animated], warn: Warn) -> list[Action]:
    """Take off the present bake, and return its actions."""
    taken_off: dict[Action, None] = {}
    for owner in owners:
        if (animation := owner.animation_data) is None:
            continue
        if animation.use_tweak_mode:
            animation.use_tweak_mode = False
        for action in unassign_bakes(animation, warn, keep_track=stored.CONTROLS.is_on(owner)):
            _reset_animated(owner, action)
            taken_off[action] = None
    for action in taken_off:
        compat.split_foreign_slots(action, owners)
    return [*taken_off]


def unassign_bakes(animation: AnimData, warn: Warn, keep_track: bool = False) -> list[Action]:
    """Take the bakes off this animation data, and return them."""
    actions = []
    for track in filter(_is_from_library, _tracks(animation)):
        track.mute = True
    for track, strip in _bake_strips(animation):
        actions.append(required(strip.action))
        if ownership.is_nla_strip_edited(strip):
            strip.mute = True
            warn(f"you had changed the NLA strip '{strip.name}', so it is kept, and muted")
        else:
            track.strips.remove(strip)
    for track in () if keep_track else _tracks(animation):
        if not track.strips:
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


def push_bake_to_nla(owner: Animated, hand_keys: tuple[Action | None, Any]) -> NlaStrip:
    """Move the new bake to Mien's NLA track, and put back the user's action on top."""
    animation = required(owner.animation_data)
    empty = next((track for track in _tracks(animation) if not track.strips), None)
    is_body = isinstance(owner, Object) and not stored.CONTROLS.is_on(owner)
    has_action = any(track.strips for track in animation.nla_tracks if track.name != TRACK)
    blend: Any = "COMBINE" if is_body and has_action else "REPLACE"
    (strip := compat.push_to_nla(animation, empty, TRACK)).blend_type = blend
    compat.assign(animation, *hand_keys)
    if animation.action is None and not stored.CONTROLS.is_on(owner):
        animation.action_blend_type = "ADD" if owner.id_type == "KEY" else "COMBINE"
    return strip


def make_way(owner: Animated) -> None:
    """Move a bake that is the active action to Mien's track, where the next bake will find it."""
    if (animation := owner.animation_data) and _is_bake(animation):
        action = required(animation.action)
        stored.BAKE.save(action, stored.BAKE.load(action) | {"is_layered": True})
        compat.push_to_nla(animation, None, TRACK)


def playing_bake(character: Character) -> Action | None:
    """Return the bake that the face plays."""
    owner = character.controls.object if character.controls else shape_keys_of(character.face)
    return assigned_bake(owner) if owner else None


def rate_fault(scene: Scene, character: Character) -> str | None:
    """Say what is wrong, if the scene's frame rate has changed since the character's bake."""
    action, fps = playing_bake(character), scene_fps(scene)
    record = bake_records.record_of(action)
    if action is None or record is None or math.isclose(record.fps or fps, fps, rel_tol=1e-4):
        return None
    return (
        f"'{action.name}' was baked at {record.fps:.4g} frames a second, and the scene now runs at "
        f"{fps:.4g}, so it plays at the wrong speed and out of step with its sound; bake again"
    )


def _is_bake(holder: Any) -> bool:
    return holder.action is not None and stored.BAKE.is_on(holder.action)
