"""Videos and their sound, as cameras, phones and editors write them."""

import plistlib
import threading
from fractions import Fraction

import av
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from addon.audio.channels import Track, resampled
from addon.capture import camera_sources
from addon.capture.camera import Camera
from addon.errors import MienError
from addon.formats import media, sound_tracks, video_frames, wav

from ..films import RATE, beep, covered, film, onsets, set_matrix

BLACK = np.zeros((48, 64, 3), np.uint8)
MARKED = BLACK.copy()
MARKED[:16, :32] = 255  # No turn or mirror leaves this corner as it is.


def flash(at, count):
    return [BLACK + 255 * (index == at) for index in range(count)]


def seen(path):
    return [time for time, picture in video_frames.read(path) if picture.mean() > 128]


def heard(path, as_strip=False):
    return onsets(sound_tracks.read(path, RATE, as_strip, pytest.fail).samples[:, 0])


@pytest.mark.parametrize("suffix", [".mp4", ".mov", ".mkv", ".ts"])
@pytest.mark.parametrize(("picture_start", "sound_start"), [(0, 1), (1, 0), (5, 5.5)])
def test_streams_that_start_apart_stay_in_step(tmp_path, suffix, picture_start, sound_start):
    origin = min(picture_start, sound_start)
    path = film(
        tmp_path / f"a{suffix}",
        flash(round((origin + 1.5 - picture_start) * 10), 30),
        [beep(origin + 1.5 - sound_start, 2)],
        times=picture_start + np.arange(30) / 10,
        sound_start=sound_start,
    )
    assert heard(path) == pytest.approx(seen(path), abs=0.005)
    assert seen(path) == pytest.approx([1.5], abs=0.07)  # AAC starts a frame before its sound.
    assert heard(path, as_strip=True) == pytest.approx([origin + 1.5 - sound_start], abs=0.07)


def test_what_an_edit_list_hides_is_neither_seen_nor_heard(tmp_path):
    times = np.arange(30) / 10 - 1
    pictures = [BLACK + 255 * (index in (3, 15)) for index in range(30)]
    path = film(tmp_path / "a.mp4", pictures, [beep([0.3, 1.5], 3)], times=times, sound_start=-1)
    assert seen(path) == pytest.approx([0.5])
    assert heard(path) == pytest.approx([0.5], abs=0.005)
    assert video_frames.whole_length(path) == pytest.approx(2, abs=0.11)


def test_frames_at_an_uneven_rate_keep_their_times(tmp_path):
    times = [0, 0.1, 0.15, 0.9, 1.0, 2.5, 2.52]
    path = film(tmp_path / "a.mkv", flash(3, 7), times=times)
    assert [time for time, _ in video_frames.read(path)] == pytest.approx(times)


def test_a_gap_in_the_sound_is_silence(tmp_path):
    path = film(tmp_path / "a.mkv", flash(25, 30), [beep([0.3, 2.5], 3)], gap=(1, 2))
    assert heard(path)[1] == pytest.approx(seen(path)[0], abs=0.005)


def test_the_default_track_is_heard_unless_it_is_silent(tmp_path):
    def second_is_default(file):
        file.streams.audio[1].disposition = av.stream.Disposition.default.value

    tracks = [beep(0.2, 1), beep(0.6, 1)]
    path = film(tmp_path / "a.mov", flash(0, 10), tracks, prepare=second_is_default)
    assert heard(path) == pytest.approx([0.6], abs=0.01)
    assert heard(path, as_strip=True) == pytest.approx([0.2], abs=0.01)
    path = film(tmp_path / "b.mov", flash(0, 10), [0 * tracks[0], tracks[1]])
    assert heard(path) == pytest.approx([0.6], abs=0.01)


def test_cover_art_is_no_video(tmp_path):
    path = covered(tmp_path / "a.mp3", beep(0.5, 1), MARKED, {})
    bare = film(tmp_path / "b.mp3", sounds=[beep(0.5, 1)], sound_codec="mp3")
    assert heard(path) == pytest.approx(heard(bare))
    assert len(heard(path)) == 1
    with pytest.raises(MienError, match="no video"):
        video_frames.whole_length(path)


