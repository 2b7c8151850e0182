import bpy

# isort: split
import bmesh
import numpy as np
import pytest

from addon import api
from addon.blender.common import meshes
from addon.blender.io import open_save
from addon.blender.rig import lip_cut
from addon.blender.rig.head_finding import find_head
from tools.finder.heads import open_head

from ...expected_warnings import ROUGH_HEAD, may_warn
from ..probes import Probe, with_material

pytestmark = may_warn(*ROUGH_HEAD)


def cut_grid(cells, rows):
    """Cut a grid from side to side through these rows. Returns it, and the cut's heights."""
    open_save.new_scene()
    bpy.ops.mesh.primitive_grid_add(x_subdivisions=cells, y_subdivisions=cells, size=2)
    grid = bpy.context.object
    grid.shape_key_add(name="Basis")
    for point in grid.shape_key_add(name="Own").data:
        point.co.z += 1
    editable = bmesh.new()
    editable.from_mesh(grid.data)
    every = list(editable.verts)
    way = [every[row * (cells + 1) + column] for column, row in enumerate(rows, 1)]
    edges = lip_cut.cut(editable, way)
    assert len(edges) == 2 * (len(rows) - 1)
    editable.to_mesh(grid.data)
    return grid, np.array([vertex.co.y for vertex in way])


def test_a_zigzag_cut_is_smoothed_and_neither_the_texture_nor_a_key_shifts():
    grid, heights = cut_grid(30, [15, 16] * 14)
    assert np.abs(np.diff(heights[3:-3])).max() < 0.2 * 2 / 30
    points = meshes.rest_points(grid)
    uvs = np.array([loop.uv for loop in grid.data.uv_layers[0].data])
    at_loops = points[[loop.vertex_index for loop in grid.data.loops], :2]
    assert uvs == pytest.approx((at_loops + 1) / 2, abs=1e-4)
    offsets = meshes.key_offsets(meshes.key_blocks(grid)["Own"])
    assert np.abs(offsets - [0, 0, 1]).max() < 1e-5


def test_a_coarse_smile_keeps_its_curve():
    _, heights = cut_grid(6, [4, 3, 3, 3, 4])
    assert heights[0] - heights[2] > 0.85 * 2 / 6


def outer_area(face):
    """This is the area of all but the lining, in the mesh's own units."""
    is_lining = ["Mien" in slot.name for slot in face.material_slots]
    return sum(own.area for own in face.data.polygons if not is_lining[own.material_index])


@pytest.mark.slow
def test_a_real_coarse_upper_lip_is_not_taken_for_the_lining(shared):
    open_head("coarse_head")
    face = api.rig(sets=["visemes"])
    head = find_head(face, None).head
    above_the_lip = head.lips.middle + [5, -99, 12], (0, 1, 0)
    before = head.skin.bvh.place(*above_the_lip)
    api.fix_mouth()
    assert find_head(face, None).head.skin.bvh.place(*above_the_lip) == pytest.approx(before, abs=1)


@pytest.mark.slow
def test_a_real_cartoons_lips_part_cleanly_and_its_stuck_on_eyes_are_no_lining(shared):
    open_head("kaykit_rogue")
    face = api.rig(sets=["visemes"], add_geometry=True, controls=False)
    api.fix_mouth()
    probe, lining = Probe(face), with_material(face, "Mien")
    rim = np.intersect1d(lining, with_material(face, face.material_slots[0].name))
    rim = rim[np.abs(probe.rest[rim, 0]) < 0.3 * np.ptp(probe.rest[rim, 0])]
    drops = -probe.moves({"viseme_aa": 1})[rim[np.argsort(probe.rest[rim, 0])], 2]
    assert (np.ptp(drops.reshape(-1, 2), axis=1) > 0.6 * drops.max()).all()
    before = outer_area(face)
    bpy.data.objects.remove(bpy.data.objects["Mien Teeth"])
    api.rig(face, sets=["visemes"])
    api.fix_mouth()
    assert outer_area(face) == pytest.approx(before, rel=0.001)


@pytest.mark.slow
def test_real_uneven_lips_that_touch_do_not_trade_their_motion(shared):
    open_head("smplx_neutral")
    (face,) = bpy.data.objects
    bpy.context.view_layer.objects.active = face
    face.modifiers.new("Fewer", "DECIMATE").ratio = 0.6
    bpy.ops.object.modifier_apply(modifier="Fewer")
    probe, head = Probe(api.rig(sets=["facs"])), find_head(face, None).head
    drops = -probe.moves({"AU27": 1})[head.placement.skin_sources, 2]
    in_middle = (head.lips.distance < 3) & (np.abs(head.skin.points[:, 0]) < 8)
    upper, lower = (drops[in_middle & (head.fit.sides == side)] for side in (1, -1))
    assert upper.max() < 0.3 * lower.min()
