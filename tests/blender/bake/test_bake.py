import os
import subprocess
import sys

import bpy
import numpy as np
import pytest

from addon import api
from addon.blender.common import compat
from addon.maths import lengths
from addon.resources import PRESETS, ROOT

from ...scripts import STILL
from ..probes import WINK, Probe, at_frame, vertices

SMILE = "<expr type='joy' duration='1s'/><hdmv yaw='10'/>"


def bake(text, **options):
    return api.bake(api.parse_fml(STILL + text), **options)


def test_wink_turn_smile_is_exactly_what_happens(any_face):
    api.flatten(any_face)  # This takes off the correctives, which ease a smile.
    probe = Probe(any_face)
    api.bake(api.read(WINK))
    assert (bpy.context.scene.frame_start, bpy.context.scene.frame_end) == (1, 73)

    def look(frame):
        bpy.context.scene.frame_set(frame)
        points = {
            name: probe.now()[probe.vertex[name]]
            for name in ("3.1", "3.2", "3.3", "3.4", "8.3", "8.4", "10.1", "10.2")
        }
        x, y, _ = points["10.1"] - points["10.2"]
        eyes = (points["3.1"] - points["3.3"])[2], (points["3.2"] - points["3.4"])[2]
        return np.array([*eyes, np.degrees(np.arctan2(y, x)), points["8.4"][2]])

    rest, winking, winked, turned, smiling = (look(frame) for frame in (1, 12, 25, 49, 73))
    assert winking[0] < 0
    assert winking[1:] == pytest.approx(rest[1:], abs=0.3)
    assert winked == pytest.approx(rest, abs=0.1)
    assert turned - rest == pytest.approx([0, 0, 20, 0], abs=0.1)
    assert smiling[2] == pytest.approx(turned[2], abs=0.1)
    assert smiling[3] > rest[3] + 4


@pytest.mark.parametrize("fps", [24, 60])
def test_few_keys_stay_close_to_the_exact_weights(face, fps):
    scene, script = bpy.context.scene, api.read(PRESETS / "scripts" / "startled.fml")
    scene.render.fps = fps
    api.bake(script)
    clip, keys = api.perform(script), face.data.shape_keys.key_blocks
    used = [name for name in clip.channels if name in keys]
    for index in range(len(clip.times)):
        scene.frame_set(1 + index)
        assert max(abs(keys[name].value - clip.channels[name][index]) for name in used) <= 0.01
    curves = [curve for action in bpy.data.actions for curve in compat.curves_of(action)]
    assert sum(len(curve.keyframe_points) for curve in curves) <= len(curves) * len(clip.times) / 5


def test_what_is_previewed_is_what_is_baked(face):
    api.pose({**api.expression("joy"), "head_yaw": 10})
    previewed = vertices(face)
    bake(SMILE)
    assert at_frame(face, 37) == pytest.approx(previewed, abs=1e-5)


def test_baking_again_replaces_the_bake_and_leaves_nothing_of_it(face):
    rest = vertices(face)
    bake(SMILE, name="Take")
    actions, first = sorted(bpy.data.actions.keys()), at_frame(face, 30)
    assert bake(SMILE, name="Take").name == "Take"
    assert sorted(bpy.data.actions.keys()) == actions
    assert at_frame(face, 30) == pytest.approx(first)
    bake("<au type='1' release='1s'/>", name="Take")
    assert at_frame(face, 37) == pytest.approx(rest, abs=1e-6)


def test_another_take_and_an_edited_one_are_kept(face):
    bake(SMILE, name="One")
    edited = bake(SMILE, name="Two")
    compat.curves_of(edited)[0].keyframe_points[0].co.y = 0.5
    with pytest.warns(api.MienWarning, match="kept as 'Two .edited.'"):
        assert bake(SMILE, name="Two").name == "Two"
    assert bpy.data.actions["One"].use_fake_user
    assert edited.use_fake_user


