"""What is packed and exported of a recording or a video, and when it is heard."""

import wave

import bpy
import numpy as np
import pytest
from PIL import Image

from addon import api
from addon.audio.channels import resampled
from addon.audio.speech import espeak
from addon.blender.common import compat
from addon.blender.io import open_save
from addon.blender.shot import dialogue_strips, soundtrack
from addon.blender.sound import decoding, sound_strips
from addon.formats import media, video_frames
from addon.model.sound import Voice

from ...expected_warnings import may_warn
from ...films import RATE, beep, covered, film, onsets
from ..probes import inventory

pytestmark = [
    pytest.mark.few_keys,
    pytest.mark.skipif(not decoding.HAS_SOUND, reason="this bpy was built without sound"),
    may_warn("has nothing to show"),
]
SECRET = "Jo Private, +48.8577+002.2950"
NOISE = np.random.default_rng(0).integers(0, 255, (20, 96, 96, 3), np.uint8)


def heard(path):
    return onsets(decoding.decode(path).samples)


def heard_in_scene(tmp_path, face=None):
    scene = bpy.context.scene
    scene.frame_start, scene.frame_end = 1, 96
    has_sound = soundtrack.of_scene(scene, tmp_path / "mix.wav", face)
    return heard(tmp_path / "mix.wav") if has_sound else None


def recording(path, at):
    return film(path, sounds=[beep(at, at + 0.4)], sound_codec="pcm_s16le")


def bake(path):
    return api.bake(api.read(path, heard_as="music"))


@pytest.fixture(params=["video", "cover art"])
def private(request, tmp_path):
    """A file in a folder of the user's, with pictures and tags, and a beep after a second."""
    (folder := tmp_path / "Jo's takes").mkdir()
    tags = {"title": SECRET, "comment": SECRET}
    if request.param == "cover art":
        return covered(folder / "a.mp3", beep(1, 2), NOISE[0], tags)
    return film(
        folder / "a.mov",
        NOISE,
        [beep(0.3, 1.3)],
        sound_start=0.7,
        prepare=lambda file: file.metadata.update(tags),
    )


@pytest.mark.parametrize("route", ["bake", "line", "pack"])
def test_only_the_sound_is_packed(face, registered, private, tmp_path, route):
    assert SECRET.encode() in private.read_bytes()
    if route == "bake":
        bake(private)
    elif route == "line":
        bpy.ops.mien.add_line(filepath=str(private), heard_as="MUSIC")
    else:
        compat.strips_of(bpy.context.scene).new_sound("Take", str(private), 1, 1)
        before = heard_in_scene(tmp_path)
        open_save.pack(print)
    (sound,) = bpy.data.sounds
    with sound_strips.sound_file(sound) as packed, media.opened(packed) as file:
        assert file.picture is None
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "a.blend"), compress=False, copy=True)
    stored = (tmp_path / "a.blend").read_bytes()
    assert SECRET.encode() not in stored
    assert route == "pack" or b"Jo's takes" not in stored
    private.unlink()
    api.open_head(tmp_path / "a.blend")
    assert heard_in_scene(tmp_path) == pytest.approx(before if route == "pack" else [1], abs=0.04)


def test_only_the_sound_is_written_beside_a_game_file(face, private, tmp_path):
    clips = {"take": api.read(private, heard_as="music")}
    api.export(tmp_path / "game" / "a.glb", clips=clips, animation_only=True)
    (sound,) = (path for path in (tmp_path / "game").iterdir() if path.suffix != ".glb")
    with wave.open(str(sound)) as file:
        assert sound.stat().st_size == 44 + 2 * file.getnframes()
        assert sound.suffix == ".wav"
    assert heard(sound) == pytest.approx([1], abs=0.04)


def test_a_characters_sound_is_what_it_says_and_nothing_else(face, registered, tmp_path):
    scene = bpy.context.scene
    compat.strips_of(scene).new_sound("Music", str(recording(tmp_path / "music.wav", 0.2)), 9, 1)
    assert heard_in_scene(tmp_path, face) is None
    bake(recording(tmp_path / "script.wav", 1))
    scene.frame_set(1)
    bpy.ops.mien.add_line(filepath=str(recording(tmp_path / "line.wav", 2)), heard_as="MUSIC")
    other = api.add_head(["visemes"])
    api.bake(api.read(recording(tmp_path / "other.wav", 3), heard_as="music"), character=other)
    assert heard_in_scene(tmp_path, face) == pytest.approx([1, 2], abs=0.02)
    assert heard_in_scene(tmp_path, other) == pytest.approx([3], abs=0.02)
    assert heard_in_scene(tmp_path) == pytest.approx([0.2, 1, 2, 3], abs=0.02)


