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
    NodeTree,
    Scene,
    World,
)

# From 4.4 one action animates many data-blocks, each in a slot of its own.
HAS_SLOTS = bpy.app.version >= (4, 4)


def node_tree(owner: Material | World) -> NodeTree:
    if bpy.app.version < (5, 0):
        owner.use_nodes = True
    return owner.node_tree


def assign_new_curves(action: Action, owner: ID) -> Any:
    """Make `action` animate `owner`, and return the collection for its curves."""
    animation = owner.animation_data_create()
    animation.action = action
    if not HAS_SLOTS:
        return action.fcurves
    label = owner.user.name if owner.id_type == "KEY" else owner.name
    animation.action_slot = action.slots.new(owner.id_type, label)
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
        _use_same_slot(strip, added.strips.new(strip.name, int(strip.frame_start), strip.action))
    target.action = source.action
    _use_same_slot(source, target)
    for driver in source.drivers:
        target.drivers.from_existing(src_driver=driver)


def _use_same_slot(source: Any, target: Any) -> None:
    if HAS_SLOTS and source.action_slot:
        target.action_slot = source.action_slot


def push_to_nla(owner: ID) -> None:
    """Move the owner's action to a new NLA track, where it goes on playing."""
    animation = owner.animation_data
    track = animation.nla_tracks.new()
    track.name = animation.action.name
    strip = track.strips.new(track.name, int(animation.action.frame_range[0]), animation.action)
    strip.frame_start_ui = animation.action.frame_range[0]
    strip.blend_type, strip.extrapolation = (
        animation.action_blend_type,
        animation.action_extrapolation,
    )
    _use_same_slot(animation, strip)
    animation.action = None


def set_file_format(settings: ImageFormatSettings, file_format: str) -> None:
    if hasattr(settings, "media_type"):
        settings.media_type = "VIDEO" if file_format == "FFMPEG" else "IMAGE"
    settings.file_format = file_format


def strips_of(scene: Scene) -> Any:
    editor = scene.sequence_editor_create()
    return editor.strips if hasattr(editor, "strips") else editor.sequences
