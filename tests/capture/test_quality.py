"""Where capture is apt to fail: glasses, winks, puckers, frowns and a lowered head."""

import threading

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from addon.capture import eyes, measuring, neutral, solving, video
from addon.capture.camera import Camera
from addon.capture.tracking import Tracker
from addon.formats import video_frames

from ..films import film

TIMES = np.arange(100) / 25


@pytest.fixture(scope="module")
def grid(shared):
    """This speaker blinks once, on frames 21 and 22."""
    path = shared / "samples/performances/grid/x_brbk7n.mpg"
    return [picture for _, picture in video_frames.read(path)]


@pytest.fixture(scope="module")
def blank(grid):
    return measuring.measure(grid[70], Tracker().track(grid[70]))


def moved(face, **rises):
    """Raise the brows or the mouth's corners, or widen the mouth, by so many millimetres."""
    points = face.points.copy()
    for name, place in measuring.PLACES.items():
        if name.startswith("4."):
            points[place, 2] += rises.get("brows", 0)
        if name in ("2.4", "2.5", "8.3", "8.4"):
            points[place, 2] += rises.get("corners", 0)
            points[place, 0] += np.sign(points[place, 0]) * rises.get("width", 0) / 2
    return face._replace(points=points)


def solved(*stretches):
    """Each stretch is a count of frames and a face."""
    frames = measuring.stacked([face for count, face in stretches for _ in range(count)])
    return solving.solve(TIMES, frames, neutral.of_take(TIMES, frames))


def lids(left, right, frames, is_live=False):
    """Return the blinks on the middle frame of a closure that the tracker sees so far."""
    measured = np.zeros((100, 2, 3)) + [10, 0, 0]
    measured[40 : 40 + frames, :, 0] *= [1 - left, 1 - right]
    tracks = eyes.solve(TIMES, measured, measured[0], np.zeros((100, 2)), is_live)
    return [tracks[f"AU45_{side}"][40 + frames // 2] for side in "LR"]


@given(st.floats(0.35, 1), st.floats(0, 1), st.integers(1, 5))
def test_a_quick_closure_is_a_whole_blink_whichever_eye_shows_it(seen, share, frames):
    assert lids(seen, seen * share, frames) == lids(seen * share, seen, frames) == [1, 1]


@given(st.floats(0.7, 1), st.floats(0, 0.12), st.integers(8, 50), st.booleans())
def test_a_wink_keeps_its_side(shut, other, frames, is_live):
    assert lids(shut, other, frames, is_live) == [1, 0]
    assert lids(other, shut, frames, is_live) == [0, 1]


def test_lids_that_are_lowered_slowly_stay_half_open():
    assert lids(0.4, 0.3, 25) == pytest.approx([0.5, 0.5])


def with_glare(pictures):
    points = Tracker().track(pictures[0])[:, :2]
    (left, top), (right, bottom) = points[362] - [2, 8], points[263] + [4, 8]
    glare = np.zeros((*pictures[0].shape[:2], 1))
    glare[int(top) : int(bottom), int(left) : int(right)] = 0.9
    return [(picture * (1 - glare) + 235 * glare).astype(np.uint8) for picture in pictures]


def test_a_real_blink_with_glare_on_one_eye_shuts_both(grid, tmp_path):
    pictures = with_glare(grid[8:30])
    clip = video.capture(film(tmp_path / "a.mp4", pictures, fps=25), None, print)
    for side in "LR":
        assert clip.track(f"AU45_{side}")[12:16].max() > 0.9
        assert clip.track(f"AU45_{side}")[:11].max() < 0.3


def test_a_webcams_blink_with_glare_on_one_eye_shuts_both(grid):
    poses, has_started, has_ended = [], threading.Event(), threading.Event()

    def pictures():
        has_started.wait(60)
        for count, picture in enumerate(with_glare(grid[8:26])):
            yield count / 25, picture
            poses.append(camera.pose)
        has_ended.set()

    camera = Camera(pictures())
    has_started.set()
    assert has_ended.wait(60)
    assert max(min(pose["AU45_L"], pose["AU45_R"]) for pose in poses) > 0.7


def test_a_real_oo_is_a_pucker(shared, tmp_path):
    """She says "oo" on frames 53 to 55, and spreads her lips on 25 to 35."""
    frames = video_frames.read(shared / "samples/performances/natural/speaker1.mp4")
    pictures = [picture for _, (_, picture) in zip(range(80), frames, strict=False)]
    pucker = video.capture(film(tmp_path / "a.mp4", pictures, fps=25), None, print).track("AU18")
    assert pucker[53:56].min() > 0.6
    assert pucker[25:36].max() == 0


def test_a_real_frown_that_fills_most_of_a_take_is_no_neutral(shared, tmp_path):
    frames = video_frames.read(shared / "samples/video/sad_then_happy.mp4")
    pictures = [picture for _, (_, picture) in zip(range(232), frames, strict=False)]
    take = [*pictures[30:42], *pictures[228:232], *pictures[42:54]]
    frown = video.capture(film(tmp_path / "a.mp4", take, fps=8), None, print).track("AU04_L")
    assert frown[:10].min() > 0.6
    assert frown[18:].min() > 0.6
    assert frown[13:15].max() < 0.2


@pytest.mark.parametrize("is_first", [True, False])
def test_a_frown_without_creases_is_known_by_a_blank_face_at_either_end(blank, is_first):
    stretches = [(20, blank), (80, moved(blank, brows=-2))]
    tracks = solved(*stretches[:: 1 if is_first else -1])
    assert tracks["AU04_L"][50] > 0.6
    assert tracks["AU02_L"].max() < 0.05


def test_a_full_frown_is_known_by_a_blank_start(blank):
    tracks = solved((20, blank), (80, moved(blank, brows=-3.6)))
    assert tracks["AU04_L"][50] > 0.9
    assert tracks["AU02_L"].max() < 0.05


def test_a_held_downturn_is_known_by_a_blank_start(blank):
    tracks = solved((20, blank), (80, moved(blank, corners=-2.5)))
    assert tracks["AU15_L"][50] > 0.2
    assert tracks["AU15_L"][5] == 0


@pytest.mark.parametrize("start", [{"brows": 5}, {"corners": 2.5, "width": 8}])
def test_a_take_that_starts_in_surprise_or_a_smile_does_not_frown_after(blank, start):
    tracks = solved((20, moved(blank, **start)), (80, blank))
    assert max(tracks[name][50] for name in ("AU04_L", "AU15_L", "AU18")) < 0.05


def test_corners_that_curve_up_are_a_smile_only_if_the_mouth_widens(blank):
    curved, wide = moved(blank, corners=4), moved(blank, corners=4, width=9)
    smile = solved((80, blank), (10, curved), (10, wide))["AU12_L"]
    assert smile[85] < 0.05
    assert smile[95] > 0.3
