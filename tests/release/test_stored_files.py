"""What a release stored opens whole today, plays the same, and bakes and rebuilds the same."""

import json

import bpy
import numpy as np
import pytest

from addon import api
from addon.behaviour import asymmetry, blinks_and_drift
from addon.cli import main
from addon.formats.library import Library

from ..blender.edits import apply_all, in_edit_mode, sculpted
from ..expected_warnings import may_warn
from .conftest import FIRST
from .store_files import FRAMES, all_settings, motion, without_blinks

pytestmark = [pytest.mark.usefixtures("registered"), may_warn("kept (the|your own) ")]
SETS = ["facs", "visemes"]


@pytest.fixture
def expected(release, stored, monkeypatch):
    if release.name.startswith(FIRST):  # Its faces were even, and its eyes darted otherwise.
        monkeypatch.setattr(asymmetry, "uneven", lambda tracks, *_: tracks)
        monkeypatch.setattr(blinks_and_drift, "_SACCADE_DEGREES", 0.0)
    monkeypatch.setenv("MIEN_LIBRARY", str(stored / "library"))
    return np.load(stored / "motion.npz")


def opened(path):
    api.open_head(path)
    bpy.context.view_layer.objects.active = bpy.data.objects["Mien Face"]
    return bpy.data.objects["Mien Face"]


def apart(face, expected):
    """The farthest that any vertex is from the release's, in millimetres."""
    assert np.ptp(expected, axis=0).max() > 0.005, "the stored animation moves"
    return 1000 * np.abs(motion(face) - expected).max()


def contains(whole, part):
    if isinstance(part, dict):
        return all(contains(whole[name], value) for name, value in part.items())
    if isinstance(part, list):
        return len(whole) == len(part) and all(map(contains, whole, part))
    return whole == part


def test_a_shot_opens_with_its_settings_and_plays(stored, expected):
    face = opened(stored / "shot.blend")
    assert apart(face, expected["shot"]) < 0.001
    # NLA Strip and Add Geometry have gone, since what they did is now always done.
    settings = json.loads(
        (stored / "settings.json").read_text(),
        object_hook=lambda row: {
            name: row[name] for name in row.keys() - {"use_nla", "add_geometry"}
        },
    )
    assert contains(all_settings(face), settings)


def test_a_shot_bakes_again_to_the_same_motion_and_replaces_its_bake(stored, expected):
    face = opened(stored / "shot.blend")
    face.data.shape_keys.key_blocks["AU26"].value = 0.5
    bpy.ops.mien.bake_shot()
    assert apart(face, expected["shot"]) < 0.01
    assert all(action.users > action.use_fake_user for action in bpy.data.actions)
    assert "Shot" in bpy.data.actions


def test_a_rig_rebuilds_with_its_regions_dragged_points_and_sculpted_key(stored, expected):
    face = opened(stored / "shot.blend")
    with pytest.warns(api.MienWarning, match="kept your own keys on 'Mien Face': AU12_L$"):
        api.rig(face, sets=SETS)
    assert apart(without_blinks(face), expected["rebuilt"]) < 0.01


def test_removing_a_rig_leaves_the_users_keys(stored):
    face = opened(stored / "shot.blend")
    api.remove_rig(face)
    assert face.data.shape_keys.key_blocks.keys() == ["Basis", "AU12_L", "Grin"]
    assert not bpy.data.armatures
    assert not face.vertex_groups
    assert not face.children


def test_a_script_on_a_strip_bakes_again_beside_a_second_character(release, stored, expected):
    face = opened(stored / "script.blend")
    sounds = len(bpy.data.sounds)
    assert apart(face, expected["script"]) < 0.001
    bpy.ops.mien.bake(text="Take")
    far = 1000 * np.abs(motion(face) - expected["script"]).max(axis=1)
    # On these frames the first release let a marker hide the script, which was a fault.
    wrong_then = [23, 30] if release.name.startswith(FIRST) else []
    assert [frame for frame, by in zip(FRAMES, far, strict=True) if by >= 0.1] == wrong_then
    assert len(bpy.data.sounds) == sounds
    assert [track.name for track in api.add_controls(face).animation_data.nla_tracks] == ["Mien"]
    api.add_emotion("joy", 1, 1.0, bpy.data.objects["Mien Face.001"])
    assert "joy 100% #2 Mien Face.001" in bpy.context.scene.timeline_markers


def test_presets_play_the_same(stored, expected):
    script = api.parse_fml("<expr type='Smirk' duration='4s'/>")
    clip = api.perform(script, fps=24, persona=api.load_persona("Jo"))
    then = np.load(stored / "presets.npz")
    assert clip.channels.keys() == then.keys()
    assert max(np.abs(clip.channels[name] - then[name]).max() for name in then) < 1e-6
    assert Library().layout("Mine").layers == Library().layout("direct").layers


def test_a_mapping_and_landmarks_rig_a_head_again(stored, expected):
    face = opened(stored / "shot.blend")
    api.adopt(face, {"Grin": "AU01_L"})
    api.adopt(face, stored / "mapping.json")
    api.rig(face, stored / "landmarks.json", sets=SETS)
    bpy.ops.mien.bake_shot()
    assert apart(without_blinks(face), expected["rebuilt"]) < 0.01


def test_the_command_takes_every_stored_file(stored):
    files = [
        *(stored / "library").rglob("*.json"),
        stored / "mapping.json",
        stored / "landmarks.json",
    ]
    assert len(files) == 5
    assert [main(["check", str(path)]) for path in files] == [0] * 5


def test_a_released_rig_survives_edit_mode_and_an_applied_transform(stored):
    face = opened(stored / "shot.blend")
    in_edit_mode(face, lambda editable: None)
    assert sculpted(face) == ["AU12_L"]
    units = api.fapus(face)
    apply_all(face)
    assert api.fapus(face)["ES"] == pytest.approx(10 * units["ES"], rel=1e-3)


def test_a_released_bake_that_was_renamed_and_weights_that_were_painted_are_kept(stored):
    face = opened(stored / "shot.blend")
    face.data.shape_keys.animation_data.action.name = "Keeper"
    api.bake(character=face)
    face.vertex_groups["head"].add([5], 0.5, "REPLACE")
    api.remove_rig(face)
    assert "Keeper" in bpy.data.actions
    assert "head" in face.vertex_groups
