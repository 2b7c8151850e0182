"""The button, the API, the command, exported clips and the player all give one performance."""

import subprocess
import sys

import bpy
import numpy as np
import pytest

from addon import api
from addon.audio.speech import espeak
from addon.blender.sound import decoding
from addon.cli import main
from addon.formats import wav
from addon.model.sound import Voice
from addon.resources import ROOT

from ...scripts import STILL
from ..outside_reader import all_points, strayed, targets
from ..probes import at_frame

pytestmark = pytest.mark.usefixtures("registered")
SCRIPT = """
<talk>Maybe we might bump into Bob on Monday</talk>
<par><au type="1"/><au type="2"/><au type="4"/></par>
<excl ev_name="go"><hdmv ev_value="1" yaw="15"/></excl>
"""


@pytest.fixture
def directed(face, tmp_path):
    """A character with something set in every place that a performance reads from."""
    scene, traits = bpy.context.scene, face.mien_character
    face.mien_speech.rate, face.mien_speech.voice = 400, "m3"
    face.mien_sliders.use_constraints, traits.seed = False, 5
    for frame, traits.extraversion in ((1, -1), (30, 1)):
        face.keyframe_insert("mien_character.extraversion", frame=frame)
    api.add_emotion("surprise", 4, 0.9)
    scene.timeline_markers.new("go=1", frame=40)
    (tmp_path / "take.fml").write_text(SCRIPT)
    api.save_blend(tmp_path / "shot.blend")
    return face


def outcome():
    face, scene = bpy.data.objects["Mien Face"], bpy.context.scene
    tracks = [track.name for track in api.add_controls(face).animation_data.nla_tracks]
    points = np.array([at_frame(face, frame) for frame in range(1, scene.frame_end + 1, 3)])
    return (scene.frame_end, tracks), points


def test_the_button_the_api_and_the_command_bake_the_same(directed, tmp_path):
    script, shot, baked = (str(tmp_path / name) for name in ("take.fml", "shot.blend", "out.blend"))
    directed.mien_character.gaze_target = target = bpy.data.objects.new("Target", None)
    bpy.context.collection.objects.link(target)
    target.location = (0.4, -1, 0.3)
    api.save_blend(shot)
    bpy.ops.mien.import_fml(filepath=script)
    facts, points = outcome()
    assert facts == (52, ["Mien"]), "it ends half a second after the marker"

    api.open_head(shot)
    api.bake(api.read(script))
    by_api = outcome()
    assert main(["bake", script, "--head", shot, "-o", baked]) == 0
    api.open_head(baked)
    for own_facts, own_points in (by_api, outcome()):
        assert own_facts == facts
        assert np.abs(own_points - points).max() < 1e-6


_WITHOUT_REGISTERING = """
import sys, bpy
from addon import api
api.open_head(sys.argv[1])
api.bake(api.read(sys.argv[2]))
print("ends on", bpy.context.scene.frame_end)
assert not hasattr(bpy.types.Object, "mien_character")
"""


def test_a_program_sees_the_settings_without_registering_and_exits_cleanly(directed, tmp_path):
    files = tmp_path / "shot.blend", tmp_path / "take.fml"
    command = [sys.executable, "-c", _WITHOUT_REGISTERING, *files]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, timeout=120)
    assert "ends on 52" in done.stdout, done.stderr
    assert done.returncode == 0, done.stderr


def test_an_exported_script_is_its_bake_with_emotions_and_driven_keys(directed, tmp_path):
    keys = directed.data.shape_keys
    corrective = directed.shape_key_add(name="Fix", from_mix=False)
    for point in corrective.data:
        point.co.x += 0.004
    variable = (driver := corrective.driver_add("value").driver).variables.new()
    driver.type, variable.targets[0].id_type, variable.targets[0].id = "SUM", "KEY", keys
    variable.targets[0].data_path = 'key_blocks["AU04_L"].value'
    script = api.read(tmp_path / "take.fml")
    api.export(clip := tmp_path / "clip.glb", clips={"A": script})
    api.bake(script)
    api.export(tmp_path / "baked.glb")
    assert {"Fix", "AU05_L"} <= targets(clip) == targets(tmp_path / "baked.glb")
    assert strayed(clip, {("A", frame): all_points(frame) for frame in (9, 20, 50)}) < 0.0005


@pytest.mark.skipif(not decoding.HAS_SOUND, reason="this bpy was built without sound")
def test_an_exported_script_has_the_characters_lines_and_their_sound(face, tmp_path):
    bpy.context.scene.frame_set(13)
    bpy.ops.mien.add_line(text="Mama")
    api.export(tmp_path / "a.glb", clips={"A": api.parse_fml(STILL + "<wait duration='2s'/>")})
    audio = decoding.decode(tmp_path / "a.A.wav")
    assert "viseme_PP" in targets(tmp_path / "a.glb")
    assert np.argmax(np.abs(audio.samples) > 0.01) / audio.rate == pytest.approx(0.5, abs=0.05)


def test_perform_and_the_player_agree_for_a_character(directed):
    script = api.parse_fml(SCRIPT.partition("<excl")[0] + "<wait duration='3s'/>")
    clip, player = api.perform(script, character=directed), api.Player(script, character=directed)
    assert len(clip.times) < len(api.perform(script).times) - 20, "the character talks faster"
    for index in range(1, 60):
        pose = player.step()
        assert (
            max(abs(pose.get(name, 0) - row[index]) for name, row in clip.channels.items()) < 1e-6
        )


def test_text_is_spoken_when_it_is_performed_and_its_own_settings_win(face):
    spoken = espeak.speak.cache_info().misses
    scripts = (
        api.parse_fml("<talk>One more line, spoken late</talk>"),
        api.say("One more line, spoken late"),
    )
    fixed = api.say("One more line, spoken late", rate=160)
    assert espeak.speak.cache_info().misses == spoken

    def frames(script, rate):
        face.mien_speech.rate = rate
        api.bake(script)
        return bpy.context.scene.frame_end

    for script in scripts:
        assert frames(script, 400) < 0.6 * frames(script, 160)
        assert script.duration == pytest.approx(frames(fixed, 400) / 24, abs=0.1)


def test_a_recording_is_heard_in_the_characters_language_unless_told(face, tmp_path):
    wav.write(espeak.speak("Wob", Voice())[0], path := tmp_path / "a.wav")
    face.mien_speech.language = "de"
    own, german, english = (
        api.perform(api.read(path, transcript="Wob", language=language), character=face).channels
        for language in (None, "de", "en")
    )
    # A German w is said with the teeth on the lip.
    assert own["viseme_FF"] == pytest.approx(german["viseme_FF"])
    assert "viseme_FF" not in english


def test_a_fap_export_has_the_turn_that_a_constraint_gives(face, tmp_path):
    bpy.context.scene.frame_end = 2
    limit = face.parent.pose.bones["head"].constraints.new("LIMIT_ROTATION")
    limit.owner_space, limit.use_limit_y, limit.min_y, limit.max_y = "LOCAL", True, 0.3, 0.3
    api.save_fap(tmp_path / "a.fap")
    turn = api.perform(api.read(tmp_path / "a.fap")).channels["FAP49"]
    assert turn == pytest.approx(30_000, rel=0.01)
