"""Reads where a character's own bones and shape keys say that its face is."""

from collections.abc import Sequence

import numpy as np
from bpy.types import Object

from ...maths import Floats, lengths, transformed
from ...model.key_names import recognised
from ...rigging.detection.clues import RigClues
from ..character.skeleton import armature_of, role_bones
from ..common import meshes
from ..common.access import armature_data

# Each eye lies where a key for one of these channels moves the mesh most.
_CHANNELS = {
    "eye.L": ("AU45_L", "eyeBlinkLeft"),
    "eye.R": ("AU45_R", "eyeBlinkRight"),
}


def rig_clues(objects: Sequence[Object]) -> RigClues:
    """Return the clues for the geometry of these objects, of which the first may be the face."""
    places: dict[str, Floats] = {}
    for obj in sorted(objects, key=lambda obj: len(meshes.key_blocks(obj))):
        places |= _moved_by_keys(obj)
    names, armature = role_bones(objects[0]), armature_of(objects[0])
    if armature is None or "head" not in names:
        return RigClues(None, places)
    bones = armature_data(armature).bones
    if {"eye.L", "eye.R"} <= names.keys() - places.keys():
        for role in ("eye.L", "eye.R"):
            places[role] = np.array(armature.matrix_world @ bones[names[role]].head_local)
    head = bones[names["head"]]
    head_bones = {head.name, *(bone.name for bone in head.children_recursive)}
    on_head = np.concatenate([meshes.moves_with(obj, head_bones) for obj in objects])
    return RigClues(on_head if on_head.any() else None, places)


def _moved_by_keys(obj: Object) -> dict[str, Floats]:
    blocks = meshes.key_blocks(obj)
    by_channel = {
        next(iter(pose)): name for name, pose in recognised(list(blocks)).items() if len(pose) == 1
    }
    places = {}
    for feature, channels in _CHANNELS.items():
        if name := next(filter(None, map(by_channel.get, channels)), None):
            offsets = meshes.key_offsets(blocks[name])
            if (weights := lengths(offsets) ** 2).any():
                middle = np.average(meshes.rest_points(obj) + offsets / 2, axis=0, weights=weights)
                places[feature] = transformed(np.array(obj.matrix_world), middle)
    return places
