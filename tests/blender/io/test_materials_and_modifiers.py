"""What no game file can hold is worked into its textures and meshes."""

import re

import bpy
import numpy as np
import pytest
from mathutils.kdtree import KDTree

from addon import api
from addon.blender.common import materials, meshes
from addon.formats.fbx_document import Document as FbxDocument

from ...scripts import STILL
from ..outside_reader import all_points, apart, in_three
from ..probes import inventory, said

pytestmark = pytest.mark.few_keys
SUFFIXES = pytest.mark.parametrize("suffix", [".glb", ".fbx"])
ORANGE = (0.8, 0.2, 0.0)


@pytest.fixture
def badge(face):
    """A square that hangs from the character, with a material of its own."""
    bpy.ops.mesh.primitive_plane_add(size=0.02)
    (badge := bpy.context.object).parent = face.parent
    badge.data.materials.append(material := bpy.data.materials.new("Badge"))
    if not material.node_tree:
        material.use_nodes = True
    return badge


def diffuse(badge, tree):
    shader = tree.nodes.new("ShaderNodeBsdfDiffuse")
    shader.inputs["Color"].default_value = (*ORANGE, 1)
    tree.links.new(shader.outputs[0], tree.nodes["Material Output"].inputs[0])


def group(badge, tree):
    inner = bpy.data.node_groups.new("Tint", "ShaderNodeTree")
    inner.interface.new_socket("Colour", in_out="OUTPUT", socket_type="NodeSocketColor")
    inner.nodes.new("NodeGroupOutput").inputs[0].default_value = (*ORANGE, 1)
    (node := tree.nodes.new("ShaderNodeGroup")).node_tree = inner
    return node.outputs[0]


def checker(badge, tree):
    node = tree.nodes.new("ShaderNodeTexChecker")
    node.inputs["Color1"].default_value = (1.0, 0.4, 0, 1)
    node.inputs["Color2"].default_value = (0.6, 0.0, 0, 1)
    node.inputs["Scale"].default_value = 4
    return node.outputs["Color"]


def inverted_vertex_colours(badge, tree):
    layer = badge.data.color_attributes.new("Paint", "FLOAT_COLOR", "POINT")
    layer.data.foreach_set("color", [*np.subtract(1, ORANGE), 1] * 4)
    (paint := tree.nodes.new("ShaderNodeVertexColor")).layer_name = "Paint"
    invert = tree.nodes.new("ShaderNodeInvert")
    tree.links.new(paint.outputs["Color"], invert.inputs["Color"])
    return invert.outputs[0]


def toon(badge, tree):
    kinds = ("ShaderNodeBsdfDiffuse", "ShaderNodeShaderToRGB", "ShaderNodeValToRGB")
    shader, light, ramp = map(tree.nodes.new, kinds)
    ramp.color_ramp.interpolation = "CONSTANT"
    ramp.color_ramp.elements[1].position, ramp.color_ramp.elements[1].color = 0.3, (*ORANGE, 1)
    tree.links.new(shader.outputs[0], light.inputs[0])
    tree.links.new(light.outputs[0], ramp.inputs[0])
    tree.links.new(ramp.outputs[0], tree.nodes["Material Output"].inputs[0])


def rim_light(badge, tree):
    facing, ramp = map(tree.nodes.new, ("ShaderNodeLayerWeight", "ShaderNodeValToRGB"))
    ramp.color_ramp.elements[0].color = (*ORANGE, 1)
    tree.links.new(facing.outputs["Facing"], ramp.inputs[0])
    return ramp.outputs[0]


@SUFFIXES
@pytest.mark.parametrize(
    "shade", [diffuse, group, checker, inverted_vertex_colours, toon, rim_light]
)
def test_a_colour_that_nodes_make_is_in_the_file(face, badge, tmp_path, shade, suffix):
    material = badge.data.materials[0]
    if socket := shade(badge, material.node_tree):
        material.node_tree.links.new(socket, materials.colour_socket(material))
    before = inventory()
    api.export(path := tmp_path / f"a{suffix}", face)
    assert inventory() == before
    read = in_three(path, [])["materials"]["Badge"]
    colour = np.array(read["colour"], float)
    if read["picture"]:
        srgb = np.asarray(read["picture"], float)[..., :3] / 255
        colour *= np.mean(srgb**2.2, axis=(0, 1))
    elif suffix == ".fbx":  # three.js takes an FBX's linear colour for sRGB.
        colour **= 1 / 2.2
    assert colour == pytest.approx(ORANGE, abs=0.05)


def hair(face, badge):
    badge.modifiers.new("Hair", "PARTICLE_SYSTEM").particle_system.settings.type = "HAIR"


def strands(face, badge):
    fur = bpy.data.objects.new("Plane Fur", bpy.data.hair_curves.new("Fur"))
    bpy.context.scene.collection.objects.link(fur)
    fur.parent = badge


