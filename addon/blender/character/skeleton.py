"""Finding a character's armature, and its head and eye bones."""

import re

import numpy as np
from bpy.types import ArmatureModifier, Object

from ...maths import Floats
from ...resources import RIGS, table
from ..common.access import armature_data, pose_bones

BONE_PATTERNS: dict[str, str] = table(RIGS / "bone_names.json")["patterns"]


def armature_of(obj: Object) -> Object | None:
    if obj.type == "ARMATURE":
        return obj
    for modifier in obj.modifiers:
        if isinstance(modifier, ArmatureModifier) and modifier.object:
            return modifier.object
    return armature_of(obj.parent) if obj.parent else None


def head_parent_transform(obj: Object) -> Floats:
    """Return the world-space matrix from a head's rest position to where its body holds it."""
    armature = armature_of(obj)
    head = pose_bones(armature).get(bones_by_name(armature).get("head", "")) if armature else None
    if armature is None or head is None or head.parent is None:
        return np.eye(4)
    posed = head.parent.matrix @ head.parent.bone.matrix_local.inverted()
    return np.array(armature.matrix_world @ posed @ armature.matrix_world.inverted_safe())


def bones_by_name(armature: Object) -> dict[str, str]:
    """Return the armature's head and eye bones, as far as their names give them away."""
    bones = sorted(armature_data(armature).bones, key=lambda bone: not bone.use_deform)
    found = {
        role: next((bone.name for bone in bones if re.fullmatch(pattern, bone.name.lower())), "")
        for role, pattern in BONE_PATTERNS.items()
    }
    return {role: name for role, name in found.items() if name}
