"""A character in a scene: its meshes, its bones, and what its shape keys mean."""

from functools import cached_property

import bpy
import numpy as np
from bpy.types import Object, PoseBone, Scene

from ...errors import MienError
from ...maths import Floats, transformed
from ...model.binding import JAW, Binding
from ...model.key_names import KeyMap
from .. import settings
from ..common import stored
from ..common.access import armature_data, mesh_of, pose_bones, shape_keys_of
from ..common.meshes import key_blocks, key_offsets
from . import key_discovery
from .controls import Controls
from .empty_keys import empty_keys
from .eye_gain import eye_gain
from .keyed_objects import keyed_objects
from .overrides import is_linked
from .rig_data import RigData
from .rig_tracking import STALE, current_rig
from .skeleton import BONE_PATTERNS, armature_of, bones_by_name, head_parent_transform, role_bones

_TURNED = ("head", "eye.L", "eye.R")
JAW_OPENERS = {"AU26", "AU27", "jawOpen", "viseme_aa", "FAP03"}
_MIN_JAW_DROP = 6.0  # A key that lowers nothing by this many millimetres does not open the jaw.


def _root(obj: Object) -> Object:
    """Return what holds a character's meshes together: its armature, or their topmost parent."""
    return armature_of(obj) or (_root(obj.parent) if obj.parent else obj)


def _are_together(one: Object, other: Object) -> bool:
    """Say whether two objects are one character's. Unparented ones are judged by where they lie."""
    roots = _root(one), _root(other)
    if roots[0] == roots[1] or roots != (one, other):
        return roots[0] == roots[1]
    return _encloses(one, other) or _encloses(other, one)


def _encloses(face: Object, part: Object) -> bool:
    if not key_discovery.key_names(face):
        return False
    outer, inner = (
        transformed(np.array(obj.matrix_world), np.array(obj.bound_box)) for obj in (face, part)
    )
    centre = inner.mean(axis=0)
    is_within = (centre >= outer.min(axis=0)) & (centre <= outer.max(axis=0))
    return bool(is_within.all() and np.ptp(inner, axis=0).max() < 2 * np.ptp(outer, axis=0).max())


