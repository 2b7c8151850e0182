"""A rigged character in a scene: its meshes, bones, and what was recorded when it was rigged."""

import re
from functools import cached_property

import numpy as np
from bpy.types import Object, PoseBone, Scene

from ..errors import MienError
from ..face.binding import Binding
from ..face.key_names import KeyMap
from ..maths import Floats, transformed
from . import adoption
from .record import Record

_BONE_NAMES = {
    "head": r"(.*[^a-z])?head",
    "eye.L": r"(.*[^a-z])?(eye[._ ]?(l|left)|(l|left)[._ ]?(face)?eye)",
    "eye.R": r"(.*[^a-z])?(eye[._ ]?(r|right)|(r|right)[._ ]?(face)?eye)",
}


def armature_of(obj: Object) -> Object | None:
    if obj.type == "ARMATURE":
        return obj
    for modifier in obj.modifiers:
        if modifier.type == "ARMATURE" and modifier.object:
            return modifier.object
    return armature_of(obj.parent) if obj.parent else None


def carried(obj: Object) -> Floats:
    """In world space, from a head's rest position to where its body has carried it."""
    armature = armature_of(obj)
    head = armature.pose.bones.get(bones_by_name(armature).get("head", "")) if armature else None
    if armature is None or head is None or head.parent is None:
        return np.eye(4)
    posed = head.parent.matrix @ head.parent.bone.matrix_local.inverted()
    return np.array(armature.matrix_world @ posed @ armature.matrix_world.inverted_safe())


def _owner(obj: Object) -> Object:
    """What holds a character's meshes together: its armature, or else their topmost parent."""
    return armature_of(obj) or (_owner(obj.parent) if obj.parent else obj)


def _are_together(one: Object, other: Object) -> bool:
    """With nothing to hold them, a face and its teeth are known by where they lie."""
    owners = _owner(one), _owner(other)
    if owners[0] == owners[1] or owners != (one, other):
        return owners[0] == owners[1]
    return _encloses(one, other) or _encloses(other, one)


def _encloses(face: Object, part: Object) -> bool:
    if not adoption.key_names(face):
        return False
    outer, inner = (
        transformed(np.array(at.matrix_world), np.array(at.bound_box)) for at in (face, part)
    )
    is_within = (inner.mean(axis=0) >= outer.min(axis=0)) & (
        inner.mean(axis=0) <= outer.max(axis=0)
    )
    return bool(is_within.all() and np.ptp(inner, axis=0).max() < 2 * np.ptp(outer, axis=0).max())


def bones_by_name(armature: Object) -> dict[str, str]:
    """The armature's head and eye bones, as far as their names give them away."""
    bones = sorted(armature.data.bones, key=lambda bone: not bone.use_deform)
    found = {
        role: next((bone.name for bone in bones if re.fullmatch(pattern, bone.name.lower())), "")
        for role, pattern in _BONE_NAMES.items()
    }
    return {role: name for role, name in found.items() if name}


class Character:
    """Known by its keys' names, so that it survives export and import too."""

    def __init__(self, meshes: list[Object], armature: Object | None) -> None:
        self.meshes, self.armature = meshes, armature
        head = (
            armature.data.bones.get(bones_by_name(armature).get("head", "")) if armature else None
        )
        self.keyed = [
            mesh
            for mesh in meshes
            if adoption.key_names(mesh)
            if Record.is_on(mesh) or adoption.reaches_head(mesh, armature, head)
        ]
        self.keys: KeyMap = adoption.key_map(self.keyed)

    @classmethod
    def of(cls, obj: Object, scene: Scene) -> "Character":
        """Whatever `obj` is part of, even if none of its keys is known."""
        meshes = [
            mesh for mesh in scene.objects if mesh.type == "MESH" and _are_together(obj, mesh)
        ]
        return cls(meshes, armature_of(obj))

    @classmethod
    def around(cls, obj: Object, scene: Scene) -> "Character | None":
        """The character that `obj` is part of, if it has a face to animate."""
        character = cls.of(obj, scene)
        return character if character.keys else None

    @classmethod
    def all_in(cls, scene: Scene) -> list["Character"]:
        found: list[Character] = []
        for mesh in filter(adoption.key_names, scene.objects):
            is_new = not any(mesh in character.meshes for character in found)
            if is_new and (character := cls.around(mesh, scene)):
                found.append(character)
        return found

    @classmethod
    def find(cls, scene: Scene, obj: Object | None = None) -> "Character":
        """The character around `obj`, or else the only one in the scene."""
        if obj and (character := cls.around(obj, scene)):
            return character
        characters = cls.all_in(scene)
        if len(characters) > 1:
            raise MienError("the scene has several characters; select one")
        if characters:
            return characters[0]
        if any(mesh.type == "MESH" for mesh in scene.objects):
            raise MienError("no mesh in the scene has a face rig; rig one, or add the Mien Head")
        raise MienError("the scene has no mesh; add the Mien Head, or import and rig your own")

    @cached_property
    def face(self) -> Object:
        def rank(mesh: Object) -> tuple[bool, int, int]:
            known = len(self.keys.keys() & adoption.key_names(mesh))
            return Record.is_on(mesh), known, len(mesh.data.vertices)

        return max(self.keyed or self.meshes, key=rank)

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
        return Binding(self.keys, self.bones)

    @cached_property
    def to_face(self) -> Floats:
        """From world space to face space, at rest."""
        if self.record:
            return np.array(self.record.to_face) @ np.linalg.inv(np.array(self.face.matrix_world))
        eyes = None
        if self.armature and {"eye.L", "eye.R"} <= self.bones.keys():
            joints = np.array([self.bones[name].bone.head_local for name in ("eye.L", "eye.R")])
            eyes = transformed(np.array(self.armature.matrix_world), joints)
        return adoption.estimated_face_space(self.face, self.keys, eyes)

    @property
    def to_world(self) -> Floats:
        """From face space to where the body has carried the head on this frame."""
        return carried(self.face) @ np.linalg.inv(self.to_face)

    @property
    def world_per_mm(self) -> float:
        return float(np.linalg.norm(self.to_world[:3, 0]))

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