def blush(face, badge):
    colour = materials.colour_socket(badge.data.materials[0])
    for frame, colour.default_value[0] in ((1, 0), (9, 1)):
        colour.keyframe_insert("default_value", frame=frame)


def wrinkle_map(face, badge):
    colour = materials.colour_socket(badge.data.materials[0])
    target = colour.driver_add("default_value", 0).driver.variables.new().targets[0]
    target.id, target.data_path = face, 'data.shape_keys.key_blocks["AU27"].value'


def vanishing(face, badge):
    for frame, badge.hide_render in ((9, True), (1, False)):
        badge.keyframe_insert("hide_render", frame=frame)


def pattern_without_uvs(face, badge):
    tree = (material := badge.data.materials[0]).node_tree
    tree.links.new(checker(badge, tree), materials.colour_socket(material))
    badge.data.uv_layers.remove(badge.data.uv_layers[0])


@SUFFIXES
@pytest.mark.parametrize("add", [hair, strands, blush, wrinkle_map, vanishing, pattern_without_uvs])
def test_what_no_game_file_holds_is_refused_unless_skipped(face, badge, tmp_path, add, suffix):
    add(face, badge)
    before, path = inventory(), tmp_path / f"a{suffix}"
    with pytest.raises(api.MienError, match=r"'(Plane|Badge).*Skip Unsupported"):
        api.export(path, face)
    assert inventory() == before
    assert not path.exists()
    assert re.search("'(Plane|Badge)", said(api.export, path, face, skip_unsupported=True))
    assert "Badge" in in_three(path, [])["materials"]


def test_hair_that_is_off_and_a_keyed_colour_that_holds_still_are_no_loss(face, badge, tmp_path):
    hair(face, badge)
    badge.modifiers["Hair"].show_render = False
    materials.colour_socket(badge.data.materials[0]).keyframe_insert("default_value")
    assert not said(api.export, tmp_path / "a.glb", face)


def test_an_fbx_has_dim_grey_highlights(face, tmp_path):
    api.export(path := tmp_path / "a.fbx", face)
    tables = (own for material in FbxDocument(path)._all(b"Material") for own in material.elems)
    settings = (own.props for table in tables for own in table.elems)
    colours = np.array([own[4:] for own in settings if own[0] == b"SpecularColor"])
    assert np.ptp(colours, axis=1).max() == 0
    assert 0.1 < colours.max() < 0.4


def open_the_jaw(face):
    api.bake(api.parse_fml(STILL + "<au type='27'/>"), name="A", character=face)


@SUFFIXES
def test_a_prop_on_a_vertex_and_instances_are_where_blender_has_them(face, badge, tmp_path, suffix):
    drops = meshes.key_offsets(meshes.key_blocks(face)["AU27"])[:, 2]
    badge.parent, badge.parent_type = face, "VERTEX"
    badge.parent_vertices[0] = int(drops.argmin())
    open_the_jaw(face)
    expected = all_points(13)
    assert np.abs(expected[-4:] - all_points(1)[-4:]).max() > 0.01
    tree = bpy.data.node_groups.new("Instance", "GeometryNodeTree")
    for side in ("INPUT", "OUTPUT"):
        tree.interface.new_socket("Geometry", in_out=side, socket_type="NodeSocketGeometry")
    kinds = ("NodeGroupInput", "GeometryNodeGeometryToInstance", "NodeGroupOutput")
    source, instance, target = map(tree.nodes.new, kinds)
    tree.links.new(source.outputs[0], instance.inputs[0])
    tree.links.new(instance.outputs[0], target.inputs[0])
    badge.modifiers.new("Instance", "NODES").node_group = tree
    api.export(path := tmp_path / f"a{suffix}", face)
    assert apart(expected, in_three(path, [("A", 13)])["poses"][0]) < 5e-4


@pytest.mark.parametrize(
    ("kind", "setting", "value"), [("DECIMATE", "ratio", 0.5), ("WELD", "merge_threshold", 0.001)]
)
def test_a_mouth_opens_after_a_modifier_that_merges_vertices(face, tmp_path, kind, setting, value):
    open_the_jaw(face)
    opened = all_points(13)
    setattr(face.modifiers.new("Merge", kind), setting, value)
    api.export(path := tmp_path / "a.glb", face)
    played = np.unique(in_three(path, [("A", 13)])["poses"][0], axis=0)
    assert len(played) < len(opened) - 100
    tree = KDTree(len(opened))
    for index, point in enumerate(opened):
        tree.insert(point, index)
    tree.balance()
    # Lips that were joined would hang halfway across an opening of over 20 mm.
    assert max(tree.find(point)[2] for point in played) < 0.005


def test_a_clip_that_is_no_action_is_refused(face, tmp_path):
    with pytest.raises(api.MienError, match="the clip 'Walk' must be an action or a script"):
        api.export(tmp_path / "a.glb", face, clips=["Walk"])