def test_a_bake_whose_sound_fails_loses_nothing(face, tmp_path):
    bake(recording(tmp_path / "first.wav", 1))
    scripts = [
        api.read(recording(tmp_path / name, 2), heard_as="music") for name in ("b.wav", "c.wav")
    ]
    (tmp_path / "c.wav").unlink()
    before = inventory()
    with pytest.raises(api.MienError, match=r"c\.wav: no such file"):
        api.bake(*scripts)
    assert inventory() == before
    assert len(bpy.data.sounds) == 1
    assert heard_in_scene(tmp_path, face) == pytest.approx([1], abs=0.02)
    for _ in range(2):
        api.bake(scripts[0])
    strips = sound_strips.all_in(bpy.context.scene)
    assert [(strip.name, strip.sound.name, strip.channel) for strip in strips] == [
        ("b.wav", "b.wav", 1)
    ]


def test_a_line_on_a_videos_own_strip_is_timed_as_blender_plays_it(face, registered, tmp_path):
    voice = espeak.speak("A big map", Voice())[0]
    path = film(
        tmp_path / "a.mov", NOISE, [resampled(voice.samples, voice.rate, RATE)], sound_start=1
    )
    compat.strips_of(bpy.context.scene).new_sound("Take", str(path), 1, 1)
    bpy.ops.mien.add_line(strip="Take", text="A big map")
    (strip,) = sound_strips.all_in(bpy.context.scene)
    first_word = dialogue_strips.analysis_of(strip).words[0]
    assert first_word.start == pytest.approx(heard_in_scene(tmp_path)[0], abs=0.1)


@pytest.mark.parametrize(("picture_start", "sound_start"), [(0, 0.5), (0.5, 0)])
def test_a_movie_strips_face_and_sound_are_where_blender_has_them(
    face, registered, shared, tmp_path, picture_start, sound_start
):
    still = next(video_frames.read(shared / "samples/performances/grid/x_lbax4n.mpg"))[1]
    tilted = np.asarray(Image.fromarray(still).rotate(15))
    path = film(
        tmp_path / "a.mov",
        [still] * 24 + [tilted] * 12,
        [beep(1 + picture_start - sound_start, 2)],
        times=picture_start + np.arange(36) / 24,
        sound_start=sound_start,
    )
    strips = compat.strips_of(scene := bpy.context.scene)
    strips.new_movie("Take", str(path), 1, 25)
    strips.new_sound("Sound", str(path), 2, 25 + round(24 * (sound_start - picture_start)))
    bpy.ops.mien.import_video(strip="Take", regions={"HEAD"})
    assert [strip.name for strip in sound_strips.all_in(scene)] == ["Sound"]
    rolls = []
    for frame in range(25, 61):
        scene.frame_set(frame)
        rolls.append(abs(face.parent.pose.bones["head"].matrix.to_euler().y))
    assert np.argmax(np.array(rolls) > (rolls[0] + rolls[-1]) / 2) == 24
    assert heard_in_scene(tmp_path, face) == pytest.approx([2], abs=0.08)
    api.bake(api.parse_fml("<expr type='joy'/>"))
    assert heard_in_scene(tmp_path, face) is None
    assert heard_in_scene(tmp_path)


@pytest.mark.parametrize("has_aud", [True, False])
def test_recordings_are_read_without_pyav(monkeypatch, tmp_path, has_aud):
    plain, packed = recording(tmp_path / "a.wav", 1), film(tmp_path / "a.m4a", sounds=[beep(1, 2)])
    monkeypatch.setattr(media, "is_available", lambda: False)
    monkeypatch.setattr(decoding, "aud", decoding.aud if has_aud else None)
    assert onsets(decoding.decode(plain, 44_100).samples, 44_100) == pytest.approx([1], abs=0.005)
    if has_aud:
        assert heard(packed) == pytest.approx([1], abs=0.005)
    else:
        with pytest.raises(api.MienError, match="only PCM WAV"):
            heard(packed)
