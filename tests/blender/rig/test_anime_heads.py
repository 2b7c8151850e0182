"""A VRoid character: flat irises on deep joints, cut-out lashes, and several textures."""

import bpy
import numpy as np
import pytest
from PIL import Image

from addon import api
from addon.blender.common import meshes
from addon.blender.render.gl_probe import has_gl
from addon.model.faps import RADIANS_PER_UNIT
from addon.rigging.geometry.bvh import SurfaceBVH
from tools.finder.heads import open_head

from ...expected_warnings import may_warn
from ..probes import in_face_space, vertices, with_material

pytestmark = may_warn("kept your own keys")

needs_gl = pytest.mark.skipif(not has_gl(), reason="Workbench needs OpenGL")


@pytest.fixture
def vroid(shared):
    open_head("vroid")
    return bpy.data.objects["Face"]


def iris_shown(face, pose):
    """How many rays from the front meet an iris before they meet the skin or the white."""
    api.pose(pose, face)
    points = in_face_space(face, face)
    triangles = meshes.triangles(face)
    triangles = triangles[np.isin(triangles[:, 0], with_material(face, "Iris", "White", "SKIN"))]
    x, z = (own.ravel() for own in np.mgrid[-70:70, -30:30])
    met, _ = SurfaceBVH(points, triangles).cast_back(np.column_stack([x, 0 * x - 300, z]))
    return np.isin(triangles[met[met >= 0], 0], with_material(face, "Iris")).sum()


def test_no_generated_shape_of_an_open_eye_hides_the_iris(vroid):
    api.rig(vroid, sets=["facs", "arkit"], overwrite=True)
    at_rest = iris_shown(vroid, {})
    assert at_rest > 500
    assert iris_shown(vroid, {"AU05": 1}) >= at_rest
    for name in ("eyeWide", "eyeLookUp", "eyeLookDown", "eyeLookIn", "eyeLookOut"):
        assert iris_shown(vroid, {name: 1}) > 0.6 * at_rest, name


@pytest.mark.parametrize("has_controls", [False, True])
def test_the_irises_look_about_and_stay_in_their_eyes(vroid, has_controls):
    if has_controls:
        api.add_controls(vroid)
    at_rest, iris = iris_shown(vroid, {}), with_material(vroid, "Iris")
    rest = vertices(vroid)[iris]
    for pose in ({"gaze_yaw": 30}, {"gaze_yaw": -30}, {"gaze_pitch": 20}):
        assert iris_shown(vroid, pose) > 0.7 * at_rest, pose
        assert np.linalg.norm(vertices(vroid)[iris] - rest, axis=1).mean() > 0.002


@pytest.mark.parametrize("adds_missing", [False, True])
def test_surprise_opens_the_mouth_although_its_jaw_key_is_empty(vroid, adds_missing):
    assert not meshes.key_offsets(meshes.key_blocks(vroid)["jawOpen"]).any()
    if adds_missing:
        api.rig(vroid, sets=["facs"], only_missing=True)
    rest = vertices(vroid)
    api.pose({"AU26": 1}, vroid)
    assert (rest - vertices(vroid))[:, 2].max() > 0.005


def test_a_saved_gaze_is_the_angle_that_was_asked_for(vroid, tmp_path):
    api.bake(api.parse_fml("<gaze type='yaw' value='20' duration='1s'/>"))
    api.save_fap(tmp_path / "look.fap")
    turns = api.perform(api.read(tmp_path / "look.fap")).channels["FAP23"]
    assert np.degrees(turns.max() * RADIANS_PER_UNIT) == pytest.approx(20, abs=3)


def test_its_own_keys_give_the_face_its_size(vroid):
    points = in_face_space(vroid, vroid)
    irises = points[with_material(vroid, "Iris")]
    assert 25 < np.abs(irises[:, 0]).mean() < 40
    assert np.abs(irises[:, 1:].mean(axis=0)).max() < 20


def preview(folder):
    api.contact_sheet(folder / "sheet.png", poses={"": {}}, size=128)
    return np.array(Image.open(folder / "sheet.png").convert("RGB"), int)


@needs_gl
def test_a_preview_has_fair_hair_and_cut_out_brows_and_changes_no_material(vroid, tmp_path):
    def settings():
        nodes = (node for own in bpy.data.materials for node in own.node_tree.nodes)
        return [own.alpha_mode for own in bpy.data.images if own.source == "FILE"], [
            node.show_texture for node in nodes
        ]

    api.rig(vroid, sets=["visemes"])
    before, red = settings(), preview(tmp_path)[..., 0]
    assert red[2:20, 35:93].mean() > 110, "the hair has its colour texture"
    assert (red[30:42, 35:93] < 50).mean() < 0.05, "the brows are no black cards"
    assert settings() == before


@needs_gl
def test_missing_textures_do_not_make_a_preview_magenta(shared, tmp_path):
    open_head("rocketbox")
    red, green, _ = preview(tmp_path)[50:80, 50:80].mean(axis=(0, 1))
    assert green > 0.7 * red
