"""Mien replaces or deletes only what it made, for this character, and nobody has touched."""

import json
import warnings

import bpy
import numpy as np
import pytest

from addon import api
from addon.audio.speech import espeak
from addon.blender.common import compat, meshes
from addon.blender.io import open_save
from addon.blender.sound import decoding, sound_strips
from addon.cli import main
from addon.formats import wav
from addon.maths import lengths
from addon.model.sound import Voice

from .outside_reader import gltf_json
from .probes import at_frame, said, select

JOY = "<par><expr type='joy'/><hdmv type='yaw' value='20'/></par>"
needs_sound = pytest.mark.skipif(not decoding.HAS_SOUND, reason="this bpy was built without sound")


def bake(script=JOY, **options):
    return api.bake(api.parse_fml(script), **options)


def reopen(tmp_path):
    api.save_blend(tmp_path / "saved.blend")
    api.open_head(tmp_path / "saved.blend")


def first_curve(action):
    return compat.curves_of(action)[0]


def test_baking_again_and_again_leaves_one_bake(face):
    bake()
    names = bpy.data.actions.keys()
    bake(name="Other"), bake(), bake(name="Other"), bake()
    assert [name for name in bpy.data.actions.keys() if "Other" not in name] == names  # noqa: SIM118


def test_a_renamed_bake_and_a_copy_are_kept_with_their_head_motion(face, tmp_path):
    keeper = bake()
    keeper.name = "Keeper"
    keeper.copy().name = "Backup"
    bake("<expr type='anger'/>"), bake("<expr type='fear'/>")
    assert {"Keeper", "Backup"} <= set(bpy.data.actions.keys())
    api.export(tmp_path / "a.glb", clips=[bpy.data.actions["Keeper"]])
    (clip,) = gltf_json(tmp_path / "a.glb")["animations"]
    assert {"weights", "rotation"} <= {channel["target"]["path"] for channel in clip["channels"]}


TOUCHES = {
    "mute": lambda action: setattr(first_curve(action), "mute", True),
    "lock": lambda action: setattr(first_curve(action), "lock", True),
    "extrapolate": lambda action: setattr(first_curve(action), "extrapolation", "LINEAR"),
    "modifier": lambda action: first_curve(action).modifiers.new("NOISE"),
    "key type": lambda action: setattr(first_curve(action).keyframe_points[0], "type", "EXTREME"),
    "marker": lambda action: action.pose_markers.new("Here"),
    "asset": lambda action: action.asset_mark(),
    "fake user": lambda action: setattr(action, "use_fake_user", True),
    "range": lambda action: setattr(action, "use_frame_range", True),
    "property": lambda action: action.__setitem__("note", "good"),
}


def test_a_bake_that_has_been_touched_in_any_way_is_kept(face):
    for name, touch in TOUCHES.items():
        touch(bake(name=name))
        assert "had been edited" in said(bake, name=name), name
        assert bpy.data.actions[f"{name} (edited)"].use_fake_user


def test_another_characters_bake_of_the_same_name_is_kept(face):
    bpy.context.scene.cursor.location.x = 1
    other = api.add_head(["facs"])
    first = bake(character=face).session_uid
    bake(character=face, name="Later"), bake(character=other), bake(character=other)
    assert first in {action.session_uid for action in bpy.data.actions}


def test_baking_a_linked_duplicate_leaves_the_original_playing(face):
    bake()
    before = at_frame(face, 12)
    select(*bpy.context.scene.objects, face)
    bpy.ops.object.duplicate(linked=True)
    bake("<expr type='anger'/>", character=bpy.context.object)
    assert np.allclose(at_frame(face, 12), before, atol=1e-6)


def test_a_strip_that_was_moved_and_a_bake_that_was_pushed_down_are_kept(face):
    animation = api.add_controls(face).animation_data
    pushed = bake()
    animation.nla_tracks[0].name = "Mine"
    bake(name="Layer")
    assert animation.nla_tracks[0].strips[0].action == pushed
    (strip := animation.nla_tracks[1].strips[0]).frame_start_ui = 40
    assert "NLA strip" in said(bake, name="Layer")
    assert strip.mute
    assert strip.frame_start == 40
    assert len(animation.nla_tracks) == 3
    assert not said(bake, name="Layer")
    assert len(animation.nla_tracks) == 3


@needs_sound
def test_a_scripts_sound_strip_that_was_changed_is_kept(face):
    scene = bpy.context.scene
    assert not said(bake, "<talk>One</talk>") + said(bake, "<talk>Two</talk>")
    (strip,) = sound_strips.all_in(scene)
    strip.volume = 0.5
    assert "sound strip" in said(bake, "<talk>Three</talk>")
    assert {own.name: own.mute for own in sound_strips.all_in(scene)} == {
        "Two": True,
        "Three": False,
    }


