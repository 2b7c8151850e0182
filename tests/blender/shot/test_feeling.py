import itertools

import bpy
import numpy as np
import pytest

from addon import api
from addon.blender.character.character import Character
from addon.cli import main
from addon.maths import lengths, normalised
from addon.resources import PRESETS

from ...scripts import STILL
from ..outside_reader import gltf_json
from ..probes import Probe, at_frame, inventory, vertices

pytestmark = pytest.mark.usefixtures("registered")


def key(face, name, frame):
    bpy.context.scene.frame_set(frame)
    return face.data.shape_keys.key_blocks[name].value


def test_every_emotion_has_a_face_of_its_own(any_face):
    probe = Probe(any_face)
    faces = {
        emotion: probe.posed(
            {name: by for name, by in api.expression(emotion).items() if "AU" in name}
        )
        for emotion in ("neutral", *api.emotions())
    }
    pairs = itertools.combinations(faces, 2)
    assert not [(a, b) for a, b in pairs if lengths(faces[a] - faces[b]).max() < 2.5]


def test_the_story_plays_differently_for_the_two_personalities(face):
    probe, corners = Probe(face), []
    for name in ("worrier", "enthusiast"):
        api.bake(api.read(PRESETS / "scripts" / "story.fml"), persona=api.load_persona(name))
        face.parent.animation_data_clear()
        face.parent.data.pose_position = "REST"
        corners.append([])
        for frame in range(1, 1560, 60):
            bpy.context.scene.frame_set(frame)
            corners[-1].append(probe.now()[probe.vertex["8.3"], 2])
        face.parent.data.pose_position = "POSE"
    assert np.subtract(*corners).mean() < -3


@pytest.mark.parametrize("trait", ["neuroticism", "valence", "arousal", "affiliation", "dominance"])
def test_dragging_a_trait_shows_what_bakes(face, trait):
    rest = vertices(face)
    setattr(face.mien_character, trait, 0.9)
    previewed = vertices(face)
    bpy.ops.mien.bake_shot()
    assert lengths(previewed - rest).max() > 0.003
    assert at_frame(face, 1) == pytest.approx(previewed, abs=1e-5)


def test_keyframed_traits_bake_again_and_again(face):
    settings, scene = face.mien_character, bpy.context.scene
    settings.idle, settings.valence, scene.frame_end = 0, 0.1, 50
    bpy.ops.mien.bake_shot()
    for frame, value in ((1, -1), (50, 1)):
        scene.frame_set(frame)
        settings.valence = value
        bpy.ops.mien.key_traits(group="PAD")
    for _ in range(2):
        bpy.ops.mien.bake_shot()
        assert key(face, "AU15_L", 1) > 0.4
        assert key(face, "AU12_L", 50) > 0.8
    assert not [
        action for action in bpy.data.actions if "edited" in action.name or "." in action.name
    ]


def test_the_emotion_list_is_the_markers_and_each_character_has_its_own(face):
    other, markers = api.add_head(["facs"]), bpy.context.scene.timeline_markers
    markers.new("joy", frame=5)
    api.add_emotion("anger", 10, 0.9, face)
    api.add_emotion("joy", 10, 1.0, other)
    markers["anger 90% #1 Mien Face"].frame = 100
    markers["anger 90% #1 Mien Face"].mien_emotion = "fear"
    for one in (face, other):
        api.bake(character=one, persona=api.persona(idle=0))
    assert key(face, "AU20_L", 99) == key(face, "AU12_L", 30) == 0 < 0.6 < key(face, "AU20_L", 110)
    assert key(other, "AU12_L", 30) > 0.9
    assert key(other, "AU20_L", 110) == 0