def test_a_tag_in_an_old_code_page_does_no_harm(tmp_path):
    wav.write(Track(beep(0.5, 1)[:, None], RATE), path := tmp_path / "a.wav")
    whole = path.read_bytes()
    path.write_bytes(whole[:36] + b"LIST\x10\0\0\0INFOIART\4\0\0\0Zo\xeb\0" + whole[36:])
    assert heard(path) == pytest.approx([0.5], abs=0.005)


def test_recordings_that_were_joined_play_in_turn(tmp_path):
    first = film(tmp_path / "a.ogg", sounds=[beep(0.5, 2)], sound_codec="libopus").read_bytes()
    second = film(tmp_path / "b.ogg", sounds=[beep(1.0, 2)], sound_codec="libopus").read_bytes()
    (path := tmp_path / "both.ogg").write_bytes(first + second)
    assert heard(path) == pytest.approx([0.5, 3.0], abs=0.04)


@pytest.mark.parametrize(
    ("matrix", "stored"),
    [
        ([[0, 1], [-1, 0]], np.rot90(MARKED)),
        ([[0, -1], [1, 0]], np.rot90(MARKED, -1)),
        ([[-1, 0], [0, -1]], np.rot90(MARKED, 2)),
        ([[-1, 0], [0, 1]], MARKED[:, ::-1]),
        ([[1, 0], [0, -1]], MARKED[::-1]),
        ([[0, 1], [1, 0]], MARKED.swapaxes(0, 1)),
    ],
    ids=range(6),
)
def test_a_phones_turn_and_mirror_are_undone(tmp_path, matrix, stored):
    path = set_matrix(film(tmp_path / "a.mp4", [stored] * 2), matrix)
    assert np.array_equal(next(video_frames.read(path))[1] > 128, MARKED > 128)


def test_oblong_pixels_are_made_square_before_the_turn(tmp_path):
    def wide(file):
        file.streams.video[0].codec_context.sample_aspect_ratio = Fraction(2)

    path = film(tmp_path / "a.mp4", [np.rot90(MARKED)[:, ::2]] * 2, prepare=wide)
    shown = next(video_frames.read(set_matrix(path, [[0, 1], [-1, 0]])))[1]
    assert np.array_equal(shown > 128, MARKED > 128)


@pytest.mark.parametrize("transfer", [16, 18], ids=["PQ", "HLG"])
def test_hdrs_mid_grey_is_an_ordinary_mid_grey(tmp_path, transfer):
    def hdr(file):
        file.streams.video[0].codec_context.color_trc = transfer

    grey = [BLACK + round(255 * 0.38)] * 2  # BT.2408 puts a grey card here, at 26 nits.
    path = film(tmp_path / "a.mkv", grey, codec="libx264", pixels="yuv420p10le", prepare=hdr)
    assert next(video_frames.read(path))[1].mean() == pytest.approx(108, abs=4)


def test_an_interlaced_frame_shows_one_moment(tmp_path):
    def interlaced(file):
        file.streams.video[0].codec_context.options = {"flags": "+ildct+ilme"}

    combed = MARKED.copy()
    combed[1::2] = MARKED[1::2, ::-1]
    path = film(tmp_path / "a.mkv", [combed] * 2, codec="libx264", prepare=interlaced)
    assert np.array_equal(next(video_frames.read(path))[1] > 128, MARKED > 128)


@pytest.mark.parametrize(
    ("name", "codec", "pixels"),
    [
        ("a.mp4", "libsvtav1", "yuv420p"),
        ("a.webm", "libvpx-vp9", "yuv420p"),
        ("a.mov", "prores_ks", "yuv422p10le"),
        ("a.avi", "libx264", "yuv420p"),
        ("a.h264", "libx264", "yuv420p"),
    ],
)
def test_other_codecs_and_bare_streams_are_read(tmp_path, name, codec, pixels):
    pictures = [np.resize(picture, (64, 64, 3)) for picture in flash(12, 25)]
    path = film(tmp_path / name, pictures, fps=25, codec=codec, pixels=pixels)
    assert seen(path) == pytest.approx([0.48], abs=0.001)
    assert video_frames.whole_length(path) == pytest.approx(1, abs=0.05)


