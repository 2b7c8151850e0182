"""A character goes in with its own rig and clips, and comes out ready for an engine."""

import json
import os
import random
import shutil
import subprocess
from collections import Counter
from pathlib import Path

import bpy
import numpy as np
import pytest

from addon import api
from addon.audio.speech import espeak
from addon.blender.character.character import Character
from addon.cli import main
from addon.formats import wav
from addon.formats.fbx_document import Document as FbxDocument
from addon.formats.gltf_document import target_names
from addon.model.sound import Voice

from ...expected_warnings import may_warn
from ...scripts import STILL
from .. import edits
from ..outside_reader import all_points, apart, gltf_json, in_three, strayed
from ..probes import LANDMARKS, inventory, said

pytestmark = [pytest.mark.few_keys, may_warn("left and right swapped")]
JAW, BROWS = "<au type='26'/>", "<par><au type='1'/><hdmv yaw='15'/></par>"


def run(*arguments):
    return main([*map(str, arguments)])


def script(folder, name, text):
    (path := folder / f"{name}.fml").write_text(STILL + text)
    return path


@pytest.mark.parametrize("suffix", [".glb", ".fbx"])
@pytest.mark.parametrize("mirrored", ["face", "armature"])
def test_a_mesh_scaled_by_minus_one_has_its_faces_outwards(bare_face, tmp_path, mirrored, suffix):
    bpy.data.objects.remove(bpy.data.objects["Mien Hair"])
    bare_face.scale.x = -1 if mirrored == "face" else 1
    api.rig(bare_face, LANDMARKS, sets=["visemes"])
    bare_face.parent.scale.x = -1 if mirrored == "armature" else 1
    api.export(path := tmp_path / f"a{suffix}")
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
    assert made.size < 200_000
    assert strayed(character, expected, lines) < 0.0002
    api.export(other := tmp_path / "other.glb", clips={"both": both}, animation_only=True)
    names = [[*map(target_names, gltf_json(path)["meshes"])] for path in (character, lines, other)]
    assert names[0] == names[1] == names[2]


def test_a_small_file_is_within_a_tenth_of_a_millimetre(face, tmp_path):
    api.bake(
        api.parse_fml(STILL + "<par><expr type='fear'/><fap type='1' value='aa'/></par>"), name="A"
    )
    plain, small = (api.export(tmp_path / f"{own}.glb", small=own) for own in (False, True))
    poses = [in_three(tmp_path / f"{own}.glb", [("A", 13)]) for own in (False, True)]
    assert small.size < 0.8 * plain.size
    assert not poses[1]["issues"]["numErrors"]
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
    assert run(*command) == 2
    assert not out.exists()
    capfd.readouterr()
    assert run(*command, "--keep-going") == 1
    assert [
        line.split("/")[-1][:4] for line in capfd.readouterr().err.splitlines() if "error" in line
    ] == ["bad.", "gone"]
    assert sorted(path.name for path in out.iterdir()) == ["m.json", "one.csv", "two.csv"]
    columns = (out / "two.csv").read_text().splitlines()[0]
    assert "viseme_PP" in columns
    assert "AU45" not in columns
    assert "head" not in columns
    first = json.loads((out / "m.json").read_text())["clips"][0]
    assert (first["name"], first["sound"], first["text"]) == ("one", "../one.wav", "Bob, my map")
    assert len(first["words"]) == 3
    assert 0 < first["words"][1]["start"] < first["length"]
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


def test_for_unreal_no_two_meshes_share_a_targets_name(shared, tmp_path):
    api.open_head(shared / "heads/valid_black_f1/Black_F_1_Casual.glb")
    api.rig(sets=["facs"])
    api.bake(api.parse_fml(STILL + JAW), name="A")
    api.export(path := tmp_path / "a.glb", engine="unreal")
    names = Counter(name for mesh in gltf_json(path)["meshes"] for name in target_names(mesh))
    assert names == {"AU26": 1}
    assert strayed(path, {("A", 13): all_points(13)}) < 0.0005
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


