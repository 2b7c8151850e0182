import contextlib

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from addon.errors import MienError
from addon.formats import channel_table, fap, readers
from addon.formats.read_context import ReadContext
from addon.model.cleanup import Cleanup
from addon.model.faps import FAPS
from addon.model.presets import EXPRESSIONS
from addon.resources import PRESETS

from ..scripts import STILL, played, scheduled

ACTING = (
    "<expr type='joy'/><talk>Bob moves</talk><hdmv yaw='12' roll='-4'/><fap type='39' value='80'/>"
)
OPENFACE = "frame, timestamp, confidence, success, pose_Ry, AU12_r, AU12_c\n1, 0.0, .9, 1, 0, 0, 0\n2, 0.5, 0, 0, 3, 5, 1\n3, 1.0, .9, 1, 0.2, 4, 1\n"


@pytest.fixture
def read(tmp_path):
    def read(name, content, **cleanup):
        (path := tmp_path / name).write_bytes(
            content if isinstance(content, bytes) else content.encode()
        )
        return readers.read(path, ReadContext(), readers.ReadOptions(cleanup=Cleanup(**cleanup)))

    return read


def stream(*frames, spare=""):
    """Each frame is the values of the FAPs that it names."""
    masks = [
        " ".join(str(int(number in frame)) for number in range(1, 69)) + spare for frame in frames
    ]
    rows = [
        f"{mask}\n{index} {' '.join(map(str, frame.values()))}\n"
        for index, (mask, frame) in enumerate(zip(masks, frames, strict=True))
    ]
    return f"# a comment\n2.1 a name.fap 1 {len(frames)}\n" + "".join(rows)


def live_link(rate, seconds=2, lost=()):
    rows = [
        f"23:59:59:{index * 60 // rate:02}.5"
        if index < rate
        else f"00:00:{index // rate - 1:02}:{index % rate * 60 // rate:02}.5"
        for index in range(seconds * rate + 1)
    ]
    cells = [
        ",0" if index in lost else f",61,{index / rate / seconds},0.1,0.25,7"
        for index in range(len(rows))
    ]
    header = "timecode,BlendshapeCount,JAWOPEN,HeadRoll,MouthRollLower,Mystery\n"
    return header + "".join(f"{row}{cell}\n" for row, cell in zip(rows, cells, strict=True))


@pytest.mark.parametrize("rate", [30, 60])
@pytest.mark.parametrize("fps", [24, 30000 / 1001])
def test_a_capture_keeps_its_own_time_over_dropped_and_lost_rows(read, rate, fps):
    rows = live_link(rate, lost=range(9, 20)).splitlines(keepends=True)
    timeline = read("a.csv", "".join(rows[:25] + rows[28:]))
    clip = played(timeline, fps)
    assert clip.channels["jawOpen"] == pytest.approx(np.minimum(clip.times / 2, 1), abs=1e-6)
    assert clip.pose(3).keys() == {"jawOpen", "mouthRollLower", "head_roll"}
    assert clip.pose(3)["mouthRollLower"] == 0.25
    assert "'Mystery'" in timeline.warnings[0]


@pytest.mark.parametrize(
    "saved",
    [
        OPENFACE.replace(" ", ""),
        "\ufeff" + OPENFACE.replace("\n", "\r\n\r\n"),
        OPENFACE.upper().encode("utf-16"),
        OPENFACE.replace(",", ";").replace(".", ","),
        "sep=,\nTake 3,,\n# by Jo\n" + OPENFACE,
    ],
    ids=range(5),
)
def test_openface_however_it_is_saved(read, saved):
    pose = played(read("a.csv", saved), 2).pose(1)
    assert pose == pytest.approx({"AU12_L": 0.4, "AU12_R": 0.4, "head_yaw": -np.degrees(0.1)})


def test_cleanup_takes_off_the_neutral_and_keeps_blinks_sharp(read):
    times = np.arange(180) / 60
    noisy = 0.2 + 0.2 * (times > 1.5) + 0.02 * (-1) ** np.arange(180)
    rows = "".join(
        f"{time},{jaw},{int(index == 101)}\n"
        for index, (time, jaw) in enumerate(zip(times, noisy, strict=True))
    )
    clip = played(
        read("a.csv", "time,jawOpen,eyeBlinkLeft\n" + rows, neutral=0.5, gain=2, smoothing=0.1)
    )
    jaw = clip.channels["jawOpen"]
    assert jaw[:24].max() < 0.06
    assert jaw[48:66] == pytest.approx(0.5, abs=0.06)
    assert np.ptp(jaw[48:66]) < 0.02
    assert sorted(clip.channels["eyeBlinkLeft"])[-2:] == [0, 1]


