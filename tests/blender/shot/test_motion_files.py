import bpy
import numpy as np
import pytest

from addon import api
from addon.blender.character.character import Character
from addon.blender.io import open_save
from addon.maths import lengths
from addon.model.faps import FAPS
from addon.resources import PRESETS

from ...expected_warnings import may_warn
from ...scripts import STILL
from ..probes import Probe, at_frame, vertices

pytestmark = [pytest.mark.usefixtures("registered"), may_warn("nothing moves with")]
ARM = "<UNIT name='{}' type='{}' value='{}' durationUp='500' persistent='500'/>"


def test_markers_are_events(face):
    for name, frame in (("go=left", 25), ("other=1", 1)):
        bpy.context.scene.timeline_markers.new(name, frame=frame)
    api.bake(api.parse_fml(STILL + "<excl ev_name='go'><hdmv ev_val='left' yaw='20'/></excl>"))
    assert at_frame(face, 25) == pytest.approx(at_frame(face, 1))
    assert bpy.context.scene.frame_end == 37


def test_a_player_poses_the_face(face):
    rest, player = vertices(face), api.Player()
    player.command(STILL + "<au type='26' duration='1s'/>")
    assert player.step(0.5) == {"AU26": 0.5}
    assert not player.finished
    player.show()
    assert lengths(vertices(face) - rest).max() > 0.004


def test_the_check_button_lists_faults(face):
    bpy.context.scene.mien.text = bpy.data.texts.new("a")
    bpy.context.scene.mien.text.from_string("<expr type='x'/>\n<wait/>")
    bpy.ops.mien.check_script()
    assert [row[:7] for row in bpy.context.scene.mien.report.splitlines()] == ["-Line 1", "-Line 2"]


def test_eva_drives_the_users_bones_and_keys_and_names_what_is_missing(face):
    rig, own = face.parent, face.shape_key_add(name="blendShape1.0", from_mix=False)
    bpy.context.view_layer.objects.active = rig
    bpy.ops.object.mode_set(mode="EDIT")
    arm = rig.data.edit_bones.new("rig:Elbow_Left")
    arm.head, arm.tail, arm.roll = (0.2, 0, 0), (0.2, -0.3, 0), 0.7
    bpy.ops.object.mode_set(mode="OBJECT")
    units = [
        ("elbow_left", "HPR", "270,0,0"),
        ("elbow_left", "Z", 0.1),
        (own.name, "XYZ", "0.8,0,0"),
        ("tail", "H", 5),
    ]
    with pytest.warns(api.MienWarning, match="no bone or key 'tail'"):
        api.bake(api.parse_fml("".join(ARM.format(*unit) for unit in units)))
    bpy.context.scene.frame_set(20)
    arm = rig.pose.bones["rig:Elbow_Left"]
    assert [*arm.tail, own.value] == pytest.approx([-0.1, 0, 0.1, 0.8], abs=0.005)
    api.bake(api.parse_fml("<hdmv yaw='1'/>"))
    bpy.context.scene.frame_set(9)
    assert [*arm.tail, own.value] == pytest.approx([0.2, -0.3, 0, 0], abs=1e-5)


@pytest.mark.parametrize("sets", [["fap"], ["arkit"]])
def test_real_streams_and_captures_move_the_right_parts(shared, sets):
    open_save.new_scene()
    probe = Probe(api.add_head(sets))

    def gaps(name, top, bottom, frames):
        bpy.ops.mien.import_motion(filepath=str(shared / "samples" / name))
        shown = (bpy.context.scene.frame_set(frame) or probe.now() for frame in frames)
        return [
            lengths(points[probe.vertex[top]] - points[probe.vertex[bottom]]) for points in shown
        ]

    assert max(gaps("fap/vreng_surp.fap", "2.2", "2.3", range(1, 35, 3))) > 12
    assert np.ptp(gaps("livelink/apfel.csv", "2.2", "2.3", range(1, 480, 8))) > 8
    assert np.ptp(gaps("openface/facsvatar_demo_raw.csv", "8.3", "8.4", range(1, 140, 6))) > 5


def test_what_is_baked_exports_as_fap_and_comes_back(face, tmp_path):
    api.bake(
        api.parse_fml(
            "<par><expr type='surprise'/><hdmv yaw='15' pitch='-6' roll='9'/><gaze yaw='-20'/></par>"
        )
    )
    points = [point.vertex for point in api.feature_points().values() if point.vertex]
    before = at_frame(face, 13)[points]
    streams = []
    for name in ("a.fap", "b.fap"):
        bpy.ops.mien.export_fap(filepath=str(tmp_path / name))
        bpy.ops.mien.import_motion(filepath=str(tmp_path / name))
        streams.append(api.perform(api.read(tmp_path / name)))
    assert lengths(at_frame(face, 13)[points] - before).mean() < 0.001
    for name, values in streams[0].channels.items():
        # A bake's keys are thinned, and a mouth corner's inner and outer points move as one.
        slack = 20 if "cornerlip" in FAPS[name].name else 1 + 0.01 * FAPS[name].full_scale
        assert streams[1].track(name) == pytest.approx(values, abs=slack), name


@pytest.mark.parametrize("pose", [{"AU26": 0.6, "AU12": 0.8}, {"jawOpen": 0.4, "mouthClose": 0.4}])
def test_a_stream_holds_the_lips_where_it_says_over_an_open_jaw(face, tmp_path, pose):
    probe = Probe(face)
    lips = [probe.vertex[name] for name in ("2.2", "2.3", "8.3", "8.4", "2.1")]
    heights = probe.posed(pose)[lips, 2]
    bpy.context.scene.frame_end = 2
    api.save_fap(tmp_path / "a.fap")
    api.bake(api.read(tmp_path / "a.fap"))
    assert probe.now()[lips, 2] == pytest.approx(heights, abs=0.7)


@pytest.mark.parametrize("is_flat", [False, True])
def test_parts_attached_and_swapped_after_a_bake_follow_it(face, is_flat):
    api.bake(api.read(PRESETS / "scripts" / "startled.fml"))
    if is_flat:
        api.flatten()
    chin, parts = api.feature_points()["2.10"], []
    for follows in ("head", "face", "face"):
        bpy.ops.mesh.primitive_ico_sphere_add(radius=0.002, location=chin.position)
        part = bpy.context.object
        api.attach_part(part, face, follows=follows, replaces=parts[1] if len(parts) > 1 else None)
        parts.append(part)
    skin = at_frame(face, 48)[chin.vertex]
    stud, beard = (lengths(vertices(part).mean(axis=0) - skin) for part in (parts[0], parts[-1]))
    assert beard < 0.002
    assert 0.008 < stud < 0.025
    assert parts[1].hide_render
    assert len(Character.all_in(bpy.context.scene)) == 1