class Character:
    """The objects that make up one face.

    A character is recognised by its keys' names, so that it survives export and import.

    `keyed` are the meshes on its head that have shape keys. Finding those is quick enough for a
    panel's poll. `meshes` and `objects` walk the scene, and are found only when they are used.
    """

    def __init__(self, anchor: Object, scene: Scene, candidates: list[Object]) -> None:
        """Find the character that `anchor` is part of, among `candidates` that have shape keys."""
        if stored.CONTROLS.is_on(anchor):
            anchor = anchor.parent or anchor
        self._anchor, self._scene = anchor, scene
        self.armature = armature = armature_of(anchor)
        head = None
        if armature:
            head = armature_data(armature).bones.get(bones_by_name(armature).get("head", ""))
        self.keyed = [
            mesh
            for mesh in candidates
            if _are_together(anchor, mesh) and key_discovery.key_names(mesh)
            if RigData.is_on(mesh) or key_discovery.reaches_head(mesh, armature, head)
        ]
        self.keys: KeyMap = key_discovery.key_map(self.keyed)

    @classmethod
    def from_object(cls, obj: Object, scene: Scene) -> "Character":
        """Return whatever `obj` is part of, even if none of its keys is known."""
        return cls(obj, scene, keyed_objects(scene))

    @classmethod
    def from_object_if_rigged(cls, obj: Object, scene: Scene) -> "Character | None":
        character = cls.from_object(obj, scene)
        return character if character.keys else None

    @classmethod
    def all_in(cls, scene: Scene) -> list["Character"]:
        found: list[Character] = []
        candidates = keyed_objects(scene)
        for mesh in filter(key_discovery.key_names, candidates):
            is_new = not any(_are_together(character._anchor, mesh) for character in found)
            if is_new and (character := cls(mesh, scene, candidates)).keys:
                found.append(character)
        return found

    @classmethod
    def require(cls, scene: Scene, obj: Object | None = None) -> "Character":
        """Return the character that `obj` is part of, or else the only one in the scene."""
        if obj and (character := cls.from_object_if_rigged(obj, scene)):
            return character
        characters = cls.all_in(scene)
        if len(characters) > 1:
            raise MienError("the scene has several characters; select one")
        if characters:
            return characters[0]
        if any(keys.library for keys in bpy.data.shape_keys):
            raise MienError(
                "select the linked character, and choose Object > Library Override > Make"
            )
        if len(bpy.data.meshes):
            raise MienError("no mesh in the scene has a face rig; rig one, or add the Mien Head")
        raise MienError("the scene has no mesh; add the Mien Head, or import and rig your own")

    @cached_property
    def meshes(self) -> list[Object]:
        meshes = (obj for obj in self._scene.objects if obj.type == "MESH")
        return [mesh for mesh in meshes if _are_together(self._anchor, mesh)]

    @cached_property
    def face(self) -> Object:
        def rank(mesh: Object) -> tuple[int, ...]:
            known = len(self.keys.keys() & key_discovery.key_names(mesh))
            if not (is_rigged := RigData.is_on(mesh)):  # Teeth may have been given all its keys.
                known -= stored.GENERATED_KEYS.is_on(mesh.data)
            size = len(mesh_of(mesh).vertices)  # MMD's sliders are keys on a mesh of no size.
            return is_rigged, is_rigged and mesh == self._anchor, size > 0, known, size

        return max(self.keyed or self.meshes, key=rank)

    @property
    def name(self) -> str:
        return self.controls.character_name if self.controls else self.face.name

    @property
    def objects(self) -> list[Object]:
        return [*self.meshes, *([self.armature] if self.armature else [])]

    @cached_property
    def rig_data(self) -> RigData | None:
        return current_rig(self.face)

    @cached_property
    def bones(self) -> dict[str, PoseBone]:
        """The bones that Mien turns, by their roles: the head, the eyes, and perhaps the jaw."""
        turned = {role: bone for role, bone in self._named_bones.items() if role in _TURNED}
        if (rig_data := RigData.load(self.face)) and rig_data.has_keyed_gaze:
            turned = {role: bone for role, bone in turned.items() if not role.startswith("eye")}
        jaw = self._named_bones.get(JAW)
        return turned | {JAW: jaw} if jaw and not self._has_jaw_keys() else turned

    @property
    def eye_gain(self) -> float:
        """The share of the gaze's angle by which the eye bones turn."""
        bone = self._named_bones.get("eye.L") or self._named_bones.get("eye.R")
        return eye_gain(bone, lambda: (self.meshes, self.to_face)) if bone else 1.0

    def _has_jaw_keys(self) -> bool:
        """Say whether keys open the jaw. On some rigs they only shape the lips over a jaw bone."""
        if RigData.is_on(self.face):
            return True
        blocks = key_blocks(self.face)
        openers = (name for name, pose in self.keys.items() if pose.keys() <= JAW_OPENERS)
        to_face = (self.to_face @ np.array(self.face.matrix_world))[:3, :3]
        drops = (
            -(key_offsets(blocks[name]) @ to_face[2]).min() for name in openers if name in blocks
        )
        return any(drop > _MIN_JAW_DROP for drop in drops)

    @cached_property
    def _named_bones(self) -> dict[str, PoseBone]:
        if not self.armature:
            return {}
        posed = pose_bones(self.armature)
        names = role_bones(self.face) if armature_of(self.face) == self.armature else {}
        return {role: posed[name] for role, name in names.items() if role in BONE_PATTERNS}

    @cached_property
    def binding(self) -> Binding:
        if self.controls and not self.can_add_drivers:
            driven = self.controls.document["performed"]
            return self.binding_to({name: self.keys[name] for name in self.keys if name in driven})
        return self.binding_to(self.keys)

    def binding_to(self, keys: KeyMap) -> Binding:
        """Return the binding to these keys, less the empty ones, whose channels go to others."""
        if empty := empty_keys(self.keyed, keys):
            keys = {name: pose for name, pose in keys.items() if name not in empty}
        return Binding.shared(keys, self.bones, stored.PORTRAIT.is_on(self.face))

    @cached_property
    def controls(self) -> Controls | None:
        if controls := Controls.of(self.keyed):
            controls.face_name = self.face.name
            stored.require_supported([controls.object])
        return controls

    @property
    def can_add_drivers(self) -> bool:
        """Whether the character has no controls, or has them in this file and not linked."""
        # A driver that is added to those of a linked mesh is gone when the file is reopened.
        return not (self.controls and is_linked(self.controls.object))

    @cached_property
    def to_face(self) -> Floats:
        """The matrix from world space to face space, with the body at rest."""
        if self.rig_data and not self.rig_data.is_stale:
            return np.array(self.rig_data.to_face) @ np.linalg.inv(np.array(self.face.matrix_world))
        eyes = None
        if self.armature and {"eye.L", "eye.R"} <= self._named_bones.keys():
            joints = np.array(
                [self._named_bones[name].bone.head_local for name in ("eye.L", "eye.R")]
            )
            eyes = transformed(np.array(self.armature.matrix_world), joints)
        return key_discovery.estimated_face_space(self.face, self.keys, eyes)

    @property
    def to_world(self) -> Floats:
        """The matrix from face space to where the body has carried the head on this frame."""
        return head_parent_transform(self.face) @ np.linalg.inv(self.to_face)

    @property
    def world_per_mm(self) -> float:
        return float(np.linalg.norm(self.to_world[:3, 0]))

    def required_rig_data(self) -> RigData:
        if self.rig_data is None:
            raise MienError(f"'{self.face.name}' has no feature points; rig it in this file first")
        if self.rig_data.is_stale:
            raise MienError(f"'{self.face.name}': {STALE}")
        return self.rig_data

    def require_editable(self) -> None:
        """Refuse if the character's meshes and bones cannot be changed."""
        for obj in self.objects:
            require_editable(obj)

    def require_animatable(self, face_only: bool = False) -> None:
        """Refuse if the character cannot be animated. A poll asks for `face_only`, to be quick."""
        quick = [*self.keyed, *([self.armature] if self.armature else [])]
        for obj in quick if face_only else self.objects:
            if obj.library and obj in quick:
                advice = "choose Object > Library Override > Make"
                raise MienError(f"'{obj.name}' is linked from another file; {advice}")
            _require_out_of_edit_mode(obj)


def require_editable(obj: Object) -> None:
    if is_linked(obj):
        advice = "change its rig in that file, or make it local first"
        raise MienError(f"'{obj.name}' is linked from another file; {advice}")
    _require_out_of_edit_mode(obj)


def _require_out_of_edit_mode(obj: Object) -> None:
    if obj.mode == "EDIT":
        raise MienError(f"'{obj.name}' is in Edit Mode; leave it first")
    require_supported(obj)


def require_supported(obj: Object) -> None:
    """Refuse an object that holds damaged data, or a newer Mien's."""
    stored.require_supported([obj, obj.data])
    if shape_keys_of(obj) and settings.is_registered():
        for accessor in settings.OBJECT_ACCESSORS:
            accessor(obj)