def test_the_users_animation_goes_on_playing(face):
    own = face.shape_key_add(name="Own", from_mix=False)
    for frame, value in ((10, 0.0), (20, 1.0)):
        own.value, face.parent.location.x = value, value
        own.keyframe_insert("value", frame=frame)
        face.parent.keyframe_insert("location", frame=frame)
    bake(SMILE)
    for frame, value in ((1, 0), (15, 0.5), (25, 1)):
        bpy.context.scene.frame_set(frame)
        assert (own.value, face.parent.location.x) == pytest.approx((value, value), abs=1e-4)
    assert face.data.shape_keys.key_blocks["AU12_L"].value == pytest.approx(1)


@pytest.mark.parametrize("obstacle", ["muted", "driver", "pinned", "Rest Position"])
@pytest.mark.plain_keys
def test_obstacles_are_named(face, obstacle):
    key = face.data.shape_keys.key_blocks["AU12_L"]
    key.mute, face.show_only_shape_key = obstacle == "muted", obstacle == "pinned"
    face.parent.data.pose_position = "REST" if obstacle == "Rest Position" else "POSE"
    if obstacle == "driver":
        key.driver_add("value")
    with pytest.warns(api.MienWarning, match=obstacle):
        bake(SMILE)


def test_two_characters_bake_apart(face):
    other = api.add_head(["facs"])
    rest = vertices(other)
    bake(SMILE, character=face)
    smiling = at_frame(face, 30)
    assert vertices(other) == pytest.approx(rest)
    bake("<expr type='anger'/>", character=other)
    assert at_frame(face, 30) == pytest.approx(smiling)
    assert lengths(vertices(other) - rest).max() > 0.003


_PLAY = """
import sys, bpy, numpy
bpy.ops.wm.open_mainfile(filepath=sys.argv[1])
bpy.context.scene.frame_set(37)
mesh = bpy.data.objects["Mien Face"].evaluated_get(bpy.context.evaluated_depsgraph_get()).data
assert all(image.packed_file for image in bpy.data.images if image.source == "FILE")
numpy.save(sys.argv[2], [vertex.co[:] for vertex in mesh.vertices])
"""


def test_the_saved_file_plays_without_mien(face, tmp_path):
    bake(SMILE)
    api.save_blend(tmp_path / "a.blend")
    command = [sys.executable, "-I", "-c", _PLAY, tmp_path / "a.blend", tmp_path / "a.npy"]
    subprocess.run(command, check=True, capture_output=True)
    assert np.load(tmp_path / "a.npy") == pytest.approx(at_frame(face, 37), abs=1e-6)


def test_a_file_from_an_older_blender_plays_and_bakes_again(tmp_path):
    if not (older := os.environ.get("MIEN_OLDER_PYTHON")):
        pytest.skip("needs MIEN_OLDER_PYTHON, a Python with bpy 4.2")
    subprocess.run(
        [older, "-m", "addon", "bake", WINK, "-o", tmp_path / "a.blend"], cwd=ROOT, check=True
    )
    api.open_head(tmp_path / "a.blend")
    face = bpy.data.objects["Mien Face"]
    rest, played = at_frame(face, 1), at_frame(face, 73)
    api.bake(api.read(WINK), name="wink")
    assert lengths(played - rest).max() > 0.03
    assert at_frame(face, 73) == pytest.approx(played, abs=1e-5)
    assert all(action.users for action in bpy.data.actions)
    assert len(bpy.data.actions) <= 2


def test_undo_brings_back_a_bake_that_the_same_one_had_replaced(face, registered):
    api.add_emotion("joy", 1)
    bpy.context.scene.frame_end = 20
    bpy.ops.ed.undo_push()
    for _ in range(6):
        for _ in range(2):
            bpy.ops.mien.bake_shot("EXEC_DEFAULT", True)
        bpy.ops.ed.undo()
        strip = bpy.data.objects["Mien Face Controls"].animation_data.nla_tracks[0].strips[0]
        assert strip.action == bpy.data.actions["Shot"]
