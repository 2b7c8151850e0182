"""Works into a mesh what game files would ignore: modifiers, keys' groups and relative keys."""

import bpy
import numpy as np
from bpy.types import ArmatureModifier, Mesh, Modifier, Object

from ...maths import transformed
from ...model.channels import KEY_LIMIT
from ...model.morph_targets import Targets
from ..common import meshes, modifiers
from ..common.access import armature_data, mesh_of, of_class, required

CONVERTED = ("CURVE", "FONT", "SURFACE", "META")


def is_skin(modifier: Modifier) -> bool:
    return isinstance(modifier, ArmatureModifier) and modifier.show_render and bool(modifier.object)


def as_mesh(obj: Object) -> Mesh:
    graph = bpy.context.evaluated_depsgraph_get()
    mesh = bpy.data.meshes.new_from_object(obj.evaluated_get(graph))
    mesh.id_properties_clear()
    return mesh


def give_plain_mesh(
    copy: Object, obj: Object, targets: Targets | None, leader: Object | None
) -> None:
    """Give `copy` a new mesh that looks like the object's, with a key for each target."""
    morphs, held = (targets.morphs, targets.held) if targets else ({}, {})
    needed = dict.fromkeys([*(morph.key for morph in morphs.values()), *held])
    blocks, rest = meshes.key_blocks(obj), meshes.rest_points(obj)
    shapes = {
        name: rest if leader else rest + meshes.key_moves(obj, blocks[name]) for name in needed
    }
    applied = [
        modifier.name
        for modifier in obj.modifiers
        if modifier.show_render and modifier.type != "ARMATURE"
    ]
    copy.data, shapes = modifiers.evaluated_shapes(obj, applied, shapes, leader)
    plain = meshes.coordinates(mesh_of(copy).vertices)
    base = plain + sum(value * (shapes[name] - plain) for name, value in held.items())
    mesh_of(copy).vertices.foreach_set("co", base.astype(np.float32).ravel())
    mesh_of(copy).animation_data_clear()
    for name, morph in morphs.items():
        meshes.add_key(copy, name, base + morph.scale * (shapes[morph.key] - plain))
    for key in meshes.key_blocks(copy).values():
        key.slider_min, key.slider_max = -KEY_LIMIT, KEY_LIMIT
    if leader and not any(map(is_skin, obj.modifiers)):
        _copy_skin(leader, copy)


def _copy_skin(leader: Object, copy: Object) -> None:
    """Have the bones move a mesh as they move the nearest vertices of the one that it follows."""
    skin = next(filter(is_skin, leader.modifiers), None)
    if not isinstance(skin, ArmatureModifier) or skin.object is None:
        return
    tree = meshes.kd_tree(meshes.world_points(leader))
    copy_points = transformed(np.array(copy.matrix_world), meshes.rest_points(copy))
    nearest = [tree.find(point)[1] for point in copy_points.tolist()]
    bones = [
        group.name
        for group in leader.vertex_groups
        if group.name in armature_data(skin.object).bones
    ]
    for name, weights in zip(bones, meshes.get_weights(leader, bones)[:, nearest], strict=True):
        meshes.set_weights(copy, name, weights)
    of_class(copy.modifiers.new("Armature", "ARMATURE"), ArmatureModifier).object = skin.object


def suit_skin(copy: Object) -> None:
    """Make a skinned mesh move in a game as it does in Blender."""
    skin = next(iter(copy.modifiers), None)
    if not isinstance(skin, ArmatureModifier) or skin.object is None:
        return
    for bone in armature_data(skin.object).bones:
        if not bone.use_deform and (group := copy.vertex_groups.get(bone.name)):
            copy.vertex_groups.remove(group)


def flip_if_mirrored_in_its_skin(copy: Object) -> None:
    """Flip the faces of a skinned mesh that is mirrored relative to its armature.

    The glTF exporter works a skinned mesh's scale into its vertices, but not into its faces.
    """
    skin = next(iter(copy.modifiers), None)
    if (
        isinstance(skin, ArmatureModifier)
        and copy.matrix_world.is_negative != required(skin.object).matrix_world.is_negative
    ):
        mesh_of(copy).flip_normals()
