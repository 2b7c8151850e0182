"""Hides the differences between Blender 4.2 and 5.x. The type stubs describe only the newest."""

import math
from collections.abc import Callable
from typing import Any, Literal

import bpy
from bpy.types import (
    ID,
    Action,
    AnimData,
    FCurve,
    ImageFormatSettings,
    Key,
    Material,
    NlaStrip,
    NlaTrack,
    NodeTree,
    Object,
    Scene,
    World,
)

from .access import Animated, required, shape_keys_of

# From 4.4 one action animates many data-blocks, each in a slot of its own.
_HAS_SLOTS = bpy.app.version >= (4, 4)
_STRIP = getattr(bpy.types, "Strip" if _HAS_SLOTS else "Sequence")
STRIP_START = "content_start" if "content_start" in _STRIP.bl_rna.properties else "frame_start"


def node_tree(owner: Material | World) -> NodeTree:
    if bpy.app.version < (5, 0):
        owner.use_nodes = True
    return required(owner.node_tree)


def label_of(owner: Animated) -> str:
    """Return an object's name, or for shape keys, that of their mesh."""
    return owner.user.name if isinstance(owner, Key) else owner.name


def action_for(owner: Animated, name: str, first: Action | None) -> Action:
    """Return the action to bake `owner` into, given that of the bake's first owner, if any.

    Before 4.4 an action animates one data-block, so each later owner gets a companion action.
    """
    if first is None:
        return bpy.data.actions.new(name)
    return first if _HAS_SLOTS else bpy.data.actions.new(f"{name} ({label_of(owner)})")


def assign_new_curves(action: Action, owner: Animated) -> Any:
    """Make `action` animate `owner`, and return what holds its `fcurves` and `groups`."""
    animation = required(owner.animation_data_create())
    animation.action = action
    if not _HAS_SLOTS:
        return action
    animation.action_slot = action.slots.new(owner.id_type, label_of(owner))
    if not action.layers:
        action.layers.new("Layer").strips.new(type="KEYFRAME")
    return _keyframe_strips(action)[0].channelbag(animation.action_slot, ensure=True)


def curves_of(action: Action) -> list[FCurve]:
    if not _HAS_SLOTS:
        return list(_legacy(action).fcurves)
    bags = (bag for strip in _keyframe_strips(action) for bag in strip.channelbags)
    return [curve for bag in bags for curve in bag.fcurves]


def played_curves(holder: AnimData | NlaStrip | None) -> list[FCurve]:
    """Return the curves of a holder's action that animate the holder's own data-block."""
    return slot_curves(*assigned(holder)) if holder else []


def slot_curves(action: Action | None, slot: Any) -> list[FCurve]:
    if action is None or not _HAS_SLOTS:
        return curves_of(action) if action else []
    bags = (strip.channelbag(slot) for strip in _keyframe_strips(action)) if slot else ()
    return [curve for bag in bags if bag for curve in bag.fcurves]


def part_for(action: Action, owner: Animated) -> tuple[Action, Any] | None:
    """Return the action with its slot for `owner`, if it animates that kind of data-block."""
    if not _HAS_SLOTS:
        return (action, None) if _legacy(action).id_root == owner.id_type else None
    slots = [slot for slot in action.slots if slot.target_id_type == owner.id_type]
    slots.sort(key=lambda slot: slot.name_display != label_of(owner))
    return (action, slots[0]) if slots else None


def _legacy(action: Action) -> Any:
    return action


def _keyframe_strips(action: Action) -> list[Any]:
    return [strip for layer in action.layers for strip in layer.strips]


def copy_animation(source: AnimData, target: AnimData, with_drivers: bool = True) -> None:
    for track in source.nla_tracks:
        for strip in (strip for strip in track.strips if strip.action):
            added = target.nla_tracks.new()
            added.name, added.mute = track.name, track.mute
            copy = added.strips.new(strip.name, int(strip.frame_start), required(strip.action))
            copy.blend_type = strip.blend_type
            _use_same_slot(strip, copy)
            # A new strip is measured before it has a slot, and may come out one frame long.
            copy.action_frame_end = strip.action_frame_end
            copy.action_frame_start = strip.action_frame_start
    target.action, target.action_blend_type = source.action, source.action_blend_type
    _use_same_slot(source, target)
    for driver in source.drivers if with_drivers else ():
        target.drivers.from_existing(src_driver=driver)


def _use_same_slot(source: AnimData | NlaStrip, target: AnimData | NlaStrip) -> None:
    if _HAS_SLOTS and source.action_slot:
        target.action_slot = source.action_slot


def assigned(holder: AnimData | NlaStrip) -> tuple[Action | None, Any]:
    """Return the action, and its slot where there are slots."""
    return holder.action, holder.action_slot if _HAS_SLOTS else None


def assign(animation: AnimData, action: Action | None, slot: Any) -> None:
    animation.action = action
    if slot:
        animation.action_slot = slot


def split_foreign_slots(action: Action, owners: list[Animated]) -> None:
    """Move a mesh object's own keyframes out of a bake, into an action of their own.

    From 4.4 Blender puts an object's first keyframes into the action of its shape keys.
    """
    for slot in list(action.slots) if _HAS_SLOTS else ():
        user = next((user for user in slot.users() if _owns_keys_in(user, owners)), None)
        if isinstance(user, Object) and required(user.animation_data).action == action:
            copy = required(action.copy())
            copy.name, copy.use_fake_user = f"{user.name}Action", False
            copy.id_properties_clear()
            for other in [other for other in copy.slots if other.handle != slot.handle]:
                copy.slots.remove(other)
            assign(required(user.animation_data), copy, copy.slots[0])
            action.slots.remove(slot)


