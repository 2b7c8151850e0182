"""Files as people save them, and files that say something other than they mean."""

import csv
import gzip
import shutil
import struct
import wave

import numpy as np
import pytest

from addon import api
from addon.audio.speech import espeak
from addon.blender.sound import decoding
from addon.formats import wav
from addon.model.sound import Voice
from addon.rotations import from_yaw_pitch_roll

from ..probes import said

needs_sound = pytest.mark.skipif(not decoding.HAS_SOUND, reason="this bpy was built without sound")
STILL = api.persona(idle=0)


@pytest.fixture
def awkward(shared):
    return shared / "samples" / "awkward"


def played(path):
    """Return the clip, and the warnings."""
    clips = []
    messages = said(lambda: clips.append(api.perform(api.read(path), fps=30, persona=STILL)))
    return clips[0], messages


def written(tmp_path, name, text):
    (path := tmp_path / name).write_text(text, encoding="utf-8")
    return path


def assert_alike(one, other, atol=1e-3):
    count = min(len(one.times), len(other.times))
    for name in one.channels.keys() | other.channels.keys():
        assert np.allclose(one.track(name)[:count], other.track(name)[:count], atol=atol), name


def test_live_link_with_tabs_a_cut_row_or_percentages_plays_alike(awkward):
    tabs, messages = played(awkward / "livelink_tabs.tsv")
    assert not messages
    assert tabs.track("jawOpen").max() > 0.02
    cut, messages = played(awkward / "livelink_last_row_cut.csv")
    rows = len((awkward / "livelink_last_row_cut.csv").read_text().splitlines())
    assert f"csv:{rows}: the last row is cut off" in messages
    assert_alike(cut, tabs)
    percent, messages = played(awkward / "livelink_percent.csv")
    assert "percentages" in messages
    assert_alike(percent, tabs)


def test_openface_with_a_missing_cell_or_milliseconds_plays(awkward):
    gap, messages = played(awkward / "openface_na_cell.csv")
    assert "csv:2: AU04_r has no value here, as in 1 more" in messages
    quick, messages = played(awkward / "openface_milliseconds.csv")
    assert "milliseconds" in messages
    assert len(quick.times) == len(gap.times) == 29


@pytest.mark.parametrize(
    ("name", "words"),
    [("curly_quotes.fml", '“ is a curly quote; replace it with a straight one (")'),
     ("ampersand.fml", "& must be written as &amp;")],
)  # fmt: skip
def test_a_bad_character_is_named_with_its_mend(awkward, name, words):
    (fault,) = api.check_script(awkward / name)
    assert words in fault.cause
    assert fault.line == 1


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("<talk>R&D</talk>", "&amp;"),
        ("<talk>Zoë says 1 < 2</talk>", "&lt;"),
        ("<talk>a&nbsp;b</talk>", "&nbsp;"),
        ("<expr type=joy/>", "in quotes"),
        ('<seq><expr type="joy”/><wait/></seq>', "” is a curly quote"),
        ("<seq>\n<talk>ééé</talk><expr type=‘joy’/></seq>", "‘ is a curly quote"),  # noqa: RUF001
    ],
)
def test_other_typing_slips_are_named_too(text, words):
    with pytest.raises(api.MienError, match=words):
        api.parse_fml(text)


def test_a_missing_unit_is_reported(awkward):
    assert 'write "1.5s"' in said(api.read, awkward / "seconds_without_unit.fml")
    assert 'did you mean "50"' in said(api.parse_fml, "<expr type='joy' value='0.5'/>")
    assert '"0.5s"' in said(
        api.parse_fml,
        "<behaviour><UNIT name='AU12' type='X' value='1' durationUp='0.5'/></behaviour>",
    )
    assert not said(
        api.parse_fml,
        "<seq><hdmv type='yaw' value='0.5' duration='500'/><fap type='3' value='0.5'/></seq>",
    )


def test_decimal_commas_and_moho_play_as_timings(awkward, tmp_path):
    commas = awkward / "decimal_commas.TextGrid"
    points = written(tmp_path, "a.TextGrid", commas.read_text().replace(",", "."))
    assert_alike(played(commas)[0], played(points)[0])
    clip, messages = played(awkward / "moho.dat")
    assert "24 frames a second" in messages
    assert clip.track("viseme_aa").max() > 0.5
    letters = written(tmp_path, "a.txt", "MohoSwitch1\n1 X\n2 D\n7 C\n9 B\n11 X\n")
    assert_alike(played(letters)[0], clip)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("timecode,jawOpen,HeadYaw\n0:00:00:00,0.5,10\n0:00:01:00,0.5,20\n", "as degrees"),
        ("timestamp,AU12_r,pose_Ry\n0,1,12\n0.1,1,14\n", "as degrees"),
        ("timestamp,AU12_r\n0,40\n0.1,80\n", "percentages"),
        ("time,AU12\n" + "".join(f"{33 * row},0.5\n" for row in range(12)), "milliseconds"),
        ("time,AU12,AU26\n0,0,0\n1,#N/A,1\n2,1,1\n3,0", ":3: AU12 has no value"),
        ("0\tA\n0.2\tD\n0.5\tX\n0.", ":4: the last row is cut off"),
    ],
)
def test_other_units_and_gaps_are_reported_whatever_the_suffix(tmp_path, text, words):
    assert words in said(api.read, written(tmp_path, "take.txt", text))


def test_a_file_is_known_by_its_content(tmp_path):
    smile = api.perform(api.parse_fml("<expr type='joy'/>"), fps=30, persona=STILL)
    api.save_fap(fap := tmp_path / "a.fap", smile)
    api.save_csv(table := tmp_path / "a.csv", smile)
    script = written(tmp_path, "a.fml", "<expr type='joy'/>")
    for path, suffix in ((fap, ".txt"), (table, ".fml"), (script, ".csv"), (script, ".wav")):
        assert_alike(played(shutil.copy(path, tmp_path / f"b{suffix}"))[0], played(path)[0])
    with pytest.raises(api.MienError, match="no script, capture"):
        api.read(written(tmp_path, "notes.txt", "Dear diary"))


