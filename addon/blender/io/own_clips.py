"""Finds the clips that a character came with, such as a walk, and reads them as they are."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import bpy
import numpy as np
from bpy.types import Action, FCurve, Key, Object, Scene
from mathutils import Matrix

from ...jobs import Job
from ...maths import Floats
from ...model.motion import TRANSFORM_PATHS, WEIGHTS, Channel, Curve, KeyedClip, Node, Stance, keyed
from ..animation import bake_records, sampling, solo
from ..character import control_drivers
from ..character.character import Character
from ..character.controls import CONSTRAINT
from ..common import compat, drivers, fcurves, stored
from ..common.access import Animated, pose_bones, shape_keys_of
from ..common.timing import scene_fps
from ..common.usage import stashed_strips, users_of

_STASH = ("[Action Stash]", "NlaTrack")  # Blender's own names for tracks say nothing of a clip.


class Timing(NamedTuple):
    fps: float
    start: float  # The clip's time is 0 on this frame.


def timing_of(scene: Scene, action: Action) -> Timing:
    """Return an action's frame rate and first frame.

    An imported or baked action keeps the rate that it was made at, whatever the scene's is.
    """
    first, record = action.frame_range[0], bake_records.record_of(action)
    if imported := stored.IMPORTED.load(action):
        return Timing(
            imported["fps"], first if action.use_frame_range else min(imported["start"], first)
        )
    return Timing((record and record.fps) or scene_fps(scene), first)


def fits(owner: Animated, action: Action | None, slot: Any) -> bool:
    """Say whether most of what an action animates is there on this data-block."""
    holders = {curve.data_path.rpartition(".")[0] for curve in compat.slot_curves(action, slot)}
    if holders == {""} and action:  # Any object has a location, so only its own action will do.
        return owner in users_of([action])[action]
    return sum(bool(_resolved(owner, path)) for path in holders if path) > len(holders) / 2


def keys_in(cast: solo.Cast) -> set[str]:
    """Return the names of the shape keys that these actions ever move from 0."""
    return {
        key.name
        for owner, part in cast.items()
        for curve in (compat.slot_curves(*part) if isinstance(owner, Key) else ())
        if fcurves.keys_of(curve)[:, 1].any()
        if (key := _resolved(owner, curve.data_path.rpartition(".")[0]))
    }


def find(character: Character, objects: Sequence[Object]) -> dict[str, solo.Cast]:
    """Return each clip by name: those that an importer has left, and those made for its bones."""
    owners = _owners(character, objects)
    clips: dict[str, dict[Animated, tuple[Action | None, Any]]] = {}
    for owner in owners:
        for track, strip in stashed_strips(owner.animation_data):
            if (action := strip.action) and not stored.BAKE.is_on(action):
                # Before 4.4 a clip is an action for each data-block, on tracks of the clip's name.
                is_named = action.name.startswith(track.name[:40]) and not track.name.startswith(
                    _STASH
                )
                name = track.name if is_named else _clip_name(action, owners)
                clips.setdefault(name, {}).setdefault(owner, compat.assigned(strip))
    taken = {action for cast in clips.values() for action, _ in cast.values()}
    others = [action for action in bpy.data.actions if action not in taken]
    users_by_action = users_of(others) if others else {}
    for other in others:
        users = users_by_action[other]
        if other.asset_data or stored.BAKE.is_on(other) or (users and users.isdisjoint(owners)):
            continue
        for owner in owners if stored.IMPORTED.is_on(other) else filter(None, [character.armature]):
            if (part := compat.part_for(other, owner)) and _is_for(owner, *part, users):
                clips.setdefault(_clip_name(other, owners), {}).setdefault(owner, part)
    return dict(sorted(clips.items()))


def _owners(character: Character, objects: Sequence[Object]) -> list[Animated]:
    return [owner for owner in solo.owners(character, objects) if not stored.CONTROLS.is_on(owner)]


def _is_for(owner: Animated, action: Action, slot: Any, users: set[Any]) -> bool:
    if not stored.IMPORTED.is_on(action):
        curves = compat.slot_curves(action, slot)
        return any(curve.data_path.startswith("pose.") for curve in curves) and fits(
            owner, action, slot
        )
    # An FBX take is an action for each data-block, named after both.
    labelled = action.name.startswith(f"{owner.name}|")
    return labelled or owner in users or (not users and fits(owner, action, slot))


def _clip_name(action: Action, owners: Sequence[Animated]) -> str:
    """Return an action's name without what Blender's importers add to a clip's."""
    name = re.sub(r"\|(Base ?Layer|Layer0)$", "", action.name)
    for owner in owners:
        name = name.removeprefix(f"{owner.name}|")
    return name


