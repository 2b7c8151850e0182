"""Writes a clip as F-curves in a named action, without losing any action of the user's."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass

import bpy
import numpy as np
from bpy.types import ID, Action, FCurve, Scene

from ..behaviour.mixer import perform
from ..errors import Warn
from ..face.clip import Clip
from ..face.thinning import Keys, thin
from ..face.timeline import Timeline
from . import versions
from .character import Character
from .posing import Target, animation_owners, obstacles, targets

WEIGHT_TOLERANCE, ROTATION_TOLERANCE = 0.008, 0.001
# On a baked action: the name asked for, and a checksum by which later edits are noticed.
_BAKE = "mien_bake"
_ALIGNED = bpy.types.Keyframe.bl_rna.properties["handle_left_type"].enum_items["ALIGNED"].value


@dataclass(frozen=True)
class Options:
    name: str
    start: int | None = None  # the scene's first frame, unless given
    constraints: bool = True
    set_range: bool = True


def scene_fps(scene: Scene) -> float:
    return scene.render.fps / scene.render.fps_base


def bake_scripts(
    scene: Scene, character: Character, scripts: Sequence[Timeline], options: Options, warn: Warn
) -> Action:
    clip = perform(scripts, scene_fps(scene), options.constraints)
    start = scene.frame_start if options.start is None else options.start
    action = bake(character, clip, options.name, start, warn)
    if options.set_range:
        scene.frame_start = min(scene.frame_start, start)
        scene.frame_end = start + len(clip.times) - 1
    return action


def bake(character: Character, clip: Clip, name: str, start: int, warn: Warn) -> Action:
    """Bake a clip with a value on every frame, from frame `start`. Returns the face's action."""
    character.require_editable()
    everything = list(targets(character, clip))
    in_use = [target for target in everything if target.in_use]
    for message in dict.fromkeys(obstacles(character, in_use)):
        warn(message)
    if unshown := character.binding.unshown(clip.channels):
        warn(f"this character has nothing to show {', '.join(unshown)} with")
    if not clip.channels:
        warn("nothing moves in this animation")

    owners = animation_owners(character)
    _clear_the_way(owners, name, warn)
    for target in everything:
        target.set(0)
    columns = [
        (target, index)
        for target in in_use
        for index in range(target.values.shape[1])
        if target.values[:, index].round(6).any() or target.name != "rotation_euler"
    ]
    tracks = np.array([target.values[:, index] for target, index in columns])
    tolerances = np.array([_tolerance(target) for target, _ in columns])
    thinned = thin(tracks.reshape(len(columns), len(clip.times)), tolerances)

    actions: list[Action] = []
    for owner in owners:
        own = [
            (*column, keys)
            for column, keys in zip(columns, thinned, strict=True)
            if column[0].owner == owner
        ]
        if actions and not own:
            continue
        if not actions or not versions.HAS_SLOTS:
            label = owner.user.name if owner.id_type == "KEY" else owner.name
            actions.append(bpy.data.actions.new(f"{name} ({label})" if actions else name))
        curves = versions.assign_new_curves(actions[-1], owner)
        for target, index, keys in own:
            _fill(curves.new(target.path, index=index), keys, start)
    for action in actions:
        action[_BAKE] = {"version": 1, "name": name, "checksum": _checksum(action)}
    return actions[0]


def _tolerance(target: Target) -> float:
    return WEIGHT_TOLERANCE if target.name == "value" else ROTATION_TOLERANCE


def _fill(curve: FCurve, keys: Keys, start: int) -> None:
    """Handles a third of the way to the next key make the Bezier the cubic that was fitted."""
    points = np.column_stack([keys.frames + start, keys.values])
    thirds = np.pad(np.diff(keys.frames) / 3, 1, constant_values=1.0)[:, None]
    heading = np.column_stack([np.ones(len(points)), keys.slopes])
    curve.keyframe_points.add(len(points))
    for side, reach in (("left", -thirds[:-1]), ("right", thirds[1:])):
        curve.keyframe_points.foreach_set(f"handle_{side}_type", [_ALIGNED] * len(points))
        handles = (points + heading * reach).astype(np.float32)
        curve.keyframe_points.foreach_set(f"handle_{side}", handles.ravel())
    curve.keyframe_points.foreach_set("co", points.astype(np.float32).ravel())
    curve.update()


def _checksum(action: Action) -> str:
    total = 0
    for curve in versions.curves_of(action):
        total = zlib.crc32(f"{curve.data_path} {len(curve.modifiers)}".encode(), total)
        numbers = np.empty(2 * len(curve.keyframe_points), dtype=np.float32)
        for name in ("co", "handle_left", "handle_right"):
            curve.keyframe_points.foreach_get(name, numbers)
            total = zlib.crc32(numbers.tobytes(), total)
        modes = np.empty(len(curve.keyframe_points), dtype=np.int32)
        curve.keyframe_points.foreach_get("interpolation", modes)
        total = zlib.crc32(modes.tobytes(), total)
    return f"{total:08x}"


def _clear_the_way(owners: list[ID], name: str, warn: Warn) -> None:
    """Take off the present actions. Only an unedited bake of the same name is deleted."""
    taken_off: dict[Action, None] = {}
    for owner in owners:
        animation = owner.animation_data
        if animation and animation.use_tweak_mode:
            animation.use_tweak_mode = False
        if animation and (action := animation.action):
            if _BAKE in action:
                animation.action = None
                taken_off[action] = None
            else:
                versions.push_to_nla(owner)
                warn(f"your action '{action.name}' now plays from an NLA track, under the bake")
    for action in bpy.data.actions:
        if (
            _BAKE in action
            and action[_BAKE]["name"] == name
            and action.users == action.use_fake_user
        ):
            taken_off[action] = None
    for action in taken_off:
        is_unused = action.users == action.use_fake_user
        is_same_bake = action[_BAKE]["name"] == name
        if is_same_bake and is_unused and action[_BAKE]["checksum"] == _checksum(action):
            bpy.data.actions.remove(action)
            continue
        action.use_fake_user = True
        if is_same_bake and is_unused:
            del action[_BAKE]
            action.name += " (edited)"
            warn(f"the last bake had been edited, and is kept as '{action.name}'")
