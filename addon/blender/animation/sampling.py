"""Reads a character's motion as Blender evaluates it, with its drivers, constraints and layers."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np
from bpy.types import Action, Key, Object, PoseBone, Scene, ShapeKey
from mathutils import Matrix

from ...errors import MienError, Warn
from ...jobs import Job
from ...maths import Floats, lengths
from ...model.binding import rotations_as_faps
from ...model.channels import RANGES
from ...model.clip import Clip
from ...model.motion import Motion
from ..character import posing
from ..character.character import Character
from ..common import compat
from ..common.access import Animated, of_class, pose_bones, required, shape_keys_of
from ..common.meshes import key_blocks
from ..common.timing import kept_frame, scene_fps
from . import bake_records, baked_actions, stale_bakes

_Sample = TypeVar("_Sample")
_STILL = 1e-5  # A matrix whose entries differ by less than this has not moved.


def sample_frames(
    scene: Scene,
    frames: Sequence[float],
    read: Callable[[], _Sample],
    prepare: Callable[[int], None] = lambda index: None,
) -> Job[list[_Sample]]:
    """Evaluate the scene on each frame, calling `prepare` before it and `read` after it."""
    samples = []
    with kept_frame(scene):
        for index, frame in enumerate(frames):
            yield index / len(frames)
            prepare(index)
            scene.frame_set(math.floor(frame), subframe=frame % 1)
            samples.append(read())
    return samples


@contextmanager
def meshes_at_rest(objects: Sequence[Object]) -> Iterator[None]:
    """Spare Blender deforming these meshes, while only their keys' values and bones are read."""
    switches: list[tuple[Any, str, bool]] = []
    for obj in objects:
        switches += [(obj, "show_only_shape_key", True)] * bool(shape_keys_of(obj))
        switches += [(modifier, "show_viewport", False) for modifier in obj.modifiers]
    changed = [(own, name, value) for own, name, value in switches if getattr(own, name) != value]
    try:
        for holder, name, value in changed:
            setattr(holder, name, value)
        yield
    finally:
        for holder, name, value in changed:
            setattr(holder, name, not value)


def scene_motion(
    scene: Scene,
    character: Character,
    frames: range,
    prepare: Callable[[int], None] = lambda index: None,
) -> Job[Motion]:
    keyed = [mesh for mesh in character.meshes if shape_keys_of(mesh)]
    blocks = [required(shape_keys_of(mesh)).key_blocks for mesh in keyed]
    bones = list(pose_bones(character.armature)) if character.armature else []
    objects = character.objects
    rests = np.array([obj.matrix_basis.inverted_safe() for obj in objects])

    def read() -> tuple[list[Any], Floats, Floats]:
        weights = [np.empty(len(own), np.float32) for own in blocks]
        for own, values in zip(blocks, weights, strict=True):
            own.foreach_get("value", values)
        bases = np.array([_evaluated_basis(bone) for bone in bones]).reshape(-1, 4, 4)
        return weights, bases, np.array([obj.matrix_basis for obj in objects])

    with meshes_at_rest(character.meshes):
        samples = yield from sample_frames(scene, frames, read, prepare)
    weights, bases, places = zip(*samples, strict=True)
    return Motion(
        np.arange(len(frames)) / scene_fps(scene),
        {
            mesh.name: dict(zip(key_blocks(mesh), np.array(rows, float).T, strict=True))
            for mesh, rows in zip(keyed, zip(*weights, strict=True), strict=True)
        },
        _posed(bones, np.array(bases)),
        _posed(objects, rests @ np.array(places)),
    )


def scene_clip(scene: Scene, character: Character, warn: Warn) -> Job[Clip]:
    """Return what the character does over the frame range, hand keys included, as channels."""
    if message := stale_bakes.playing_rate_warning(scene, character):
        warn(message)
    frames = range(scene.frame_start, scene.frame_end + 1)
    motion = yield from scene_motion(scene, character, frames)
    weights = {
        key: row for mesh in character.keyed for key, row in motion.weights[mesh.name].items()
    }
    rotations = {}
    for role, bone in character.bones.items():
        if (basis := motion.bones.get(bone.name)) is not None:
            axes, linear = posing.bone_axes(character, bone), basis[:, :3, :3]
            rotations[role] = axes.T @ (linear / lengths(linear.swapaxes(1, 2))[:, None]) @ axes
    # A key's slider may have been widened past what its channel allows.
    shapes = {
        name: np.clip(row, *RANGES[name])
        for name, row in character.binding.channels(weights).items()
    }
    return Clip(motion.times, shapes | rotations_as_faps(rotations, character.eye_gain))


