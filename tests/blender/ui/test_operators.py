import json

import bpy
import pytest

from addon import api
from addon.blender import settings
from addon.blender.character.character import Character
from addon.blender.common import compat
from addon.blender.io import open_save
from addon.blender.sound import decoding
from addon.blender.ui import CLASSES
from addon.blender.ui.output.game_operator import MIEN_OT_export_gltf
from addon.blender.ui.widgets import CharacterPanel
from addon.maths import lengths

from ...release.store_files import all_settings
from ..probes import LANDMARKS, WINK, at_frame, inventory, vertices

pytestmark = pytest.mark.usefixtures("registered")


def test_add_head_at_the_cursor_then_import():
    open_save.new_scene()
    bpy.context.scene.cursor.location = (2, 0, 1)
    bpy.ops.mien.add_head(sets={"FACS"})
    face = bpy.context.object
    assert vertices(face)[:, 0].mean() == pytest.approx(2, abs=0.001)
    bpy.ops.mien.import_fml(filepath=str(WINK))
    assert bpy.data.actions.keys() == ["wink"]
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


@pytest.mark.plain_keys
def test_sliders_pose_the_face_as_the_api_does_and_reset(face):
    rest, sliders = vertices(face), face.mien_sliders
    sliders.surprise, sliders.AU04_L, sliders.FAP39, sliders.head_yaw = 1.0, 1.0, 80, 12
    slid = vertices(face)
    api.pose({**api.expression("surprise"), "AU04": 1, "FAP39": 80, "head_yaw": 12})
    assert slid == pytest.approx(vertices(face), abs=1e-6)
    sliders.use_constraints = False
    assert lengths(vertices(face) - slid).max() > 0.001
    bpy.ops.mien.reset_pose()
    assert sliders.surprise == 0
    assert vertices(face) == pytest.approx(rest, abs=1e-6)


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


def _state():
    # Undo plays the animation again, which replaces a pose that has not been keyed.
    bpy.context.scene.frame_set(bpy.context.scene.frame_current)
    face = bpy.data.objects.get("Mien Face")
    markers = [marker.name for marker in bpy.context.scene.timeline_markers]
    names = [sorted(bpy.data.texts.keys()), sorted(bpy.data.sounds.keys()), markers]
    animated = face.animation_data and [
        curve.data_path for curve in compat.played_curves(face.animation_data)
    ]
    about = (
        sorted(face.keys()),
        [(sorted(obj.keys()), obj.vertex_groups.keys()) for obj in bpy.data.objects],
        face.vertex_groups.keys(),
        face.data.shape_keys and face.data.shape_keys.key_blocks.keys(),
    )
    names.append(sorted(obj.name for obj in bpy.data.objects if obj.parent))
    names.append([bpy.context.mode, face.data.shape_keys and float(vertices(face).sum())])
    names.append([action.get("mien_bake") for action in bpy.data.actions])
    return inventory(), names, animated, about, all_settings(face)


def test_every_operator_that_changes_the_file_is_one_undo_step(bare_face, tmp_path):
    (points := tmp_path / "points.json").write_text(json.dumps(LANDMARKS))
    (mapping := tmp_path / "mapping.json").write_text('{"keys": {"AU12_L": "AU01_L"}}')
    (capture := tmp_path / "take.csv").write_text("time,AU26\n0,0\n1,1\n")
    (cues := tmp_path / "cues.tsv").write_text("0\tD\n0.5\tX\n")
    bpy.ops.mesh.primitive_cube_add(size=0.01, location=(3, 0, 0))
    bpy.context.object.select_set(False)
    bpy.context.view_layer.objects.active = bare_face
    bpy.context.scene.frame_end = 30
    presses = {
        "rig": {"landmarks": str(points), "sets": {"FACS"}},
        "check_rig": {},
        "wrinkles": {},
        "attach_part": {"part": "Cube", "follows": "HEAD"},
        "set_part": {"part": "Cube", "role": "LASHES"},
        "set_bones": {"neck": "neck"},
        "show_points": {},
        "apply_expression": {"name": "joy"},
        "reset_pose": {},
        "key_pose": {},
        "load_character": {"name": "worrier"},
        "key_traits": {},
        "add_cue": {},
        "add_mood": {},
        "remove_profile_row": {"rows": "moods"},
        "add_emotion": {},
        "bake_shot": {},
        "remove_emotion": {},
        "new_script": {"example": "wink"},
        "check_script": {},
        "bake": {},
        "import_fml": {"filepath": str(WINK), "action": "File"},
        "import_motion": {"filepath": str(capture)},
        "import_speech": {"filepath": str(cues)},
        "add_line": {"text": "Ma"},
        "retype_line": {"strip": "Ma", "text": "Mo"},
        "direct_line": {"strip": "Mo", "emotion": "joy"},
        "show_line": {"strip": "Mo"},
        "remove_line": {"strip": "Mo"},
        "key_look": {},
        "bake_again": {},
        "remove_controls": {},
        "add_controls": {},
        "pose_controls": {},
        "edit_shape": {"name": "AU12_L"},
        "share_shape": {"mirror": True},
        "frame_face": {},
        "load_mapping": {"filepath": str(mapping)},
        "remove_rig": {},
        "add_head": {"sets": {"VISEMES"}},
        "paint_region": {},
    }
    with_undo = {cls.bl_idname[5:] for cls in _operators() if "UNDO" in cls.bl_options}
    # These need a window, a head that lacks something, or a render, and are tried elsewhere.
    assert with_undo - presses.keys() == {
        "adopt", "place_points", "gamepad", "drag_board",
        "contact_sheet", "render_frames", "render_video", "add_corrective", "select_markers",
        "add_portrait", "import_video", "match_keys", "preview_key", "import_vrm", "keep_bake",
    }  # fmt: skip
    bpy.ops.ed.undo_push()
    for name, properties in presses.items():
        if name.endswith("_line") and not decoding.HAS_SOUND:
            continue
        if name in ("key_pose", "bake_again"):  # These need something to do.
            bpy.context.object.mien_sliders.AU26 = 0.5
            bpy.context.object.mien_character.seed += 1
            bpy.ops.ed.undo_push()
        before = _state()
        getattr(bpy.ops.mien, name)("EXEC_DEFAULT", True, **properties)
        after = _state()
        bpy.ops.ed.undo()
        assert _state() == before != after, name
        bpy.ops.ed.redo()


