"""Works out which of a character's keys are facial, what they mean, and where its face is."""

import math
from itertools import chain

import numpy as np
from bpy.types import Bone, Object

from ...formats import key_mapping
from ...maths import Floats, lengths, transformed
from ...model.key_names import OWN_KEYS, KeyMap, recognised
from ...rigging.geometry import face_space
from ..common import meshes, stored
from ..common.access import pose_bones, shape_keys_of
from .rig_data import RigData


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
    """Return what each key shows: Mien's own, those known by name, and the user's mapping."""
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
    """Estimate the matrix from world to face space, by where the keys move."""
    points = meshes.world_points(face)
    blocks = [key for name, key in meshes.key_blocks(face).items() if name in keys]
    travel = np.max(
        [0 * points[:, 0], *(lengths(meshes.key_offsets(key)) for key in blocks)], axis=0
    )
    return face_space.estimated(points, travel, eyes)
