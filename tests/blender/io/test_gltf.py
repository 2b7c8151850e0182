import json

import bpy
import numpy as np
import pytest
from mathutils.kdtree import KDTree

from addon import api
from addon.audio.speech import espeak
from addon.blender.sound import decoding
from addon.cli import main
from addon.formats import wav
from addon.formats.gltf_document import Document, target_names
from addon.model.sound import Voice
from addon.resources import PRESETS

from ...expected_warnings import may_warn
from ...scripts import STILL
from ..outside_reader import all_points, gltf_json, strayed, targets
from ..probes import WINK, at_frame, inventory

pytestmark = may_warn("profile the face is up to")


def test_one_clip_has_the_used_keys_and_plays_as_in_blender(any_face, tmp_path):
    api.bake(api.read(WINK), name="Wink")
    expected, before = {("Wink", frame): all_points(frame) for frame in (6, 40, 66)}, inventory()
    made = api.export(path := tmp_path / "a.glb")
    assert inventory() == before
    shapes = {name for name in targets(path) if " with " not in name}  # The rest are correctives.
    assert shapes == api.perform(api.read(WINK)).channels.keys() - {"head_yaw"}
    assert made == (len(targets(path)), path.stat().st_size)
    for mesh in gltf_json(path)["meshes"]:
        shapes = {
            tuple(map(tuple, primitive.get("targets", ()))) for primitive in mesh["primitives"]
        }
        assert len(shapes) == 1
        assert len(set(*shapes)) <= 1
    assert strayed(path, expected) < 0.0005 * api.fapus()["ES"] / 0.06


def test_the_users_keys_go_along_only_where_they_are_in_use(face, tmp_path):
    for name, value in (("Plump", 0.4), ("Gaunt", 0.0)):
        key = face.shape_key_add(name=name, from_mix=False)
        key.data[0].co.x += 0.01
        key.value = value
    api.bake(api.parse_fml(STILL + "<au type='26'/>"))
    api.export(path := tmp_path / "a.glb")
    assert targets(path) == {"Plump", "AU26"}


def test_several_actions_are_several_clips(face, tmp_path):
    expected, actions = {}, []
    for name, script in (
        ("Start", (PRESETS / "scripts" / "startled.fml").read_text()),
        ("Line", "<talk>Boo, mama</talk>"),
    ):
        actions.append(api.bake(api.parse_fml(script), name=name))
        expected |= {
            (name, frame): all_points(frame) for frame in (8, bpy.context.scene.frame_end - 3)
        }
    before = inventory()
    api.export(tmp_path / "a.glb", clips=actions)
    assert inventory() == before
    assert [clip["name"] for clip in gltf_json(tmp_path / "a.glb")["animations"]] == [
        "Start",
        "Line",
    ]
    assert strayed(tmp_path / "a.glb", expected) < 0.0005


def test_what_gltf_would_lose_is_worked_in(face, tmp_path):
    """A key's vertex group, a driven key, modifiers, no UVs, a moving rig, and weights out of range."""
    api.bake(
        api.parse_fml(
            STILL
            + "<par><au type='26'/><fap type='31' value='-300'/><fap type='32' value='320'/></par>"
        ),
        name="A",
    )
    keys, group = face.data.shape_keys, face.vertex_groups.new()
    group.add([vertex.index for vertex in face.data.vertices if vertex.co.x > 0], 0.5, "REPLACE")
    keys.key_blocks["AU26"].vertex_group = group.name
    variable = (driver := keys.key_blocks["AU12_L"].driver_add("value").driver).variables.new()
    driver.type, variable.targets[0].id_type, variable.targets[0].id = "SUM", "KEY", keys
    variable.targets[0].data_path = 'key_blocks["AU26"].value'
    bpy.ops.mesh.primitive_cube_add(size=0.02, calc_uvs=False, location=(0, 0, 0.3))
    horn = bpy.context.object
    horn.data.transform(horn.matrix_world.Translation((0.05, 0, 0)))
    horn.shape_key_add()
    horn.shape_key_add(name="AU26").data[0].co.z += 0.03
    for kind in ("MIRROR", "SUBSURF"):
        horn.modifiers.new(kind, kind)
    horn.modifiers["SUBSURF"].render_levels = 1
    horn.data.shape_keys.key_blocks["AU26"].value = 1
    horn.parent = face.parent
    for frame, turn in ((1, 0), (13, 3.5)):
        face.parent.rotation_euler.z = face.parent.location.x = turn
        face.parent.keyframe_insert("rotation_euler", frame=frame)
        face.parent.keyframe_insert("location", frame=frame)
    expected = {("A", frame): all_points(frame) for frame in (13, 7)}
    api.export(path := tmp_path / "a.glb", face, clamp=True)
    assert "FAP31_raise_l_i_eyebrow_neg" in targets(path)
    assert strayed(path, expected) < 0.0005
    api.open_head(path)
    bpy.context.scene.frame_set(12)
    assert all(0 <= key.value <= 1.0001 for keys in bpy.data.shape_keys for key in keys.key_blocks)


