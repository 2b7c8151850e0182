"""A shot's record: lines with their acting, who is who, and a bake that follows both."""

import bpy
import numpy as np
import pytest

from addon import api
from addon.blender.bake import stale_bakes
from addon.blender.character.character import Character
from addon.blender.common import compat, meshes
from addon.blender.io import open_save
from addon.blender.shot.dialogue_strips import analysis_of, direction_of
from addon.blender.ui.stale import Watcher
from addon.model.clip import Clip
from addon.model.timeline import Script, clip_timeline

from ...scripts import STILL
from ..characters import link_hero, save_library
from ..probes import FEW_SETS, inventory, said, select

pytestmark = [pytest.mark.few_keys, pytest.mark.usefixtures("registered")]


def track(face, key, frames=range(1, 200)):
    blocks, scene = meshes.key_blocks(face), bpy.context.scene
    return np.array([scene.frame_set(frame) or blocks[key].value for frame in frames])


def closures(face):
    """The frames on which the lips shut."""
    shut = track(face, "viseme_PP") > 0.7
    return np.flatnonzero(shut & ~np.roll(shut, 1)) + 1


def is_stale(face):
    return stale_bakes.is_stale(bpy.context.scene, Character.require(bpy.context.scene, face))


def move(strip, frames):
    setattr(strip, compat.STRIP_START, getattr(strip, compat.STRIP_START) + frames)


@pytest.fixture
def still(face):
    face.mien_character.idle = 0
    return face


def test_a_lines_emotion_lasts_as_long_and_moves_and_goes_with_it(still):
    strip = api.add_line("No, no, no, I shall not do that at all", frame=20, emotion="anger")
    last, frown = round(compat.strip_frames(strip)[2]), track(still, "AU04_L")
    assert frown[25 : last - 5].min() > 0.3
    assert max(frown[:10].max(), frown[last + 25 :].max()) < 0.15
    move(strip, 60)
    api.bake()
    assert track(still, "AU04_L")[85 : last + 55].min() > 0.3
    assert track(still, "AU04_L")[:70].max() < 0.15
    bpy.ops.mien.remove_line(strip=strip.name)
    assert "nothing moves" in said(api.bake)
    assert track(still, "AU04_L").max() < 0.15


def test_a_stressed_word_shows_where_it_is_said(still):
    strip = api.add_line("I think that we never went there", frame=1)
    plain = api.perform(character=still)
    bpy.ops.mien.direct_line(strip=strip.name, stress="Never")
    stressed = api.perform(character=still)
    change = sum(np.abs(stressed.track(name) - plain.track(name)) for name in stressed.channels)
    (word,) = (word for word in analysis_of(strip).words if word.text == "never")
    assert word.start <= plain.times[change.argmax()] <= word.end
    assert change.max() > 3


def test_a_lines_look_ends_with_it_and_outlives_a_renaming(still):
    bpy.context.scene.collection.objects.link(lamp := bpy.data.objects.new("Lamp", None))
    lamp.location = (1, -2, 0)
    strip = api.add_line("Look at that over there", frame=30, look_at=lamp)
    api.look_at(lamp, 150)
    api.look_at(None, 1)
    before = api.perform(character=still).track("gaze_yaw")
    last = round(compat.strip_frames(strip)[2])
    assert min(before[36 : last - 3].min(), before[160]) > 5
    assert np.abs(before[[20, last + 20]]).max() < 1
    lamp.name = "Torch"
    bpy.context.scene.collection.objects.link(bpy.data.objects.new("Lamp", None))
    assert api.perform(character=still).track("gaze_yaw") == pytest.approx(before)


@pytest.mark.parametrize("wrong", [{"emotion": "jyo"}, {"stress": "dad"}, {"intensity": 2}])
def test_a_line_that_cannot_be_directed_so_is_not_added(face, wrong):
    before = inventory()
    with pytest.raises(api.MienError, match=r"jyo|dad|between 0 and 1"):
        api.add_line("Hello mom", **wrong)
    assert inventory() == before
    assert not bpy.data.sounds


