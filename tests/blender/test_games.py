"""A character goes in with its own rig and clips, and comes out ready for an engine."""

import json
import os
import shutil
import subprocess
from collections import Counter
from pathlib import Path

import bpy
import numpy as np
import pytest

from addon import api
from addon.audio.speech import espeak
from addon.cli import main
from addon.formats import wav
from addon.formats.gltf_document import as_glb, read_gltf, target_names
from addon.model.sound import Voice

from ..scripts import STILL
from .probes import LANDMARKS, inventory, said
from .test_gltf import all_points, gltf_json, in_three, strayed

pytestmark = [pytest.mark.filterwarnings("ignore::addon.errors.MienWarning"), pytest.mark.few_keys]
JAW, BROWS = "<au type='26'/>", "<par><au type='1'/><hdmv yaw='15'/></par>"


def run(*arguments):
    return main([*map(str, arguments)])


def script(folder, name, text):
    (path := folder / f"{name}.fml").write_text(STILL + text)
    return path


def test_a_characters_own_clips_and_props_come_through_a_batch(shared, tmp_path):
    api.open_head(head := shared / "heads/kaykit_rogue/kaykit_rogue.glb")
    own = gltf_json(head)
    out = tmp_path / "out.glb"
    assert run("bake", script(tmp_path, "line", JAW), "--head", head, "-o", out) == 0
    written = gltf_json(out)
    clips = {clip["name"]: clip for clip in written["animations"]}
    assert clips.keys() == {"line", *(clip["name"] for clip in own["animations"])}
    assert {node["name"] for node in own["nodes"]} <= {node["name"] for node in written["nodes"]}
    assert {channel["target"]["path"] for channel in clips["line"]["channels"]} == {"weights"}
    before, after = (in_three(path, [("Walking_A", 7), (None, 1)])["poses"] for path in (head, out))
    for one, other in zip(before, after, strict=True):
        assert np.ptp(one, axis=0) == pytest.approx(np.ptp(other, axis=0), abs=0.06)
    assert np.abs(np.array(after[0]) - after[1]).max() > 0.2


@pytest.mark.parametrize("mirrored", ["face", "armature"])
def test_a_mesh_scaled_by_minus_one_has_its_faces_outwards(bare_face, tmp_path, mirrored):
    bpy.data.objects.remove(bpy.data.objects["Mien Hair"])
    bare_face.scale.x = -1 if mirrored == "face" else 1
    api.rig(bare_face, LANDMARKS, sets=["visemes"])
    bare_face.parent.scale.x = -1 if mirrored == "armature" else 1
    bare_face["team"] = "red"
    api.export(path := tmp_path / "a.glb")
    assert [own["extras"] for own in gltf_json(path)["nodes"] if "extras" in own] == [
        {"team": "red"}
    ]
    assert in_three(path, [(None, 1)])["volume"] > 0
    assert strayed(path, {(None, 1): all_points(1)}) < 1e-4


@pytest.mark.parametrize("suffix", [".glb", ".fbx"])
def test_a_held_key_and_a_standing_pose_show_with_or_without_a_clip(face, tmp_path, suffix):
    key = face.shape_key_add(name="Plump", from_mix=False)
    for point in key.data:
        point.co.x *= 1.2
    key.value = 0.7
    face.parent.pose.bones["neck"].rotation_euler.x = 0.3
    expected, scripts = {(None, 1): all_points(1)}, {}
    for name, text in (("jaw", JAW), ("brows", BROWS)):
        scripts[name] = api.parse_fml(STILL + text)
        api.bake(scripts[name])
        face.parent.pose.bones["neck"].rotation_euler.x = 0.3
        expected[name, 13] = all_points(13)
    if suffix == ".fbx":  # The reader starts every blend shape at 0.
        del expected[None, 1]
    before = inventory()
    api.export(path := tmp_path / f"a{suffix}", clips=scripts)
    assert inventory() == before
    assert strayed(path, expected) < 0.0005


def test_clips_by_region_add_up_and_bind_to_a_character_exported_before(face, tmp_path):
    api.export(character := tmp_path / "hero.glb", small=True)
    both = api.parse_fml(STILL + f"<par>{JAW}{BROWS}</par>")
    api.bake(api.parse_fml(STILL + "<par><au type='26'/><au type='1'/></par>"))
    expected = {(("mood", "line"), 13): all_points(13)}
    clips = {
        "line": api.parse_fml(STILL + f"<par>{JAW}<hdmv yaw='15'/></par>"),
        "mood": api.parse_fml(STILL + BROWS),
    }
    options = {"regions": ["mouth", "upper"], "additive": True, "animation_only": True}
    made = api.export(lines := tmp_path / "lines.glb", clips=clips, **options)
    assert made.size < 200_000 and strayed(character, expected, lines) < 0.0002
    api.export(other := tmp_path / "other.glb", clips={"both": both}, animation_only=True)
    names = [[*map(target_names, gltf_json(path)["meshes"])] for path in (character, lines, other)]
    assert names[0] == names[1] == names[2]


