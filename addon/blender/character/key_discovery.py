"""Works out which of a character's keys are facial, what they mean, and where its face is."""

import math
from itertools import chain

import numpy as np
from bpy.types import Bone, Object

from ...formats import key_mapping
from ...maths import Floats, lengths, normalised, transformed
from ...model.key_names import OWN_KEYS, KeyMap, recognised
from ..common import meshes, stored
from ..common.access import pose_bones, shape_keys_of
from .rig_data import RigData

_EYE_SEPARATION, _HEAD_WIDTH = 57.5, 165.0  # These are millimetres in face space.
_MIN_EYE_SHARE = 0.3  # Real eyes are further apart than this share of the width that keys move.


def stored_mapping(obj: Object) -> KeyMap:
    return key_mapping.parse(stored.KEY_MAPPING.load(obj)) if stored.KEY_MAPPING.is_on(obj) else {}


def store_mapping(obj: Object, mapping: KeyMap) -> None:
    stored.KEY_MAPPING.save(obj, key_mapping.as_document(mapping))


def key_names(obj: Object) -> list[str]:
    """Return a mesh's key names without the Basis. A part that was swapped out has none."""
    keys = shape_keys_of(obj)
    return keys.key_blocks.keys()[1:] if keys and not stored.SET_ASIDE.is_on(obj) else []


def known_keys(obj: Object, names: list[str]) -> KeyMap:
    """Return what these keys show, by their names or else by the tables of their VRM file."""
    found = recognised(names)
    if stored.SOURCE.is_on(obj.data):
        listed = key_mapping.parse({"keys": stored.SOURCE.load(obj.data)["keys"]})
        free = (name for name in names if name in listed and listed[name] not in found.values())
        return {name: listed[name] for name in free} | found
    return found


def reaches_head(mesh: Object, armature: Object | None, head: Bone | None) -> bool:
    """Say whether a mesh is near the head.

    Exporters leave facial key names on belts and bags too.
    """
    if armature is None or head is None:
        return True
    posed = pose_bones(armature)[head.name]
    joint = np.array(armature.matrix_world @ posed.head)
    corners = transformed(np.array(mesh.matrix_world), np.array(mesh.bound_box))
    away = np.linalg.norm(joint - np.clip(joint, corners.min(axis=0), corners.max(axis=0)))
    # A head is about a third as tall as the spine under it is long. A bust has no spine to go by.
    spine = posed.parent_recursive
    return len(spine) < 3 or bool(
        away < 0.35 * math.dist(joint, armature.matrix_world @ spine[:5][-1].head)
    )


def key_map(objects: list[Object]) -> KeyMap:
    """Return what each key shows: Mien's own, then those known by name, with the user's mapping
    over both.
    """
    names = [key_names(obj) for obj in objects]
    if len(names) == 1 and RigData.is_on(objects[0]) and not stored.KEY_MAPPING.is_on(objects[0]):
        return {name: OWN_KEYS[name] for name in names[0] if name in OWN_KEYS}
    found = {name: OWN_KEYS[name] for name in chain(*names) if name in OWN_KEYS}
    # Beside a generated rig, a key called "Blink" is the user's to animate.
    if not any(map(RigData.is_on, objects)):
        covered = list(found.values())
        for obj, mesh_names in zip(objects, names, strict=True):
            known = known_keys(obj, mesh_names)
            found |= {name: pose for name, pose in known.items() if pose not in covered}
    chosen = {name: pose for obj in objects for name, pose in stored_mapping(obj).items()}
    # A key that the user has adopted takes over from a generated one with the same job.
    found = {name: pose for name, pose in found.items() if pose not in chosen.values()} | chosen
    present = set(chain(*names))
    return {name: pose for name, pose in found.items() if pose and name in present}


def estimated_face_space(face: Object, keys: KeyMap, eyes: Floats | None) -> Floats:
    """Estimate the matrix from world to face space for an upright character, by where its keys
    move.
    """
    points = meshes.world_points(face)
    blocks = [key for name, key in meshes.key_blocks(face).items() if name in keys]
    travel = np.max(
        [0 * points[:, 0], *(lengths(meshes.key_offsets(key)) for key in blocks)], axis=0
    )
    moved = points[travel >= 0.15 * travel.max()]
    middle, size = (moved.min(axis=0) + moved.max(axis=0)) / 2, np.ptp(moved, axis=0).max()
    level = points[(np.abs(points - middle) <= np.array([2, 2, 0.25]) * size).all(axis=1)]
    level = level if len(level) else points
    if eyes is None:
        ahead = (moved.mean(axis=0) - (level.min(axis=0) + level.max(axis=0)) / 2)[:2]
        back = -np.eye(3)[np.abs(ahead).argmax()] * (np.sign(ahead[np.abs(ahead).argmax()]) or 1)
        left = np.cross(back, [0, 0, 1])
    else:
        left = normalised(eyes[0] - eyes[1])
        back = np.cross([0, 0, 1], left)
    scale = _HEAD_WIDTH / max(np.ptp(level @ left), 1e-9)
    origin = middle + np.array([0, 0, 30]) / scale
    # An anime character's eye joints lie close together, deep in its head, and say nothing of size.
    least = _MIN_EYE_SHARE * np.ptp(moved @ left) if travel.any() else 0.0
    if eyes is not None and math.dist(*eyes) > least:
        scale, origin = _EYE_SEPARATION / math.dist(*eyes), eyes.mean(axis=0)
    matrix = np.eye(4)
    matrix[:3, :3] = np.array([left, back, [0, 0, 1]]) * scale
    matrix[:3, 3] = -matrix[:3, :3] @ origin
    return matrix
