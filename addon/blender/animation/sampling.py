"""A character's motion as plain arrays for export: from the scene, an action, or a clip."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from bpy.types import Action, Scene
from mathutils import Matrix

from ...errors import MienError
from ...formats.gltf_clips import Motion
from ...jobs import Job
from ...maths import Floats
from ...model.clip import Clip
from ..character import posing
from ..character.character import Character
from ..common import compat, timing
from ..common.meshes import key_blocks
from ..common.timing import scene_fps
from . import baked_actions


def _owners(character: Character) -> list[Any]:
    keys = (mesh.data.shape_keys for mesh in character.meshes)
    return [
        owner
        for owner in dict.fromkeys([character.face.data.shape_keys, *keys, character.armature])
        if owner
    ]


def playing_name(character: Character) -> str | None:
    """What to call the animation that it has in the scene, if it has any."""
    for owner in _owners(character):
        if animation := owner.animation_data:
            strips = [strip for track in animation.nla_tracks for strip in track.strips]
            if action := baked_actions.assigned_bake(owner) or next(
                (holder.action for holder in (animation, *strips) if holder.action), None
            ):
                return action.name
    return None


def of_scene(scene: Scene, character: Character, name: str, frames: range) -> Job[Motion]:
    """As Blender evaluates it, with its drivers, constraints and layers."""
    keyed = [mesh for mesh in character.meshes if mesh.data.shape_keys]
    bones = list(character.armature.pose.bones) if character.armature else []
    rests = np.array([obj.matrix_basis.inverted_safe() for obj in character.objects])
    weights = [np.empty((len(frames), len(key_blocks(mesh))), np.float32) for mesh in keyed]
    poses, places = [], []
    with timing.kept_frame(scene):
        for index, frame in enumerate(frames):
            yield index / len(frames)
            scene.frame_set(frame)
            for mesh, values in zip(keyed, weights, strict=True):
                mesh.data.shape_keys.key_blocks.foreach_get("value", values[index])
            poses.append([np.array(_evaluated_basis(bone)) for bone in bones])
            places.append([np.array(obj.matrix_basis) for obj in character.objects])
    return Motion(
        name,
        np.arange(len(frames)) / scene_fps(scene),
        {
            mesh.name: dict(zip(key_blocks(mesh), values.T.astype(float), strict=True))
            for mesh, values in zip(keyed, weights, strict=True)
        },
        _moving(bones, np.reshape(poses, (len(frames), -1, 4, 4))),
        _moving(character.objects, rests @ np.array(places)),
    )


def _evaluated_basis(bone: Any) -> Matrix:
    rest, posed = bone.bone.matrix_local, bone.matrix
    if parent := bone.parent:
        rest, posed = (
            parent.bone.matrix_local.inverted() @ rest,
            parent.matrix.inverted_safe() @ posed,
        )
    return rest.inverted() @ posed


def _moving(things: list[Any], matrices: Floats) -> dict[str, Floats]:
    tracks = zip(things, matrices.swapaxes(0, 1), strict=True)
    return {thing.name: track for thing, track in tracks if np.abs(track - np.eye(4)).max() > 1e-5}


def of_action(scene: Scene, character: Character, action: Action) -> Job[Motion]:
    first, last = (round(end) for end in action.frame_range)
    with _playing_alone(character, action):
        return (yield from of_scene(scene, character, action.name, range(first, last + 1)))


@contextmanager
def _playing_alone(character: Character, action: Action) -> Iterator[None]:
    cast = {owner: baked_actions.action_and_slot_for(owner, action) for owner in _owners(character)}
    if not any(part for part, _ in cast.values()):
        raise MienError(f"the action '{action.name}' does not animate this character")
    before: list[tuple[Any, Any, bool, str] | None] = []
    with posing.kept_pose(character):
        try:
            for owner, part in cast.items():
                had = owner.animation_data
                before.append(had and (*compat.assigned(had), had.use_nla, had.action_blend_type))
                animation = owner.animation_data_create()
                compat.assign(animation, *part)
                animation.use_nla, animation.action_blend_type = False, "REPLACE"
            posing.apply_pose(character, Clip.of_pose({}))
            yield
        finally:
            for owner, state in zip(cast, before, strict=False):
                if state:
                    compat.assign(owner.animation_data, *state[:2])
                    owner.animation_data.use_nla, owner.animation_data.action_blend_type = state[2:]
                else:
                    owner.animation_data_clear()


def of_clip(character: Character, clip: Clip) -> Motion:
    """Straight from the channels, which for many clips is far quicker than baking each."""
    count, weights = len(clip.times), {}
    bones: dict[str, Floats] = {}
    for mesh in character.meshes:
        weights[mesh.name] = {
            key: np.full(count, block.value) for key, block in key_blocks(mesh).items()
        }
    users = {mesh.data.shape_keys: mesh.name for mesh in character.meshes}
    for target in posing.targets(character, clip):
        if target.name == "value":
            weights[users[target.owner]][target.holder.name] = np.resize(target.values, count)
        elif target.in_use:
            basis = bones.setdefault(target.holder.name, np.tile(np.eye(4), (count, 1, 1)))
            if target.turns is None:
                basis[:, :3, 3] = target.values
            else:
                basis[:, :3, :3] = target.turns
    return Motion("", clip.times, weights, bones, {})
