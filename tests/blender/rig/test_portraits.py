import av
import bpy
import numpy as np
import pytest
from PIL import ExifTags, Image

from addon import api
from addon.blender.io import open_save
from addon.blender.render import gl_probe
from addon.blender.rig import portrait_mesh
from addon.cli import main
from addon.maths import lengths
from addon.portrait import pictures
from addon.rigging.choices import CLICKS

from ...scripts import STILL
from ..outside_reader import gltf_json
from ..probes import at_frame, inventory, said, vertices

SETS = ["facs", "visemes"]


@pytest.fixture
def portraits(shared):
    return shared / "samples" / "portraits"


def rigged(path, **options):
    api.open_head(path)
    return api.rig(sets=SETS, **options)


def pixels_of(face, *names):
    points = api.feature_points(face)
    size = np.array(portrait_mesh.picture_of(face).shape[1::-1])
    return portrait_mesh.to_pixels(np.array([points[name].position for name in names]), size)


def rendered(folder, pose, size):
    api.pose(pose)
    for old in folder.glob("frame*"):
        old.unlink()
    bpy.context.scene.cycles.samples, bpy.context.scene.cycles.use_denoising = 4, False
    bpy.context.scene.cycles.filter_width = 0.01
    api.render_frames(folder / "frame#.png", frames=[1], quality="final", size=size)
    return np.array(Image.open(folder / "frame1.png"), float)


@pytest.mark.parametrize("name", ["grace_hopper.jpg", "lambda_00.png"])
def test_at_rest_it_is_the_picture_and_it_acts(portraits, tmp_path, name):
    face, picture = rigged(portraits / name), np.array(Image.open(portraits / name).convert("RGBA"))
    rest = rendered(tmp_path, {}, max(picture.shape))
    assert np.abs(rest[..., 3] - picture[..., 3]).mean() < 0.5
    errors = np.abs(rest - picture)[picture[..., 3] == 255]
    assert errors.mean() < 0.5
    assert np.percentile(errors, 99.9) < 12
    (x, y), lips = pixels_of(face, "3.5")[0].astype(int), pixels_of(face, "2.3")[0].astype(int)
    acted = rendered(tmp_path, {"AU45": 1, "AU27": 1}, max(picture.shape))
    changed = np.abs(acted - rest).max(axis=2)
    assert changed[y - 3 : y + 3, x - 3 : x + 3].mean() > 30
    assert changed[lips[1] + 6, lips[0]] > 30
    assert changed[:, :40].max() < 2


