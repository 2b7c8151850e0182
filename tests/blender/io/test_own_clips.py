"""The clips that a character came with leave with their own times and keys."""

import bpy
import numpy as np
import pytest

from addon import api
from addon.blender.character.character import Character
from addon.blender.common import compat
from addon.cli import main
from addon.formats.gltf_document import Document

from ...scripts import STILL
from .. import edits
from ..outside_reader import all_points, apart, in_three, strayed

pytestmark = pytest.mark.few_keys
JAW = STILL + "<au type='26'/>"


def run(*arguments):
    return main([*map(str, arguments)])


@pytest.fixture
def line(tmp_path):
    (path := tmp_path / "line.fml").write_text(JAW)
    return path


def curves(path):
    """Each clip's channels, with their kind of interpolation and their times."""
    document = Document(path)
    return {
        clip["name"]: {
            (
                document.json["nodes"][channel["target"]["node"]]["name"],
                channel["target"]["path"],
            ): (
                sampler.get("interpolation", "LINEAR"),
                document.read(sampler["input"]).ravel().astype(float).round(4).tolist(),
            )
            for channel in clip["channels"]
            for sampler in [clip["samplers"][channel["sampler"]]]
        }
        for clip in document.json["animations"]
    }


def test_all_of_them_come_through_a_bake_at_another_rate(shared, line, tmp_path):
    head, out = shared / "heads/kaykit_rogue/kaykit_rogue.glb", tmp_path / "out.glb"
    assert run("bake", line, "--head", head, "--keep-mesh", "--fps", 60, "-o", out) == 0
    before, after = curves(head), curves(out)
    assert {path for _, path in after.pop("line")} == {"weights"}
    assert after.keys() == before.keys()
    for name, channels in before.items():
        assert after[name].keys() == channels.keys(), name
        for channel, (kind, times) in channels.items():
            assert after[name][channel] == (kind, pytest.approx(times, abs=2e-4)), (name, channel)
    moments = [("Walking_A", 7.3), ("1H_Melee_Attack_Chop", 12), (None, 1)]
    assert max(map(apart, *(in_three(path, moments)["poses"] for path in (head, out)))) < 1e-4


def test_steps_stay_steps_and_a_skin_keeps_its_scale(shared, tmp_path):
    for head, clip in (
        ("samples/other_rigs/sinbad/Sinbad3Roots.glb", "Dance"),
        ("heads/more/quat_orc.glb", "Duck"),
    ):
        api.open_head(shared / head)
        bpy.data.batch_remove(
            [obj for obj in bpy.data.objects if obj.type == "MESH" and not obj.parent]
        )
        bpy.ops.export_scene.gltf(
            filepath=str(plain := tmp_path / "plain.glb"), export_force_sampling=False
        )
        face = max(
            bpy.context.scene.objects, key=lambda obj: len(getattr(obj.data, "vertices", ()))
        )
        for name in ("Basis", "jawOpen"):
            face.shape_key_add(name=name, from_mix=False).value = 0
        face.data.shape_keys.key_blocks["jawOpen"].data[0].co.z -= 0.01
        api.export(out := tmp_path / "out.glb", face)
        kinds = [{kind for kind, _ in curves(path)[clip].values()} for path in (plain, out)]
        assert kinds[0] == kinds[1]
        poses = [in_three(path, [(clip, 9), (None, 1)])["poses"] for path in (plain, out)]
        assert apart(poses[0][0], poses[1][0]) < 1e-3 * np.ptp(poses[0][0])
        assert np.ptp(poses[1][1]) == pytest.approx(np.ptp(poses[1][0]), rel=0.5)


@pytest.mark.parametrize("suffix", [".glb", ".fbx"])
@pytest.mark.plain_keys
def test_a_clip_on_the_faces_keys_survives_the_controls_and_a_profile(face, line, tmp_path, suffix):
    key = face.data.shape_keys.key_blocks["viseme_aa"]
    for frame, key.value in ((0, 0), (12, 1), (24, 0)):
        key.keyframe_insert("value", frame=frame)
    face.data.shape_keys.animation_data.action.name = "Yawn"
    expected = {("Yawn", 13): all_points(12)}
    api.export(head := tmp_path / f"hero{suffix}", clips=[bpy.data.actions["Yawn"]], profile="all")
    out = tmp_path / f"out{suffix}"
    assert run("bake", line, "--head", head, "--profile", "facs", "-o", out) == 0
    assert strayed(out, expected) < 2e-4
    assert in_three(out, [])["clips"].keys() == {"Yawn", "line"}


@pytest.mark.parametrize("suffix", [".glb", ".fbx"])
def test_a_body_action_of_the_users_is_sampled_with_its_constraints(face, tmp_path, suffix):
    rig, other = face.parent, api.add_head(["visemes"]).parent
    for armature, name in ((rig, "Bow"), (other, "Somebody else's")):
        neck = armature.pose.bones["neck"]
        for frame, neck.rotation_euler.x in ((1, 0), (9, 0.6), (17, 0)):
            neck.keyframe_insert("rotation_euler", frame=frame)
        armature.animation_data.action.name = name
    for part in other.children:
        part.hide_render = True
    rig.pose.bones["head"].constraints.new("COPY_ROTATION").target = other
    expected = {("Bow", frame): all_points(frame) for frame in (4, 9)}
    rig.animation_data.action.use_fake_user, rig.animation_data.action = True, None
    rig.pose.bones["neck"].rotation_euler.x = 0
    api.export(path := tmp_path / f"a{suffix}", face)
    assert strayed(path, expected) < 2e-4
    assert in_three(path, [])["clips"] == {"Bow": pytest.approx(16 / 24, abs=1e-3)}


def test_another_rate_keeps_a_blend_files_animation_in_time(face, line, tmp_path):
    neck = face.parent.pose.bones["neck"]
    for frame, neck.rotation_euler.x in ((1, 0), (13, 0.6), (25, 0)):
        neck.keyframe_insert("rotation_euler", frame=frame)
    compat.push_to_nla(face.parent.animation_data).frame_start_ui = 13
    api.add_emotion("joy", 25, hold=12)
    api.save_blend(head := tmp_path / "head.blend")
    out = tmp_path / "out.blend"
    assert run("bake", line, "--head", head, "--fps", 48, "-o", out) == 0
    api.open_head(out)
    bpy.context.scene.frame_set(49)
    assert bpy.data.objects["Mien Face Rig"].pose.bones["neck"].rotation_euler.x == pytest.approx(
        0.6
    )
    assert [(own.name, own.frame) for own in bpy.context.scene.timeline_markers] == [
        ("joy 100% hold 24", 49)
    ]


def test_an_fbx_keeps_an_axis_that_a_clip_holds_away_from_the_stance(open_character, tmp_path):
    face = open_character("with clips")
    character = Character.require(bpy.context.scene, face)
    character.armature.animation_data.action = None
    for edit in (edits.bend_neck, edits.add_an_earring):
        edit(character, None)
        bpy.context.view_layer.update()
    paths = [tmp_path / "a.glb", tmp_path / "a.fbx"]
    for path in paths:
        api.export(path, face)
    assert apart(*(in_three(path, [("Walking_A", 7.4)])["poses"][0] for path in paths)) < 1e-3