def test_a_capture_mixes_with_mood_and_personality(read):
    clip = played(read("a.csv", live_link(30)), character="enthusiast")
    assert clip.channels["AU12_L"].min() > 0.2
    assert clip.channels["jawOpen"][-1] == 1


def test_miens_own_csv_reads_back(tmp_path):
    clip = played("<emotion type='shame'/>" + ACTING)
    channel_table.write(clip, tmp_path / "a.csv")
    again = played(readers.read(tmp_path / "a.csv", ReadContext()))
    assert again.channels.keys() == clip.channels.keys()
    for name, values in clip.channels.items():
        assert again.channels[name] == pytest.approx(values, abs=1e-3)


@pytest.mark.parametrize("fps", [25, 30000 / 1001])
def test_a_performance_comes_back_from_fap_the_same(tmp_path, fps):
    clip = played(STILL + ACTING, fps)
    fap.write(clip, tmp_path / "a.fap")
    again = played(readers.read(tmp_path / "a.fap", ReadContext()), fps)
    assert again.channels.keys() <= FAPS.keys()
    assert len(again.times) == len(clip.times)
    assert np.degrees(again.channels["FAP49"] * 1e-5) == pytest.approx(
        clip.channels["head_yaw"], abs=1e-3
    )
    fap.write(again, tmp_path / "b.fap")
    written = [(tmp_path / name).read_text().splitlines()[1:] for name in ("a.fap", "b.fap")]
    assert {mask[:3] for mask in written[0][::2]} == {"1 1"}
    for first, second in zip(*(lines[1::2] for lines in written), strict=True):
        assert first.endswith(second.partition(" ")[2])


def test_fap_1_and_2_in_both_dialects(read):
    full = read("a.fap", stream({1: "10 14 42 0", 2: "1 63 6 21 0 0", 39: 7.5}))
    assert {
        name: value
        for name, value in played(full).pose(0).items()
        if name in ("viseme_aa", "viseme_U", "AU12_L", "AU05_L", "FAP39")
    } == pytest.approx(
        {
            "viseme_aa": 2 / 3,
            "viseme_U": 1 / 3,
            "AU12_L": 1,
            "AU05_L": EXPRESSIONS["surprise"]["AU05_L"] / 3,
            "FAP39": 7.5,
        }
    )
    greta = played(read("a.fap", stream({1: 1, 31: 50}, {19: 9}, spare=" 0")), 1)
    assert greta.pose(0) == {"viseme_PP": 1, "FAP19": 0, "FAP31": 50}
    assert greta.pose(1)["FAP31"] == 50


def test_one_lip_contour_brings_the_other_and_the_jaw(read):
    for number in (5, 52):
        assert played(read("a.fap", stream({number: -500}))).pose(0) == {
            "FAP03": 400,
            "FAP05": -500,
            "FAP52": -500,
        }


def unit(name, value, **more):
    timing = " ".join(
        f"{key}='{value}'"
        for key, value in {
            "durationUp": 1000,
            "persistent": 500,
            "durationDown": 1000,
            **more,
        }.items()
    )
    return f"<FAF name='{name}' type='XYZ' value='{value},0,0' stress='' {timing}/>"


def test_eva_controls_are_exposed_transit_and_dissipate():
    states = f"<parallel>{unit('AU01', 0.8)}{unit('AU09', 1)}</parallel><parallel>{unit('AU01', 0.4)}{unit('AU12', 1)}</parallel>"
    clip = played(
        f"<fgesture name='x' start='500'><sequence>{states}</sequence></fgesture><UNIT name='AU26' value='0'/>",
        100,
    )
    points = {
        name: clip.channels[f"{name}_L"][[50, 150, 200, 250, 300, 450]] for name in ("AU09", "AU12")
    }
    assert points["AU09"] == pytest.approx([0, 1, 1, 0.5, 0, 0])
    assert points["AU12"] == pytest.approx([0, 0, 0, 0.5, 1, 0])
    assert clip.channels["AU01_L"][150:350].min() == pytest.approx(0.4)


@given(
    st.lists(st.tuples(st.floats(0, 1), *[st.integers(0, 600)] * 4), min_size=1, max_size=5),
    st.sampled_from(["sequence", "parallel"]),
)
def test_eva_never_jumps_and_ends_at_neutral(rows, container):
    names = ("durationUp", "persistent", "durationDown", "start")
    units = "".join(
        unit("Own", round(value, 2), **dict(zip(names, timing, strict=True)))
        for value, *timing in rows
    )
    track = played(f"<{container} loop='2'>{units}</{container}>", 240).track("X:Own")
    assert np.abs(np.diff(track, prepend=0)).max() < 0.2
    assert track[-1] == pytest.approx(0, abs=1e-6)