def test_hand_made_actions_outlive_a_bake_and_the_rig(face, tmp_path):
    face.data.shape_keys.key_blocks["AU12_L"].keyframe_insert("value", frame=3)
    face.parent.pose.bones["head"].keyframe_insert("rotation_euler", frame=3)
    made = {action.name: len(compat.curves_of(action)) for action in bpy.data.actions}
    said(bake), said(api.remove_rig)
    reopen(tmp_path)
    assert {name: len(compat.curves_of(bpy.data.actions[name])) for name in made} == made


@pytest.mark.parametrize("whole", [True, False])
def test_removing_a_linked_duplicates_rig_leaves_the_original_rigged(face, whole):
    keys, groups = face.data.shape_keys.key_blocks.keys(), face.vertex_groups.keys()
    select(*(bpy.context.scene.objects if whole else ()), face)
    bpy.ops.object.duplicate(linked=True)
    copy = bpy.context.object
    said(api.remove_rig, copy)
    assert not copy.data.shape_keys
    assert "mien_rig" not in copy
    assert (face.data.shape_keys.key_blocks.keys(), face.vertex_groups.keys()) == (keys, groups)
    assert all(finding.passed for finding in api.check_rig(face))


def test_removing_a_rig_keeps_keys_that_drivers_use(face):
    blocks = face.data.shape_keys.key_blocks
    blocks["AU12_L"].driver_add("value").driver.expression = "0.5"
    lamp = bpy.data.lights.new("Lamp", "POINT")
    target = lamp.driver_add("energy").driver.variables.new().targets[0]
    target.id, target.data_path = face, 'data.shape_keys.key_blocks["AU26"].value'
    assert "AU12_L, AU26" in said(api.remove_rig)
    assert blocks.keys() == ["Basis", "AU12_L", "AU26"]
    assert len(face.data.shape_keys.animation_data.drivers) == 1


def _hat(face):
    bpy.ops.mesh.primitive_cube_add(size=0.01)
    bpy.context.object.constraints.new("COPY_ROTATION").target = face.parent


def _move_pivot(face):
    select(face.parent)
    bpy.ops.object.mode_set(mode="EDIT")
    face.parent.data.edit_bones["head"].head.y += 0.01
    bpy.ops.object.mode_set(mode="OBJECT")


BUILDS = {
    "weights": lambda face: face.vertex_groups["head"].add([5, 6, 7], 0.5, "REPLACE"),
    "constraint": lambda face: face.parent.pose.bones["head"].constraints.new("LIMIT_ROTATION"),
    "driver": lambda face: face.parent.pose.bones["neck"].driver_add("location", 0),
    "animation": lambda face: face.parent.keyframe_insert("location", frame=1),
    "target": _hat,
    "pivot": _move_pivot,
}


@pytest.mark.parametrize("kind", BUILDS)
def test_removing_a_rig_keeps_an_armature_that_was_built_on(face, kind):
    BUILDS[kind](face)
    weights = meshes.get_weights(face, ["head"])
    assert "kept the armature" in said(api.remove_rig, face)
    assert face.modifiers[0].object == bpy.data.objects["Mien Face Rig"]
    assert (meshes.get_weights(face, ["head"]) == weights).all()
    assert not face.data.shape_keys


def test_a_key_relative_to_a_generated_one_keeps_its_travel(face):
    jaw = face.data.shape_keys.key_blocks["jawOpen"]
    own = face.shape_key_add(name="Fix", from_mix=False)
    own.points.foreach_set("co", (meshes.coordinates(jaw.points) + [0, 0, 0.001]).ravel())
    own.relative_key, before = jaw, meshes.coordinates(jaw.points)
    api.rig(face, regions={"all": {"strength": 0.5}})
    assert lengths(meshes.coordinates(jaw.points) - before).max() > 0.001
    assert lengths(meshes.key_offsets(own)) == pytest.approx(0.001, abs=1e-6)
    assert "jawOpen" in said(api.remove_rig)
    assert lengths(meshes.key_offsets(own)) == pytest.approx(0.001, abs=1e-6)


@pytest.fixture
def recording(tmp_path):
    wav.write(espeak.speak("A big map", Voice())[0], path := tmp_path / "hero.line.wav")
    (tmp_path / "line.fml").write_text(
        "<seq><wait duration='1s'/><play file='hero.line.wav'/></seq>"
    )
    return path