@pytest.mark.parametrize(
    ("profile", "count", "marker"),
    [("arkit", 66, "jawOpen"), ("facs", 57, "AU26"), ("fap", 59, "FAP03_open_jaw")],
)
@pytest.mark.slow
@pytest.mark.plain_keys
def test_motion_is_converted_to_a_profile(face, tmp_path, profile, count, marker):
    api.bake(
        api.parse_fml(STILL + "<par><expr type='joy' value='70'/><fap type='1' value='aa'/></par>"),
        name="A",
    )
    assert api.export(path := tmp_path / "a.glb", profile=profile).targets == count
    assert marker in targets(path)
    # No FAP moves a mouth corner or a cheek forwards or back.
    assert strayed(path, {("A", 13): all_points(13)}) < (0.007 if profile == "fap" else 0.005)


def test_many_inputs_are_clips_with_their_sounds(face, tmp_path):
    wav.write(espeak.speak("Bob", Voice())[0], tmp_path / "line 3.wav")
    (tmp_path / "line 3.txt").write_text("Bob")
    (tmp_path / "a.fml").write_text(STILL + "<hdmv yaw='20'/><talk>Ma</talk>")
    api.save_blend(head := tmp_path / "head.blend")
    out = tmp_path / "out"
    inputs = [tmp_path / "a.fml", WINK, tmp_path / "line 3.wav"]
    assert main([*map(str, ["bake", *inputs, "--head", head, "-o", out / "x.glb"])]) == 0
    assert sorted(path.name for path in out.iterdir()) == ["x.a.wav", "x.glb", "x.line_3.wav"]
    assert [clip["name"] for clip in gltf_json(out / "x.glb")["animations"]] == [
        "a",
        "wink",
        "line 3",
    ]
    audio = decoding.decode(out / "x.a.wav")
    assert np.argmax(np.abs(audio.samples) > 0.01) / audio.rate == pytest.approx(0.5, abs=0.05)
    api.bake(api.read(tmp_path / "a.fml"))
    assert strayed(out / "x.glb", {("a", 17): all_points(17)}) < 0.0005


@pytest.mark.plain_keys
def test_an_exported_rig_keeps_its_materials_and_can_be_baked_again(face, tmp_path):
    api.export(tmp_path / "a.gltf", profile="facs")
    materials = json.loads((tmp_path / "a.gltf").read_text())["materials"]
    looks = {material["name"]: material["pbrMetallicRoughness"] for material in materials}
    assert all("baseColorTexture" in looks[f"Mien {name}"] for name in ("Skin", "Iris", "Teeth"))
    api.bake(api.read(WINK))
    expected = at_frame(face, 73) - at_frame(face, 1)

    api.open_head(tmp_path / "a.gltf")
    api.bake(api.read(WINK))
    imported = next(obj for obj in bpy.data.objects if obj.type == "MESH" and obj.data.shape_keys)
    moves = at_frame(imported, 73) - at_frame(imported, 1)
    assert moves.max(axis=0) == pytest.approx(expected.max(axis=0), abs=1e-4)


@pytest.mark.few_keys
@pytest.mark.plain_keys
def test_a_keys_normals_are_those_that_blender_shades_it_with(face, tmp_path):
    api.export(path := tmp_path / "a.glb", profile="all")
    document, face.data.shape_keys.key_blocks["viseme_O"].value = Document(path), 1
    shown = face.evaluated_get(bpy.context.evaluated_depsgraph_get()).data
    tree = KDTree(len(shown.vertices))
    for vertex in shown.vertices:
        tree.insert(vertex.co, vertex.index)
    tree.balance()
    mesh = next(own for own in document.json["meshes"] if "viseme_O" in target_names(own))
    skin = max(mesh["primitives"], key=lambda own: len(document.read(own["indices"])))
    target = skin["targets"][target_names(mesh).index("viseme_O")]
    points, normals, resting = (
        sum(document.read(own[name]) for own in holders)[:, [0, 2, 1]] * [1, -1, 1]
        for name, holders in (
            ("POSITION", (skin["attributes"], target)),
            ("NORMAL", (skin["attributes"], target)),
            ("NORMAL", (skin["attributes"],)),
        )
    )
    right = np.array([shown.vertices[tree.find(point)[1]].normal for point in points.tolist()])
    is_turned = np.linalg.norm(resting - right, axis=1) > 0.1
    assert is_turned.sum() > 100
    assert np.percentile(np.linalg.norm(normals - right, axis=1)[is_turned], 95) < 0.05
