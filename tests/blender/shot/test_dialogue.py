"""Two characters in one shot: looks, held emotions, edited lines, and a script that is kept."""

import bpy
import numpy as np
import pytest

from addon import api
from addon.audio.acoustics import runs
from addon.blender.character.character import Character
from addon.blender.common import meshes, stored
from addon.blender.common.compat import strip_frames
from addon.blender.io import open_save
from addon.blender.shot import dialogue_strips
from addon.blender.shot.record import ShotRecord
from addon.blender.sound import decoding

from ..probes import select

STILL = api.persona(idle=0)
TALK = "Well, I was walking home. Then it began to rain. So I ran for the bus, and I missed it."
needs_sound = pytest.mark.skipif(not decoding.HAS_SOUND, reason="this Blender has no sound")


@pytest.fixture
def pair(registered):
    """They stand a metre apart and face each other, with their origins far below their eyes."""
    open_save.new_scene()
    faces = [api.add_head(["facs", "visemes"]) for _ in range(2)]
    faces[1].parent.location.y, faces[1].parent.rotation_euler.z = -1, np.pi
    for face, other in (faces, faces[::-1]):
        face.mien_character.gaze_target = other.parent
    return faces


def shot(face, seconds, **options):
    return api.perform(api.parse_fml(f"<wait duration='{seconds}s'/>"), character=face, **options)


def played(face, key, frames):
    return np.array(
        [
            (bpy.context.scene.frame_set(own), meshes.key_blocks(face)[key].value)[1]
            for own in frames
        ]
    )


def test_a_look_at_a_character_meets_its_eyes_and_can_be_keyed(pair):
    clip = shot(pair[0], 1, persona=STILL)
    assert (clip.track("gaze_pitch") + clip.track("head_pitch"))[-1] == pytest.approx(0, abs=0.5)
    bpy.context.scene.collection.objects.link(door := bpy.data.objects.new("Door", None))
    door.location = 5, -5, 0.16
    api.look_at(pair[1], 1, pair[0])
    api.look_at(door, 25, pair[0])
    clip = shot(pair[0], 3, persona=STILL)
    assert (clip.track("gaze_yaw") + clip.track("head_yaw"))[[20, 70]] == pytest.approx(
        [0, 45], abs=2
    )


def test_two_characters_blink_apart_and_their_markers_name_them(pair):
    for face in pair:
        api.add_controls(face)
        api.add_emotion("joy", 500, character=face)
    blinks = [shot(face, 20).track("AU45_L") > 0.9 for face in pair]
    assert blinks[0].any()
    assert (blinks[0] & blinks[1]).sum() < 0.3 * blinks[0].sum()
    select(pair[1])
    bpy.ops.mien.select_markers()
    assert [own.name for own in bpy.context.scene.timeline_markers if own.select] == [
        "joy 100% #2 Mien Face.001"
    ]


@needs_sound
def test_a_listener_takes_the_speakers_direction_and_its_bake_knows_when_that_changes(pair):
    strip = api.add_line(TALK, character=pair[0], frame=1)
    listening = ShotRecord.of(bpy.context.scene, Character.require(bpy.context.scene, pair[1]))
    plain, before = shot(pair[1], 4).track("AU01_L")[30:].mean(), listening.acting
    select(pair[0])
    bpy.ops.mien.direct_line(strip=strip.name, emotion="sadness")
    assert shot(pair[1], 4).track("AU01_L")[30:].mean() > plain + 0.2
    assert listening.acting != before


@needs_sound
def test_a_typed_line_is_said_anew_with_its_emotion_unless_it_has_been_edited(pair):
    select(pair[0])
    strip = api.add_line(TALK, character=pair[0], frame=1)
    plain = strip_frames(strip)
    bpy.ops.mien.direct_line(strip=strip.name, emotion="sadness")
    sad = strip_frames(strip)
    assert sad[1] == plain[1]
    assert sad[2] > 1.05 * plain[2]
    bpy.ops.mien.show_line(strip=strip.name, kind="WORDS")
    bpy.context.scene.timeline_markers["walking ~4"].frame += 1
    for emotion in ("anger", "joy"):  # The first bake takes the edit in.
        bpy.ops.mien.direct_line(strip=strip.name, emotion=emotion)
        assert strip_frames(strip) == sad


@needs_sound
def test_a_recorded_line_shows_what_was_heard_and_can_be_played_straight(pair, shared):
    take = shared / "samples/emotional_speech/ravdess/03-01-05-02-01-01-01.flac"
    strip = api.add_line(recording=take, character=pair[0], frame=1)
    assert stored.DIALOGUE.load(strip)["heard"].startswith("anger ")
    assert played(pair[0], "AU04_L", range(30, 70, 5)).max() > 0.25
    select(pair[0])
    bpy.ops.mien.direct_line(strip=strip.name, intensity=0)
    assert played(pair[0], "AU04_L", range(30, 70, 5)).max() < 0.25


