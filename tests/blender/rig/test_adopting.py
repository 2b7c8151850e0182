"""Characters that come with keys of their own."""

import bpy
import numpy as np
import pytest

from addon import api
from addon.blender.character.character import Character
from addon.blender.common import meshes
from addon.blender.render import camera_lights
from addon.maths import lengths
from addon.rigging.anatomy.template import template
from addon.rigging.shapes.generate import SETS

from ...expected_warnings import ROUGH_HEAD, may_warn
from ..probes import WINK, at_frame, vertices

pytestmark = may_warn(*ROUGH_HEAD, "got shape keys")

AT = template().landmarks


@pytest.fixture
def avatar(face):
    """Like a bought one: ARKit's shapes under other names, no bones, and turned to face +X."""
    api.flatten(face)
    for name, key in meshes.key_blocks(face).items():
        if name in SETS["arkit"]:
            key.name = "shapes." + name.replace("Left", "_L").replace("Right", "_R").upper()
        elif name != "Basis":
            face.shape_key_remove(key)
    del face["mien_rig"]
    bpy.data.batch_remove([face.parent, bpy.data.objects["Mien Hair"]])
    face.rotation_euler.z = np.pi / 2
    return face


def test_an_arkit_avatar_acts_with_no_new_keys(avatar):
    names = list(meshes.key_blocks(avatar))
    assert api.adopt() == ["AU38", "head_yaw", "head_pitch", "head_roll"]
    with pytest.warns(api.MienWarning, match="nothing to show head_yaw"):
        api.bake(api.read(WINK))
    rest = at_frame(avatar, 1)
    assert (at_frame(avatar, 12) - rest)[[AT["3.1"], AT["3.2"]], 2] == pytest.approx(
        [-0.009, 0], abs=0.002
    )
    assert (at_frame(avatar, 73) - rest)[AT["8.4"], 2] > 0.004
    assert list(meshes.key_blocks(avatar)) == names
    assert {finding.check for finding in api.check_rig() if finding.passed is False} == {"channels"}


def test_an_empty_key_gives_way_until_it_is_sculpted_or_drives_something(avatar):
    def drop(pose):
        api.pose(pose, constraints=False)
        return (rest - vertices(avatar))[AT["8.2"], 2]

    blocks, rest = meshes.key_blocks(avatar), vertices(avatar)
    jaw, chewing = blocks["shapes.JAWOPEN"], blocks["shapes.MOUTHSHRUGUPPER"]
    opened = meshes.coordinates(jaw.points).ravel()
    avatar.shape_key_add(name="vrc.v_aa", from_mix=False).points.foreach_set("co", opened)
    for key in (jaw, chewing):
        key.points.foreach_set("co", meshes.rest_points(avatar).ravel())
    assert drop({"AU26": 1}) > 0.005
    assert jaw.value == 0
    jaw.points.foreach_set("co", opened)
    assert drop({"AU26": 1}) > 0.005
    assert jaw.value > 0.3

    target = blocks["shapes.CHEEKPUFF"].driver_add("value").driver.variables.new().targets[0]
    target.id, target.data_path = avatar, "data.shape_keys." + chewing.path_from_id("value")
    api.pose({"mouthShrugUpper": 1}, constraints=False)
    assert chewing.value == 1


def test_the_camera_finds_an_adopted_face(avatar):
    bpy.context.view_layer.update()
    camera = camera_lights.add_camera(bpy.context.scene, Character.require(bpy.context.scene))
    nose = vertices(avatar)[AT["9.3"]]
    assert np.array(camera.location) - nose == pytest.approx([0.62, 0, 0.02], abs=0.15)


def test_a_vrm_that_faces_the_other_way_nods_forward(shared):
    api.open_head(shared / "heads" / "crimsom" / "Crimsom.vrm")
    assert "AU01" in (missing := api.adopt())
    assert "viseme_aa" not in missing
    assert "AU45" not in missing
    face = Character.require(bpy.context.scene).face
    rest = vertices(face)
    api.pose({"head_pitch": -20})
    assert (vertices(face) - rest)[rest[:, 2].argmax(), 1] > 0.03