def _save(path, *columns):
    with wave.open(str(path), "wb") as file:
        file.setparams((len(columns), 2, 16_000, 0, "NONE", ""))
        file.writeframes((np.column_stack(columns) * 32767).astype("<i2").tobytes())
    return path


@pytest.fixture
def voice(tmp_path):
    wav.write(espeak.speak("A big map, and a small one", Voice())[0], path := tmp_path / "a.wav")
    return decoding.decode(path).samples


def heard(path):
    messages = []
    return decoding.decode_voice(path, messages.append).samples, " ".join(messages)


def test_the_voice_is_found_on_whichever_channel_has_it(voice, tmp_path):
    silence, hum = 0 * voice, 0.5 * np.sign(np.sin(np.arange(len(voice)) / 3))
    layouts = (
        (voice, -voice),
        (silence, voice),
        (hum, 0.2 * voice),
        (*[silence] * 3, voice, silence, silence),
    )
    for columns in layouts:
        samples = heard(_save(tmp_path / "b.wav", *columns))[0][: len(voice)]
        assert abs(np.corrcoef(samples, voice[: len(samples)])[0, 1]) > 0.95
    first = np.arange(len(voice)) < len(voice) / 2
    both = heard(_save(tmp_path / "b.wav", voice * first, voice * ~first))[0][: len(voice)]
    assert np.corrcoef(both, voice[: len(both)])[0, 1] > 0.95


@pytest.mark.parametrize("stated", [0, 5000, 10**6, 2**32 - 1])
def test_a_wav_plays_all_that_is_there_whatever_its_header_states(face, voice, tmp_path, stated):
    stored = bytearray(_save(path := tmp_path / "b.wav", voice).read_bytes())
    stored[4:8], stored[40:44] = (
        struct.pack("<I", min(stated + 36, 2**32 - 1)),
        struct.pack("<I", stated),
    )
    path.write_bytes(stored)
    samples, messages = heard(path)
    assert len(samples) == pytest.approx(len(voice), abs=400)
    assert ("may be cut off" in messages) == (stated == 10**6)
    if decoding.HAS_SOUND:
        said(lambda: api.bake(api.read(path, language="de")))
        api.export(tmp_path / "out.glb")
        (sound,) = tmp_path.glob("out.*.wav")
        assert np.abs(heard(sound)[0][len(voice) * 3 // 4 :]).max() > 0.05


@needs_sound
@pytest.mark.parametrize("name", ["one_channel_inverted.wav", "voice.caf"])
def test_odd_recordings_play(awkward, tmp_path, name):
    unnamed = shutil.copy(awkward / name, tmp_path / "take")
    assert api.perform(api.read(unnamed, language="de")).track("AU26").max() > 0.1


def _as_csv(shared, tmp_path):
    """Write the recorded UDP packets under the header that the app gives the same 61 numbers."""
    stored = gzip.decompress((shared / "samples/livelink_udp/dao.gesichter").read_bytes())
    with (shared / "samples/livelink/apfel.csv").open() as file:
        rows, offset = [next(csv.reader(file))], 5
    while offset < len(stored):
        offset += 4 + (size := struct.unpack_from(">I", stored, offset)[0])
        if size > 244:
            second, frame = divmod(len(rows), 60)
            rows.append(
                [
                    f"0:00:{second:02}:{frame}",
                    61,
                    *struct.unpack(">61f", stored[offset - 244 : offset]),
                ]
            )
    return written(tmp_path, "dao.csv", "\n".join(",".join(map(str, row)) for row in rows))


def test_someone_who_watches_the_phone_keeps_looking_at_it(shared, tmp_path):
    clip = played(_as_csv(shared, tmp_path))[0]
    head = from_yaw_pitch_roll(
        *(np.radians(clip.track(f"head_{axis}")) for axis in ("yaw", "pitch", "roll"))
    )
    eyes = from_yaw_pitch_roll(
        *(np.radians(clip.track(f"gaze_{axis}")) for axis in ("yaw", "pitch")), 0 * clip.times
    )
    sight = head @ eyes @ [0, -1, 0]
    assert np.ptp(clip.track("head_yaw")) > 25
    assert np.ptp(np.degrees(np.arcsin(sight[:, [0, 2]])), axis=0).max() < 14


@pytest.mark.parametrize("name", ["apfel.csv", "alex_rom_3.csv"])
def test_a_real_mouth_slides_to_the_side_that_stretches(shared, name):
    clip = played(shared / "samples" / "livelink" / name)[0]
    slide, stretch = (
        clip.track(f"{shape}Left") - clip.track(f"{shape}Right")
        for shape in ("mouth", "mouthStretch")
    )
    assert np.corrcoef(slide, stretch)[0, 1] > 0.5


def test_a_fap_that_is_masked_off_holds_its_value(tmp_path):
    def mask(*numbers):
        return " ".join("1" if number in numbers else "0" for number in range(1, 69))

    text = f"2.1 a 30 4\n{mask(31)}\n0 10\n{mask(31, 32)}\n1 80 50\n{mask(32)}\n2 60\n{mask(31)}\n3 0\n"
    clip, messages = played(written(tmp_path, "a.fap", text + mask(31)[:21]))
    assert clip.track("FAP31").tolist() == pytest.approx([10, 80, 80, 0])
    assert clip.track("FAP32").tolist() == pytest.approx([0, 50, 60, 60])
    assert ":10: the last frame is cut off" in messages