def test_custom_properties_are_published_only_if_asked_for_or_the_files_own(face, tmp_path):
    face["team"], bpy.context.scene["client"] = "red", "Acme"
    for name, is_asked in (("plain", False), ("asked", True)):
        api.export(tmp_path / f"{name}.glb", custom_properties=is_asked)
    api.open_head(tmp_path / "asked.glb")
    bpy.data.objects["Mien Face"]["rate"] = 500
    api.export(tmp_path / "again.glb")
    extras = [
        [own["extras"] for kind in ("nodes", "scenes") for own in document[kind] if "extras" in own]
        for document in (
            gltf_json(tmp_path / f"{name}.glb") for name in ("plain", "asked", "again")
        )
    ]
    assert extras == [[], [{"team": "red"}], [{"team": "red"}]]


@pytest.mark.parametrize("suffix", [".glb", ".fbx"])
def test_a_mesh_that_a_modifier_sticks_on_the_face_goes_with_it(face, tmp_path, suffix):
    face.modifiers.new("Triangles", "TRIANGULATE")
    face.modifiers.move(1, 0)
    edits.add_a_mole(Character.require(bpy.context.scene), random.Random(0))
    mole = bpy.context.object
    rest = all_points(1)[-8:]
    api.bake(api.parse_fml(STILL + f"<par>{JAW}<hdmv yaw='15'/></par>"), name="A", character=face)
    expected = all_points(13)[-8:]
    assert mole.modifiers[0].is_bound
    assert np.abs(expected - rest).max() > 0.01
    api.export(path := tmp_path / f"a{suffix}", face)
    played = in_three(path, [("A", 13)])["poses"][0]
    assert np.linalg.norm(played[:, None] - expected, axis=2).min(axis=0).max() < 2e-4


@pytest.mark.parametrize("suffix", [".glb", ".fbx"])
def test_props_that_constraints_move_are_there_once_and_move(face, tmp_path, suffix):
    for add in (edits.add_a_pointer, edits.add_an_earring):
        add(Character.require(bpy.context.scene, face), random.Random(0))
    api.bake(api.parse_fml(STILL + BROWS), name="A", character=face)
    api.export(path := tmp_path / f"a{suffix}", face)
    assert b"Earring.001" not in path.read_bytes()
    assert strayed(path, {("A", 13): all_points(13)}) < 5e-4


@pytest.mark.parametrize("suffix", [".glb", ".fbx"])
def test_keys_that_were_mapped_by_hand_are_known_again_in_the_file(face, tmp_path, suffix):
    face.data.shape_keys.key_blocks["AU12_L"].name = "Grin"
    face.parent.data.bones["head"].name = "Kopf"
    api.set_bones(face, head="Kopf")
    api.adopt(face, {"Grin": "AU12_L"})
    api.pose(pose := {"AU12_L": 1, "head_yaw": 20})
    expected = all_points(1)
    api.pose({})
    api.export(path := tmp_path / f"a{suffix}")
    api.open_head(path)
    api.pose(pose)
    assert apart(expected, all_points(1)) < 1e-4


def test_clips_without_meshes_take_the_options_of_the_file_that_they_are_for(face, tmp_path):
    face.shape_key_add(name="face:jawOpen", from_mix=False).data[0].co.z += 0.01
    api.export(hero := tmp_path / "hero.glb", engine="godot", profile="all")
    line, out = script(tmp_path, "line", JAW), tmp_path / "lines.glb"
    assert run("bake", line, "--head", hero, "--animation-only", "-o", out) == 0
    documents = [*map(gltf_json, (hero, out))]
    assert [*map(target_names, documents[0]["meshes"])] == [
        *map(target_names, documents[1]["meshes"])
    ]
    assert documents[1]["asset"]["extras"]["mien_export"]["engine"] == "godot"


def test_a_profile_says_how_far_it_is_from_the_scene(face, tmp_path):
    api.bake(
        api.parse_fml(STILL + "<fap type='1' value='TH'/><fap type='1' value='FF'/>"), name="A"
    )
    moments = [("A", frame) for frame in range(1, bpy.context.scene.frame_end + 1)]
    warnings, poses = [], []
    for profile in ("used", "facs"):
        warnings.append(said(api.export, path := tmp_path / "a.glb", profile=profile))
        poses.append(np.array(in_three(path, moments)["poses"]))
    off = 1000 * np.linalg.norm(poses[0] - poses[1], axis=-1).max()
    assert not warnings[0]
    assert float(warnings[1].split(" mm")[0].split()[-1]) == pytest.approx(off, abs=0.2)