@pytest.mark.parametrize(
    ("name", "options"), [("a.mp4", {}), ("a.mkv", {"live": "1"})], ids=["stated", "unstated"]
)
def test_a_video_past_the_limit_is_refused_without_decoding(tmp_path, monkeypatch, name, options):
    path = film(tmp_path / name, flash(0, 62), times=np.arange(62) * 60, options=options)
    monkeypatch.delattr(media.Media, "frames")
    with pytest.raises(MienError, match="limit of one hour"):
        video_frames.whole_length(path)


@pytest.mark.parametrize(("name", "options"), [("a.mp4", {"movflags": "faststart"}), ("a.mkv", {})])
def test_a_video_that_is_cut_off_is_refused(tmp_path, name, options):
    noise = np.random.default_rng(0).integers(0, 255, (50, *BLACK.shape), np.uint8)
    path = film(tmp_path / name, noise, [beep(1, 8)], options=options)
    assert video_frames.whole_length(path) == pytest.approx(8, abs=0.15)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with pytest.raises(MienError, match=r"cut off after 2\.\d of its 8\.\d s"):
        video_frames.whole_length(path)


def test_videos_that_were_joined_end_to_end_are_refused(tmp_path):
    path = film(tmp_path / "a.ts", flash(0, 20))
    path.write_bytes(path.read_bytes() * 2)
    with pytest.raises(MienError, match=r"times start again after 1\.9 s"):
        seen(path)


def test_a_video_without_sound_points_to_capture(tmp_path):
    with pytest.raises(MienError, match=r"has no sound.*--capture"):
        heard(film(tmp_path / "a.mp4", flash(0, 5)))


@given(place=st.floats(0, 1), damage=st.binary(min_size=1, max_size=40))
def test_a_damaged_video_is_read_or_refused_in_words(tmp_path_factory, place, damage):
    path = tmp_path_factory.getbasetemp() / "damaged.mkv"
    stored = bytearray(film(path, flash(3, 6), [beep(0.1, 0.5)]).read_bytes())
    at = int(place * len(stored))
    stored[at : at + len(damage)] = damage
    path.write_bytes(stored)
    try:
        assert video_frames.whole_length(path) >= 0
        assert np.all(np.diff([time for time, _ in video_frames.read(path)]) > 0)
        assert sound_tracks.read(path, RATE, False, print).samples.ndim == 2
    except MienError as error:
        assert error.source == path


@pytest.mark.parametrize("count", [1, 2, 3, 6, 8])
def test_flac_and_wav_keep_every_sample(tmp_path, count):
    track = Track(np.random.default_rng(0).integers(-32768, 32768, (999, count)) / 32768, 22_050)
    sound_tracks.write_flac(track, tmp_path / "a.flac")
    wav.write(track, tmp_path / "a.wav")
    for name in ("a.flac", "a.wav"):
        read = sound_tracks.read(tmp_path / name, None, False, pytest.fail)
        assert read.rate == track.rate
        assert np.array_equal(read.samples, track.samples)


@given(*[st.sampled_from([8000, 16_000, 22_050, 48_000])] * 2, st.integers(20, 3000))
def test_resampling_keeps_a_tone(rate, new_rate, pitch):
    def tone(rate):
        return np.sin(2 * np.pi * pitch * np.arange(rate) / rate).astype(np.float32)

    assert np.abs(resampled(tone(rate), rate, new_rate) - tone(new_rate)).max() < 1e-4


def test_closing_does_not_wait_for_a_camera_that_is_still_opening():
    has_opened, is_released = threading.Event(), threading.Event()

    def slow_camera():
        try:
            has_opened.wait(60)
            while True:
                yield 0.0, BLACK
        finally:
            is_released.set()

    Camera(slow_camera()).close()
    assert not is_released.is_set()
    has_opened.set()
    assert is_released.wait(60)


def test_a_mac_app_may_ask_for_the_camera_only_if_it_says_why(tmp_path):
    program = tmp_path / "MacOS" / "Blender"
    for key in ("NSMicrophoneUsageDescription", "NSCameraUsageDescription"):
        (tmp_path / "Info.plist").write_bytes(plistlib.dumps({key: "For add-ons"}))
        assert camera_sources.may_ask_for_camera(program) == ("Camera" in key)
