"""Ordinary things that people do to a character between rigging it and exporting it."""

import io
import math

import bmesh
import bpy
import numpy as np
from mathutils import Matrix, Vector
from PIL import Image

from addon import api
from addon.blender.character import generated_keys
from addon.blender.common import materials, meshes
from addon.maths import transformed

from .probes import select

SECRET = "not-for-publication"


def sculpted(face):
    return [name for name, is_same in generated_keys.generated_keys(face).items() if not is_same]


def in_edit_mode(face, edit):
    select(face)
    face.active_shape_key_index = 0
    bpy.ops.object.mode_set(mode="EDIT")
    editable = bmesh.from_edit_mesh(face.data)
    editable.verts.ensure_lookup_table()
    edit(editable)
    bmesh.update_edit_mesh(face.data)
    bpy.ops.object.mode_set(mode="OBJECT")


def apply_all(face, scale=(10, 10, 10)):
    rig = face.parent
    rig.scale, rig.rotation_euler.z, rig.location = scale, math.pi / 2, (3, 1, 2)
    bpy.context.view_layer.update()
    matrix = np.array(rig.matrix_world)
    select(rig, *rig.children, face)
    bpy.ops.object.transform_apply()
    return matrix


def _rest_bulge(character, chance):
    """Offsets for the face's vertices: a bump of up to a centimetre, near the nose."""
    points = transformed(character.to_face, meshes.world_points(character.face))
    nearness = np.exp(-np.sum((points - [chance.uniform(-20, 20), -30, -40]) ** 2, axis=1) / 60**2)
    to_local = np.linalg.inv(character.to_face @ np.array(character.face.matrix_world))[:3, :3]
    return nearness[:, None] * (to_local @ [0, -10, 0])


def _new_key(character, chance, name, value):
    key = character.face.shape_key_add(name=name, from_mix=False)
    points = meshes.rest_points(character.face) + _rest_bulge(character, chance)
    key.points.foreach_set("co", points.astype("f").ravel())
    key.value = value
    return key


def _prop(character, name, place):
    """Add a small cube at a place in face space, hanging from the head bone."""
    bpy.ops.mesh.primitive_cube_add(size=20 * character.world_per_mm)
    (prop := bpy.context.object).name = name
    prop.parent, prop.parent_type = character.armature, "BONE"
    prop.parent_bone = character.bones["head"].name
    bpy.context.view_layer.update()
    prop.matrix_world = Matrix.Translation(transformed(character.to_world, np.array(place, float)))
    return prop


def _texture(character):
    nodes = (materials.colour_texture(own) for own in character.face.data.materials if own)
    return next(filter(None, nodes), None)


def rename(character, chance):
    for part in (character.face, character.armature, character.face.data.materials[0]):
        part.name = f"Zoë {part.name[:20]}"
    character.bones["head"].parent.name = "Hals"


def resize(character, chance):
    character.armature.scale *= chance.uniform(0.7, 1.4)


def move(character, chance):
    turn = Matrix.Translation((0.5, 0.2, 0)) @ Matrix.Rotation(chance.uniform(1, 3), 4, "Z")
    character.armature.matrix_world = turn @ character.armature.matrix_world


def enlarge_head(character, chance):
    character.bones["head"].scale = (1.5,) * 3


def bend_neck(character, chance):
    character.bones["head"].parent.matrix_basis @= Matrix.Rotation(0.3, 4, "X")


def hold_a_key(character, chance):
    _new_key(character, chance, "Plump", chance.choice((0.4, 0.7, 1.0)))


def add_a_key(character, chance):
    _new_key(character, chance, "Pout", 0.0)


def sculpt_the_basis(character, chance):
    bulge = _rest_bulge(character, chance)
    for key in character.face.data.shape_keys.key_blocks:
        key.points.foreach_set("co", (meshes.coordinates(key.points) + bulge).astype("f").ravel())
    character.face.data.update()


