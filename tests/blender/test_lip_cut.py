import bpy

# isort: split
import bmesh
import numpy as np
import pytest

from addon.blender.common import meshes
from addon.blender.io import open_save
from addon.blender.rig import lip_cut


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
