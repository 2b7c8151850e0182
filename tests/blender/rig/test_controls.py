"""The control rig and its hand layer, judged on the evaluated face."""

import math

import bpy
import numpy as np
import pytest

from addon import api
from addon.blender.character.character import Character
from addon.blender.common import compat, drivers, meshes
from addon.blender.io import open_save
from addon.maths import lengths
from addon.model.control_layout import CONTROLS, GROUPS

from ...expected_warnings import may_warn
from ..probes import LANDMARKS, WINK, Probe, at_frame, inventory, select, vertices

pytestmark = may_warn("now plays from an NLA track")

STILL = api.persona(idle=0)
SPEECH = "time,viseme_PP,viseme_TH,AU12_L\n0,0,0,0\n0.5,1,0,0\n1,0,1,0\n1.5,0,0,0.5\n2,0,0,0.5\n"
ON_PP, ON_TH = 13, 25


@pytest.fixture
def speech(tmp_path):
    (path := tmp_path / "speech.csv").write_text(SPEECH)
    return api.read(path)


def weight(face, name, frame=None):
    if frame is not None:
        bpy.context.scene.frame_set(frame)
    bpy.context.view_layer.update()
    return face.data.shape_keys.key_blocks[name].value


def hand_curves(controls):
    return compat.played_curves(controls.animation_data)


def test_actions_take_the_faces_present_name_or_that_of_renamed_controls(face, speech):
    controls = api.add_controls(face)
    face.name = "Anna"
    api.bake(speech, name="Shot")
    api.key({"AU12": 1}, frame=1)
    assert {action.name for action in bpy.data.actions} == {"Shot", "Anna Polish"}
    assert controls.animation_data.nla_tracks[0].strips[0].name == "Anna Shot"
    controls.name = "Ben Controls"
    api.add_head(["visemes"])
    select(face)
    assert api.bake(speech, name="Shot").name == "Ben Shot"


def test_every_control_moves_its_own_part_of_the_face(face):
    probe, controls = Probe(face), api.add_controls(face)
    for control in CONTROLS:
        bone = controls.pose.bones[control.name]
        place = np.array(bone.bone.head_local) * 10
        assert bone.custom_shape, control.name
        assert lengths(probe.rest - place).min() < 12, control.name
        for axis, sign in control.moves:
            bone.location[axis] = sign * control.travel
            travel = lengths(probe.now() - probe.rest)
            assert travel[lengths(probe.rest - place) < 30].max() > 1, (control.name, axis, sign)
            bone.location[axis] = 0
    every = [curve for own in (controls, face.data.shape_keys) for curve in drivers.all_on(own)]
    assert all(curve.driver.is_simple_expression and curve.driver.is_valid for curve in every)
    assert len(drivers.all_on(face.data.shape_keys)) < 100


def test_a_bake_keys_only_the_performance(face):
    action = api.bake(api.read(WINK))
    assert {curve.group.name for curve in compat.curves_of(action)} <= GROUPS
    assert not compat.played_curves(face.data.shape_keys.animation_data)
    assert api.add_controls(face).animation_data.action is None


@pytest.mark.plain_keys
def test_hand_keys_from_before_the_controls_become_the_hand_layer(face, speech):
    key = face.data.shape_keys.key_blocks["AU01_L"]
    for frame, key.value in ((5, 0.0), (30, 0.8)):
        key.keyframe_insert("value", frame=frame)
    api.bake(speech)
    controls = api.add_controls(face)
    bpy.context.scene.frame_set(30)
    assert key.value == pytest.approx(0.8, abs=0.01)
    assert [len(curve.keyframe_points) for curve in hand_curves(controls)] == [2]


def test_a_hand_smile_adds_to_the_bake_outlives_the_next_and_lets_the_lips_shut(face, speech):
    probe = Probe(face)
    api.key({"joy": 1.0, "AU12_R": -0.25}, 1, face)
    controls = Character.require(bpy.context.scene).controls.object
    for _ in range(2):
        api.bake(speech)
    assert len(hand_curves(controls)) == 2
    assert len(bpy.data.actions) == 2
    assert weight(face, "AU12_R", 1) == pytest.approx(0.75, abs=0.01)
    bpy.context.scene.frame_set(ON_PP)
    points = probe.now()
    assert points[probe.vertex["2.2"], 2] - points[probe.vertex["2.3"], 2] < 0.3
    assert weight(face, "AU12_L") > 0.6