def test_face_keys_on_a_belt_are_no_face_rig(shared):
    api.open_head(shared / "heads" / "sintel" / "human-sintel.glb")
    meshes.key_blocks(bpy.data.objects["Belt"])["EYE-squint.L"].name = "eyeSquintLeft"
    for attempt in (api.adopt, lambda: api.pose({"AU07": 1})):
        with pytest.raises(api.MienError, match="rig"):
            attempt()


@pytest.mark.usefixtures("registered")
def test_unknown_names_are_mapped_by_hand_and_as_a_preset(shared, tmp_path):
    def open_avatar():
        api.open_head(shared / "heads" / "valid_black_f1" / "Black_F_1_Casual.glb")
        face = bpy.context.view_layer.objects.active = bpy.data.objects["H_DDS_HighRes"]
        return face

    face = open_avatar()
    bpy.ops.mien.adopt()
    rows = face.mien_settings.meanings
    rows["h_expressions.LeyeClose_h"].meaning = "au45_l"
    rows["h_expressions.Kiss_h"].meaning = "kiss"
    assert "unknown channel" in face.mien_settings.mapping_error
    assert rows["h_expressions.LeyeClose_h"].meaning == "AU45_L"
    bpy.ops.mien.save_mapping(filepath=str(tmp_path / "mine.json"))

    face = open_avatar()
    rest = vertices(face)
    bpy.ops.mien.load_mapping(filepath=str(tmp_path / "mine.json"))
    api.pose({"AU43_L": 1})
    moved = lengths(vertices(face) - rest) > 0.003
    assert moved.any()
    assert rest[moved, 0].min() > 0


def test_loose_meshes_belong_to_the_face_that_they_lie_in(avatar):
    twin = avatar.copy()
    twin.location.y += 1
    bpy.context.collection.objects.link(twin)
    bpy.ops.mesh.primitive_plane_add(size=9)
    bpy.ops.mesh.primitive_cube_add(size=0.01, location=(0, 0, 0.1))
    tooth = bpy.context.object
    groups = [set(character.meshes) for character in Character.all_in(bpy.context.scene)]
    assert groups == [{avatar, tooth}, {twin}]


def test_scrambled_keys_are_recognised_by_their_shapes(shared, registered):
    api.open_head(shared / "heads/valid_black_f1/Black_F_1_Casual.glb")
    face = bpy.context.view_layer.objects.active = bpy.data.objects["H_DDS_HighRes"]
    matches = api.match_keys(face)
    assert matches["h_expressions.LeyeClose_h"] == "eyeBlinkLeft"
    assert matches["h_teeth.t_MouthOpen_h"] == matches["h_expressions.MouthOpen_h"]
    assert matches.confidence["h_expressions.ReyeClose_h"] > 0.6
    bpy.ops.mien.match_keys()
    rest = vertices(face)
    bpy.ops.mien.preview_key(name="h_expressions.LeyeClose_h")
    shown = vertices(face)
    bpy.ops.mien.preview_key(name="h_expressions.LeyeClose_h")
    api.pose({"AU45_L": 1})
    assert lengths(shown - rest).max() > 0.005
    assert vertices(face) == pytest.approx(shown, abs=1e-5)


def test_only_the_shapes_that_a_character_lacks_are_generated(shared):
    api.open_head(shared / "heads/godette/godette.vrm")
    blocks = meshes.key_blocks(api.rig(sets=["facs", "visemes"], only_missing=True))
    assert {"viseme_PP", "AU12_L"} <= blocks.keys()
    assert not {"viseme_U", "AU45_L"} & blocks.keys()
    api.pose({"viseme_U": 1, "AU45_L": 1, "AU12_L": 1}, constraints=False)
    assert [blocks[name].value for name in ("uu", "blink_left", "AU12_L")] == [1, 1, 1]
