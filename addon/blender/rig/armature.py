"""The neck, head and eye bones, and the weights that tie meshes to them."""

from collections.abc import Sequence
from typing import Any

import bpy
import numpy as np
from bpy.types import ArmatureModifier, Object
from mathutils import Matrix, Vector

from ...maths import Floats, transformed
from ...model import point_names as fp
from ...rigging.head import Head
from ..common import stored
from ..common.access import armature_data, of_class, pose_bones, view_layer
from ..common.meshes import set_weights
from ..common.selection import only_selected

_ROLES = ("neck", "head", "eye.L", "eye.R")
# These are millimetres in face space.
_NECK_FROM_SPINE, _NECK_LENGTH, _HEAD_LENGTH, _EYE_LENGTH = np.array([0, 16, -95]), 95, 150, 12


def add_armature(head: Head, meshes: Sequence[Object]) -> tuple[Object, dict[str, str]]:
    """Add an armature for the meshes, the face first. Returns it, and its bones' names by role."""
    face = meshes[0]
    # A vertex group of the user's with a bone's name would be taken for that bone's weights.
    taken = {group.name for mesh in meshes for group in mesh.vertex_groups}
    names = {role: f"mien_{role}" if taken.intersection(_ROLES) else role for role in _ROLES}
    armature = bpy.data.objects.new(f"{face.name} Rig", bpy.data.armatures.new(f"{face.name} Rig"))
    face.users_collection[0].objects.link(armature)
    armature_data(armature).display_type = "STICK"
    armature.parent = face.parent
    stored.ARMATURE.save(armature, {})
    armature.matrix_world = Matrix.Translation(face.matrix_world.translation[:])

    spine = head.feature_points[fp.SPINE_TOP]
    joints = {"neck": (spine + _NECK_FROM_SPINE, _NECK_LENGTH), "head": (spine, _HEAD_LENGTH)}
    joints |= {f"eye.{side}": (ball.centre, _EYE_LENGTH) for side, ball in head.eyeballs.items()}
    with only_selected([armature]):
        to_local = np.linalg.inv(head.placement.to_face @ np.array(armature.matrix_world))
        bpy.ops.object.mode_set(mode="EDIT")
        bones = armature_data(armature).edit_bones
        for role, (joint, length) in joints.items():
            # Upright and facing forward, so that the Euler curves read as pitch, yaw and roll.
            bone = bones.new(names[role])
            bone.head, bone.tail = transformed(to_local, joint + [[0, 0, 0], [0, 0, length]])
            bone.align_roll(Vector(-to_local[:3, 1]).normalized())
            if role != "neck":
                bone.parent = bones[names["neck" if role == "head" else "head"]]
        bpy.ops.object.mode_set(mode="OBJECT")
    for posed in pose_bones(armature):
        posed.rotation_mode = "ZXY"
    return armature, names


def bone_weights(head: Head, names: dict[str, str]) -> dict[str, Floats]:
    """Return for each bone's name a weight for each of `head.points`."""
    weights = {names["head"]: head.skull_shares()}
    if "neck" in names:
        weights[names["neck"]] = 1.0 - weights[names["head"]]
    for side, ball in head.eyeballs.items():
        if name := names.get(f"eye.{side}"):
            weights[name] = np.zeros(len(head.points))
            weights[name][ball.vertices] = 1.0
            weights[names["head"]][ball.vertices] = 0.0
    return weights


def bind(mesh: Object, armature: Object, weights: dict[str, Floats]) -> None:
    """Tie a mesh to the armature, and remember how, so that `unbind` can put it back."""
    groups = [name for name in weights if weights[name].any() and name not in mesh.vertex_groups]
    for name in groups:
        set_weights(mesh, name, weights[name])
    modifier = of_class(mesh.modifiers.new("Armature", "ARMATURE"), ArmatureModifier)
    modifier.object = armature
    mesh.modifiers.move(len(mesh.modifiers) - 1, 0)
    binding: dict[str, Any] = {"groups": groups, "modifier": modifier.name}
    if mesh.parent is None or mesh.parent == armature.parent:
        binding["parent_inverse"] = np.array(mesh.matrix_parent_inverse).tolist()
        binding["had_parent"] = mesh.parent is not None
        # The object's own transform values stay as they were.
        parent_space = mesh.matrix_world @ mesh.matrix_basis.inverted_safe()
        mesh.parent = armature
        mesh.matrix_parent_inverse = armature.matrix_world.inverted_safe() @ parent_space
    stored.SKINNING.save(mesh, binding)


def unbind(mesh: Object) -> None:
    binding = stored.SKINNING.load(mesh)
    for name in set(binding.get("groups", ())).intersection(mesh.vertex_groups.keys()):
        mesh.vertex_groups.remove(mesh.vertex_groups[name])
    if modifier := mesh.modifiers.get(binding.get("modifier", "")):
        mesh.modifiers.remove(modifier)
    if "parent_inverse" in binding and mesh.parent:
        placed = mesh.matrix_world.copy()
        mesh.parent = mesh.parent.parent if binding["had_parent"] else None
        mesh.matrix_parent_inverse = Matrix(binding["parent_inverse"])
        view_layer().update()
        # The armature has been moved.
        if not np.allclose(np.array(mesh.matrix_world), np.array(placed), atol=1e-5):
            mesh.matrix_world = placed
    stored.SKINNING.erase(mesh)


def remove_if_made(armature: Object) -> None:
    """Remove an armature of Mien's making, unless the user has built on it."""
    if (
        stored.ARMATURE.is_on(armature)
        and not armature.children
        and len(armature_data(armature).bones) == len(_ROLES)
    ):
        data = armature_data(armature)
        bpy.data.objects.remove(armature)
        bpy.data.armatures.remove(data)