def test_a_hand_viseme_takes_the_place_of_the_baked_one(face, speech):
    api.add_controls(face)
    api.bake(speech)
    api.key({"viseme_O": 1.0}, ON_TH)
    assert (weight(face, "viseme_O", ON_TH), weight(face, "viseme_TH")) == pytest.approx((1, 0))


def test_a_widened_eye_still_blinks_and_an_influence_fades_the_bake(face):
    controls = api.add_controls(face)
    api.bake(api.parse_fml("<au type='45' value='100' duration='0.5s'/>"), persona=STILL)
    controls.pose.bones["lid_upper.L"].location.y = 1
    assert (
        weight(face, "AU05_L", 1),
        weight(face, "AU05_L", 13),
        weight(face, "AU45_L"),
    ) == pytest.approx((1, 0, 1))
    controls.pose.bones["influence"]["Lids"] = 0.25
    controls.update_tag()
    assert weight(face, "AU45_L") == pytest.approx(0.25)


def test_sliders_show_the_bake_and_key_only_what_was_changed(face, speech, registered):
    controls, sliders = api.add_controls(face), face.mien_sliders
    api.bake(speech)
    before = [at_frame(face, frame) for frame in (ON_PP, ON_TH)]
    bpy.context.scene.frame_set(40)
    assert pytest.approx(0.5, abs=0.01) == sliders.AU12_L
    sliders.use_symmetry, sliders.AU02_L, sliders.AU12_L = False, 0.6, 0.2
    shown = vertices(face)
    bpy.ops.mien.key_pose()
    assert len(hand_curves(controls)) == 2
    assert weight(face, "AU12_L") == pytest.approx(0.2, abs=0.01)
    mouth = Probe(face).vertex["2.3"]
    for frame, points in zip((ON_PP, ON_TH), before, strict=True):
        assert at_frame(face, frame)[mouth] == pytest.approx(points[mouth], abs=1e-5)
    assert at_frame(face, 40) == pytest.approx(shown, abs=1e-6)


def test_paste_flipped_swaps_the_sides(face):
    controls = api.add_controls(face)
    api.key({"AU14_L": 0.5}, 1)
    controls.pose.bones["lip_corner.L"].location.xy = 0.4, 0.8
    select(controls)
    bpy.ops.object.mode_set(mode="POSE")
    bpy.ops.pose.select_all(action="SELECT")
    bpy.ops.pose.copy()
    bpy.ops.pose.paste(flipped=True)
    names = ("AU12_R", "AU20_R", "AU14_R", "AU12_L", "AU14_L")
    assert [weight(face, name) for name in names] == pytest.approx([0.8, 0.4, 0.5, 0, 0], abs=1e-4)


def turn_of(face, role):
    """A bone's yaw and pitch in the world, in degrees."""
    bpy.context.view_layer.update()
    bone = Character.require(bpy.context.scene, face).bones[role]
    world = bone.id_data.matrix_world.to_quaternion()
    turn = (
        world @ (bone.matrix @ bone.bone.matrix_local.inverted()).to_quaternion() @ world.inverted()
    )
    x, y, z = np.array(turn.to_matrix()) @ [0, -1, 0]
    return math.degrees(math.atan2(x, -y)), math.degrees(math.asin(z))


def test_the_eyes_follow_their_target_and_hold_it_as_the_head_turns(face):
    controls = api.add_controls(face)
    controls.pose.bones["eye_target"].location.x = 30 * math.tan(math.radians(15))
    assert turn_of(face, "eye.L") == pytest.approx((15, 0), abs=0.1)
    api.key({"head_yaw": -20, "head_pitch": 5}, 1)
    assert turn_of(face, "head") == pytest.approx((-20, 5), abs=0.1)
    assert turn_of(face, "eye.R") == pytest.approx((15, 0), abs=1.5)


def test_fap_keys_are_driven_once_they_are_needed_and_export(face, tmp_path):
    rest = vertices(face)
    api.add_controls(face)
    api.bake(api.parse_fml("<fap type='31' value='150' duration='0.5s'/>"), persona=STILL)
    assert lengths(at_frame(face, 13) - rest).max() > 0.003
    api.key({"AU26": 1, "AU12": 1}, 1)
    shown = at_frame(face, 13)
    api.export(tmp_path / "a.glb")
    api.open_head(tmp_path / "a.glb")
    again = Character.require(bpy.context.scene).face
    assert "smile with open jaw L" in meshes.key_blocks(again)
    assert not any("Controls" in obj.name for obj in bpy.data.objects)
    points = at_frame(again, 12)
    assert max(lengths(points - place).min() for place in shown[::97]) < 0.0003