def test_eva_speech_has_its_emotion_in_thirds_and_presets_scale():
    visemes = "".join(f"<viseme name='{name}' stress='4.0' duration='600'/>" for name in "hvala")
    clip = played(f"<speech emotion='anger'>{visemes}</speech>", 10)
    assert clip.channels["AU38"][[0, 5, 10, 20, 25, 30]] == pytest.approx(
        np.array([0, 0.5, 1, 1, 0.5, 0]) * EXPRESSIONS["anger"]["AU38"]
    )
    assert clip.channels["viseme_FF"][9] == 1
    assert clip.channels["viseme_aa"][15] > 0.3
    (full,), (half,) = (
        scheduled(f"<bgesture name='nod' stress='{stress}'/>").moves for stress in ("", 5)
    )
    assert half.pose["head_pitch"] == full.pose["head_pitch"] / 2 < 0


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.fap", stream({3: 1}, {3: "1 2"}), ":6: its mask calls for 1 values"),
        ("a.fap", stream({3: "nan"}), ":4: a value here"),
        ("a.fap", "hello", ":1: expected a header"),
        ("a.csv", OPENFACE.replace("1.0,", "0.2,"), ":4: the time goes backwards"),
        ("a.csv", OPENFACE.replace("4, 1", "x, 1"), ":4: AU12_r must be a number"),
        ("a.csv", OPENFACE.replace("1.0,", "9e9,"), ":4: .*two hours"),
        ("a.csv", "a,b\n1,2", ":1: this is no capture"),
        ("a.eva", "<behaviour>\n<bgesture name='nodd'/></behaviour>", ":2: .*did you mean 'nod'"),
        (
            "a.eva",
            "<behaviour>\n<UNIT name='a' type='HPR' value='1,x'/></behaviour>",
            ":2: value must be 3",
        ),
        ("a.eva", "<sequence loop='999'>" * 3 + "</sequence>" * 3, ":1: .*limit"),
    ],
    ids=lambda value: str(value)[-20:],
)
def test_bad_files_name_line_and_cause(read, name, content, cause):
    with pytest.raises(MienError, match=name + cause):
        read(name, content)


def test_every_real_sample_plays(shared):
    paths = [
        path
        for kind in ("fap", "livelink", "openface")
        for path in (shared / "samples" / kind).iterdir()
    ]
    clips = {
        path.stem: played(readers.read(path, ReadContext()))
        for path in paths
        if path.suffix != ".md"
    }
    assert {name: round(clips[name].times[-1]) for name in ("alex_rom_3", "apfel", "vreng_eyes", "facsvatar_demo_raw")} == {
        "alex_rom_3": 30, "apfel": 20, "vreng_eyes": 26, "facsvatar_demo_raw": 6,
    }  # fmt: skip
    assert [name for name, clip in sorted(clips.items()) if not clip.channels] == [
        "greta_blink",
        "greta_fap1",
    ]
    assert clips["apfel"].pose(0)["gaze_yaw"] > 10  # its eyeLookOutLeft is 0.5
    assert clips["facsvatar_head_test_clean"].channels["AU12_L"].max() > 0.6


_FILES = {
    "a.fap": stream({1: "1 2 3 0", 5: -9}, {2: 3}),
    "a.csv": OPENFACE,
    "b.csv": live_link(2),
    "c.csv": "time,AU26,H:arm\n0,0,1\n1,1,2\n",
    "a.eva": (PRESETS / "scripts" / "greeting.eva").read_text(),
    "a.fml": (PRESETS / "scripts" / "receptionist.fml")
    .read_text()
    .replace("talk", "data name='a'")
    .replace("/data name='a'", "/data"),
    "b.txt": "info,x\nbs,jawOpen\nk,0,0,0,0,1,2,3,0,0,0,0,0.5\nk,16,0,0,0,1,2,3,0,0,0,0,1\n",
    "b.json": '{"exportFps": 30, "facsNames": ["jawOpen"], "weightMat": [[0], [1]]}',
    "a.tsv": "0.0\tX\n0.1\tA\n0.3\tX\n",
    "a.json": '{"mouthCues": [{"start": 0, "end": "0.5", "value": "D"}]}',
    "a.xml": "<rhubarbResult><mouthCues><mouthCue start='0' end='1'>D</mouthCue></mouthCues></rhubarbResult>",
}


@settings(max_examples=400, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.sampled_from(sorted(_FILES)),
    st.floats(0, 1),
    st.integers(0, 9),
    st.binary(max_size=4) | st.sampled_from([b"nan", b"-", b"1e99", b'"', b"\n", b",", b"9"]),
)
def test_any_bytes_give_a_result_or_a_clear_error(read, name, where, cut, inserted):
    whole = _FILES[name].encode()
    offset = int(where * len(whole))
    with contextlib.suppress(MienError):
        clip = played(read(name, whole[:offset] + inserted + whole[offset + cut :]), 2)
        assert all(np.isfinite(values).all() for values in clip.channels.values())
