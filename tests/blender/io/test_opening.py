"""Opening a head and saving a scene lose nothing."""

import re
import shutil

import bpy
import numpy as np
import pytest
import zstandard

from addon import api
from addon.blender.character.character import Character
from addon.blender.common import meshes
from addon.blender.io import open_save
from addon.cli import main

from ..outside_reader import in_three
from ..probes import inventory, said, vertices

pytestmark = pytest.mark.few_keys
NO_MESH = '{"asset": {"version": "2.0"}, "scenes": [{"nodes": [0]}], "nodes": [{"name": "A"}]}'


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.glb", "glTF and then nothing"),
        ("a.gltf", NO_MESH),
        ("a.vrm", "{}"),
        ("a.fbx", "Kaydara"),
        ("a.obj", "v 0 0 0"),
        ("a.stl", "solid"),
        ("a.png", "no picture"),
        ("a.blend", "BLENDER-v402 and then nothing"),
    ],
)
def test_a_file_that_cannot_be_used_leaves_the_open_scene(face, tmp_path, name, content):
    (path := tmp_path / name).write_text(content)
    before = inventory()
    with pytest.raises(api.MienError, match=name):
        api.open_head(path)
    assert inventory() == before
    assert face.name == "Mien Face"


def test_so_does_a_blend_file_without_a_mesh_or_cut_short(saved_heads, tmp_path):
    open_save.new_scene()
    api.save_blend(empty := tmp_path / "empty.blend")
    whole = saved_heads("few keys").read_bytes()
    (cut := tmp_path / "cut.blend").write_bytes(whole[: len(whole) // 2])
    api.open_head(saved_heads("few keys"))
    before = inventory()
    for path in (empty, cut):
        with pytest.raises(api.MienError, match=path.name):
            api.open_head(path)
        assert inventory() == before


@pytest.mark.parametrize("suffix", [".stl", ".ply", ".usdz", ".abc"])
def test_every_mesh_format_of_blenders_opens(tmp_path, suffix):
    open_save.new_scene()
    bpy.ops.mesh.primitive_monkey_add()
    size, path = bpy.context.object.dimensions[:], tmp_path / f"head{suffix}"
    name = {".usdz": "usd", ".abc": "alembic"}.get(suffix, suffix[1:])
    getattr(bpy.ops.wm, f"{name}_export")(filepath=str(path))
    api.open_head(path)
    (head,) = (obj for obj in bpy.context.scene.objects if obj.type == "MESH")
    assert sorted(head.dimensions) == pytest.approx(sorted(size), abs=1e-4)


def test_saving_over_a_file_keeps_blenders_backup(face, tmp_path):
    api.save_blend(path := tmp_path / "shot.blend")
    first, face.name = path.read_bytes(), "Changed"
    api.save_blend(path)
    assert path.with_suffix(".blend1").read_bytes() == first != path.read_bytes()


@pytest.mark.parametrize("suffix", [None, ".gltf", ".fbx", ".obj", ".blend", ".png"])
def test_a_saved_file_names_no_folder_that_it_was_made_from(face, shared, tmp_path, suffix):
    (folder := tmp_path / "Private Folder With A Long Name").mkdir()
    (script := folder / "a.fml").write_text("<talk>Hello.</talk>")
    sound = shutil.copy(shared / "samples/speech/arctic_a0009.wav", folder)
    head = folder / f"head{suffix}"
    for image in bpy.data.images:
        (file := folder / image.name).write_bytes(image.packed_file.data)
        image.unpack(method="REMOVE")
        image.filepath = str(file)
    if suffix == ".obj":
        bpy.ops.wm.obj_export(filepath=str(head))
    elif suffix == ".png":
        api.render_frames(folder / "head#.png", frames=[1])
        head = folder / "head1.png"
    elif suffix:
        (api.save_blend if suffix == ".blend" else api.export)(head)
    heads, out = ["--head", str(head)] if suffix else [], tmp_path / "a.blend"
    assert main(["bake", str(script), sound, *heads, "-o", str(out)]) == 0
    with zstandard.open(out) as file:
        saved = file.read()
    assert not re.findall(rb"(?:A Long Name|rigs/built)[ -~]*", saved)
    api.open_head(out)
    assert all(image.size[0] for image in bpy.data.images if image.source == "FILE")


@pytest.mark.parametrize("suffix", [".blend", ".glb", ".fbx"])
def test_a_texture_that_has_been_lost_is_refused(face, tmp_path, capfd, suffix):
    image = bpy.data.images.new("Skin", 4, 4)
    image.source, image.filepath = "FILE", str(tmp_path / "gone.png")
    nodes = face.data.materials[0].node_tree.nodes
    next(node for node in nodes if node.type == "TEX_IMAGE").image = image
    (script := tmp_path / "a.fml").write_text("<au type='26'/>")
    api.save_blend(head := tmp_path / "head.blend")
    out = tmp_path / f"out{suffix}"
    assert main(["bake", str(script), "--head", str(head), "-o", str(out)]) == 2
    assert "gone.png: this texture is missing" in capfd.readouterr().err
    assert not out.exists()


def test_textures_that_never_came_with_a_character_are_no_loss(shared, tmp_path):
    api.open_head(shared / "heads/rocketbox/rocketbox_f02.fbx")
    out = tmp_path / "a.glb"
    assert "came without" in said(api.export, out)
    report = in_three(out, [(None, 1)])
    assert np.ptp(report["poses"][0][:, 2]) == pytest.approx(1.75, abs=0.1)
    assert not any(material["picture"] for material in report["materials"].values())


def test_meshopt_opens_as_its_unpacked_twin_does(shared):
    sizes = []
    for name in ("vroid.glb", "vroid_meshopt.glb"):
        api.open_head(shared / "heads" / "vroid" / name)
        face = Character.require(bpy.context.scene).face
        sizes.append(
            [len(face.data.polygons), len(meshes.key_blocks(face)), *np.ptp(vertices(face), axis=0)]
        )
    assert sizes[0] == pytest.approx(sizes[1], abs=1e-3)


def test_an_fbx_with_a_light_opens(tmp_path):
    open_save.new_scene()
    bpy.ops.mesh.primitive_monkey_add()
    bpy.ops.object.light_add()
    bpy.ops.export_scene.fbx(filepath=str(tmp_path / "a.fbx"))
    api.open_head(tmp_path / "a.fbx")
    assert sorted(obj.type for obj in bpy.data.objects) == ["LIGHT", "MESH"]