def _owns_keys_in(user: ID, owners: list[Animated]) -> bool:
    return isinstance(user, Object) and shape_keys_of(user) in owners


def push_to_nla(
    animation: AnimData, track: NlaTrack | None = None, name: str | None = None
) -> NlaStrip:
    """Move the active action to an NLA track, by default a new one, where it goes on playing."""
    action = required(animation.action)
    if track is None:
        track = animation.nla_tracks.new()
        track.name = name or action.name
    first, last = action.frame_range[:]
    strip = add_strip(animation, track, first, max(last, first + 1))
    strip.blend_type = animation.action_blend_type
    strip.extrapolation = animation.action_extrapolation
    animation.action = None
    return strip


def add_strip(animation: AnimData, track: NlaTrack, first: float, last: float) -> NlaStrip:
    """Add a strip that plays these frames of the active action, on the same frames."""
    action = required(animation.action)
    strip = track.strips.new(action.name, math.floor(first), action)
    _use_same_slot(animation, strip)
    # A new strip is measured before it has a slot, and may then cover other frames.
    strip.action_frame_end, strip.action_frame_start = last, first
    strip.action_frame_end, strip.frame_start_ui = last, first
    return strip


def set_file_format(
    settings: ImageFormatSettings, file_format: Literal["PNG", "JPEG", "FFMPEG"]
) -> None:
    if hasattr(settings, "media_type"):
        settings.media_type = "VIDEO" if file_format == "FFMPEG" else "IMAGE"
    settings.file_format = file_format


def strips_of(scene: Scene) -> Any:
    return getattr(scene.sequence_editor_create(), "strips" if _HAS_SLOTS else "sequences")


def all_strips_of(scene: Scene) -> Any:
    return getattr(scene.sequence_editor, "strips_all" if _HAS_SLOTS else "sequences_all")


def strips_beside(scene: Scene, strip: Any) -> Any:
    """Return the collection that a strip is in, which may be a meta strip's."""
    meta = strip.parent_meta()
    return getattr(meta, "strips" if _HAS_SLOTS else "sequences") if meta else strips_of(scene)


def retiming_frames(strip: Any) -> list[int]:
    """Return the frames of a sound strip's retiming keys. Before 4.4 Python cannot see them."""
    return [key.timeline_frame for key in getattr(strip, "retiming_keys", ())]


def is_end_trimmed(strip: Any) -> bool:
    """Say whether a frame or more is cut from the end. Blender itself trims a part of one."""
    if STRIP_START == "content_start":
        return abs(strip.right_handle_offset) >= 1 or strip.content_trim_end != 0
    return abs(strip.frame_offset_end) >= 1 or strip.animation_offset_end != 0


def untrim(strip: Any) -> None:
    """Have a strip play all of its sound. Setting a trim makes Blender measure that anew."""
    if retiming_frames(strip):
        strip.retiming_keys.reset()
    names = ("content_trim_start", "content_trim_end", "left_handle_offset", "right_handle_offset")
    if STRIP_START != "content_start":
        names = (
            "animation_offset_start",
            "animation_offset_end",
            "frame_offset_start",
            "frame_offset_end",
        )
    for name in names:
        setattr(strip, name, 0)


def strip_frames(strip: Any) -> tuple[float, float, float]:
    """Return the frame on which a strip's sound begins, its first frame, and the one after it."""
    if STRIP_START == "content_start":
        return strip.content_start - strip.content_trim_start, strip.left_handle, strip.right_handle
    return (
        strip.frame_start - strip.animation_offset_start,
        strip.frame_final_start,
        strip.frame_final_end,
    )


def show_in_sequencer(scene: Scene) -> None:
    """Give the scene to sequencers that show none. From 5.0 they have a scene of their own."""
    for workspace in bpy.data.workspaces:
        if getattr(workspace, "sequencer_scene", scene) is None:
            workspace.sequencer_scene = scene


def layered_property(read: Callable[..., Any], write: Callable[..., Any], name: str) -> Any:
    """Return the callbacks for a number that is stored unless `read` or `write` say otherwise.

    `read` returns None to use the stored value, and `write` returns False to have it stored.
    """

    def shown(group: Any, kept: float, is_set: bool = True) -> float:
        return kept if (value := read(group, name)) is None else value

    def changed(group: Any, value: float, kept: float, is_set: bool) -> float:
        return kept if write(group, name, value) else value

    def store(group: Any, value: float) -> None:
        if not write(group, name, value):
            group[name] = value

    if bpy.app.version >= (5, 0):
        return {"get_transform": shown, "set_transform": changed}
    return {"get": lambda group: shown(group, group.get(name, 0.0)), "set": store}


def unset(group: Any, name: str) -> None:
    """Put a property of a group back to its default."""
    # Before 5.0 `property_unset` passes over a property that has its own getter.
    group.property_unset(name)
    group.pop(name, None)


def remove_property(holder: Any, name: str) -> None:
    """Remove a custom property, if it is there."""
    # Blender 5 keeps a hidden twin of each custom property in an older file.
    holder.pop(name, None)
    if twins := bpy.app.version >= (5, 0) and holder.bl_system_properties_get():
        twins.pop(name, None)


def clear_addon_settings(holder: Any) -> None:
    """Remove what add-ons keep on a data-block or bone. Before 5.0 those were properties."""
    if settings := bpy.app.version >= (5, 0) and holder.bl_system_properties_get():
        for name in [*settings.keys()]:
            del settings[name]


def gltf_clips_by_track() -> dict[str, Any]:
    """Return the glTF exporter's setting for that. Before 4.4 it knew no other way."""
    return {"export_merge_animation": "NLA_TRACK"} if _HAS_SLOTS else {}
