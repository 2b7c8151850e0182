"""Faces that are only painted on a coarse mesh, muzzles, and things that are no face."""

import bpy
import numpy as np
import pytest
from mathutils import Matrix, Vector

from addon import api
from addon.blender.common import materials, meshes
from addon.blender.io import open_save
from addon.blender.rig import build, builtin_head
from addon.blender.rig.head_finding import find_head
from addon.maths import lengths, transformed
from addon.rigging.anatomy.fit import template_openings
from addon.rigging.anatomy.template import template
from addon.rigging.detection import finder
from addon.rigging.geometry.surface import Surface
from addon.rigging.geometry.views import front_view
from tools.finder.heads import open_head

from ...expected_warnings import ROUGH_HEAD, may_warn
from ..probes import Probe, said, vertices

pytestmark = may_warn(*ROUGH_HEAD)

GOAT = {  # These are model-labelled.
    "9.3": (-5.19, -0.58, 0.66), "8.1": (-5.14, -0.58, -0.31), "8.2": (-3.95, -0.55, -1.5),
    "8.3": (-2.87, -2.44, -0.26), "3.1": (-0.59, -3.57, 4.01), "3.3": (-0.61, -3.69, 2.96),
    "left_eye": (-0.6, -3.63, 3.5), "right_eye": (-0.6, 2.45, 3.5), "mouth": (-4.88, -0.58, -0.78),
}  # fmt: skip
PAINT_DROP = 5.0


def failed_checks(face):
    return {own.check for own in api.check_rig(face) if own.passed is False}


def apply(kind, **settings):
    modifier = bpy.context.object.modifiers.new(kind, kind)
    for name, value in settings.items():
        setattr(modifier, name, value)
    bpy.ops.object.modifier_apply(modifier=modifier.name)


@pytest.fixture
def painted_face():
    """A coarse cast of the built-in head in millimetres, with its picture painted a little low."""
    open_save.new_scene()
    objects = builtin_head.add(bpy.context.collection)[:1]
    found = build.HeadSelection(objects, dict(template().landmarks))
    geometry = meshes.geometry(objects)
    head = Surface(transformed(found.head.placement.to_face, geometry.points), geometry.triangles)
    centre, width = np.array([0, 0, -20.0]), 260
    colours = front_view(head, materials.appearance(objects), centre, width, 400).colours
    open_save.new_scene()
    mesh = bpy.data.meshes.new("Cast")
    x, z = np.linspace(-70, 70, 71), np.linspace(-112, 70, 92)
    places = head.bvh.from_the_front(x, z)
    is_face, number = places[..., 1] < 60, np.arange(places[..., 0].size).reshape(len(x), -1)
    quads = np.stack([number[:-1, :-1], number[1:, :-1], number[1:, 1:], number[:-1, 1:]], -1)
    quads = quads[is_face.ravel()[quads].all(axis=-1)]
    used, quads = np.unique(quads, return_inverse=True)
    mesh.from_pydata(places.reshape(-1, 3)[used].tolist(), [], quads.reshape(-1, 4).tolist())
    face = bpy.data.objects.new("Cast", mesh)
    bpy.context.collection.objects.link(face)
    bpy.context.view_layer.objects.active = face
    apply("DECIMATE", ratio=0.05, use_symmetry=True)
    corners = meshes.rest_points(face)[[loop.vertex_index for loop in face.data.loops]]
    uvs = (corners - centre + [0, 0, PAINT_DROP])[:, ::2] / width + 0.5
    face.data.uv_layers.new().uv.foreach_set("vector", uvs.ravel())
    image = bpy.data.images.new("Paint", 400, 400)
    image.pixels = np.insert(colours[::-1], 3, 1, axis=2).ravel().tolist()
    material = bpy.data.materials.new("Paint")
    if material.node_tree is None:
        material.use_nodes = True
    nodes = material.node_tree.nodes
    (texture := nodes.new("ShaderNodeTexImage")).image = image
    material.node_tree.links.new(texture.outputs[0], nodes["Principled BSDF"].inputs[0])
    face.data.materials.append(material)
    return face


def painted_height(name):
    return template().position(name)[2] - PAINT_DROP


def test_a_coarse_lid_shuts_and_the_check_sees_one_that_does_not(painted_face):
    assert "Add Geometry" in said(api.rig, painted_face, sets=["facs"])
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
    api.rig(painted_face, sets=["facs"], add_geometry=True)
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
    api.rig(painted_face, clicks=clicks, sets=["facs"])
    api.rig(painted_face, sets=["facs"], add_geometry=True)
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