def test_removing_the_rig_leaves_nothing_of_the_controls(bare_face):
    before = inventory()
    api.rig(bare_face, LANDMARKS, sets=["facs"])
    api.add_controls(bare_face)
    api.remove_rig(bare_face)
    assert inventory() == before


@pytest.mark.slow
def test_real_adopted_keys_on_several_meshes_follow_the_controls(shared):
    api.open_head(shared / "heads" / "vroid" / "vroid.glb")
    face = bpy.data.objects["Face"]
    rest, controls = vertices(face), api.add_controls(face)
    for name in ("brow_inner.L", "lid_upper.L", "lip_corner.R"):
        controls.pose.bones[name].location.y = -1 if name != "lip_corner.R" else 1
        assert lengths(vertices(face) - rest).max() > 0.001, name
        controls.pose.bones[name].location.y = 0
    api.key({"head_yaw": 30}, 1, controls)
    assert turn_of(face, "head") == pytest.approx((30, 0), abs=1)
    neck = next(bone for bone in controls.parent.pose.bones if bone.name.lower().endswith("neck"))
    assert (
        8
        < math.degrees((neck.matrix @ neck.bone.matrix_local.inverted()).to_quaternion().angle)
        < 13
    )


@pytest.mark.parametrize("has_controls", [False, True])
def test_head_motion_adds_to_the_bodys_action_and_the_eyes_hold_their_target(face, has_controls):
    head = Character.require(bpy.context.scene).bones["head"]
    head.rotation_euler.y = math.radians(30)
    head.keyframe_insert("rotation_euler", frame=1)
    if has_controls:
        api.add_controls(face)
    api.bake(api.parse_fml("<hdmv type='yaw' value='10' duration='0.5s'/>"), persona=STILL)
    bpy.context.scene.frame_set(13)
    assert turn_of(face, "head")[0] == pytest.approx(40, abs=0.5)
    bpy.context.scene.collection.objects.link(target := bpy.data.objects.new("Far", None))
    target.location = 0, -50, 0.16
    api.look_at(target, 1, face)
    for _ in range(2):
        api.bake(api.parse_fml("<wait duration='2s'/>"), persona=STILL)
        bpy.context.scene.frame_set(40)
        assert turn_of(face, "eye.L") == pytest.approx((0, 0), abs=1)
        assert turn_of(face, "head")[0] > 10


@pytest.mark.parametrize("has_controls", [False, True])
@pytest.mark.slow
def test_the_head_turns_on_rigify(bare_face, has_controls):
    handlers = bpy.app.handlers.load_post[:]
    bpy.ops.preferences.addon_enable(module="rigify")
    try:
        bpy.ops.object.armature_basic_human_metarig_add()
        bpy.ops.pose.rigify_generate()
    finally:
        bpy.ops.preferences.addon_disable(module="rigify")
        bpy.app.handlers.load_post[:] = handlers  # Rigify leaves one behind.
    body = bpy.data.objects["rig"]
    bpy.data.batch_remove([bpy.data.objects["Mien Hair"]])
    bare_face.location.z = 1.68
    bare_face.vertex_groups.new(name="DEF-spine.006").add(
        range(len(bare_face.data.vertices)), 1, "REPLACE"
    )
    bare_face.modifiers.new("Armature", "ARMATURE").object = body
    api.rig(bare_face, LANDMARKS, sets=["visemes"])
    if has_controls:
        api.add_controls(bare_face)
    api.bake(
        api.parse_fml("<hdmv type='yaw' value='30' duration='0.5s'/>"),
        character=bare_face,
        persona=STILL,
    )
    start, end = (at_frame(bare_face, frame) for frame in (1, 13))
    pair = [start[:, 0].argmin(), start[:, 0].argmax()]
    angles = [
        math.degrees(math.atan2(*np.diff(own[pair], axis=0)[0, 1::-1])) for own in (start, end)
    ]
    assert angles[1] - angles[0] == pytest.approx(30, abs=2)


