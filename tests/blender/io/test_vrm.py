"""A VRM comes back with the scene's edits and its own tables, whatever became of its file."""

import random
import shutil

import bpy
import numpy as np
import pytest

from addon import api
from addon.blender.character.character import Character
from addon.cli import main
from addon.formats import vrm, vrm_skeleton
from addon.formats.gltf_document import Document, as_glb, read_gltf, target_names

from ...expected_warnings import ROUGH_HEAD, may_warn
from .. import edits
from ..edits import in_edit_mode
from ..outside_reader import all_points, apart, as_version_1, gltf_json, in_three
from ..probes import select, vertices

pytestmark = may_warn(*ROUGH_HEAD)


@pytest.fixture(params=[0, 1])
def source(request, shared, tmp_path):
    """Godette, who has springs, a toon shader and a thumbnail, in each version of the format."""
    original, path = shared / "heads/godette/godette.vrm", tmp_path / "source.vrm"
    return as_version_1(original, path) if request.param else shutil.copyfile(original, path)


def character():
    bpy.context.view_layer.update()
    return Character.require(bpy.context.scene)


def named(document, part):
    """A part of the tables with each node's name in place of its number."""
    if isinstance(part, list):
        return [named(document, item) for item in part]
    if not isinstance(part, dict):
        return part
    nodes = [node["name"] for node in document["nodes"]] + [None]
    numbers = {name for name in ("node", "bones", "center", "firstPersonBone") if name in part}
    return {
        name: np.array(nodes)[value, ...].tolist() if name in numbers else named(document, value)
        for name, value in part.items()
        if name != "mesh"
    }


def toons(report):
    return {name.split(" (")[0] for name, own in report["materials"].items() if own["isToon"]}


def tables(document):
    every = {
        name: own
        for extension in document["extensions"].values()
        for name, own in extension.items()
    }
    return named(
        document,
        {
            name: every.get(name)
            for name in ("humanoid", "secondaryAnimation", "springs", "colliders", "firstPerson")
        },
    )


def test_it_keeps_its_tables_and_gains_perfect_sync_without_its_file(source, tmp_path):
    before, was = in_three(source, [(None, 1)]), gltf_json(source)
    api.open_head(source)
    assert not {"viseme_U", "AU45"} & set(api.adopt())
    api.rig(sets=["arkit"], controls=False)
    api.save_blend(work := tmp_path / "work.blend")
    source.unlink()
    api.open_head(work)
    assert str(tmp_path) not in str(
        [*(dict(own) for own in (*bpy.data.meshes, *bpy.data.armatures))]
    )
    expected = {}
    for name, shown in (("JawOpen", "jawOpen"), ("ou", "uu"), (None, None)):
        for key in (key for keys in bpy.data.shape_keys for key in keys.key_blocks):
            key.value = key.name == shown
        expected[name, 1] = all_points(1)
    api.export(out := tmp_path / "out.vrm")
    after, now = in_three(out, expected), gltf_json(out)
    assert after["issues"]["numErrors"] == 0
    assert len(after["vrm"].pop("expressions")) >= 52 + 17
    assert after["vrm"].items() <= before["vrm"].items()
    assert after["vrm"]["springs"] > 0
    assert toons(after) == toons(before) > set()
    assert max(map(apart, expected.values(), after["poses"])) < 1e-4
    assert apart(before["poses"][0], after["poses"][2]) < 1e-5
    assert tables(now) == tables(was)
    # Apps take a bone's axes from the file, and 0.x wants them to be the world's.
    turns = [
        vrm_skeleton.world_matrices(own)[[*vrm.human_bones(own).values()]] for own in (was, now)
    ]
    assert turns[1] == pytest.approx(turns[0], abs=1e-4)
    meta = next(own["meta"] for own in now["extensions"].values() if "meta" in own)
    thumbnail = (
        now["textures"][meta["texture"]]["source"] if "texture" in meta else meta["thumbnailImage"]
    )
    assert now["images"][thumbnail]["name"] == "godette_thumbnail"


def test_a_new_emotion_fades_out_blinks_and_speech_that_would_clash(shared, tmp_path):
    api.open_head(as_version_1(shared / "heads/godette/godette.vrm", tmp_path / "one.vrm"))
    api.rig(sets=["facs"])
    api.export(out := tmp_path / "out.vrm")
    presets = vrm.entries(gltf_json(out))
    assert (presets["happy"]["overrideBlink"], presets["happy"]["overrideMouth"]) == ("blend",) * 2
    assert presets["sad"]["overrideMouth"] == "none"
    assert "overrideMouth" not in presets["aa"]


def test_the_tables_follow_parts_that_are_renamed_joined_deleted_and_resized(
    source, tmp_path, registered
):
    api.open_head(source)
    before, armature = in_three(source, []), character().armature
    for bone in armature.data.bones:
        bone.name = f"Knochen {bone.name[::-1]}"
    for material in bpy.data.materials:
        material.name += " new"
    bpy.data.objects["Face"].data.shape_keys.key_blocks["uu"].name = "Kiss"
    select(bpy.data.objects["Face"], body := bpy.data.objects["Body"])
    bpy.ops.object.join()
    select(armature)
    bpy.ops.object.mode_set(mode="EDIT")
    hair = gltf_json(source)["nodes"][22]["name"]
    for bone in [
        (root := armature.data.edit_bones[f"Knochen {hair[::-1]}"]),
        *root.children_recursive,
    ]:
        armature.data.edit_bones.remove(bone)
    bpy.ops.object.mode_set(mode="OBJECT")
    armature.scale *= 2
    api.adopt(body, {"Kiss": "viseme_U", "ah": "viseme_aa"})
    api.pose({"viseme_U": 1}, body)
    expected = all_points(1)
    armature.location, armature.rotation_mode = (3, 1, 0), "XYZ"
    armature.rotation_euler.z = np.pi
    api.export(out := tmp_path / "out.vrm")
    after = in_three(out, [("ou", 1)])
    assert after["issues"]["numErrors"] == 0
    assert apart(expected, after["poses"][0]) < 1e-4
    assert after["vrm"]["bones"] == before["vrm"]["bones"]
    assert 0 < after["vrm"]["springs"] < before["vrm"]["springs"]
    assert toons(after) == {f"{name} new" for name in toons(before)}
    was, now = (tables(gltf_json(path))["secondaryAnimation"] for path in (source, out))
    if was:  # In 1.0 the nodes keep the scale, which the colliders then take.
        radii = [own["colliderGroups"][0]["colliders"][0]["radius"] for own in (was, now)]
        assert radii[1] == pytest.approx(2 * radii[0], rel=1e-3)


