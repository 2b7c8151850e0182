import bpy
import cv2
import numpy as np
import pytest

from addon import api
from addon.blender.common import compat
from addon.capture import video
from addon.cli import main
from addon.formats import video_frames

from ..probes import said


@pytest.fixture
def videos(shared):
    return shared / "samples" / "video"


def written(path, pictures, fps=10):
    writer = cv2.VideoWriter(
        str(path), cv2.VideoWriter_fourcc(*"mp4v"), fps, pictures[0].shape[1::-1]
    )
    for picture in pictures:
        writer.write(np.ascontiguousarray(picture))
    writer.release()
    return path


@pytest.fixture
def still(shared):
    return cv2.imread(str(shared / "samples/portraits/grace_hopper.jpg"))[:400]


def test_a_rendered_performance_comes_back_with_its_sides(videos, tmp_path):
    first = next(video_frames.read(videos / "face_noface.mov"))[1]
    cv2.imwrite(str(tmp_path / "man.png"), first[:, 260:700, ::-1])
    api.open_head(tmp_path / "man.png")
    api.rig(sets=["facs"])
    poses = [{}, {"AU12_L": 1}, {"AU27": 0.7}, {"AU45": 1}, {"head_yaw": 12, "head_roll": 8}]
    labelled = {" " * count: pose for count, pose in enumerate(poses)}
    api.contact_sheet(tmp_path / "sheet.png", poses=labelled, size=256)
    tiles = cv2.imread(str(tmp_path / "sheet.png")).reshape(2, 256, 3, 256, 3).swapaxes(1, 2)
    take = written(tmp_path / "take.mp4", np.repeat(tiles.reshape(6, 256, 256, 3)[:5], 5, axis=0))
    clip = video.capture(take, 0.1, print)
    rest, smile, jaw, blink, turn = (clip.pose(index) for index in range(3, 25, 5))
    assert smile["AU12_L"] > smile["AU12_R"] + 0.15
    assert jaw["AU27"] > 0.3
    assert blink["AU45_L"] > jaw["AU45_L"] + 0.15
    assert smile["AU27"] == 0
    assert turn["head_yaw"] > rest["head_yaw"] + 5
    assert turn["head_roll"] - rest["head_roll"] == pytest.approx(8, abs=3)


def test_a_real_laugh_is_a_smile_and_regions_can_be_chosen(videos, tmp_path):
    frames = [own[..., ::-1] for _, own in video_frames.read(videos / "sad_then_happy.mp4")]
    take = written(tmp_path / "take.mp4", frames[::8], fps=3)
    clip = api.perform(api.read(take, capture=True), fps=3)
    weeping, calm, laughing = (clip.pose(index) for index in (5, 23, 52))
    assert laughing["AU12_L"] > calm["AU12_L"] + 0.4
    assert laughing["AU25"] > 0.5 > weeping["AU25"]
    assert weeping["AU45_L"] > 0.7 > laughing["AU45_L"]
    assert (
        main(["bake", str(take), "--capture", "--regions", "head", "-o", f"{tmp_path}/a.csv"]) == 0
    )
    columns = (tmp_path / "a.csv").read_text().splitlines()[0].split(",")
    assert "head_yaw" in columns
    assert "AU12_L" not in columns


def test_short_gaps_are_bridged_and_long_ones_ease_to_rest(still, tmp_path):
    turned = cv2.warpAffine(still, cv2.getRotationMatrix2D((256, 200), 15, 1), (512, 400))
    take = written(
        tmp_path / "a.mp4", [turned] * 4 + [0 * still] * 2 + [turned] * 4 + [0 * still] * 10
    )
    warnings = []
    roll = video.capture(take, None, warnings.append).track("head_roll")
    assert roll[:10] == pytest.approx(roll[0], abs=1.5)
    assert roll[0] < -8
    assert roll[-1] == 0
    assert "0.4 to 0.5 s" in warnings[0]
    assert "1.0 to 1.9 s" in warnings[0]


def test_a_video_without_a_face_is_refused(videos, tmp_path):
    (tmp_path / "empty.mp4").write_bytes(b"\0" * 100)
    for path, cause in ((videos / "no_face.mp4", "no face"), (tmp_path / "empty.mp4", "no video")):
        with pytest.raises(api.MienError, match=cause):
            api.read(path, capture=True)
    assert "no face was found from" in said(api.read, videos / "face_noface.mov", capture=True)


def test_a_movie_strip_is_captured_where_it_lies_in_one_undo_step(
    face, registered, still, tmp_path
):
    turned = cv2.warpAffine(still, cv2.getRotationMatrix2D((256, 200), 15, 1), (512, 400))
    take = written(tmp_path / "a.mp4", [still] * 5 + [turned] * 5)
    compat.strips_of(bpy.context.scene).new_movie("Take", str(take), 1, 50)
    bpy.ops.ed.undo_push()
    bpy.ops.mien.import_video("EXEC_DEFAULT", True, strip="Take")
    assert bpy.data.actions[0].frame_range[0] == 50
    bpy.ops.ed.undo()
    assert not bpy.data.actions
