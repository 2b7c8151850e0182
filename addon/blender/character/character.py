"""A rigged character in a scene: its meshes, bones, and what was recorded when it was rigged."""

from functools import cached_property

import numpy as np
from bpy.types import Object, PoseBone, Scene

from ...errors import MienError
from ...maths import Floats, transformed
from ...model.binding import Binding
from ...model.key_names import KeyMap
from . import key_discovery
from .rig_data import RigData
from .skeleton import BONE_PATTERNS, armature_of, bones_by_name, head_parent_transform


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
    if not key_discovery.key_names(face):
        return False
    outer, inner = (
        transformed(np.array(obj.matrix_world), np.array(obj.bound_box)) for obj in (face, part)
    )
    is_within = (inner.mean(axis=0) >= outer.min(axis=0)) & (
        inner.mean(axis=0) <= outer.max(axis=0)
    )
    return bool(is_within.all() and np.ptp(inner, axis=0).max() < 2 * np.ptp(outer, axis=0).max())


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
            if key_discovery.key_names(mesh)
            if RigData.is_on(mesh) or key_discovery.reaches_head(mesh, armature, head)
        ]
        self.keys: KeyMap = key_discovery.key_map(self.keyed)

    @classmethod
    def from_object(cls, obj: Object, scene: Scene) -> "Character":
        """Whatever `obj` is part of, even if none of its keys is known."""
        meshes = [
            mesh for mesh in scene.objects if mesh.type == "MESH" and _are_together(obj, mesh)
        ]
        return cls(meshes, armature_of(obj))

    @classmethod
    def from_object_if_rigged(cls, obj: Object, scene: Scene) -> "Character | None":
        """The character that `obj` is part of, if it has a face to animate."""
        character = cls.from_object(obj, scene)
        return character if character.keys else None

    @classmethod
    def all_in(cls, scene: Scene) -> list["Character"]:
        found: list[Character] = []
        for mesh in filter(key_discovery.key_names, scene.objects):
            is_new = not any(mesh in character.meshes for character in found)
            if is_new and (character := cls.from_object_if_rigged(mesh, scene)):
                found.append(character)
        return found

    @classmethod
    def require(cls, scene: Scene, obj: Object | None = None) -> "Character":
        """The character around `obj`, or else the only one in the scene."""
        if obj and (character := cls.from_object_if_rigged(obj, scene)):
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
            known = len(self.keys.keys() & key_discovery.key_names(mesh))
            return RigData.is_on(mesh), known, len(mesh.data.vertices)

        return max(self.keyed or self.meshes, key=rank)

    @property
    def objects(self) -> list[Object]:
        return [*self.meshes, *([self.armature] if self.armature else [])]

    @cached_property
    def rig_data(self) -> RigData | None:
        return RigData.load(self.face)

    @cached_property
    def bones(self) -> dict[str, PoseBone]:
        if not self.armature:
            return {}
        posed = self.armature.pose.bones
        recorded = self.rig_data.bones if self.rig_data else {}
        names = bones_by_name(self.armature) | {
            role: name for role, name in recorded.items() if name in posed
        }
        return {role: posed[name] for role, name in names.items() if role in BONE_PATTERNS}

    @cached_property
    def binding(self) -> Binding:
        return Binding(self.keys, self.bones)

    @cached_property
    def to_face(self) -> Floats:
        """From world space to face space, at rest."""
        if self.rig_data:
            return np.array(self.rig_data.to_face) @ np.linalg.inv(np.array(self.face.matrix_world))
        eyes = None
        if self.armature and {"eye.L", "eye.R"} <= self.bones.keys():
            joints = np.array([self.bones[name].bone.head_local for name in ("eye.L", "eye.R")])
            eyes = transformed(np.array(self.armature.matrix_world), joints)
        return key_discovery.estimated_face_space(self.face, self.keys, eyes)

    @property
    def to_world(self) -> Floats:
        """From face space to where the body has carried the head on this frame."""
        return head_parent_transform(self.face) @ np.linalg.inv(self.to_face)

    @property
    def world_per_mm(self) -> float:
        return float(np.linalg.norm(self.to_world[:3, 0]))

    def required_rig_data(self) -> RigData:
        if self.rig_data is None:
            raise MienError(f"'{self.face.name}' has no feature points; rig it in this file first")
        return self.rig_data

    def require_editable(self) -> None:
        for obj in self.objects:
            require_editable(obj)


def require_editable(obj: Object) -> None:
    if obj.library or obj.data.library:
        raise MienError(f"'{obj.name}' is linked from another file; make it local first")
    if obj.mode == "EDIT":
        raise MienError(f"'{obj.name}' is in Edit Mode; leave it first")
