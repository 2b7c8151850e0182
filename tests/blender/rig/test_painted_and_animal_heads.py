"""Faces that are only painted on a coarse mesh, muzzles, and things that are no face."""

import bpy
import numpy as np
import pytest
from mathutils import Matrix, Vector

from addon import api
from addon.blender.common import meshes
from addon.blender.io import open_save
from addon.blender.rig.head_finding import find_head
from addon.maths import lengths, transformed
from addon.rigging.anatomy.fit import template_openings
from addon.rigging.anatomy.template import template
from addon.rigging.detection import finder
from addon.rigging.geometry.surface import Surface
from tools.finder.heads import open_head

from ...expected_warnings import ROUGH_HEAD, may_warn
from ..probes import Probe, said, vertices
from .casts import PAINT_DROP, apply, painted_cast

pytestmark = may_warn(*ROUGH_HEAD)

GOAT = {  # These are model-labelled.
    "9.3": (-5.19, -0.58, 0.66), "8.1": (-5.14, -0.58, -0.31), "8.2": (-3.95, -0.55, -1.5),
    "8.3": (-2.87, -2.44, -0.26), "3.1": (-0.59, -3.57, 4.01), "3.3": (-0.61, -3.69, 2.96),
    "left_eye": (-0.6, -3.63, 3.5), "right_eye": (-0.6, 2.45, 3.5), "mouth": (-4.88, -0.58, -0.78),
}  # fmt: skip


def failed_checks(face):
    return {own.check for own in api.check_rig(face) if own.passed is False}


@pytest.fixture
def painted_face():
    return painted_cast()


def painted_height(name):
    return template().position(name)[2] - PAINT_DROP


def test_a_coarse_lid_shuts_and_the_check_sees_one_that_does_not(painted_face):
    assert "Keep Mesh" in said(api.rig, painted_face, sets=["facs"], keep_mesh=True)
    probe = Probe(painted_face)
    lids = [probe.vertex["3.1"], probe.vertex["3.3"]]
    gap = np.ptp(probe.posed({"AU45_L": 1})[lids, 2])
    assert gap < 0.3 * np.ptp(probe.rest[lids, 2])
    assert "lid gap" not in failed_checks(painted_face)
    key = meshes.key_blocks(painted_face)["AU45_L"]
    half_shut = meshes.rest_points(painted_face) + 0.4 * meshes.key_offsets(key)
    key.points.foreach_set("co", half_shut.ravel())
    assert "lid gap" in failed_checks(painted_face)


def test_added_edges_run_along_the_paint_and_not_the_shape(painted_face):
    api.rig(painted_face, sets=["facs"])
    points, rest = api.feature_points(painted_face), meshes.rest_points(painted_face)
    for names in (("3.1", "3.3"), ("3.2", "3.4"), ("2.2", "2.3")):
        found = rest[[points[name].vertex for name in names], 2].mean()
        assert found == pytest.approx(np.mean([*map(painted_height, names)]), abs=2)
    head = find_head(painted_face, None).head
    line = head.skin.points[head.lips.upper.vertices]
    smooth = np.polyval(np.polyfit(line[:, 0], line[:, 2], 4), line[:, 0])
    assert len(line) > 12
    assert np.abs(line[:, 2] - smooth).mean() < 0.25


def test_clicks_on_paint_serve_for_geometry_that_is_added_later(painted_face, monkeypatch):
    monkeypatch.setattr(finder, "faces", lambda clues: ())  # It is not found without them.
    cast = meshes.geometry([painted_face])
    bvh, clicks = Surface(cast.points, cast.triangles).bvh, {}
    for name, opening in (("left_eye", "eye.L"), ("right_eye", "eye.R"), ("mouth", "mouth")):
        x, _, z = template_openings()[opening].middle
        clicks[name] = bvh.place([x, -99, z - PAINT_DROP], (0, 1, 0))
    api.rig(painted_face, clicks=clicks, sets=["facs"], keep_mesh=True)
    api.rig(painted_face, sets=["facs"])
    points, rest = api.feature_points(painted_face), meshes.rest_points(painted_face)
    found = rest[[points[name].vertex for name in ("3.1", "3.3")], 2].mean()
    assert found == pytest.approx(np.mean([*map(painted_height, ("3.1", "3.3"))]), abs=2)