def test_a_small_file_is_within_a_tenth_of_a_millimetre(face, tmp_path):
    api.bake(
        api.parse_fml(STILL + "<par><expr type='fear'/><fap type='1' value='aa'/></par>"), name="A"
    )
    plain, small = (api.export(tmp_path / f"{own}.glb", small=own) for own in (False, True))
    poses = [in_three(tmp_path / f"{own}.glb", [("A", 13)]) for own in (False, True)]
    assert small.size < 0.8 * plain.size and not poses[1]["issues"]["numErrors"]
    assert np.abs(np.array(poses[0]["poses"]) - poses[1]["poses"]).max() < 1e-4


def test_a_batch_keeps_going_and_lists_its_lines(tmp_path, capfd):
    for name in ("one", "two"):
        wav.write(espeak.speak("Bob, my map", Voice())[0], tmp_path / f"{name}.wav")
        (tmp_path / f"{name}.txt").write_text("Bob, my map")
    (tmp_path / "bad.wav").write_bytes(b"RIFF" + bytes(30))
    given = [tmp_path / f"{name}.wav" for name in ("one", "bad", "gone", "two")]
    out = tmp_path / "out"
    command = [
        "bake",
        *given,
        "-o",
        out / "{name}.csv",
        "--manifest",
        out / "m.json",
        "--only=mouth",
    ]
    assert run(*command) == 2 and not out.exists()
    capfd.readouterr()
    assert run(*command, "--keep-going") == 1
    assert [
        line.split("/")[-1][:4] for line in capfd.readouterr().err.splitlines() if "error" in line
    ] == ["bad.", "gone"]
    assert sorted(path.name for path in out.iterdir()) == ["m.json", "one.csv", "two.csv"]
    columns = (out / "two.csv").read_text().splitlines()[0]
    assert "viseme_PP" in columns and "AU45" not in columns and "head" not in columns
    first = json.loads((out / "m.json").read_text())["clips"][0]
    assert (first["name"], first["sound"], first["text"]) == ("one", "../one.wav", "Bob, my map")
    assert len(first["words"]) == 3 and 0 < first["words"][1]["start"] < first["length"]
    assert (
        run(
            "bake",
            given[0],
            given[3],
            "-o",
            out / "{name}.glb",
            "--animation-only",
            "--manifest",
            out / "m.json",
        )
        == 0
    )
    assert (out / json.loads((out / "m.json").read_text())["clips"][1]["sound"]).parent == out
    assert [clip["name"] for clip in gltf_json(out / "two.glb")["animations"]] == ["two"]


def as_version_1(source, path):
    """Write a 0.x file's humanoid and one of its expressions as VRM 1.0 has them."""
    document, buffer = read_gltf(source)
    old = document["extensions"].pop("VRM")
    node = next(index for index, own in enumerate(document["nodes"]) if own.get("mesh") == 0)
    document["extensions"]["VRMC_vrm"] = {
        "specVersion": "1.0",
        "meta": {"name": "A", "authors": ["B"], "licenseUrl": "https://vrm.dev/licenses/1.0/"},
        "humanoid": {"humanBones": {own["bone"]: {"node": own["node"]} for own in old["humanoid"]["humanBones"]}},
        "expressions": {"preset": {"ou": {"morphTargetBinds": [{"node": node, "index": 7, "weight": 1}]}}},
    }  # fmt: skip
    document["extensionsUsed"] = ["VRMC_vrm", *(set(document["extensionsUsed"]) - {"VRM"})]
    path.write_bytes(as_glb(document, buffer))
    return path