def test_retyping_keeps_the_strip_and_its_direction(still):
    strip = api.add_line("No", frame=10, emotion="anger")
    strip.channel, strip.pan, strip.volume = 5, 0.5, 0.3
    strip.keyframe_insert("volume", frame=1)
    short = compat.strip_frames(strip)[2]
    bpy.ops.mien.retype_line(strip=strip.name, text="No, my mom will never allow it")
    assert (strip.channel, strip.pan, strip.name[:10]) == (5, 0.5, "No, my mom")
    assert compat.strip_frames(strip)[1] == 10
    assert compat.strip_frames(strip)[2] > short + 15
    assert compat.played_curves(bpy.context.scene.animation_data)[
        0
    ].data_path == strip.path_from_id("volume")
    assert track(still, "AU04_L")[round(short) + 10] > 0.3
    assert len(bpy.data.sounds) == 1


@pytest.mark.skipif(bpy.app.version < (5, 0), reason="Python cannot retime a strip")
def test_lips_follow_a_retimed_strip(still):
    strip = api.add_line("A map, a bay, a pie", frame=11)
    before, last = closures(still), round(compat.strip_frames(strip)[2])
    strip.retiming_keys.add(timeline_frame=(middle := (before[-1] + before[-2]) // 2))
    strip.retiming_keys[2].timeline_frame = last + 60
    strip.retiming_keys[1].timeline_frame = 2 * middle - 11
    knots = [key.timeline_frame for key in strip.retiming_keys]
    assert is_stale(still)
    api.bake()
    expected = np.interp(before, [11, middle, last], knots)
    assert closures(still) == pytest.approx(expected, abs=3.5)
    assert expected[-1] > before[-1] + 20
    assert len(bpy.data.scenes) == 1


@pytest.mark.parametrize("as_script", [False, True])
def test_an_export_after_a_new_frame_rate_has_the_lips_on_the_sound(still, tmp_path, as_script):
    if as_script:
        api.bake(api.parse_fml("<seq><wait duration='1s'/><talk>A map, a bay</talk></seq>"))
    else:
        api.add_line("A map, a bay", frame=25)
    (strip,) = compat.all_strips_of(scene := bpy.context.scene)
    before = (closures(still) - compat.strip_frames(strip)[1]) / 24
    scene.render.fps = 60
    api.export(tmp_path / "a.glb")
    assert (closures(still) - compat.strip_frames(strip)[1]) / 60 == pytest.approx(before, abs=0.05)


def test_each_edit_makes_the_bake_stale_and_a_short_shot_bakes_itself(face):
    strip, scene, watcher = api.add_line("Hello mom", frame=1), bpy.context.scene, Watcher()
    edits = [
        lambda: move(strip, 5),
        lambda: api.add_emotion("joy", 10),
        lambda: setattr(scene.timeline_markers[0], "frame", 20),
        lambda: setattr(face.mien_character, "extraversion", 0.9),
        lambda: setattr(scene.render, "fps", 30),
        lambda: setattr(strip, "mute", True),
    ]
    for edit in edits:
        scene.frame_set(scene.frame_current + 1)
        api.key({"AU02": 0.3}, scene.frame_current)
        assert not is_stale(face)
        edit()
        watcher.tick()
        assert is_stale(face)
        watcher.tick()
        assert not is_stale(face)


@pytest.mark.parametrize("why", ["long", "edited", "undone", "switched off"])
def test_a_bake_that_must_not_be_replaced_stays_stale(face, why):
    strip, scene, watcher = api.add_line("Hello mom", frame=1), bpy.context.scene, Watcher()
    move(strip, 5)
    scene.frame_end = 5000 if why == "long" else 100
    scene.mien.use_auto_bake = why != "switched off"
    compat.curves_of(bpy.data.actions["Shot"])[0].keyframe_points[0].co.y += why == "edited"
    if why == "undone":
        watcher.leave_as_it_is()
    for _ in range(3):
        watcher.tick()
    assert is_stale(face)
    bpy.ops.mien.bake_again()
    assert not is_stale(face)


@pytest.mark.parametrize("is_flat", [False, True])
@pytest.mark.parametrize("answer", ["bake_again", "keep_bake"])
def test_lips_out_of_step_are_not_put_out_until_the_user_answers(face, tmp_path, is_flat, answer):
    strip = api.add_line("Hello mom", frame=1)
    compat.curves_of(bpy.data.actions["Shot"])[0].keyframe_points[0].co.y += not is_flat
    if is_flat:
        api.flatten()
    before = closures(face)
    move(strip, 20)
    for put_out, name in (
        (api.export, "a.glb"),
        (api.save_fap, "a.fap"),
        (api.render_video, "a.mp4"),
    ):
        with pytest.raises(api.MienError, match="Bake Again, or Keep Bake"):
            put_out(tmp_path / name)
    getattr(bpy.ops.mien, answer)()
    assert not is_stale(face)
    assert closures(face) - before == pytest.approx(20 * (answer == "bake_again"), abs=1)
    assert api.export(tmp_path / "a.glb").targets


def test_a_long_capture_outlives_its_bake(still):
    times = np.arange(0, 30 * 60, 1 / 60)
    channels = {
        f"AU{unit:02}_{side}": 0 * times
        for unit in (2, 4, 5, 6, 7, 9, 10, 12, 14, 15, 20)
        for side in "LR"
    }
    channels |= {"AU26": 0 * times + 0.6, "AU17": 0 * times}
    assert len(times) * len(channels) > 2_500_000
    bpy.data.actions.remove(api.bake(Script.fixed(clip_timeline(Clip(times, channels)))))
    bpy.ops.mien.bake_shot()
    assert track(still, "AU26", [500]) == pytest.approx(0.6, abs=0.02)
    bpy.ops.mien.bake_shot(keep_script=False)
    assert not bpy.data.texts


def test_a_deleted_character_does_not_stay_in_the_file(face, tmp_path):
    api.bake(api.parse_fml(STILL + "<expr type='joy'/>"))
    select(*bpy.context.scene.objects)
    bpy.ops.object.delete()
    bpy.ops.wm.save_as_mainfile(filepath=str(path := tmp_path / "a.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(path))
    assert not [obj for obj in bpy.data.objects if "mien_rig" in obj]


def test_a_shot_plays_on_after_its_library_gets_controls(tmp_path):
    open_save.new_scene()
    api.add_head(FEW_SETS, controls=False)
    save_library(library := tmp_path / "library.blend")
    open_save.new_scene()
    link_hero(library)
    api.add_line("Hello mom", frame=1)
    api.key({"AU02_L": 0.8}, 5)
    before = closures(Character.require(bpy.context.scene).face)
    api.save_blend(shot := tmp_path / "shot.blend")
    for step in ("as saved", "with controls", "saved again"):
        if step == "with controls":
            api.open_head(library)
            api.add_controls()
            bpy.ops.wm.save_mainfile()
        api.open_head(shot)
        face = Character.require(bpy.context.scene).face
        assert closures(face).tolist() == before.tolist() != []
        assert track(face, "AU02_L", [5]) > 0.7
        assert sum(turn.enabled for turn in face.parent.pose.bones["head"].constraints) == 1
        api.save_blend(shot)


def test_a_shots_bake_outlives_reopening_where_the_library_has_one_too(still, tmp_path):
    api.add_line("Pay me, Bob", frame=30)
    save_library(library := tmp_path / "library.blend")
    open_save.new_scene()
    for _ in range(2):
        link_hero(library)

    def played():
        return [closures(one.face).tolist() for one in Character.all_in(bpy.context.scene)]

    for frame in (1, 100):
        for number, character in enumerate(Character.all_in(bpy.context.scene)):
            api.add_line("Mom", frame=frame + 9 * number, character=character.face)
        before = played()
        api.save_blend(shot := tmp_path / "shot.blend")
        api.open_head(shot)
        assert sorted(played()) == sorted(before)
    assert [len(frames) for frames in before] == [4, 4]


def test_directing_one_thing_and_baking_again_leave_the_rest(still):
    strip = api.add_line("I never did", frame=1, emotion="joy")
    bpy.ops.mien.direct_line(strip=strip.name, stress="never")
    assert direction_of(strip)[:3] == ("joy", pytest.approx(0.8), ("never",))
    api.bake()
    assert bpy.data.actions.keys() == ["Shot"]


def test_a_renamed_strip_keeps_its_markers(still):
    strip = api.add_line("A map", frame=1)
    before = closures(still)[0]
    bpy.ops.mien.show_line(strip=strip.name, kind="WORDS")
    strip.name = "Other"
    bpy.context.scene.timeline_markers["map ~2"].frame += 4
    api.bake()
    assert closures(still)[0] > before + 1


def test_a_character_cannot_look_at_itself(face):
    for itself in (face, face.parent):
        with pytest.raises(api.MienError, match="cannot look at itself"):
            api.look_at(itself, 1)
    assert not bpy.context.scene.timeline_markers