def mask_a_key(character, chance):
    (group := character.face.vertex_groups.new(name="Half")).add(
        range(len(character.face.data.vertices)), 0.5, "REPLACE"
    )
    for name in character.binding.weights(api.Clip.of_pose({"viseme_aa": 1, "AU26": 1})):
        character.face.data.shape_keys.key_blocks[name].vertex_group = group.name


def paint(character, chance):
    if node := _texture(character):
        pixels = np.empty(len(node.image.pixels), "f")
        node.image.pixels.foreach_get(pixels)
        pixels[1::4] = 1
        node.image.pixels.foreach_set(pixels)


def swap_the_texture(character, chance):
    if node := _texture(character):
        node.image = bpy.data.images.new("Blue", 8, 8)
        node.image.generated_color = (0, 0, 1, 1)


def invert_the_colour(character, chance):
    if node := _texture(character):
        tree = node.id_data
        invert = tree.nodes.new("ShaderNodeInvert")
        for link in [*node.outputs["Color"].links]:
            tree.links.new(invert.outputs[0], link.to_socket)
        tree.links.new(node.outputs["Color"], invert.inputs["Color"])


def use_a_photograph(character, chance):
    """A camera notes where it was."""
    if node := _texture(character):
        Image.new("RGB", (16, 16), "teal").save(file := io.BytesIO(), "JPEG", comment=SECRET)
        node.image = bpy.data.images.new("Photograph", 16, 16)
        node.image.pack(data=file.getvalue(), data_len=file.tell())
        node.image.source = "FILE"


def link_a_material_to_the_object(character, chance):
    slot = character.face.material_slots[0]
    slot.link, slot.material = "OBJECT", slot.material


def add_a_hat(character, chance):
    hat = _prop(character, "Hat", (0, 50, 150))
    hat.modifiers.new("Smooth", "SUBSURF").render_levels = 1


def add_a_pointer(character, chance):
    """A constraint keeps it pointing at a target, which is not exported."""
    bpy.context.scene.collection.objects.link(target := bpy.data.objects.new(SECRET, None))
    target.location = character.armature.matrix_world.translation + Vector((3, -2, 0))
    _prop(character, "Pointer", (90, 50, 90)).constraints.new("DAMPED_TRACK").target = target


def add_an_earring(character, chance):
    """It has no parent but a Child Of constraint."""
    ring = _prop(character, "Earring", (80, 70, -30))
    ring.parent, ring.location = None, (0, 0, 0)
    tie = ring.constraints.new("CHILD_OF")
    tie.target, tie.subtarget = character.armature, character.bones["head"].name


def add_a_mole(character, chance):
    """A Surface Deform modifier sticks it on the chin."""
    chin = transformed(character.to_face, meshes.world_points(character.face))
    nearest = np.linalg.norm(chin - [0, -25, -95], axis=1).argmin()
    place = meshes.world_points(character.face)[nearest]
    bpy.ops.mesh.primitive_cube_add(size=0.2 * character.world_per_mm, location=place)
    mole, world = bpy.context.object, Matrix.Translation(place)
    mole.parent, mole.matrix_world = character.armature, world
    mole.modifiers.new("Stick", "SURFACE_DEFORM").target = character.face
    bpy.ops.object.surfacedeform_bind(modifier="Stick")


def keep_notes(character, chance):
    face, scene = character.face, bpy.context.scene
    holders = [face, face.data, face.data.materials[0], character.armature, scene]
    for holder in (*holders, character.bones["head"], character.bones["head"].bone):
        holder["note"] = SECRET
    _prop(character, f"{SECRET} cutter", (0, 0, 300)).hide_render = True


EDITS = (
    resize, move, enlarge_head, bend_neck, hold_a_key, add_a_key, sculpt_the_basis, mask_a_key, paint,
    swap_the_texture, invert_the_colour, use_a_photograph, link_a_material_to_the_object,
    add_a_hat, add_a_pointer, add_an_earring, rename,
)  # fmt: skip
