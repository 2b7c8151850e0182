import json

import bpy
import pytest

from addon import api
from addon.blender.io import open_save
from addon.blender.ui import _CLASSES
from addon.maths import lengths

from .probes import LANDMARKS, WINK, at_frame, inventory, vertices

pytestmark = pytest.mark.usefixtures("registered")


def test_add_head_at_the_cursor_then_import():
    open_save.new_scene()
    bpy.context.scene.cursor.location = (2, 0, 1)
    bpy.ops.mien.add_head(sets={"FACS"})
    face = bpy.context.object
    assert vertices(face)[:, 0].mean() == pytest.approx(2, abs=0.001)
    bpy.ops.mien.import_fml(filepath=str(WINK))
    assert face.data.shape_keys.animation_data.action.name == "wink"
    assert lengths(at_frame(face, 73) - at_frame(face, 1)).max() > 0.03


def test_rig_uses_the_sidebars_region_settings(bare_face, tmp_path):
    (tmp_path / "points.json").write_text(json.dumps(LANDMARKS))
    reach = []
    for size, landmarks in ((19, str(tmp_path / "points.json")), (29, "")):
        bare_face.mien_settings.region = "5.2"
        bare_face.mien_settings.half_distance = size
        bpy.ops.mien.rig(landmarks=landmarks, sets={"FAP"})
        api.pose({})
        rest = vertices(bare_face)
        api.pose({"FAP39": 100})
        reach.append((lengths(vertices(bare_face) - rest) > 0.001).sum())
    assert reach[1] > 1.5 * reach[0] > 0


def test_bake_a_text_at_the_playhead(face):
    rest = vertices(face)
    bpy.data.texts.new("take").from_string("<expr type='joy' duration='1s'/>")
    bpy.context.scene.frame_set(100)
    bpy.ops.mien.bake(text="take", at_playhead=True)
    assert at_frame(face, 100) == pytest.approx(rest, abs=1e-6)
    assert lengths(at_frame(face, 124) - rest).max() > 0.005


def test_the_example_script_bakes(face):
    bpy.ops.mien.new_script()
    bpy.ops.mien.bake()
    assert lengths(at_frame(face, 50) - at_frame(face, 1)).max() > 0.01


def test_a_bad_script_is_reported_with_its_line_and_changes_nothing(face, tmp_path):
    bpy.data.texts.new("take").from_string("<seq>\n<expr type='joy'/>\n<expr type='jyo'/></seq>")
    before = inventory()
    with pytest.raises(RuntimeError, match="take:3: unknown expression 'jyo'"):
        bpy.ops.mien.bake(text="take")
    with pytest.raises(RuntimeError, match=r"gone\.fml: no such file"):
        bpy.ops.mien.import_fml(filepath=str(tmp_path / "gone.fml"))
    assert inventory() == before


def test_without_a_mesh_operators_say_so():
    open_save.new_scene()
    with pytest.raises(RuntimeError, match="no mesh"):
        bpy.ops.mien.import_fml(filepath=str(WINK))
    with pytest.raises(RuntimeError, match="no mesh"):
        bpy.ops.mien.render_video(filepath="a.mp4")


def test_sliders_pose_the_face_as_the_api_does_and_reset(face):
    rest, sliders = vertices(face), face.mien_sliders
    sliders.surprise, sliders.AU04_L, sliders.FAP39, sliders.head_yaw = 1.0, 1.0, 80, 12
    slid = vertices(face)
    api.pose({**api.expression("surprise"), "AU04": 1, "FAP39": 80, "head_yaw": 12})
    assert slid == pytest.approx(vertices(face), abs=1e-6)
    sliders.use_constraints = False
    assert lengths(vertices(face) - slid).max() > 0.001
    bpy.ops.mien.reset_pose()
    assert sliders.surprise == 0 and vertices(face) == pytest.approx(rest, abs=1e-6)


def test_keyed_poses_play_back(face):
    poses = {}
    for frame, name in ((1, "joy"), (20, "anger")):
        bpy.context.scene.frame_set(frame)
        bpy.ops.mien.reset_pose()
        setattr(face.mien_sliders, name, 1.0)
        poses[frame] = vertices(face)
        bpy.ops.mien.key_pose()
    for frame, points in poses.items():
        assert at_frame(face, frame) == pytest.approx(points, abs=1e-6)


def test_output_operators_write_their_files(face, tmp_path):
    api.bake(api.parse_fml("<hdmv yaw='9' duration='40'/>"))
    bpy.ops.mien.render_video(filepath=str(tmp_path / "a"), size=32)
    bpy.ops.mien.contact_sheet(filepath=str(tmp_path / "a.png"), size=32)
    bpy.ops.mien.export_gltf(filepath=str(tmp_path / "a.glb"))
    starts = {path.suffix: path.read_bytes()[:8] for path in tmp_path.iterdir()}
    assert (starts[".mp4"][4:], starts[".png"][1:4], starts[".glb"][:4]) == (
        b"ftyp",
        b"PNG",
        b"glTF",
    )


def test_every_operator_that_changes_the_file_is_one_undo_step():
    operators = [cls for cls in _CLASSES if issubclass(cls, bpy.types.Operator)]
    without = [cls.bl_idname for cls in operators if "UNDO" not in cls.bl_options]
    assert {name[5:].split("_")[0] for name in without} == {
        "save",
        "export",
        "rename",
        "delete",
        "open",
        "live",
    }


def test_every_operator_and_property_has_a_tooltip():
    bare = []
    for cls in _CLASSES:
        if issubclass(cls, bpy.types.Operator):
            about = getattr(bpy.ops.mien, cls.bl_idname[5:]).get_rna_type()
            bare += [cls.bl_idname] * (not about.description)
        elif issubclass(cls, bpy.types.PropertyGroup):
            about = cls.bl_rna
        else:
            continue
        shown = (
            prop
            for prop in about.properties
            if prop.is_runtime and not prop.is_hidden and prop.identifier != "name"
        )
        bare += [f"{cls.__name__}.{prop.identifier}" for prop in shown if not prop.description]
    assert not bare, " ".join(bare)
