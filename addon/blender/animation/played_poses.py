"""Samples a face's keys and bones as they play, and writes such samples as plain keyframes."""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from bpy.types import Action, NlaStrip, Object, PoseBone, Scene

from ...jobs import finish
from ...maths import Floats
from ...model.thinning import thin
from ..character import posing
from ..character.character import Character
from ..common import compat, fcurves
from ..common.access import Animated, armature_object, required, shape_keys_of
from ..common.meshes import key_blocks
from . import sampling, solo

WEIGHT_TOLERANCE, ROTATION_TOLERANCE = 0.001, 0.0001


class Poses(NamedTuple):
    frames: range
    weights: dict[Object, dict[str, Floats]]
    turns: dict[PoseBone, Floats]  # Each has a 3 x 3 matrix for each frame, from its rest.


class Track(NamedTuple):
    path: str
    component: int
    group: str
    values: Floats


def frames_of(scene: Scene, owners: Iterable[Animated]) -> range:
    """Return the frames over which anything plays on these, or the present one if nothing does."""
    ends = [
        end
        for owner in owners
        for player in solo.players(owner)
        for end in (
            (player.frame_start, player.frame_end)
            if isinstance(player, NlaStrip)
            else required(player.action).frame_range[:]
        )
    ]
    ends += [scene.frame_start, scene.frame_end] if ends else [scene.frame_current]
    return range(math.floor(min(ends)), math.ceil(max(ends)) + 1)


def sample(scene: Scene, character: Character, bones: Sequence[PoseBone], frames: range) -> Poses:
    blocks = {mesh: required(shape_keys_of(mesh)).key_blocks for mesh in character.keyed}

    def read() -> list[Any]:
        return [*map(sampling.key_values, blocks.values()), *map(_turn, bones)]

    with sampling.meshes_at_rest(character.objects):
        rows = finish(sampling.sample_frames(scene, frames, read))
    columns = [np.array(column, float) for column in zip(*rows, strict=True)]
    weights = {
        mesh: dict(zip(key_blocks(mesh), column.T, strict=True))
        for mesh, column in zip(blocks, columns, strict=False)
    }
    return Poses(frames, weights, dict(zip(bones, columns[len(blocks) :], strict=True)))


def _turn(bone: PoseBone) -> Floats:
    local = armature_object(bone).convert_space(
        pose_bone=bone, matrix=bone.matrix, from_space="POSE", to_space="LOCAL"
    )
    return np.array(local.to_quaternion().to_matrix())


def rotation_tracks(turns: Mapping[PoseBone, Floats]) -> list[Track]:
    return [
        Track(bone.path_from_id(name), component, "Head", values)
        for bone, matrices in turns.items()
        for name, rows in [posing.rotation_property(bone, matrices)]
        for component, values in enumerate(rows.T)
    ]


def write(action: Action, owner: Animated, tracks: Sequence[Track], start: int) -> None:
    """Make these tracks the owner's active action. One that was active plays on under it."""
    animation = required(owner.animation_data_create())
    if animation.use_tweak_mode:
        animation.use_tweak_mode = False
    if animation.action:
        compat.push_to_nla(animation)
    animation.action_blend_type, animation.action_influence = "REPLACE", 1.0
    curves = compat.assign_new_curves(action, owner)
    tolerance = WEIGHT_TOLERANCE if owner.id_type == "KEY" else ROTATION_TOLERANCE
    thinned = thin(np.array([track.values for track in tracks]), np.full(len(tracks), tolerance))
    for track, keys in zip(tracks, thinned, strict=True):
        fcurves.fill(fcurves.new(curves, track.path, track.component, track.group), keys, start)