@pytest.mark.parametrize("version", [0, 1])
def test_a_vrm_comes_back_whole_with_perfect_sync(shared, tmp_path, version):
    source = shared / "heads/godette/godette.vrm"
    source = as_version_1(source, tmp_path / "one.vrm") if version else source
    api.open_head(source)
    assert not {"viseme_U", "AU45"} & set(api.adopt())
    api.rig(sets=["arkit"])
    jaw = "jawOpen" if version else "JawOpen"
    expected = {}
    for name, shown in ((jaw, "jawOpen"), ("ou", "uu"), (None, None)):
        for key in (key for keys in bpy.data.shape_keys for key in keys.key_blocks):
            key.value = key.name == shown
        expected[name, 1] = all_points(1)
    warnings = said(api.export, out := tmp_path / "out.vrm")
    assert ("do not allow changing" in warnings) == bool(version)
    before, after = (in_three(path, moments) for path, moments in ((source, []), (out, expected)))
    assert after["issues"]["numErrors"] <= before["issues"]["numErrors"]
    assert len(after["vrm"].pop("expressions")) >= 52 + 17
    assert after["vrm"].items() <= before["vrm"].items()
    shown = np.array(after["poses"])
    assert np.abs(shown[0] - shown[2]).max() > 0.005
    for points, played in zip(expected.values(), shown, strict=True):
        assert np.linalg.norm(played[:, None] - points, axis=2).min(axis=1).max() < 2e-4
    was, now = (read_gltf(path)[0] for path in (source, out))
    for document in (was, now):
        for tables in document["extensions"].values():
            tables.pop("expressions" if version else "blendShapeMaster")
    assert all(was[kind] == now[kind] for kind in ("extensions", "materials", "nodes", "asset"))


def test_only_a_vrm_that_still_fits_is_written_back(face, shared, tmp_path, registered):
    with pytest.raises(api.MienError, match="opened from a VRM"):
        api.export(tmp_path / "a.vrm")
    bpy.data.batch_remove(bpy.data.objects)
    shutil.copy(shared / "heads/crimsom/Crimsom.vrm", source := tmp_path / "in.vrm")
    bpy.ops.mien.import_vrm(filepath=str(source))
    source.write_bytes(source.read_bytes() + b" ")
    with pytest.raises(api.MienError, match="has gone or has changed"):
        api.export(tmp_path / "a.vrm")
    assert not (tmp_path / "a.vrm").exists()


def test_for_unreal_no_two_meshes_share_a_targets_name(shared, tmp_path):
    api.open_head(shared / "heads/valid_black_f1/Black_F_1_Casual.glb")
    api.rig(sets=["facs"])
    api.bake(api.parse_fml(STILL + JAW), name="A")
    api.export(path := tmp_path / "a.glb", engine="unreal")
    names = Counter(name for mesh in gltf_json(path)["meshes"] for name in target_names(mesh))
    assert names == {"AU26": 1} and strayed(path, {("A", 13): all_points(13)}) < 0.0005
    api.export(path, engine="godot")
    assert "webp" not in json.dumps(gltf_json(path)).lower()
    assert strayed(path, {("A", 13): all_points(13)}) < 0.0005


def test_godot_plays_keys_whose_names_had_colons(shared, tmp_path):
    if not (godot := shutil.which("godot3-server")):
        assert not os.environ.get("MIEN_REQUIRE_VALIDATOR")
        pytest.skip("needs Debian's godot3-server")
    line = script(tmp_path, "line", "<fap type='1' value='aa'/>")
    head, out = shared / "heads/crimsom/Crimsom.vrm", tmp_path / "character.glb"
    assert run("bake", line, "--head", head, "--engine", "godot", "-o", out) == 0
    (tmp_path / "project.godot").write_text("config_version=4\n")
    (tmp_path / "export_presets.cfg").write_text(
        '[preset.0]\nname="a"\nplatform="Linux/X11"\nrunnable=true\nexport_filter="all_resources"\n'
        'include_filter=""\nexclude_filter=""\n[preset.0.options]\n'
    )
    shutil.copy(Path(__file__).with_name("play_godot.gd"), tmp_path)
    for arguments in (["--export-pack", "a", "a.pck"], ["-s", "play_godot.gd"]):  # A pack imports.
        done = subprocess.run(
            [godot, *arguments], cwd=tmp_path, capture_output=True, text=True, timeout=120,
            env={**os.environ, "HOME": str(tmp_path)},
        )  # fmt: skip
    weights = json.loads(next(line for line in done.stdout.splitlines() if line.startswith("{")))
    assert [name[-4:] for name, own in weights.items() if own > 0.9] == ["v_aa"]


def test_hand_keys_on_the_head_control_are_no_clip_of_their_own(face, tmp_path):
    api.key({"head_yaw": 10}, 1, api.add_controls(face))
    api.bake(api.parse_fml(STILL + JAW), name="A")
    api.export(path := tmp_path / "a.glb")
    assert [clip["name"] for clip in gltf_json(path)["animations"]] == ["A"]