def goat(length, to_world):
    """Return the goat with a muzzle of this length, and its labelled places."""
    open_head("goat")
    (face,) = bpy.data.objects
    points, places = meshes.world_points(face), np.array([*GOAT.values()])
    for own in (points, places):
        own[:, 0] += (length - 1) * np.minimum(own[:, 0] + 1.5, 0)
    face.matrix_world = to_world
    face.data.vertices.foreach_set("co", points.ravel())
    return face, dict(zip(GOAT, transformed(np.array(to_world), places), strict=True))


@pytest.mark.parametrize(
    ("length", "degrees", "scale", "has_eyeballs"), [(1.4, 140, 0.03, False), (1.0, -65, 20, True)]
)
def test_a_muzzle_is_found_at_any_size_and_heading(shared, length, degrees, scale, has_eyeballs):
    to_world = Matrix.Rotation(np.radians(degrees), 4, "Z") @ Matrix.Scale(scale, 4)
    face, labels = goat(length, to_world)
    for side in (-0.6 - 2.7, -0.6 + 2.7) if has_eyeballs else ():
        place = to_world @ Vector([-0.5, side, 3.5])
        bpy.ops.mesh.primitive_uv_sphere_add(radius=0.8 * scale, location=place)
    bpy.context.view_layer.update()
    points = api.feature_points(face := api.rig(face, sets=["visemes"]))
    for name in ("9.3", "8.1", "8.2", "3.1", "3.3", "8.3"):
        found = np.array(points[name].position)
        assert lengths(found - labels[name]) < 0.9 * scale, name  # Its eyes are 6 apart.


@pytest.mark.parametrize(("length", "is_clicked"), [(1.0, False), (1.7, True)])
def test_a_muzzles_jaw_swings_down_and_leaves_its_upper_lip(shared, length, is_clicked):
    face, clicks = goat(length, Matrix())
    api.rig(face, clicks=clicks if is_clicked else None, sets=["facs"])
    rest = vertices(face)
    api.pose({"AU27": 0.8})
    moves = vertices(face) - rest
    nose, upper, lower = (
        moves[lengths(rest - clicks[name]).argmin()] for name in ("9.3", "8.1", "8.2")
    )
    assert lower[2] < -1.2
    assert lower[0] > 0
    assert max(lengths(nose), lengths(upper)) < 0.15 * lengths(lower)

    probe = Probe(face)
    overhang = probe.rest[:, 1] < probe.rest[probe.vertex["2.2"], 1] - 1
    assert lengths(moves[overhang]).max() < lengths(lower) / 3  # Else the lip grows fangs.
    left, right = probe.rest[[probe.vertex["2.6"], probe.vertex["2.7"]]]
    assert abs(left[2] - right[2]) < 3
    assert probe.moves({"AU01": 1, "AU02": 1})[:, 2].max() < 12  # Its eyes are tall.


def test_round_ears_are_not_taken_for_eyes():
    open_save.new_scene()
    for place, radius in (((0, 0, 0), 1), ((0, 0.1, -1.9), 1.25)):
        bpy.ops.mesh.primitive_uv_sphere_add(radius=radius, location=place)
    bpy.ops.object.select_all(action="SELECT")
    bpy.ops.object.join()
    apply("REMESH", voxel_size=0.05)
    for side in (-1, 1):
        bpy.ops.mesh.primitive_uv_sphere_add(radius=0.3, location=(0.8 * side, 0, 0.85))
    bpy.context.view_layer.objects.active = None
    bpy.ops.object.select_all(action="DESELECT")
    with pytest.raises(api.NoFaceError):
        api.rig(sets=["facs"])