@needs_sound
def test_an_export_never_writes_over_a_recording(face, recording, tmp_path):
    api.save_blend(head := tmp_path / "head.blend")
    before = recording.read_bytes()
    for _ in range(2):
        command = ["bake", tmp_path / "line.fml", "--head", head, "-o", tmp_path / "hero.glb"]
        assert main([*map(str, command), "--seed", str(_)]) == 0
        assert recording.read_bytes() == before
    assert sorted(path.name for path in tmp_path.glob("*.wav")) == [
        "hero.line.wav",
        "hero.line_2.wav",
    ]


def test_a_recording_that_a_script_plays_is_refused_as_an_output(recording, tmp_path, capfd):
    video = recording.rename(tmp_path / "voice.mp4")
    (tmp_path / "line.fml").write_text("<play file='voice.mp4'/>")
    assert main(["bake", str(tmp_path / "line.fml"), "-o", str(video)]) == 2
    assert "also an input" in capfd.readouterr().err


def test_side_files_are_replaced_only_while_they_are_the_exports_own(face, tmp_path):
    def export(text):
        clips = {"line": api.say(text)}
        return said(api.export, tmp_path / "hero.gltf", clips=clips)

    (theirs := tmp_path / "hero.bin").write_bytes(b"mine")
    assert "hero_2.bin is written instead" in export("One")
    files, sound = sorted(tmp_path.iterdir()), tmp_path / "hero.line.wav"
    first = sound.read_bytes()
    export("Two")
    assert sorted(tmp_path.iterdir()) == files
    assert sound.read_bytes() != first
    sound.write_bytes(b"edited")
    assert "hero.line_2.wav" in export("Three")
    assert (theirs.read_bytes(), sound.read_bytes()) == (b"mine", b"edited")
    assert json.loads((tmp_path / "hero.gltf").read_text())["buffers"][0]["uri"] == "hero_2.bin"
    with warnings.catch_warnings(action="ignore"):
        open_save.open_head(tmp_path / "hero.gltf")
    assert bpy.data.shape_keys


def test_a_sequence_never_writes_over_another_file(face, tmp_path):
    (photo := tmp_path / "shot_0001.png").write_bytes(b"\xff\xd8 a photograph")
    with pytest.raises(api.MienError, match="there already"):
        api.render_frames(tmp_path / "shot_####.png", frames=[1], size=32)
    assert photo.read_bytes() == b"\xff\xd8 a photograph"


@pytest.mark.slow
@pytest.mark.parametrize("work", ["colours", "node", "group", "basis"])
def test_rebuilding_a_portrait_keeps_what_was_done_to_it(open_character, work):
    mesh = (face := open_character("portrait")).data
    if work == "colours":
        mesh.color_attributes.new("Blush", "FLOAT_COLOR", "POINT")
    elif work == "node":
        mesh.materials[0].node_tree.nodes.new("ShaderNodeHueSaturation")
    elif work == "group":
        face.vertex_groups.new(name="Mask").add(range(100), 1, "REPLACE")
    else:
        for key in mesh.shape_keys.key_blocks:
            key.points[0].co.y -= 0.01
    bpy.ops.mien.show_points()
    next(obj for obj in bpy.data.objects if obj.type == "EMPTY").location.z += 0.001
    bpy.context.view_layer.update()
    assert "you have worked on" in said(api.rig, face)
    assert face.data == mesh


@pytest.mark.parametrize("shares_data", [True, False])
@pytest.mark.parametrize("aside", [0.0, 0.5])
def test_a_face_that_is_copied_alone_is_a_character_of_its_own(face, shares_data, aside):
    bake("<hdmv yaw='20'/>")
    before = at_frame(face, 12)
    select(face)
    bpy.ops.object.duplicate(linked=shares_data)
    (copy := bpy.context.object).location.x += aside
    api.feature_points(copy)
    assert np.allclose(at_frame(copy, 12), before + [aside, 0, 0], atol=1e-5)
    bake("<par><expr type='anger'/><hdmv yaw='-20'/></par>", character=copy)
    assert np.abs(at_frame(copy, 12) - before - [aside, 0, 0]).max() > 0.01
    assert np.allclose(at_frame(face, 12), before, atol=1e-6)
    said(api.remove_rig, copy)
    assert np.allclose(at_frame(face, 12), before, atol=1e-6)


def test_a_copy_that_lies_on_the_face_stays_part_of_it_until_it_is_chosen(face):
    select(face)
    bpy.ops.object.duplicate()
    spare = bpy.context.object
    select(face)
    bake()
    assert spare.parent == face.parent
    assert np.allclose(at_frame(spare, 12), at_frame(face, 12), atol=1e-6)
