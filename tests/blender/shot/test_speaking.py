import bpy
import numpy as np
import pytest

from addon import api
from addon.audio.speech import espeak
from addon.blender.common import compat
from addon.blender.io import open_save
from addon.blender.sound import decoding, sound_strips
from addon.cli import main
from addon.formats import wav
from addon.model.sound import Audio, Voice
from tools import benchmark_speech

from ...scripts import STILL, onsets
from ..probes import Probe, inventory

pytestmark = pytest.mark.usefixtures("registered")
with_sound = pytest.mark.skipif(not decoding.HAS_SOUND, reason="this bpy was built without sound")


@pytest.fixture
def recording(tmp_path):
    wav.write(espeak.speak("A big map, Bob.", Voice())[0], tmp_path / "my line.wav")
    return tmp_path / "my line.wav"


def shut_frames(face):
    scene, key = bpy.context.scene, face.data.shape_keys.key_blocks["viseme_PP"]
    values = [scene.frame_set(frame) or key.value for frame in range(scene.frame_end)]
    return onsets(np.array(values) > 0.95)


@pytest.mark.parametrize("feeling", ["joy", "surprise"])
@pytest.mark.slow
def test_lips_meet_on_p_and_the_emotion_stays(any_face, feeling):
    probe = Probe(any_face)
    api.bake(api.parse_fml(f"{STILL}<expr type='{feeling}'/><talk>A papa, a fava</talk>"))
    keys, gaps = any_face.data.shape_keys.key_blocks, {"PP": [], "FF": [], "aa": []}
    for frame in range(13, bpy.context.scene.frame_end):
        bpy.context.scene.frame_set(frame)
        for name, found in gaps.items():
            if keys[f"viseme_{name}"].value > (0.3 if name == "aa" else 0.98):
                found.append(
                    np.subtract(*probe.now()[[probe.vertex["2.2"], probe.vertex["2.3"]], 2])
                )
        assert keys["AU06_L" if feeling == "joy" else "AU02_L"].value > 0.7
    assert max(gaps["PP"]) < 0.8
    assert max(gaps["FF"]) < 6 < 10 < max(gaps["aa"])


def test_a_rig_without_visemes_speaks_too():
    open_save.new_scene()
    probe = Probe(api.add_head(["arkit"]))
    api.bake(script := api.say("A papa"))
    shut, gaps = api.perform(script).channels["viseme_PP"] > 0.98, []
    for frame in range(len(shut)):
        bpy.context.scene.frame_set(frame + 1)
        gaps.append(np.subtract(*probe.now()[[probe.vertex["2.2"], probe.vertex["2.3"]], 2]))
    assert np.max(gaps, where=shut, initial=0) < 1
    assert max(gaps) > 10


@pytest.mark.slow
def test_the_figures_for_real_recordings(shared):
    totals = sum(
        np.array(
            benchmark_speech.tally(
                benchmark_speech.acted(decoding.decode(sample.path), sample.transcript, []),
                sample.closures,
            )
        )
        for sample in benchmark_speech.samples()
    )
    assert totals[0] >= 0.9 * totals[1]
    assert totals[2] >= 0.85 * totals[3]


@with_sound
def test_a_scripts_sound_is_packed_replaced_and_in_the_video_in_sync(face, recording, tmp_path):
    (tmp_path / "a.fml").write_text(
        f"<wait duration='0.5s'/><talk>Ah</talk><play file='{recording.name}' begin='1s'/>"
    )
    for _ in range(2):
        api.bake(api.read(tmp_path / "a.fml"))
    api.save_blend(tmp_path / "a.blend")
    recording.unlink()
    api.open_head(tmp_path / "a.blend")
    scene = bpy.context.scene
    assert sorted(compat.strip_frames(strip)[0] for strip in sound_strips.all_in(scene)) == [13, 37]
    assert len(bpy.data.sounds) == 2
    scene.frame_start, scene.frame_end = 7, 16
    api.render_video(tmp_path / "a.mp4", size=16)
    audio = decoding.decode(tmp_path / "a.mp4")
    assert np.argmax(np.abs(audio.samples) > 0.02) / audio.rate == pytest.approx(0.25, abs=1 / 24)
    assert len(bpy.data.sounds) == 2


@with_sound
def test_a_line_follows_its_strip(face, recording):
    scene = bpy.context.scene
    scene.frame_end = 70
    strip = compat.strips_of(scene).new_sound("Take", str(recording), 1, 5)
    bpy.ops.mien.add_line(strip="Take", text="A big map, Bob.")
    first = shut_frames(face)
    setattr(strip, compat.STRIP_START, 25)
    bpy.ops.mien.bake_shot()
    assert len(first) >= 4
    assert list(shut_frames(face)) == list(first + 20)
    bpy.ops.mien.remove_line(strip="Take")
    bpy.ops.mien.add_line(text="Ma")
    assert len(shut_frames(face)) == 1
    assert len(sound_strips.all_in(scene)) == 2


@with_sound
def test_music_is_told_from_speech(shared):
    with pytest.warns(api.MienWarning, match="sounds like music"):
        clip = api.perform(api.read(shared / "samples" / "music" / "vibe_ace.ogg"))
    assert clip.channels["pleasure"].mean() > 0.2
    assert "viseme_aa" not in clip.channels


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda path: path.write_bytes(b""), "is empty"),
        (lambda path: path.write_bytes(path.read_bytes()[:90]), "no sound"),
        (lambda path: path.write_text("not audio at all " * 9), "not audio|only PCM"),
        (lambda path: wav.write(Audio(np.zeros(9000), 8000), path), "is silent"),
    ],
    ids=range(4),
)
def test_bad_audio_says_why_and_changes_nothing(face, recording, damage, cause):
    damage(recording)
    before = inventory()
    with pytest.raises(RuntimeError, match=f"my line.wav: .*({cause})"):
        bpy.ops.mien.add_line(filepath=str(recording))
    assert inventory() == before
    assert not bpy.data.sounds


def test_the_command_line_takes_a_transcript_and_events(recording, tmp_path):
    (tmp_path / "a.txt").write_text("A big map, Bob.", encoding="utf-16")
    (tmp_path / "a.fml").write_text(f"{STILL}<excl ev_name='go'><hdmv ev_val='2' yaw='9'/></excl>")
    given = [recording, tmp_path / "a.fml", "--transcript", tmp_path / "a.txt", "--event", "go=2@3"]
    assert (
        main([*map(str, ["bake", *given, "-o", tmp_path / "a.csv", "-o", tmp_path / "a.fap"])]) == 0
    )
    table = np.genfromtxt(tmp_path / "a.csv", delimiter=",", names=True)
    assert len(onsets(table["viseme_PP"] > 0.9)) >= 4
    assert list(table["head_yaw"][[72, 84]]) == [0, 9]
