"""Wrinkles show where their action units pull, in a render, and leave nothing behind."""

import bpy
import numpy as np
import pytest
from PIL import Image

from addon import api
from addon.blender.common import materials
from addon.blender.rig import wrinkles

from ..probes import select


def depths(face):
    shown = face.evaluated_get(bpy.context.evaluated_depsgraph_get())
    return np.array([shown[f"Mien wrinkles {side}"][:] for side in ("left", "right")])


def test_each_unit_deepens_its_own_wrinkles_on_its_own_side(face):
    assert not depths(face).any()
    for unit, kind in (("AU02", 0), ("AU04", 1), ("AU06", 2), ("AU09", 3)):
        api.pose({f"{unit}_L": 1}, face)
        assert np.argwhere(depths(face) > 0.3).tolist() == [[0, kind]]
    assert all(curve.driver.is_simple_expression for curve in face.animation_data.drivers)


def test_a_copy_wrinkles_by_itself(face):
    select(*face.parent.children, face.parent, face)
    bpy.ops.object.duplicate()
    copy = bpy.context.object
    api.pose({"AU04": 1}, copy)
    assert depths(copy)[:, 1] == pytest.approx(1)
    assert not depths(face).any()


def test_raised_brows_line_the_forehead_in_cycles(face, tmp_path):
    scene = bpy.context.scene
    bpy.ops.object.camera_add(location=(0, -1, 0.21), rotation=(np.pi / 2, 0, 0))
    scene.camera = bpy.context.object
    scene.camera.data.type, scene.camera.data.ortho_scale = "ORTHO", 0.03
    bpy.ops.object.light_add(type="SUN", rotation=(0.7, 0, 0))
    scene.render.engine, scene.cycles.samples, scene.cycles.use_denoising = "CYCLES", 4, False
    scene.render.resolution_x = scene.render.resolution_y = 48
    scene.render.filepath = str(tmp_path / "forehead.png")

    def lines():
        bpy.ops.render.render(write_still=True)
        rows = np.array(Image.open(scene.render.filepath).convert("L"), float).mean(axis=1)
        return np.abs(np.diff(rows)).mean()

    smooth = lines()
    api.pose({"AU01": 1, "AU02": 1}, face)
    assert (wrinkled := lines()) > 3 * smooth
    api.set_wrinkles(face, on=False)
    assert lines() < wrinkled / 3


def test_they_go_through_a_normal_map_and_the_button_takes_them_off_again(registered, face):
    api.set_wrinkles(face, on=False)
    skin = face.data.materials["Mien Skin"]
    normal, own = (
        materials.principled(skin).inputs["Normal"],
        skin.node_tree.nodes.new("ShaderNodeNormalMap"),
    )
    skin.node_tree.links.new(own.outputs[0], normal)
    before = skin.node_tree.nodes.keys(), bpy.data.images.keys(), face.data.attributes.keys()
    select(face)
    bpy.ops.mien.wrinkles()
    assert wrinkles.are_on(face)
    assert own in [*materials.upstream(normal)][1:]
    bpy.ops.mien.wrinkles()
    assert [*materials.upstream(normal)] == [own]
    assert (
        skin.node_tree.nodes.keys(),
        bpy.data.images.keys(),
        face.data.attributes.keys(),
    ) == before
    assert not bpy.data.node_groups


def test_a_face_without_a_material_is_refused(face):
    api.set_wrinkles(face, on=False)
    face.data.materials.clear()
    with pytest.raises(api.MienError, match="Principled"):
        api.set_wrinkles(face)
    assert not wrinkles.are_on(face)