def test_operators_without_undo_leave_the_scene_as_it_was(face, tmp_path):
    api.bake(api.parse_fml("<expr type='joy' duration='0.1s'/>"))
    bpy.context.scene.frame_set(3)
    presses = {
        "save_character": {"name": "Jo"},
        "delete_character": {"name": "Jo"},
        "save_expression": {"name": "Grin"},
        "rename_expression": {"name": "Grin", "new_name": "Beam"},
        "delete_expression": {"name": "Beam"},
        **{
            name: {"filepath": str(tmp_path / name)}
            for name in ("save_landmarks", "save_mapping", "export_gltf", "export_fap")
        },
    }
    without = {cls.bl_idname[5:] for cls in _operators() if "UNDO" not in cls.bl_options}
    assert without - presses.keys() == {
        "open_library", "live_order", "save_layout", "fetch_model", "remove_model", "preview_voice",
    }  # fmt: skip
    before = _state()
    for name, properties in presses.items():
        getattr(bpy.ops.mien, name)(**properties)
        assert _state() == before, name


def _operators():
    return [cls for cls in CLASSES if issubclass(cls, bpy.types.Operator)]


def test_no_poll_finds_a_characters_parts(face, monkeypatch):
    """Finding the parts walks the scene. `tools.benchmark` measures what a poll costs."""
    monkeypatch.setattr(Character, "meshes", property(lambda self: pytest.fail("it walked")))
    bpy.ops.mesh.primitive_cube_add(location=(5, 0, 0))
    panels = [cls for cls in CLASSES if issubclass(cls, CharacterPanel)]
    for active in (face, face.parent, bpy.context.object, None):
        bpy.context.view_layer.objects.active = active
        assert all(cls.poll(bpy.context) for cls in panels)
        assert bpy.ops.mien.bake_shot.poll()
        for cls in _operators():
            getattr(bpy.ops.mien, cls.bl_idname[5:]).poll()


def test_polls_follow_ordinary_edits_at_once(face):
    can_bake, collection = bpy.ops.mien.bake_shot.poll, bpy.context.collection
    bpy.context.view_layer.objects.active = None
    others = [obj for obj in bpy.data.objects if obj != face]
    bpy.data.batch_remove(others)
    assert can_bake()
    face.name = "Renamed"
    assert can_bake()
    collection.objects.unlink(face)
    assert not can_bake()
    collection.objects.link(face)
    collection.objects.link(twin := face.copy())
    twin.location.x = 5
    bpy.context.view_layer.update()
    assert not can_bake(), "there are two characters"
    twin.data = bpy.data.meshes.new("Empty")
    assert can_bake()
    face.shape_key_clear()
    assert not can_bake()


def test_every_operator_and_property_has_a_tooltip():
    bare = []
    for cls in (*CLASSES, *settings.CLASSES):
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


def test_undoing_remove_rig_mends_a_mesh_that_blender_ties_to_itself(face):
    bpy.ops.ed.undo_push()
    for _ in range(4):  # Whether Blender slips depends on where it finds free memory.
        bpy.ops.mien.remove_rig("EXEC_DEFAULT", True)
        bpy.ops.ed.undo()
        for mesh in (obj for obj in bpy.context.scene.objects if obj.type == "MESH"):
            assert mesh.parent == mesh.modifiers[0].object == bpy.data.objects["Mien Face Rig"]


@pytest.mark.parametrize(
    ("name", "chosen", "right_name", "right_format"),
    [
        ("a.glb", "FBX", "a.fbx", "FBX"),
        ("a.vrm", "GLB", "a.vrm", "VRM"),
        ("take.2", "GLB", "take.2.glb", "GLB"),
        ("a.GLB", "GLB", "a.GLB", "GLB"),
    ],
)
def test_the_export_dialog_keeps_the_format_and_the_name_alike(
    name, chosen, right_name, right_format
):
    dialog = bpy.context.window_manager.operator_properties_last("mien.export_gltf")
    dialog.filepath, dialog.format, dialog.last_format = name, chosen, "GLB"
    assert MIEN_OT_export_gltf.check(dialog, bpy.context) == (name != right_name)
    assert (dialog.filepath, dialog.format) == (right_name, right_format)
    dialog.filepath, dialog.format, dialog.last_format = "", "GLB", "GLB"