def read(
    scene: Scene,
    character: Character,
    objects: Sequence[Object],
    stance: Stance,
    name: str,
    cast: solo.Cast,
) -> Job[KeyedClip]:
    """Return a clip with its own keys, or sampled where a game file could not play those."""
    actions = [action for action, _ in cast.values() if action]
    timings = [timing_of(scene, action) for action in actions]
    timing = Timing(timings[0].fps, min(other.start for other in timings))
    last = max(action.frame_range[1] for action in actions)
    seconds = (last - timing.start) / timing.fps
    if _is_plain(character, objects) and not any(action.use_frame_range for action in actions):
        curves = dict(_keyed_curves(objects, cast, stance, timing))
        if all(curves.values()):
            return KeyedClip(name, seconds, {at: curve for at, curve in curves.items() if curve})
    every = (curve for part in cast.values() for curve in compat.slot_curves(*part))
    frames = np.concatenate(
        [np.arange(timing.start, last), *(fcurves.keys_of(curve)[:, 0] for curve in every)]
    )
    frames = np.unique(np.clip([*frames, last], timing.start, last).round(3))
    with (
        solo.playing_only(character, objects, cast),
        control_drivers.muted(character, keys_in(cast)),
    ):
        motion = yield from sampling.scene_motion(scene, objects, frames.tolist())
    return keyed(name, replace(motion, times=(frames - frames[0]) / timing.fps), stance)


def _is_plain(character: Character, objects: Sequence[Object]) -> bool:
    """Say whether curves alone decide how the character moves, as in a game engine."""
    owners = _owners(character, objects)
    if not all(drivers.is_ours(curve) for owner in owners for curve in drivers.all_on(owner)):
        return False
    bones = [bone for obj in objects if obj.type == "ARMATURE" for bone in pose_bones(obj)]
    holders: list[Any] = [*objects, *bones]
    constraints = (constraint for holder in holders for constraint in holder.constraints)
    return all(constraint.name.startswith(CONSTRAINT) for constraint in constraints) and all(
        bone.bone.use_inherit_rotation
        and bone.bone.use_local_location
        and bone.bone.inherit_scale == "FULL"
        for bone in bones
    )


def _keyed_curves(
    objects: Sequence[Object], cast: solo.Cast, stance: Stance, timing: Timing
) -> Iterator[tuple[Channel, Curve | None]]:
    """Yield each channel with its curve, or with None if it has to be sampled."""
    for obj in objects:
        if (keys := shape_keys_of(obj)) in cast and keys:
            playing = (curve for curve in compat.slot_curves(*cast[keys]) if not curve.mute)
            curves = {curve.data_path: curve for curve in playing}
            columns = [curves.get(key.path_from_id("value")) for key in keys.key_blocks[1:]]
            if any(columns):
                channel = Channel(Node(obj.name), WEIGHTS)
                yield channel, _curve(columns, stance[channel], timing)
        groups: dict[str, dict[int, FCurve]] = {}
        for curve in compat.slot_curves(*cast.get(obj, (None, None))):
            if not curve.mute:
                groups.setdefault(curve.data_path, {})[curve.array_index] = curve
        for data_path, group in groups.items():
            holder_path, _, path = data_path.rpartition(".")
            holder = _resolved(obj, holder_path) if holder_path.startswith("pose.") else obj
            if holder is None or not path.startswith((*TRANSFORM_PATHS, "rotation_", "delta_")):
                continue
            channel = Channel(Node(obj.name, "" if holder == obj else holder.name), path)
            is_turned_so = path != "rotation_quaternion" or holder.rotation_mode == "QUATERNION"
            if (
                channel in stance
                and is_turned_so
                and (holder != obj or _is_in_parents_space(obj, objects))
            ):
                columns = [group.get(index) for index in range(len(stance[channel]))]
                yield channel, _curve(columns, stance[channel], timing)
            else:
                yield channel, None


def _is_in_parents_space(obj: Object, objects: Sequence[Object]) -> bool:
    plain = Matrix.LocRotScale(obj.location[:], obj.matrix_basis.to_quaternion(), obj.scale[:])
    return (
        (obj.parent is None or obj.parent in objects)
        and not any(obj.delta_rotation_euler[:])
        and np.allclose(
            np.array(obj.matrix_parent_inverse @ obj.matrix_basis), np.array(plain), atol=1e-5
        )
    )


def _curve(columns: list[FCurve | None], resting: Floats, timing: Timing) -> Curve | None:
    """Join F-curves that are all straight lines or all steps. A missing column stays at rest."""
    present = {i: curve for i, curve in enumerate(columns) if curve and len(curve.keyframe_points)}
    modes = {mode for curve in present.values() for mode in fcurves.interpolations(curve)}
    if (
        not present
        or (modes - {"LINEAR"} and modes - {"CONSTANT"})
        or any(curve.modifiers for curve in present.values())
    ):
        return None
    keys = {index: fcurves.keys_of(curve) for index, curve in present.items()}
    frames = np.unique(np.concatenate([rows[:, 0] for rows in keys.values()]))
    values = np.tile(resting, (len(frames), 1))
    for index, rows in keys.items():
        is_whole = len(rows) == len(frames)
        values[:, index] = rows[:, 1] if is_whole else [*map(present[index].evaluate, frames)]
    return Curve((frames - timing.start) / timing.fps, values, modes == {"CONSTANT"})


def _resolved(owner: Animated, path: str) -> Any:
    try:
        return owner.path_resolve(path)
    except ValueError:
        return None
