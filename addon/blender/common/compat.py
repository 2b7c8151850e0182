"""Everything that differs between Blender 4.2 and 5.x."""

from typing import Any

import bpy
from bpy.types import (
    ID,
    Action,
    AnimData,
    FCurve,
    ImageFormatSettings,
    Material,
    NlaStrip,
    NlaTrack,
    NodeTree,
    Scene,
    World,
)

# From 4.4 one action animates many data-blocks, each in a slot of its own.
HAS_SLOTS = bpy.app.version >= (4, 4)
_STRIP = bpy.types.Strip if HAS_SLOTS else bpy.types.Sequence
STRIP_START = "content_start" if "content_start" in _STRIP.bl_rna.properties else "frame_start"


def node_tree(owner: Material | World) -> NodeTree:
    if bpy.app.version < (5, 0):
        owner.use_nodes = True
    return owner.node_tree


def label_of(owner: ID) -> str:
    """Shape keys go by their mesh's name."""
    return owner.user.name if owner.id_type == "KEY" else owner.name


def assign_new_curves(action: Action, owner: ID) -> Any:
    """Make `action` animate `owner`, and return the collection for its curves."""
    animation = owner.animation_data_create()
    animation.action = action
    if not HAS_SLOTS:
        return action.fcurves
    animation.action_slot = action.slots.new(owner.id_type, label_of(owner))
    if not action.layers:
        action.layers.new("Layer").strips.new(type="KEYFRAME")
    return action.layers[0].strips[0].channelbag(animation.action_slot, ensure=True).fcurves


def curves_of(action: Action) -> list[FCurve]:
    if not HAS_SLOTS:
        return list(action.fcurves)
    strips = [strip for layer in action.layers for strip in layer.strips]
    return [curve for strip in strips for bag in strip.channelbags for curve in bag.fcurves]


def copy_animation(source: AnimData, target: AnimData) -> None:
    strips = [
        (track, strip) for track in source.nla_tracks for strip in track.strips if strip.action
    ]
    for track, strip in strips:
        added = target.nla_tracks.new()
        added.name, added.mute = track.name, track.mute
        copy = added.strips.new(strip.name, int(strip.frame_start), strip.action)
        copy.blend_type = strip.blend_type
        _use_same_slot(strip, copy)
        # A new strip is measured before it has a slot, and may come out one frame long.
        copy.action_frame_end, copy.action_frame_start = (
            strip.action_frame_end,
            strip.action_frame_start,
        )
    target.action, target.action_blend_type = source.action, source.action_blend_type
    _use_same_slot(source, target)
    for driver in source.drivers:
        target.drivers.from_existing(src_driver=driver)


def _use_same_slot(source: Any, target: Any) -> None:
    if HAS_SLOTS and source.action_slot:
        target.action_slot = source.action_slot


def assigned(animation: AnimData) -> tuple[Action | None, Any]:
    """The action, and its slot where there are slots."""
    return animation.action, animation.action_slot if HAS_SLOTS else None


def assign(animation: AnimData, action: Action | None, slot: Any) -> None:
    animation.action = action
    if slot:
        animation.action_slot = slot


def played_curves(holder: AnimData | NlaStrip | None) -> list[FCurve]:
    """Those of its action that are for its own data-block."""
    action, slot = assigned(holder) if holder else (None, None)
    if action is None or not HAS_SLOTS:
        return list(action.fcurves) if action else []
    strips = [strip for layer in action.layers for strip in layer.strips] if slot else []
    return [curve for strip in strips if (bag := strip.channelbag(slot)) for curve in bag.fcurves]


def split_foreign_slots(action: Action, owners: list[ID]) -> None:
    """Blender puts an object's first keyframes into the action of its shape keys. This gives such
    an object an action of its own."""
    for slot in list(action.slots) if HAS_SLOTS else ():
        guests = [user for user in slot.users() if user not in owners and _is_keyed(user, owners)]
        if guests and guests[0].animation_data.action == action:
            own = action.copy()
            own.name, own.use_fake_user = f"{guests[0].name}Action", False
            own.id_properties_clear()
            for other in [other for other in own.slots if other.handle != slot.handle]:
                own.slots.remove(other)
            assign(guests[0].animation_data, own, own.slots[0])
            action.slots.remove(slot)


def _is_keyed(user: ID, owners: list[ID]) -> bool:
    return getattr(getattr(user, "data", None), "shape_keys", None) in owners


def push_to_nla(owner: ID, track: NlaTrack | None = None, name: str | None = None) -> NlaStrip:
    """Move the owner's action to an NLA track, by default a new one, where it goes on playing."""
    animation, action = owner.animation_data, owner.animation_data.action
    if track is None:
        track = animation.nla_tracks.new()
        track.name = name or action.name
    strip = track.strips.new(action.name, int(action.frame_range[0]), action)
    strip.frame_start_ui = action.frame_range[0]
    strip.blend_type, strip.extrapolation = (
        animation.action_blend_type,
        animation.action_extrapolation,
    )
    _use_same_slot(animation, strip)
    strip.action_frame_end = max(action.frame_range[1], action.frame_range[0] + 1)
    animation.action = None
    return strip


def set_file_format(settings: ImageFormatSettings, file_format: str) -> None:
    if hasattr(settings, "media_type"):
        settings.media_type = "VIDEO" if file_format == "FFMPEG" else "IMAGE"
    settings.file_format = file_format


def strips_of(scene: Scene) -> Any:
    editor = scene.sequence_editor_create()
    return editor.strips if hasattr(editor, "strips") else editor.sequences


def strip_frames(strip: Any) -> tuple[float, float, float]:
    """Where its sound begins, and the first frame of what is left of it and the one after."""
    if STRIP_START == "content_start":
        return strip.content_start - strip.content_trim_start, strip.left_handle, strip.right_handle
    return (
        strip.frame_start - strip.animation_offset_start,
        strip.frame_final_start,
        strip.frame_final_end,
    )


def show_in_sequencer(scene: Scene) -> None:
    """From 5.0 a workspace's sequencer has a scene of its own, or none."""
    for workspace in bpy.data.workspaces:
        if getattr(workspace, "sequencer_scene", scene) is None:
            workspace.sequencer_scene = scene


def mono_mixdown(scene: Scene, rate: int) -> dict[str, object]:
    """Settings for the mixdown operator, which before 4.3 takes them from the scene."""
    scene.render.ffmpeg.audio_mixrate, scene.render.ffmpeg.audio_channels = rate, "MONO"
    takes_them = "mixrate" in bpy.ops.sound.mixdown.get_rna_type().properties
    return {"mixrate": rate, "channels": "MONO"} if takes_them else {}
