"""A rigged character in a scene: its meshes, bones, and what was recorded when it was rigged."""

import json
import math
import re
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any

import numpy as np
from bpy.types import Object, PoseBone, Scene

from ..errors import MienError
from ..face.binding import KEY_OF, Binding
from ..maths import Floats, transformed
from .meshes import key_blocks, world_points

_RECORD, _RECORD_VERSION = "mien_rig", 1
_KEY_NAMES = frozenset(KEY_OF.values())
_BONE_NAMES = {
    "head": r"(.*[^a-z])?head",
    "eye.L": r"(.*[^a-z])?(eye[._ ]?(l|left)|(l|left)[._ ]?eye)",
    "eye.R": r"(.*[^a-z])?(eye[._ ]?(r|right)|(r|right)[._ ]?eye)",
}
_EYE_SEPARATION, _HEAD_WIDTH = 57.5, 175.0  # in face space


@dataclass(frozen=True)
class Record:
    """Kept as JSON on the face's object. Positions and matrices are in its own coordinates."""

    to_face: list[list[float]]
    landmarks: dict[str, Any]  # as given, in the form of a landmark file
    feature_points: dict[str, list[float]]
    feature_vertices: dict[str, int]  # for the points that are on this object
    fapus: dict[str, float]  # in face space
    bones: dict[str, str]

    def store(self, face: Object) -> None:
        face[_RECORD] = json.dumps({"version": _RECORD_VERSION, **asdict(self)})

    @staticmethod
    def is_on(obj: Object) -> bool:
        return _RECORD in obj

    @classmethod
    def of(cls, face: Object) -> "Record | None":
        if _RECORD not in face:
            return None
        try:
            stored = json.loads(face[_RECORD])
            if stored.pop("version") > _RECORD_VERSION:
                raise MienError(f"'{face.name}' was rigged by a newer Mien; update this one")
            return cls(**stored)
        except (ValueError, TypeError, KeyError, AttributeError) as error:
            cause = f"the '{_RECORD}' property of '{face.name}' is damaged; delete it and rig again"
            raise MienError(cause) from error


def armature_of(obj: Object) -> Object | None:
    if obj.type == "ARMATURE":
        return obj
    for modifier in obj.modifiers:
        if modifier.type == "ARMATURE" and modifier.object:
            return modifier.object
    return armature_of(obj.parent) if obj.parent else None


def bones_by_name(armature: Object) -> dict[str, str]:
    """The armature's head and eye bones, as far as their names give them away."""
    bones = sorted(armature.data.bones, key=lambda bone: not bone.use_deform)
    found = {
        role: next((bone.name for bone in bones if re.fullmatch(pattern, bone.name.lower())), "")
        for role, pattern in _BONE_NAMES.items()
    }
    return {role: name for role, name in found.items() if name}


def _key_count(obj: Object) -> int:
    keys = obj.data.shape_keys if obj.type == "MESH" else None
    return len(_KEY_NAMES.intersection(keys.key_blocks.keys())) if keys else 0


class Character:
    """Known by its keys' names, so that it survives export and import too."""

    def __init__(self, meshes: list[Object], armature: Object | None) -> None:
        self.meshes, self.armature = meshes, armature
        self.face = max(meshes, key=lambda mesh: (_RECORD in mesh, _key_count(mesh)))

    @classmethod
    def around(cls, obj: Object, scene: Scene) -> "Character | None":
        """The character that this mesh or armature is part of."""
        armature = armature_of(obj)
        meshes = [
            other
            for other in (scene.objects if armature else [obj])
            if other.type == "MESH" and armature_of(other) == armature
        ]
        return cls(meshes, armature) if any(map(_key_count, meshes)) else None

    @classmethod
    def find(cls, scene: Scene, obj: Object | None = None) -> "Character":
        """The character around `obj`, or else the only one in the scene."""
        if obj and (character := cls.around(obj, scene)):
            return character
        keyed = {armature_of(mesh) or mesh: mesh for mesh in scene.objects if _key_count(mesh)}
        if len(keyed) > 1:
            raise MienError("the scene has several characters; select one")
        if keyed and (character := cls.around(next(iter(keyed.values())), scene)):
            return character
        if any(mesh.type == "MESH" for mesh in scene.objects):
            raise MienError("no mesh in the scene has a face rig; rig one, or add the Mien Head")
        raise MienError("the scene has no mesh; add the Mien Head, or import and rig your own")

    @property
    def objects(self) -> list[Object]:
        return [*self.meshes, *([self.armature] if self.armature else [])]

    @cached_property
    def record(self) -> Record | None:
        return Record.of(self.face)

    @cached_property
    def bones(self) -> dict[str, PoseBone]:
        if not self.armature:
            return {}
        posed = self.armature.pose.bones
        recorded = self.record.bones if self.record else {}
        names = bones_by_name(self.armature) | {
            role: name for role, name in recorded.items() if name in posed
        }
        return {role: posed[name] for role, name in names.items() if role in _BONE_NAMES}

    @cached_property
    def binding(self) -> Binding:
        return Binding((name for mesh in self.meshes for name in key_blocks(mesh)), self.bones)

    @cached_property
    def to_face(self) -> Floats:
        """From world space to face space, at rest. Without a record it must face -Y."""
        if self.record:
            return np.array(self.record.to_face) @ np.linalg.inv(np.array(self.face.matrix_world))
        if self.armature and {"eye.L", "eye.R"} <= self.bones.keys():
            eyes = np.array([self.bones[name].bone.head_local for name in ("eye.L", "eye.R")])
            left, right = transformed(np.array(self.armature.matrix_world), eyes)
            scale, origin = _EYE_SEPARATION / math.dist(left, right), (left + right) / 2
        else:
            points = world_points(self.face)
            scale = _HEAD_WIDTH / max(np.ptp(points[:, 0]), 1e-9)
            origin = (points.min(axis=0) + points.max(axis=0)) / 2 + np.array([0, -55, 15]) / scale
        matrix = np.diag([scale, scale, scale, 1.0])
        matrix[:3, 3] = -scale * origin
        return matrix

    @property
    def world_per_mm(self) -> float:
        return float(abs(np.linalg.det(self.to_face)) ** (-1 / 3))

    def required_record(self) -> Record:
        if self.record is None:
            raise MienError(f"'{self.face.name}' has no feature points; rig it in this file first")
        return self.record

    def require_editable(self) -> None:
        for obj in self.objects:
            require_editable(obj)


def require_editable(obj: Object) -> None:
    if obj.library or obj.data.library:
        raise MienError(f"'{obj.name}' is linked from another file; make it local first")
    if obj.mode == "EDIT":
        raise MienError(f"'{obj.name}' is in Edit Mode; leave it first")