def test_hand_keys_layer_on_a_strip_and_survive_a_new_bake(face, tmp_path):
    smile = STILL + "<expr type='joy' value='{}'/><wait duration='1s'/>"
    api.bake(api.parse_fml(smile.format(50)))
    assert key(face, "AU12_L", 20) == pytest.approx(0.5)
    api.key({"AU12_L": 0.25, "AU09_L": 0.25}, 20)
    api.bake(api.parse_fml(smile.format(20)))
    assert [key(face, name, 20) for name in ("AU12_L", "AU12_R", "AU09_L")] == pytest.approx(
        [0.45, 0.2, 0.25]
    )
    assert len(bpy.data.actions) == 2

    api.export(tmp_path / "a.glb")
    assert len(gltf_json(tmp_path / "a.glb")["animations"]) == 1
    api.open_head(tmp_path / "a.glb")
    assert key(Character.require(bpy.context.scene).face, "AU12_L", 20) == pytest.approx(
        0.45, abs=0.01
    )


def test_gaze_tracks_a_moving_object(face):
    ball = bpy.data.objects.new("Ball", None)
    bpy.context.collection.objects.link(ball)
    face.parent.rotation_euler.z = 0.3
    for frame, ball.location in ((1, (-0.3, -0.7, 0.4)), (30, (0.7, -0.4, 0.0))):
        ball.keyframe_insert("location", frame=frame)
    api.bake(
        api.parse_fml(
            STILL + "<gaze target='Ball' duration='0'/><hdmv roll='15' pitch='8' duration='2s'/>"
        )
    )
    for frame in (1, 15, 45):
        bpy.context.scene.frame_set(frame)
        for bone in (bone for bone in face.parent.pose.bones if "eye" in bone.name):
            turned = face.parent.matrix_world @ bone.matrix @ bone.bone.matrix_local.inverted()
            wanted = normalised(np.array(ball.location - face.parent.matrix_world @ bone.head))
            assert np.degrees(np.arccos(-np.array(turned)[:3, 1] @ wanted)) < 1.5


def test_an_expression_is_saved_applied_mirrored_renamed_and_deleted(face, library):
    face.mien_sliders.contempt = 1
    posed, before = vertices(face), inventory()
    bpy.ops.mien.save_expression(name="Sneer")
    assert inventory() == before
    bpy.ops.mien.rename_expression(name="Sneer", new_name="Smirk")
    assert sorted(path.name for path in (library / "expressions").iterdir()) == [
        "Smirk.json",
        "Smirk.png",
    ]
    bpy.ops.mien.reset_pose()
    bpy.ops.mien.apply_expression(name="smirk")
    assert vertices(face) == pytest.approx(posed, abs=1e-5)
    bpy.ops.mien.apply_expression(name="smirk", strength=0.5, mirror=True)
    assert (key(face, "AU14_R", 1), key(face, "AU14_L", 1)) == pytest.approx((0.4, 0))
    bpy.ops.mien.delete_expression(name="Smirk")
    with pytest.raises(api.MienError, match="unknown expression"):
        api.expression("Smirk")


def test_a_character_travels_as_a_preset_and_in_its_file(face, tmp_path):
    settings = face.mien_character
    settings.neuroticism, settings.mood_changes = 1, "RANDOM"
    bpy.ops.mien.add_cue(cue="fast-nod")
    bpy.ops.mien.add_mood()
    settings.cues[0].strength = 2
    bpy.ops.mien.save_character(name="Jo")
    bpy.ops.mien.load_character(name="enthusiast")
    assert not settings.cues
    bpy.ops.mien.load_character(name="Jo")
    assert (settings.cues[0].strength, settings.moods[0].emotion, settings.extraversion) == (
        2,
        "joy",
        0,
    )

    script, head = tmp_path / "a.fml", tmp_path / "a.blend"
    script.write_text("<wait duration='20s'/>")
    api.save_blend(head)
    for name, who in (("a.csv", ["--head", head]), ("b.csv", ["--character", "Jo"])):
        assert main([*map(str, ["bake", script, "-o", tmp_path / name, "--seed", 3, *who])]) == 0
    assert (tmp_path / "a.csv").read_text() == (tmp_path / "b.csv").read_text()
    assert "pleasure,arousal,dominance" in (tmp_path / "a.csv").read_text()