def test_a_grin_opens_under_its_own_teeth_on_a_dark_mouth_and_shuts_over_them(shared, tmp_path):
    with av.open(str(shared / "samples" / "video" / "sad_then_happy.mp4")) as video:
        frames = [frame.to_image() for frame in video.decode(video=0)]
    (picture := frames[len(frames) * 95 // 100]).save(tmp_path / "grin.png")
    face = rigged(tmp_path / "grin.png")
    (x, top), (_, bottom) = pixels_of(face, "2.2", "2.3").astype(int)

    def teeth_and_dark(pose):
        strip = rendered(tmp_path, pose, max(picture.size))[2 * top - bottom : 3 * bottom - 2 * top]
        shades = strip[:, x - 8 : x + 8, :3].min(axis=2).mean(axis=1)
        return (shades > 165).sum() / (bottom - top), (shades < 50).sum() / (bottom - top)

    teeth, dark = teeth_and_dark({})
    assert teeth > 0.5
    assert dark < 0.1
    for pose in ({"viseme_aa": 1}, {"AU12": 1, "AU25": 0.9, "AU26": 0.24}):
        opened = teeth_and_dark(pose)
        assert opened[0] == pytest.approx(teeth, abs=0.2)
        assert opened[1] > 0.2
    assert teeth_and_dark({"viseme_PP": 1})[0] < 0.15


def test_lids_and_lips_shut_and_the_border_stays_through_an_eased_turn(portraits):
    face = rigged(portraits / "mona_lisa.jpg")
    outcomes = {own.check: own.outcome for own in api.check_rig(face)}
    assert "failed" not in outcomes.values()
    assert outcomes["symmetry"] == outcomes["lid shape"] == "not measured"
    assert outcomes["lid gap"] == outcomes["lip seal"] == "passed"
    rest, travels = vertices(face), []
    is_border = np.abs(rest[:, ::2]).max(axis=1) > 0.1999
    for degrees in (10, 60):
        api.pose({"head_yaw": degrees, "AU27": 1})
        travels.append(vertices(face) - rest)
        assert np.abs(travels[-1][is_border]).max() < 1e-6
    nose = api.feature_points(face)["9.3"].vertex
    assert 1.5 < travels[1][nose, 0] / travels[0][nose, 0] < 2.2


def test_a_drawn_eye_is_traced_to_its_own_size(portraits):
    top, bottom = pixels_of(rigged(portraits / "lambda_00.png"), "3.1", "3.3")
    # The learned model alone makes it 5 pixels tall.
    assert 11 < bottom[1] - top[1] < 18


def test_pictures_as_people_save_them_read_alike(portraits, tmp_path):
    source = Image.open(portraits / "mona_lisa.jpg").crop((0, 0, 256, 220))
    exif = Image.Exif()
    exif[274] = 6
    source.rotate(90, expand=True).save(tmp_path / "turned.jpg", exif=exif, quality=98)
    source.save(tmp_path / "é.WEBP", lossless=True)
    Image.fromarray(np.array(source.convert("L"), np.uint16) * 257).save(tmp_path / "deep.png")
    for name, mode in (("turned.jpg", "RGB"), ("é.WEBP", "RGB"), ("deep.png", "L")):
        expected = np.array(source.convert(mode).convert("RGBA"), float)
        assert np.abs(pictures.read(tmp_path / name) - expected).mean() < 3, name
    source.resize((9000, 4500), Image.NEAREST).save(tmp_path / "large.jpg")
    assert pictures.read(tmp_path / "large.jpg").shape == (2048, 4096, 4)


def test_of_several_faces_one_is_picked(portraits, tmp_path):
    both = Image.new("RGB", (800, 400))
    both.paste(Image.open(portraits / "mona_lisa.jpg"), (20, 60))
    both.paste(Image.open(portraits / "grace_hopper.jpg"), (300, 0))
    both.save(path := tmp_path / "both.png")
    assert "face 2 of 2" in said(rigged, path)
    assert pixels_of(rigged(path, face_number=1), "9.3")[0, 0] < 280
    with pytest.raises(api.MienError, match="no face 3; 2 can be seen"):
        rigged(path, face_number=3)


def test_a_picture_without_a_face_is_refused_and_leaves_nothing(registered, tmp_path):
    noise = np.random.default_rng(1).integers(0, 255, (200, 300, 3), np.uint8)
    Image.fromarray(noise).save(tmp_path / "noise.png")
    (tmp_path / "broken.png").write_bytes((tmp_path / "noise.png").read_bytes()[:30])
    open_save.new_scene()
    before = inventory()
    for name, cause in (("noise.png", "No face was found"), ("broken.png", "not a picture")):
        with pytest.raises(RuntimeError, match=cause):
            bpy.ops.mien.add_portrait(filepath=str(tmp_path / name))
    assert inventory() == before
    assert not bpy.data.images
    assert not bpy.data.materials


def test_three_clicks_rig_a_sketch(portraits):
    api.open_head(portraits / "sketch.png")
    clicks = [(277, 200), (178, 198), (224, 324)]
    places = np.insert((np.array(clicks) - [233, 222]) * [1, -1], 1, 0, axis=1) * 0.4 / 466
    face = api.rig(clicks=dict(zip(CLICKS, places, strict=True)), sets=SETS)
    upper, lower = pixels_of(face, "2.2", "2.3")
    assert lower[1] - upper[1] > 20, "the mouth is traced as open"
    assert all(own.passed for own in api.check_rig(face) if own.check in ("lid gap", "lip seal"))


def test_dragging_a_point_cuts_the_picture_again_and_keeps_the_acting(
    portraits, registered, tmp_path
):
    open_save.new_scene()
    bpy.ops.ed.undo_push()
    bpy.ops.mien.add_portrait("EXEC_DEFAULT", True, filepath=str(portraits / "mona_lisa.jpg"))
    bpy.ops.ed.undo()
    assert not bpy.data.objects
    bpy.ops.ed.redo()
    face = bpy.data.objects["mona_lisa"]
    api.bake(api.parse_fml(STILL + "<au type='27'/>"))
    bpy.context.scene.frame_set(1)
    bpy.ops.mien.show_points()
    bpy.data.objects["Point 3.1"].location.z += 0.003
    before, counts = pixels_of(face, "3.1")[0], (len(bpy.data.images), len(bpy.data.meshes))
    api.rig(face)
    assert pixels_of(face, "3.1")[0] - before == pytest.approx([0, -1.92], abs=0.3)
    assert (len(bpy.data.images), len(bpy.data.meshes)) == counts
    assert lengths(at_frame(face, 13) - at_frame(face, 1)).max() > 0.02
    api.save_landmarks(tmp_path / "points.json", face)
    face.shape_key_add(name="Mine")
    bpy.data.objects["Point 3.1"].location.z += 0.003
    assert "not cut again" in said(api.rig, face)
    assert "Mine" in face.data.shape_keys.key_blocks
    again = rigged(portraits / "mona_lisa.jpg", landmarks=tmp_path / "points.json")
    assert pixels_of(again, "3.1")[0] - before == pytest.approx([0, -1.92], abs=0.3)


def test_the_command_takes_a_picture_for_a_head_and_exports_it_unlit(portraits, tmp_path):
    (script := tmp_path / "a.fml").write_text("<expr type='joy'/>")
    head, out = portraits / "cartoonM.png", tmp_path / "a.glb"
    assert main(["bake", str(script), "--head", str(head), "-o", str(out)]) == 0
    document = gltf_json(out)
    assert all("KHR_materials_unlit" in own["extensions"] for own in document["materials"])
    assert "AU12_L" in document["meshes"][0]["extras"]["targetNames"]


def test_the_probe_for_opengl_runs_to_its_end():
    open_save.new_scene()
    exec(gl_probe._PROBE.replace("bpy.ops.render.render()", ""), {})
    assert bpy.context.scene.render.engine == "BLENDER_WORKBENCH"


def test_a_portrait_is_rigged_again_after_removal_unless_that_would_lose_a_key(portraits):
    api.remove_rig(face := rigged(portraits / "mona_lisa.jpg"))
    api.remove_rig(api.rig(face, sets=SETS))
    face.shape_key_add(name="Basis")
    face.shape_key_add(name="Mine")
    with pytest.raises(api.MienError, match="would lose its keys"):
        api.rig(face)


def test_a_saved_portrait_holds_none_of_the_photos_metadata(portraits, tmp_path):
    (folder := tmp_path / "Jo's photos").mkdir()
    (exif := Image.Exif())[ExifTags.Base.Artist] = "Jo Private"
    Image.open(portraits / "grace_hopper.jpg").save(
        photo := folder / "a.jfif", "JPEG", exif=exif, comment="Jo Private"
    )
    api.open_head(photo)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "a.blend"), compress=False, copy=True)
    stored = (tmp_path / "a.blend").read_bytes()
    assert b"IHDR" in stored
    assert b"Jo Private" in photo.read_bytes()
    assert b"Jo Private" not in stored
    assert b"Jo's photos" not in stored


def test_a_drawn_lip_is_not_taken_for_an_open_mouth(portraits):
    left, right, nose = pixels_of(rigged(portraits / "cartoonM.png"), "8.3", "8.4", "9.3")[:, 0]
    assert (left + right) / 2 == pytest.approx(nose, abs=0.08 * (left - right))
