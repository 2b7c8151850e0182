"""Finding a character's armature, and its head and eye bones."""

import re
from collections.abc import Mapping
from functools import lru_cache

import numpy as np
from bpy.types import ArmatureModifier, Object, PoseBone

from ...errors import MienError, unknown
from ...maths import Floats, lengths, transformed
from ...model import point_names as fp
from ...resources import RIGS, table
from ..common import stored
from ..common.access import armature_data, armature_object, mesh_of, pose_bones
from .rig_data import RigData
from .rig_tracking import current_rig

BONE_PATTERNS: dict[str, str] = table(RIGS / "bone_names.json")["patterns"]
_RIGIFY_PREFIXES = ("MCH-", "ORG-")
_PUPILS = {"eye.L": fp.LEFT_PUPIL, "eye.R": fp.RIGHT_PUPIL}
_MAX_PUPIL_DISTANCE = 0.45  # An eye's joint lies within this share of the pupils' separation.


def armature_of(obj: Object) -> Object | None:
    if stored.CONTROLS.is_on(obj):  # The controls hang from the body that they move.
        return armature_of(obj.parent) if obj.parent else None
    if obj.type == "ARMATURE":
        return obj
    for modifier in obj.modifiers:
        if isinstance(modifier, ArmatureModifier) and modifier.object:
            return modifier.object
    return armature_of(obj.parent) if obj.parent else None


def head_parent_transform(obj: Object) -> Floats:
    """Return the world-space matrix from a head's rest position to where its body holds it."""
    armature = armature_of(obj)
    head = pose_bones(armature).get(role_bones(obj).get("head", "")) if armature else None
    return bone_transform(head.parent) if head and head.parent else np.eye(4)


def bone_transform(bone: PoseBone) -> Floats:
    """Return the world-space matrix from a bone's rest position to its pose."""
    armature, posed = armature_object(bone), bone.matrix @ bone.bone.matrix_local.inverted()
    return np.array(armature.matrix_world @ posed @ armature.matrix_world.inverted_safe())


def bones_by_name(armature: Object) -> dict[str, str]:
    """Return the armature's head and eye bones, as far as their names give them away."""
    return dict(
        _roles(tuple((bone.name, bone.use_deform) for bone in armature_data(armature).bones))
    )


@lru_cache(maxsize=16)
def _roles(bones: tuple[tuple[str, bool], ...]) -> dict[str, str]:
    """Return the name of each role's bone, given every bone's name and whether it deforms.

    It is cached, since a live tick asks this of every bone twice.
    """
    # Rigify's own bones are constrained to the control of the same name, which is the one to turn.
    ranked = sorted(bones, key=lambda bone: (not bone[1], bone[0].startswith(_RIGIFY_PREFIXES)))
    found = {
        role: next((name for name, _ in ranked if re.fullmatch(pattern, name.lower())), "")
        for role, pattern in BONE_PATTERNS.items()
    }
    return {role: name for role, name in found.items() if name}


def role_bones(face: Object) -> dict[str, str]:
    """Return the names of the face's neck, head and eye bones, even if they have been renamed."""
    if (armature := armature_of(face)) is None:
        return {}
    bones = armature_data(armature).bones
    recorded = rig_data.bones if (rig_data := RigData.load(face)) else {}
    names = bones_by_name(armature)
    if lost := {role for role, name in recorded.items() if name not in bones}:
        names |= {
            role: name for role, name in _bones_by_place(face, armature).items() if role in lost
        }
    names |= {role: name for role, name in recorded.items() if role not in lost}
    return names | chosen_bones(face)


def chosen_bones(obj: Object) -> dict[str, str]:
    """Return the bones that the user has chosen, by their roles."""
    if (armature := armature_of(obj)) is None:
        return {}
    chosen = stored.BONES.load(armature).get("bones", {})
    return {role: name for role, name in chosen.items() if name in armature_data(armature).bones}


def choose_bones(armature: Object, names: Mapping[str, str]) -> None:
    """Give these roles their bones. An empty name leaves the choice to Mien again."""
    known = armature_data(armature).bones.keys()
    for name in filter(None, names.values()):
        if name not in known:
            raise MienError(unknown(f"bone of '{armature.name}'", name, known))
    chosen = {role: name for role, name in (chosen_bones(armature) | dict(names)).items() if name}
    if len(set(chosen.values())) < len(chosen):
        raise MienError("one bone cannot have two jobs")
    stored.BONES.save(armature, {"bones": chosen})


def _bones_by_place(face: Object, armature: Object) -> dict[str, str]:
    """Find the head bone by the skull's weights, and the eye bones by where the pupils are."""
    rig_data, bones = current_rig(face), armature_data(armature).bones
    if rig_data is None or rig_data.is_stale or not bones:
        return {}
    found = {}
    vertices = rig_data.feature_vertices
    if (skull := vertices.get(fp.SKULL_TOP, vertices.get(fp.NOSE_TIP))) is not None:
        members = sorted(mesh_of(face).vertices[skull].groups, key=lambda member: -member.weight)
        names = (face.vertex_groups[member.group].name for member in members)
        if head := next(filter(None, map(bones.get, names)), None):
            found = {"head": head.name} | ({"neck": head.parent.name} if head.parent else {})
    pupils = np.array([rig_data.feature_points[name] for name in _PUPILS.values()])
    pupils = transformed(np.array(face.matrix_world), pupils)
    joints = np.array([bone.head_local for bone in bones])
    joints = transformed(np.array(armature.matrix_world), joints)
    for role, pupil in zip(_PUPILS, pupils, strict=True):
        gaps = lengths(joints - pupil)
        if gaps.min() < _MAX_PUPIL_DISTANCE * lengths(pupils[0] - pupils[1]):
            found[role] = bones[int(gaps.argmin())].name
    return found