def test_a_changed_frame_rate_is_refused_and_an_action_keeps_its_own(face, tmp_path):
    action = api.bake(api.parse_fml(STILL + "<au type='26' duration='1s'/>"), name="A")
    action.use_fake_user = True  # So it is the user's, and cannot just be baked again.
    bpy.context.scene.render.fps = 60
    for write, name in (
        (api.export, "a.glb"),
        (api.save_fap, "a.fap"),
        (api.render_video, "a.mp4"),
    ):
        with pytest.raises(api.MienError, match="baked at 24 frames a second"):
            write(tmp_path / name)
    assert not [*tmp_path.iterdir()]
    api.export(path := tmp_path / "a.glb", clips=[action])
    assert in_three(path, [])["clips"] == {"A": pytest.approx(1)}


@pytest.mark.parametrize("suffix", [".glb", ".fbx"])
def test_exporting_again_replaces_the_sound_or_takes_it_away(face, tmp_path, suffix):
    path, sounds = tmp_path / f"hero{suffix}", []
    for text in ("One", "Two"):
        assert not said(api.export, path, clips={"line": api.say(text)})
        sounds.append((tmp_path / "hero.line.wav").read_bytes())
        assert len([*tmp_path.iterdir()]) == 2
    assert sounds[0] != sounds[1]
    api.export(path, clips={"line": api.parse_fml(JAW)})
    assert [*tmp_path.iterdir()] == [path]


def test_clips_keep_names_that_blender_would_change(face, tmp_path):
    names = ["x" * 80 + "é1", "x" * 80 + "é2", "0 a", "NlaTrack", "a/b", "a?b"]
    for suffix in (".glb", ".fbx"):
        api.export(path := tmp_path / f"a{suffix}", clips=dict.fromkeys(names, api.parse_fml(JAW)))
        assert sorted(in_three(path, [])["clips"]) == sorted(names)
    with pytest.raises(api.MienError, match="need the name 'rest'"):
        api.export(path, clips={"rest": api.parse_fml(JAW)}, additive=True)


def test_a_batch_names_no_clip_rest_and_writes_over_nothing_that_it_reads(tmp_path, capfd):
    wav.write(espeak.speak("Bob", Voice())[0], tmp_path / "rest.wav")
    (words := tmp_path / "rest.txt").write_text("Bob")
    assert run("bake", tmp_path / "*.wav", "-o", tmp_path / "out.csv", "--manifest", words) == 2
    assert "also an input" in capfd.readouterr().err
    out, manifest = tmp_path / "out.glb", tmp_path / "out.json"
    assert (
        run(
            "bake",
            tmp_path / "*.wav",
            "--additive",
            "--animation-only",
            "-o",
            out,
            "--manifest",
            manifest,
        )
        == 0
    )
    assert [clip["name"] for clip in gltf_json(out)["animations"]] == ["rest_2", "rest"]
    assert [clip["name"] for clip in json.loads(manifest.read_text())["clips"]] == ["rest_2"]


def test_fbx_shapes_have_normals_and_it_cannot_be_small(face, tmp_path):
    with pytest.raises(api.MienError, match="can be made small"):
        api.export(path := tmp_path / "a.fbx", small=True)
    api.bake(api.parse_fml(STILL + JAW))
    api.export(path)
    (shape,) = (own for own in FbxDocument(path)._all(b"Geometry") if own.props[2] == b"Shape")
    normals = next(own.props[0] for own in shape.elems if own.id == b"Normals")
    assert np.abs(normals).max() > 0.1


def test_webp_is_written_as_png_unless_the_file_is_to_be_small(shared, tmp_path):
    api.open_head(shared / "heads/more/cs_et.glb")
    face = next(obj for obj in bpy.data.objects if obj.type == "MESH")
    for name in ("Basis", "jawOpen"):
        face.shape_key_add(name=name, from_mix=False).data[0].co.z += name != "Basis"
    kinds = []
    for options in ({}, {"small": True, "engine": "unity"}, {"small": True}):
        api.export(path := tmp_path / "a.glb", face, **options)
        kinds.append({image["mimeType"] for image in gltf_json(path)["images"]})
    assert kinds == [{"image/png"}, {"image/png"}, {"image/webp"}]