def test_limbs_stay_in_the_t_pose(source, tmp_path):
    api.open_head(source)
    expected = all_points(1)
    arm = gltf_json(source)["nodes"][vrm.human_bones(gltf_json(source))["leftUpperArm"]]["name"]
    character().armature.pose.bones[arm].rotation_quaternion = (0.7, 0.7, 0, 0)
    api.pose({"viseme_aa": 1, "head_yaw": 20})
    api.export(out := tmp_path / "out.vrm")
    assert apart(expected, in_three(out, [(None, 1)])["poses"][0]) < 1e-5


def test_new_keys_and_correctives_are_in_it_and_mien_animates_it_again(open_character, tmp_path):
    face = open_character("rigged vrm")
    edits.add_a_key(character(), random.Random(0))
    api.pose({"FAP03": 300})
    expected = all_points(1)
    api.export(out := tmp_path / "out.vrm")
    document = gltf_json(out)
    assert {"Pout", "pucker with open jaw"} <= set(target_names(document["meshes"][0]))
    assert vrm.expressions(document)["Pout"]
    assert bpy.context.view_layer.objects.active == face
    api.open_head(out)
    api.pose({"FAP03": 300})
    assert apart(expected, all_points(1)) < 1e-5


def test_targets_of_one_name_are_told_apart_by_their_numbers(shared, tmp_path):
    document, buffer = read_gltf(original := shared / "heads/godette/godette.vrm")
    document["meshes"][0]["primitives"][0]["extras"]["targetNames"][5:10] = ["Mouth"] * 5
    for node in document["nodes"]:
        node["name"] = "Part" if "mesh" not in node else node["name"]
    (same := tmp_path / "same.vrm").write_bytes(as_glb(document, buffer))
    shapes = []
    for path in (original, same):
        api.open_head(path)
        poses = ({"viseme_I": 1}, {"viseme_O": 1, "head_yaw": 20})
        shapes.append([api.pose(pose) or vertices(bpy.data.objects["Face"]) for pose in poses])
    assert np.abs(np.subtract(*shapes)).max() < 1e-5
    api.export(out := tmp_path / "out.vrm")
    played = [in_three(path, [("oh", 1)])["poses"][0] for path in (original, out)]
    assert apart(*played) < 1e-5


def test_what_a_vrm_cannot_be_is_refused(face, shared, tmp_path, capfd):
    with pytest.raises(api.MienError, match="opened from a VRM"):
        api.export(tmp_path / "a.vrm")
    shutil.copyfile(shared / "heads/godette/godette.vrm", source := tmp_path / "in.vrm")
    api.open_head(source)
    with pytest.raises(api.MienError, match="came from this VRM"):
        api.export(source)
    with pytest.raises(api.MienError, match="holds no clips"):
        api.export(tmp_path / "a.vrm", clips={"line": api.parse_fml("<expr type='joy'/>")})
    with pytest.raises(api.MienError, match="can be made small"):
        api.export(tmp_path / "a.vrm", small=True)
    (script := tmp_path / "a.fml").write_text("<expr type='joy'/>")
    assert main(["bake", str(script), "--head", str(source), "-o", str(tmp_path / "a.vrm")]) == 2
    assert "holds no clips" in capfd.readouterr().err
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a.fml", "in.vrm"]


@pytest.mark.parametrize("suffix", [".vrm", ".glb"])
def test_terms_that_forbid_changes_need_the_authors_leave(shared, tmp_path, suffix):
    original = shared / "heads/godette/godette.vrm"
    api.open_head(as_version_1(original, tmp_path / "one.vrm", "prohibited"))
    with pytest.raises(api.MienError, match="do not allow changing"):
        api.export(out := tmp_path / f"out{suffix}")
    assert not out.exists()
    api.export(out, have_permission=True)
    assert Document(out).targets


@pytest.mark.parametrize("file", ["crimsom/Crimsom.vrm", "godette/godette.vrm"])
def test_sculpted_vertices_come_back_under_their_own_numbers(shared, tmp_path, file):
    def largest():
        return max(character().meshes, key=lambda obj: len(obj.data.vertices))

    def roughen(editable):
        for vertex in editable.verts:
            vertex.co.y += 0.01 * np.sin(40 * vertex.co.z)

    api.open_head(shared / "heads" / file)
    in_edit_mode(largest(), roughen)
    sculpted = vertices(largest())
    api.export(tmp_path / "a.vrm")
    assert b"_VERTEX" not in (tmp_path / "a.vrm").read_bytes()
    api.open_head(tmp_path / "a.vrm")
    assert vertices(largest()) == pytest.approx(sculpted, abs=1e-5)
