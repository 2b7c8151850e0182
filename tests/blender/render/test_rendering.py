import bpy
import numpy as np
import pytest
from PIL import Image

from addon import api
from addon.blender.common import compat

from ..probes import inventory

TURN = "<par duration='125'><hdmv yaw='40'/><expr type='surprise'/></par>"  # four frames


def video_frames(path, folder):
    """Decoded by Blender's sequencer."""
    scene = bpy.data.scenes.new("Player")
    strip = compat.strips_of(scene).new_movie("Video", str(path), 1, 1)
    scene.frame_end = bpy.data.movieclips.load(str(path)).frame_duration
    scene.render.resolution_x = strip.elements[0].orig_width
    scene.render.resolution_y = strip.elements[0].orig_height
    scene.render.filepath, scene.view_settings.view_transform = f"{folder}/frame", "Standard"
    bpy.ops.render.render(animation=True, scene=scene.name)
    return np.array(
        [Image.open(file).convert("RGB") for file in sorted(folder.glob("frame*"))], float
    )


def is_skin(pixels):
    return (pixels[..., 0] > 100) & (pixels[..., 0] > pixels[..., 2] + 20)


@pytest.mark.parametrize(("quality", "scene_format"), [("preview", "PNG"), ("final", "FFMPEG")])
def test_a_video_shows_the_face_moving_and_changes_no_setting(
    face, tmp_path, quality, scene_format
):
    scene = bpy.context.scene
    scene.cycles.samples = 4
    compat.set_file_format(scene.render.image_settings, scene_format)
    api.bake(api.parse_fml(TURN))
    progress, path = [], tmp_path / "née #1 {a}" / "out.mp4"
    api.render_video(path, quality=quality, size=63, progress=progress.append)

    render = scene.render
    assert (render.image_settings.file_format, render.engine, render.resolution_x) == (
        scene_format,
        "CYCLES",
        720,
    )
    assert len(bpy.data.scenes) == 1
    assert scene.frame_current == 1
    assert sorted(obj.type for obj in scene.objects).count("LIGHT") == 3
    assert scene.camera
    assert progress == sorted(progress)
    assert progress[-1] == 1
    assert list(path.parent.iterdir()) == [path]
    frames = video_frames(path, tmp_path)
    assert frames.shape == (4, 64, 64, 3)
    assert 0.15 < is_skin(frames[0]).mean() < 0.6
    first, last = (np.nonzero(is_skin(frame))[1].mean() for frame in frames[[0, -1]])
    assert last > first + 1.5  # her left is the viewer's right


def test_a_stopped_render_leaves_nothing(face, tmp_path):
    def stop(done):
        if done:
            raise KeyboardInterrupt

    api.bake(api.parse_fml(TURN))
    (tmp_path / "a.mp4").write_text("old")
    before = inventory()
    with pytest.raises(KeyboardInterrupt):
        api.render_video(tmp_path / "a.mp4", size=32, progress=stop)
    assert inventory() == before
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"a.mp4": "old"}


def test_the_users_camera_is_used_and_a_poor_view_is_mentioned(face, tmp_path):
    bpy.ops.object.camera_add(location=(0, -30, 0), rotation=(1.57, 0, 0))
    bpy.context.scene.frame_end = 1
    with pytest.warns(api.MienWarning, match="barely shows the face"):
        api.render_video(tmp_path / "a.mp4", size=32)
    assert len(bpy.data.cameras) == 1


def test_a_contact_sheet_shows_each_pose_over_any_animation(face, tmp_path):
    api.bake(api.parse_fml("<hdmv yaw='0.1' duration='1s'/>"))
    before = inventory()
    api.contact_sheet(
        tmp_path / "a.png", poses={"a": {"head_yaw": -35}, "b": {"head_yaw": 35}}, size=64
    )
    assert inventory() == before
    right, left = np.hsplit(is_skin(np.array(Image.open(tmp_path / "a.png"), float)), 2)
    assert np.nonzero(left)[1].mean() > np.nonzero(right)[1].mean() + 4


def test_a_sequence_resumes_and_a_frame_alone_is_the_same_as_in_sequence(face, tmp_path):
    api.bake(api.parse_fml("<emotion type='fear' duration='0.2s'/><talk>Oh</talk>"))
    api.render_frames(tmp_path / "all" / "f##.png", frames=range(1, 5), size=48)
    api.save_blend(tmp_path / "farm.blend")
    api.open_head(tmp_path / "farm.blend")
    (alone := tmp_path / "alone").mkdir()
    (alone / "f03.png").write_bytes(kept := (tmp_path / "all" / "f01.png").read_bytes())
    (alone / "f04.png").write_bytes(kept[:200])
    api.render_frames(alone / "f##.png", frames=[3, 4], size=48)
    first, fourth, again = (
        np.array(Image.open(tmp_path / name))
        for name in ("all/f01.png", "all/f04.png", "alone/f04.png")
    )
    assert (fourth == again).all()
    assert (fourth != first).any()
    assert (alone / "f03.png").read_bytes() == kept
    assert all(item.packed_file for item in (*bpy.data.images, *bpy.data.sounds) if item.filepath)


def test_a_sequence_renders_afresh_only_what_is_out_of_date_and_untouched(face, tmp_path):
    def render():
        api.render_frames(tmp_path / "shot_##.png", frames=[6, 7], size=32)
        return {
            path.name: (path.stat().st_mtime_ns, path.read_bytes())
            for path in tmp_path.glob("*.png")
        }

    api.bake(api.parse_fml("<hdmv yaw='30'/>"))
    first = render()
    bpy.context.scene.frame_set(9)
    api.save_blend(saved := tmp_path / "secret.blend")
    api.open_head(saved)
    assert render() == first
    api.bake(api.parse_fml("<hdmv yaw='-30'/>"))
    second = render()
    assert all(
        second[name][1] != first[name][1] and b"secret" not in second[name][1] for name in first
    )
    bpy.data.objects["Mien Face"].data.shape_keys.key_blocks["AU26"].data[0].co.z += 0.01
    assert render().keys() == first.keys()
    assert render() != second
    with Image.open(tmp_path / "shot_06.png") as picture:
        picture.rotate(90).save(tmp_path / "shot_06.png")
    with pytest.raises(api.MienError, match="not as Mien has rendered it"):
        render()