def test_look_at_leaves_the_head_to_the_bodys_own_animation_or_to_the_eyes(pair):
    pair[1].parent.location.x = 0.5
    assert shot(pair[0], 2, persona=STILL).track("head_yaw")[-1] > 10
    pair[0].mien_character.use_eyes_only = True
    assert not shot(pair[0], 2, persona=STILL).track("head_yaw").any()
    pair[0].mien_character.use_eyes_only = False
    bone = Character.require(bpy.context.scene, pair[0]).bones["head"]
    bone.rotation_mode = "XYZ"
    for frame, turn in ((1, 0), (30, 0.3)):
        bone.rotation_euler.y = turn
        bone.keyframe_insert("rotation_euler", frame=frame)
    clip = shot(pair[0], 2, persona=STILL)
    assert not clip.track("head_yaw").any()
    assert abs(clip.track("gaze_yaw")[-1] - clip.track("gaze_yaw")[0]) == pytest.approx(17, abs=3)


@needs_sound
def test_a_listener_looks_more_than_the_speaker_and_nods_as_phrases_end(pair):
    select(pair[0])
    bpy.ops.mien.add_line(text=f"{TALK} {TALK} {TALK}")
    (strip,) = dialogue_strips.listed(bpy.context.scene, pair[0])
    seconds = dialogue_strips.analysis_of(strip).phones[-1].end
    speaker, listener = (shot(face, seconds) for face in pair)

    def looking(clip):
        off = (clip.track(f"gaze_{axis}") + clip.track(f"head_{axis}") for axis in ("yaw", "pitch"))
        return np.mean(np.hypot(*off) < 6)

    assert 1.5 < looking(listener) / looking(speaker) < 3
    pair[1].mien_character.gaze_target = None
    nods = [len(runs(clip.track("head_pitch") < -3)) for clip in (listener, shot(pair[1], seconds))]
    assert nods[0] >= nods[1] + 4


def test_a_living_face_is_a_little_uneven_and_its_eyes_dart(face):
    clip = api.perform(api.parse_fml("<expr type='joy' duration='0.2s'/><wait duration='10s'/>"))
    assert 0.02 < np.abs(clip.track("AU12_L") - clip.track("AU12_R")).max() < 0.15
    darts = np.abs(np.diff(clip.track("gaze_yaw") + clip.track("head_yaw"))) > 0.8
    assert 9 <= len(runs(darts)) <= 30


def test_an_emotion_is_held_and_gives_way_to_a_scripts_expression(face):
    api.add_emotion("anger", 1, hold=200, onset=4, release=6)
    brow = shot(face, 10, persona=STILL).track("AU04_L")
    assert np.ptp(brow[4:204]) < 0.02
    assert brow[4] > 0.8
    assert brow[211] < 0.5 * brow[4]
    script = api.parse_fml("<wait duration='1s'/><expr type='joy' duration='0.5s'/>")
    assert api.perform(script, character=face, persona=STILL).track("AU12_L")[36] > 0.9


@needs_sound
def test_the_sidebars_bake_keeps_a_script_until_it_is_dropped(face, registered):
    api.bake(api.parse_fml("<au type='2' value='90' duration='0.2s'/><talk>Bob</talk>"))
    frames = range(1, bpy.context.scene.frame_end + 1)
    before = [played(face, key, frames) for key in ("AU02_L", "viseme_PP")]
    for _ in range(2):
        bpy.ops.mien.bake_shot()
    assert [played(face, key, frames) for key in ("AU02_L", "viseme_PP")] == [
        pytest.approx(own, abs=0.02) for own in before
    ]
    assert len(bpy.data.sounds) == 1
    bpy.ops.mien.bake_shot(keep_script=False)
    assert played(face, "AU02_L", frames).max() < 0.5
    assert not bpy.data.sounds


@needs_sound
def test_editing_a_line_changes_only_that_part(face, registered):
    scene = bpy.context.scene
    scene.frame_end = 120
    bpy.ops.mien.add_line(text="I see a map, over there.")
    scene.frame_set(80)
    bpy.ops.mien.add_line(text="Bye.")
    name, frames = dialogue_strips.listed(scene, face)[0].name, range(1, 121)
    before = played(face, "viseme_PP", frames)
    bpy.ops.mien.show_line(strip=name, kind="WORDS")
    assert [own.name for own in scene.timeline_markers][2:4] == ["a ~3", "map ~4"]
    scene.timeline_markers["map ~4"].frame += 3
    bpy.ops.mien.bake_shot()
    after = played(face, "viseme_PP", frames)
    assert 2 <= (after > 0.9).argmax() - (before > 0.9).argmax() <= 4
    bpy.ops.mien.show_line(strip=name, kind="PHONES")
    marker = next(own for own in scene.timeline_markers if own.name.startswith("PP"))
    marker.name = "FF"
    bpy.ops.mien.bake_shot()
    assert played(face, "viseme_FF", range(1, 25)).max() > 0.9
    bpy.ops.mien.retype_line(strip=name, text="I see.")
    after = played(face, "viseme_PP", frames)
    assert not scene.timeline_markers
    assert not after[:70].any()
    assert after[70:] == pytest.approx(before[70:], abs=0.02)
    assert before[70:].max() > 0.9
