"""One take, as each program lays it out. The jaw opens and shuts in a second."""

import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from addon.errors import MienError
from addon.formats import readers
from addon.formats.read_context import ReadContext

from ..scripts import played

TIMES = np.arange(31) / 30
JAW = (1 - np.abs(2 * TIMES - 1)).round(4)
NAMES = ["jawOpen", "eyeBlinkLeft", "mouthLeft"]
ROWS = [[float(jaw), 0.25, 0.5] for jaw in JAW]
CLOCKS = {
    "time": "{:.4f}".format,
    "Time (s)": lambda time: f"{90 + time:.4f}",
    "t": "{:.4f}".format,
    "timeCode": "{:.6f}".format,
    "timestamp_ms": lambda time: round(1000 * time),
    "Timestamp": lambda time: round(1000 * time),
    "timestamp": lambda time: f"{1716300000.123 + time:.6f}",
    "TIMESTAMP": lambda time: 1716300000123 + round(1000 * time),
    "time_stamp": lambda time: round(1e6 * time),
    "unix_time": lambda time: 1716300000 * 10**9 + round(1e9 * time),
    "Time": lambda time: f"00:00:{time:06.3f}",
    "TIME": lambda time: f"2025-01-31T13:05:{10 + time:06.3f}Z",
    "time code": lambda time: f"01:00:{int(time):02}:{round(time % 1 * 1000):03}",
    "Time_Code": lambda time: "01:00:{:02}:{:02}".format(*divmod(round(30 * time), 30)),
    "frame": lambda time: 1001 + round(30 * time),
}
SPELLINGS = [
    ["blendShapes.JawOpen", "blendShapes.EyeBlinkLeft", "blendShapes.MouthLeft"],
    ["jawOpen", "eyeBlink_L", "mouthLeft"],
    ["jaw_open", "eye_blink_left", "mouth_left"],
    ["bs_JAWOPEN", "bs_EYEBLINK.L", "bs_MOUTHLEFT"],
    ["Face Jaw Open", "Face Eye Blink Left", "Face Mouth Left"],
]


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    def read(text, name="take.txt", fps=30):
        (path := tmp_path_factory.getbasetemp() / name).write_text(text, encoding="utf-8")
        return readers.read(path, ReadContext(fps=fps))

    return read


def table(header, rows):
    return "".join(",".join(map(str, row)) + "\n" for row in (header, *rows))


def assert_is_the_take(script):
    clip = played(script, 30)
    assert clip.track("jawOpen")[:31] == pytest.approx(JAW, abs=0.003)
    assert len(clip.times) <= 32
    assert clip.track("eyeBlinkLeft")[5] == 0.25
    assert clip.track("mouthLeft")[5] == 0.5


@pytest.mark.parametrize("clock", CLOCKS)
@settings(max_examples=20)
@given(names=st.sampled_from(SPELLINGS), scale=st.sampled_from([1, 100]), is_last=st.booleans())
def test_any_clock_goes_with_any_spelling_and_scale(read, clock, names, scale, is_last):
    turn = slice(None, None, -1 if is_last else 1)
    rows = (
        [CLOCKS[clock](time), *(scale * value for value in row)][turn]
        for time, row in zip(TIMES, ROWS, strict=True)
    )
    assert_is_the_take(read(table([clock, *names][turn], rows)))


def test_mediapipes_times_count_for_more_than_its_frames(read):
    rows = ([count, 1000 * time, 0, *ROWS[count]] for count, time in enumerate(TIMES))
    script = read(table(["frame_index", "timestamp_ms", "_neutral", *NAMES], rows), fps=24)
    assert_is_the_take(script)
    assert not script.warnings


@pytest.mark.parametrize("title", ["fps 30", "Frame rate,30\nTime,12:00", "# 30 fps"])
def test_a_stated_rate_counts_for_more_than_the_scenes(read, title):
    script = read(f"{title}\n{table(NAMES, ROWS)}", fps=24)
    assert_is_the_take(script)
    assert not script.warnings


def test_only_live_links_mouth_is_swapped(read):
    clock = CLOCKS["Time_Code"]
    rows = [[clock(time), *row] for time, row in zip(TIMES, ROWS, strict=True)]
    assert played(read(table(["Timecode", *NAMES], rows))).track("mouthRight")[5] == 0.5


