"""Controls come and go without changing what a character plays."""

import bpy
import numpy as np
import pytest

from addon import api
from addon.blender.common import compat, drivers, meshes
from addon.cli import main

from ...expected_warnings import may_warn
from ...scripts import STILL
from ..probes import WINK, at_frame

pytestmark = [pytest.mark.few_keys, may_warn("has nothing to show", "nothing moves in")]
SCRIPT = STILL + "<par><expr type='joy'/><hdmv yaw='20'/><fap type='1' value='aa'/></par>"


def film(face):
    return np.array([at_frame(face, frame) for frame in range(1, 40, 3)])


def millimetres(one, other):
    return 1000 * np.linalg.norm(one - other, axis=-1).max()


def has_drivers():
    """Those of the wrinkles only read the keys, and so stay."""
    curves = (
        own for one in (*bpy.data.objects, *bpy.data.shape_keys) for own in drivers.all_on(one)
    )
    return any("wrinkles" not in curve.data_path for curve in curves)


def polished(face):
    api.bake(api.parse_fml(SCRIPT), character=face, name="A")
    api.key({"AU26": 0.8, "head_pitch": 10}, 10, face)
    api.key({"AU26": 0, "head_pitch": 0}, 30, face)
    return film(face)


@pytest.mark.parametrize("kind", ["built-in", "adopted", "portrait", "with clips"])
def test_flat_keys_play_the_same_and_the_controls_come_back_whole(open_character, kind):
    face = open_character(kind)
    before, scale = polished(face), api.fapus(face)["ES"] / 0.063 if kind != "adopted" else 1
    action = api.flatten(face)
    assert (action.name, face.data.shape_keys.animation_data.action) == ("A", action)
    assert not has_drivers()
    assert not [bone for bone in face.find_armature().pose.bones if bone.constraints]
    assert millimetres(before, film(face)) < 0.3 * scale
    api.add_controls(face)
    assert millimetres(before, film(face)) < 0.01 * scale
    api.bake(api.parse_fml(SCRIPT), character=face, name="A")
    assert millimetres(before, film(face)) < 0.01 * scale


def test_edits_to_flat_keys_come_back_to_the_controls(face):
    polished(face)
    for curve in compat.curves_of(api.flatten()) + compat.played_curves(face.parent.animation_data):
        if "AU06_L" in curve.data_path or ("head" in curve.data_path and curve.array_index == 1):
            curve.keyframe_points.insert(20, 0.1)
    before = film(face)
    api.add_controls()
    assert millimetres(before, film(face)) < 0.4


def keyed(face, name, value):
    key = meshes.key_blocks(face)[name]
    key.slider_max = 2
    for frame, key.value in ((1, 0), (13, value), (25, 0)):
        key.keyframe_insert("value", frame=frame)


def resting(face):
    meshes.key_blocks(face)["AU12_L"].value = 0.4


def moved_strip(face):
    keyed(face, "AU12_L", 1)
    compat.push_to_nla(face.data.shape_keys.animation_data).frame_start_ui += 12


@pytest.mark.parametrize(
    "edit",
    [
        lambda face: (keyed(face, "viseme_PP", 0.6), keyed(face, "AU26", 1)),
        lambda face: keyed(face, "AU26", 1.6),
        resting,
        moved_strip,
    ],
)
def test_controls_change_nothing_and_a_bake_adds_to_the_users_keys(face, edit):
    assert api.flatten() is None
    edit(face)
    before = film(face)
    api.add_controls()
    assert millimetres(before, film(face)) < 0.2
    api.bake(api.parse_fml(STILL + "<wait duration='1s'/>"))
    assert millimetres(before, film(face)) < 0.2


def test_a_pose_that_mien_shows_does_not_stay_in_the_bake(face):
    api.flatten()
    rest = at_frame(face, 1)
    api.pose({"AU26": 1, "head_yaw": 20})
    api.bake(api.parse_fml(STILL + "<wait duration='1s'/>"))
    assert millimetres(rest, at_frame(face, 5)) < 0.01


def test_a_rebuild_keeps_edited_drivers_and_constraints_and_adds_no_corrective(face):
    api.flatten()
    keyed(face, "AU12_L", 1)
    polished(face)
    driver = face.data.shape_keys.animation_data.drivers.find('key_blocks["AU26"].value').driver
    driver.expression = f"0.5*{driver.expression}"
    face.parent.pose.bones["head"].constraints[0].influence = 0.5
    before = film(face)
    api.rig(face, sets=["facs", "visemes"])
    assert millimetres(before, film(face)) < 0.05


@pytest.mark.parametrize("is_flat", [False, True])
def test_the_command_bakes_to_the_controls_or_flattens(tmp_path, is_flat):
    assert main(["bake", str(WINK), "-o", str(tmp_path / "a.blend"), *["--flatten"] * is_flat]) == 0
    api.open_head(tmp_path / "a.blend")
    assert has_drivers() != is_flat
    face = bpy.data.objects["Mien Face"]
    assert millimetres(film(face), at_frame(face, 1)) > 3