def action_motion(scene: Scene, character: Character, action: Action) -> Job[Motion]:
    """Return what one action does by itself, over its own frames."""
    cast = {owner: baked_actions.action_and_slot_for(owner, action) for owner in owners(character)}
    if not any(own for own, _ in cast.values()):
        raise MienError(f"the action '{action.name}' does not animate this character")
    first, last = (round(end) for end in action.frame_range[:])
    with playing_only(character, cast):
        return (yield from scene_motion(scene, character, range(first, last + 1)))


def clip_motion(scene: Scene, character: Character, clip: Clip, start: int) -> Job[Motion]:
    """Return what a clip would do by itself if it were baked from frame `start`."""
    motion = _unevaluated(character, clip, list(posing.direct_targets(character, clip)))
    if not _has_drivers_or_constraints(character):
        return motion  # Evaluating would change nothing, and for many clips it takes far longer.

    targets = list(posing.targets(character, clip))

    def pose(index: int) -> None:
        for target in targets:
            if target.in_use:
                target.set(index)

    with playing_only(character, dict.fromkeys(owners(character), (None, None))):
        frames = range(start, start + len(clip.times))
        evaluated = yield from scene_motion(scene, character, frames, pose)
    # The body's standing pose is no part of the clip, or the clip could not play over a walk.
    bones = {
        name: track
        for name, track in evaluated.bones.items()
        if name in motion.bones or np.ptp(track, axis=0).max() > _STILL
    }
    return replace(evaluated, bones=bones, objects={})


def playing_name(character: Character) -> str | None:
    """Return a name for the animation that the character has in the scene, if it has any."""
    for owner in owners(character):
        if animation := owner.animation_data:
            strips = [strip for track in animation.nla_tracks for strip in track.strips]
            actions = [baked_actions.assigned_bake(owner), animation.action]
            if action := next(filter(None, actions + [strip.action for strip in strips]), None):
                record = bake_records.record_of(action)
                return record.name if record and character.controls else action.name
    return None


def owners(character: Character) -> list[Animated]:
    keys = map(shape_keys_of, (character.face, *character.meshes))
    controls = character.controls.object if character.controls else None
    every = dict.fromkeys([controls, *keys, character.armature])
    return [owner for owner in every if owner and not owner.library]


def _has_drivers_or_constraints(character: Character) -> bool:
    animations = (owner.animation_data for owner in owners(character))
    bones = pose_bones(character.armature) if character.armature else ()
    has_drivers = any(len(animation.drivers) for animation in animations if animation)
    return has_drivers or any(len(bone.constraints) for bone in bones)


def _evaluated_basis(bone: PoseBone) -> Matrix:
    rest, posed = bone.bone.matrix_local, bone.matrix
    if parent := bone.parent:
        rest = parent.bone.matrix_local.inverted() @ rest
        posed = parent.matrix.inverted_safe() @ posed
    return rest.inverted() @ posed


def _posed(things: Sequence[Object | PoseBone], matrices: Floats) -> dict[str, Floats]:
    tracks = zip(things, matrices.swapaxes(0, 1), strict=True)
    return {
        thing.name: track for thing, track in tracks if np.abs(track - np.eye(4)).max() > _STILL
    }


@contextmanager
def playing_only(
    character: Character, cast: dict[Animated, tuple[Action | None, Any]]
) -> Iterator[None]:
    """Have each owner play just this action and slot from a neutral face, and then put all back."""
    before: list[tuple[Any, ...] | None] = []
    with posing.kept_pose(character):
        try:
            for owner, part in cast.items():
                had = owner.animation_data
                before.append(
                    (*compat.assigned(had), had.use_nla, had.action_blend_type) if had else None
                )
                animation = required(owner.animation_data_create())
                compat.assign(animation, *part)
                animation.use_nla, animation.action_blend_type = False, "REPLACE"
            posing.apply_alone(character, Clip.of_pose({}))
            yield
        finally:
            for owner, state in zip(cast, before, strict=False):
                if state:
                    compat.assign(animation := required(owner.animation_data), *state[:2])
                    animation.use_nla, animation.action_blend_type = state[2:]
                else:
                    owner.animation_data_clear()


def _unevaluated(character: Character, clip: Clip, targets: list[posing.Target]) -> Motion:
    count = len(clip.times)
    by_owner = {
        shape_keys_of(mesh): {
            name: np.full(count, key.value) for name, key in key_blocks(mesh).items()
        }
        for mesh in character.meshes
    }
    bones: dict[str, Floats] = {}
    for target in targets:
        if isinstance(target.holder, ShapeKey):
            by_owner[of_class(target.owner, Key)][target.holder.name] = np.resize(
                target.values, count
            )
        elif target.in_use:
            basis = bones.setdefault(target.holder.name, np.tile(np.eye(4), (count, 1, 1)))
            if target.turns is None:
                basis[:, :3, 3] = target.values
            else:
                basis[:, :3, :3] = target.turns
    weights = {mesh.name: by_owner[shape_keys_of(mesh)] for mesh in character.meshes}
    return Motion(clip.times, weights, bones, {})