def test_face_caps_text(read):
    keys = [
        ["k", round(1000 * time), 1, 2, 3, 10, 20, 5, 0, 0, 0, 0, *row]
        for time, row in zip(TIMES, ROWS, strict=True)
    ]
    text = "info,timestamp, head position xyz\n" + table(["bs", *SPELLINGS[1]], keys)
    assert_is_the_take(script := read(text))
    pose = played(script).pose(0)
    assert [pose[f"head_{axis}"] for axis in ("pitch", "yaw", "roll")] == pytest.approx(
        [-10, 20, -5]
    )


@pytest.mark.parametrize(
    "document",
    [
        {"exportFps": 30, "facsNames": NAMES, "joints": ["jaw"], "weightMat": ROWS},
        {"names": NAMES, "frames": [{"weights": row, "time": count / 30} for count, row in enumerate(ROWS)]},
        {"fps": 30, "frames": [{"blendshapes": dict(zip(NAMES, row, strict=True))} for row in ROWS]},
        [
            {
                "timestampMs": count * 100 / 3,
                "categories": [
                    {"index": 1, "score": value, "categoryName": name}
                    for name, value in zip(NAMES, row, strict=True)
                ],
            }
            for count, row in enumerate(ROWS)
        ],
    ],
    ids=["Audio2Face", "names and weights", "by name", "MediaPipe"],
)  # fmt: skip
def test_json_takes(read, document):
    assert_is_the_take(script := read(json.dumps(document, indent=1), "a.json", fps=24))
    assert not script.warnings


def test_a_json_takes_warnings_name_its_frames(read):
    rate, gap = sorted(read('[{"jawOpen": 0}, {"jawOpen": null}, {"jawOpen": 1}]').warnings)[::-1]
    assert "take.txt: it counts frames, which play at 30" in rate
    assert "take.txt: frame 2: jawopen has no value" in gap


def test_miens_channels_under_another_clock_keep_their_meaning(read):
    clip = played(read("timestamp,AU12_L,AU12_R\n0,0.2,0.8\n1,0.2,0.8\n"))
    assert clip.pose(0) == pytest.approx({"AU12_L": 0.2, "AU12_R": 0.8})
    clip = played(read("Time,AU12 L,Jaw Open,Head Yaw\n0,0.2,0.8,1\n"))
    assert clip.pose(0) == pytest.approx({"AU12_L": 0.2, "jawOpen": 0.8, "head_yaw": 1})
    assert read(table(["time", "AU12"], ([30 * row, 1] for row in range(12)))).duration == 330


def test_a_still_take_in_percent_or_degrees_is_known_by_its_one_movement(read):
    rows = [[row / 30, 1, 1] if row > 5 else [row / 30, 80, 20] for row in range(300)]
    pose = played(read(table(["timestamp", "jawOpen", "HeadYaw"], rows))).pose(0)
    assert pose == pytest.approx({"jawOpen": 0.8, "head_yaw": 20})


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (table(["timestamp", "jawOpen"], ([row, 1] for row in range(30))), ":1: .*no clear unit"),
        (table(["time", "AU12"], ([40 * row, 1] for row in range(30))), ":1: .*no clear unit"),
        (table(["t", "jawOpen"], ([row / 30, 7 if row == 9 else 1] for row in range(30))), ":11: jawOpen is 7"),
        (table(["t", "jawOpen"], ([row / 30, 255] for row in range(30))), ":2: jawOpen is 255"),
        (table(["t", "jawOpen", "HeadYaw"], ([row / 30, 0, 2] for row in range(30))), ":2: .*neither radians"),
        ("t,true_jawOpen,guessed_jawOpen\n0,0,0\n", ":1: .*are the same shape"),
        ("t,jawOpen\n0,0\nsoon,0\n", ":3: its time must be a number"),
        ('{"facsNames": ["jawOpen"], "weightMat": [[0], ["x"]]}', ": frame 2: jawopen must be a number"),
        ('{"facsNames": ["jawDrop"], "weightMat": [[0]]}', ": there are no frames of ARKit"),
        ('{"facsNames": ["jawOpen"], "weightMat": [[0], [1, 0]]}', ": frame 2 has 2 values"),
    ],
    ids=range(10),
)  # fmt: skip
def test_what_is_ambiguous_is_refused_with_its_place(read, text, cause):
    with pytest.raises(MienError, match=r"take\.txt" + cause):
        read(text)
