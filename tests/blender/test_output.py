import json
import os
import shutil
import subprocess

import bpy
import numpy as np
import pytest
from PIL import Image

from addon import api
from addon.blender import versions
from addon.maths import lengths
from addon.resources import ROOT

from .probes import WINK, at_frame, inventory

TURN = "<par duration='125'><hdmv yaw='40'/><expr type='surprise'/></par>"  # four frames


def gltf_json(path):
    stored = path.read_bytes()
    return json.loads(stored[20 : 20 + int.from_bytes(stored[12:16], "little")])


def video_frames(path, folder):
    """Decoded by Blender's sequencer."""
    scene = bpy.data.scenes.new("Player")
    strip = versions.strips_of(scene).new_movie("Video", str(path), 1, 1)
    scene.frame_end = bpy.data.movieclips.load(str(path)).frame_duration
    scene.render.resolution_x = strip.elements[0].orig_width
    scene.render.resolution_y = strip.elements[0].orig_height
    scene.render.filepath, scene.view_settings.view_transform = f"{folder}/frame", "Standard"
    bpy.ops.render.render(animation=True, scene=scene.name)
    return np.array(
        [Image.open(file).convert("RGB") for file in sorted(folder.glob("frame*"))], float
    )


def keyed_mesh():
    return next(obj for obj in bpy.data.objects if obj.type == "MESH" and obj.data.shape_keys)


def is_skin(pixels):
    return (pixels[..., 0] > 100) & (pixels[..., 0] > pixels[..., 2] + 20)


@pytest.mark.parametrize(("quality", "scene_format"), [("preview", "PNG"), ("final", "FFMPEG")])
def test_a_video_shows_the_face_moving_and_changes_no_setting(
    face, tmp_path, quality, scene_format
):
    scene = bpy.context.scene
    scene.cycles.samples = 4
    versions.set_file_format(scene.render.image_settings, scene_format)
    api.bake(api.parse_fml(TURN))
    progress, path = [], tmp_path / "née #1 {a}" / "out.mp4"
    api.render_video(path, quality=quality, size=63, progress=progress.append)

    render = scene.render
    assert (render.image_settings.file_format, render.engine, render.resolution_x) == (
        scene_format,
        "CYCLES",
        720,
    )
    assert len(bpy.data.scenes) == 1 and scene.frame_current == 1
    assert sorted(obj.type for obj in scene.objects).count("LIGHT") == 3 and scene.camera
    assert progress == sorted(progress) and progress[-1] == 1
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


def test_gltf_has_one_clip_the_used_keys_and_the_same_motion(any_face, tmp_path):
    api.bake(api.read_fml(WINK), name="Wink")
    expected = {frame: at_frame(any_face, frame) for frame in (12, 40, 73, 1)}
    before = inventory()
    api.export_gltf(tmp_path / "a.glb")
    assert inventory() == before

    document = gltf_json(tmp_path / "a.glb")
    assert [animation["name"] for animation in document["animations"]] == ["Wink"]
    (mesh,) = (mesh for mesh in document["meshes"] if "weights" in mesh)
    assert set(mesh["extras"]["targetNames"]) == api.perform(api.read_fml(WINK)).channels.keys() - {
        "head_yaw"
    }
    assert {len(primitive["targets"]) for primitive in mesh["primitives"]} == {len(mesh["weights"])}

    api.open_head(tmp_path / "a.glb")
    imported = keyed_mesh()
    rest = at_frame(imported, 0)
    samples = np.arange(0, len(rest), 61)
    twins = [lengths(expected[1] - point).argmin() for point in rest[samples]]
    for frame, points in expected.items():
        error = lengths(at_frame(imported, frame - 1)[samples] - points[twins])
        assert np.quantile(error, 0.99) < 0.0005 * np.ptp(rest[:, 0])


def test_an_exported_rig_keeps_its_materials_and_can_be_baked_again(face, tmp_path):
    api.export_gltf(tmp_path / "a.glb")
    document = gltf_json(tmp_path / "a.glb")
    looks = {
        material["name"]: material["pbrMetallicRoughness"] for material in document["materials"]
    }
    assert all("baseColorTexture" in looks[f"Mien {name}"] for name in ("Skin", "Iris", "Teeth"))
    assert all(look["metallicFactor"] == 0 for look in looks.values())
    api.bake(api.read_fml(WINK))
    expected = at_frame(face, 73) - at_frame(face, 1)

    api.open_head(tmp_path / "a.glb")
    api.bake(api.read_fml(WINK))
    imported = keyed_mesh()
    moves = at_frame(imported, 73) - at_frame(imported, 1)
    assert moves.max(axis=0) == pytest.approx(expected.max(axis=0), abs=1e-4)


_VALIDATE = """
const bytes = new Uint8Array(require("fs").readFileSync(process.argv[1]));
require("gltf-validator").validateBytes(bytes).then(r => console.log(JSON.stringify(r.issues)));
"""


def test_the_khronos_validator_finds_no_errors(any_face, tmp_path):
    finding = ["node", "-e", "require('gltf-validator')"]
    if (
        not shutil.which("node")
        or subprocess.run(finding, cwd=ROOT, capture_output=True).returncode
    ):
        assert not os.environ.get("MIEN_REQUIRE_VALIDATOR")
        pytest.skip("needs node and `npm install --no-save gltf-validator`")
    api.bake(api.read_fml(WINK))
    api.export_gltf(tmp_path / "a.glb")
    report = subprocess.check_output(["node", "-e", _VALIDATE, tmp_path / "a.glb"], cwd=ROOT)
    issues = json.loads(report)
    assert issues["numErrors"] == 0, issues["messages"][:5]