@pytest.mark.parametrize("has_controls", [False, True])
def test_a_jaw_bone_opens_a_mouth_whose_keys_only_shape_the_lips(face, has_controls):
    if not has_controls:
        api.flatten(face)
    jaw_weights = lengths(meshes.key_offsets(meshes.key_blocks(face)["AU27"]))
    for name, key in list(meshes.key_blocks(face).items())[1:]:
        if name != "mouthSmileLeft":
            face.shape_key_remove(key)
    del face["mien_rig"]
    select(body := face.parent)
    bpy.ops.object.mode_set(mode="EDIT")
    jaw = body.data.edit_bones.new("CC_Base_JawRoot")
    jaw.head, jaw.tail, jaw.parent = (0, 0, 0.12), (0, -0.1, 0.07), body.data.edit_bones["head"]
    bpy.ops.object.mode_set(mode="OBJECT")
    meshes.set_weights(face, "CC_Base_JawRoot", jaw_weights / jaw_weights.max())
    rest = vertices(face)
    if has_controls:
        api.key({"AU27": 1}, 1, face)
    else:
        api.pose({"AU27": 1}, face)
    assert (rest - vertices(face))[:, 2].max() > 0.015


@pytest.mark.parametrize("controls_from", ["the library", "the shot", "nowhere"])
def test_a_linked_character_is_animated_in_the_shot_and_reopens(
    face, speech, tmp_path, registered, controls_from
):
    if controls_from == "the library":
        api.add_controls(face)
    collection = bpy.data.collections.new("Anna")
    for obj in bpy.context.scene.objects:
        collection.objects.link(obj)
    collection.use_fake_user = True
    api.save_blend(tmp_path / "anna.blend")
    open_save.new_scene()
    bpy.ops.wm.link(directory=str(tmp_path / "anna.blend" / "Collection"), filename="Anna")
    with pytest.raises(api.MienError, match="Library Override"):
        api.bake(speech)
    bpy.ops.object.make_override_library()
    face = bpy.data.objects["Mien Face", None]
    if controls_from != "nowhere":
        api.key({"AU02_L": 0.7}, 1, face)
    face.mien_character.seed = 5
    api.add_emotion("anger", 30, character=face)
    api.bake(speech, character=face)
    shown = [at_frame(face, frame) for frame in (1, ON_TH, 45)]
    assert lengths(shown[1] - shown[0]).max() > 0.005
    api.export(tmp_path / "anna.glb", face)
    api.save_blend(tmp_path / "shot.blend")
    api.open_head(tmp_path / "shot.blend")
    face = bpy.data.objects["Mien Face", None]
    assert face.mien_character.seed == 5
    for again in (False, True):
        if again:
            select(face)
            bpy.ops.mien.bake_shot()
        for frame, points in zip((1, ON_TH, 45), shown, strict=True):
            assert lengths(at_frame(face, frame) - points).max() < 0.0005
    with pytest.raises(api.MienError, match="linked from another file"):
        api.rig(face)


def test_a_sculpt_is_shared_and_mirrored_on_an_uneven_mesh(face):
    blocks, probe = meshes.key_blocks(face), Probe(face)
    noise = np.random.default_rng(0).normal(0, 0.0002, probe.rest.shape).astype(np.float32)
    bump = np.exp(-((lengths(probe.rest - probe.rest[probe.vertex["5.1"]]) / 12) ** 2))
    for name, key in blocks.items():
        change = noise + np.outer(bump, [0, -0.006, 0]) * (name == "AU12_L")
        key.points.foreach_set("co", (meshes.coordinates(key.points) + change).ravel())
    assert api.share_shape("AU12_L", mirror=True) == ["AU12_R", "mouthSmileLeft", "mouthSmileRight"]
    left, right = (
        meshes.key_offsets(blocks[name]) for name in ("mouthSmileLeft", "mouthSmileRight")
    )
    for one, other in (("5.1", "5.2"), ("8.3", "8.4")):
        assert right[probe.vertex[other]] == pytest.approx(
            left[probe.vertex[one]] * [-1, 1, 1], abs=0.0008
        )
    assert left == pytest.approx(meshes.key_offsets(blocks["AU12_L"]), abs=1e-6)


def test_a_corrective_comes_in_with_its_pose_alone(face):
    with pytest.raises(api.MienError, match="two or more shapes"):
        api.add_corrective(face)
    api.pose({"AU12_L": 0.8, "AU26": 0.5}, constraints=False)
    name = api.add_corrective(face).name
    for pose, wanted in (
        ({"AU12_L": 0.8, "AU26": 0.5}, 1),
        ({"AU12_L": 0.4, "AU26": 0.5}, 0.5),
        ({"AU12_L": 1}, 0),
    ):
        api.pose(pose, constraints=False)
        assert weight(face, name) == pytest.approx(wanted, abs=0.01)
