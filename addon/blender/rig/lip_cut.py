"""Cuts sealed lips apart along a smooth line."""

import bpy  # noqa: F401

# isort: split
from itertools import chain, pairwise

import bmesh
import numpy as np
from bmesh.types import BMEdge, BMesh, BMVert
from mathutils import Vector
from mathutils.bvhtree import BVHTree
from mathutils.geometry import intersect_point_line
from mathutils.interpolate import poly_3d_calc

_PASSES = 4
# In a pass, a vertex slides at most this part of its shortest edge, so that no face folds.
_MAX_EDGE_SHARE = 0.45
# It also slides at most this part of the mouth's width, so that a coarse mouth keeps its curve.
_MAX_WIDTH_SHARE = 0.01


def cut(editable: BMesh, way: list[BMVert]) -> set[BMEdge]:
    """Split the mesh along these vertices. Returns the edges that this has opened."""
    line: list[BMEdge] = []
    for pair in pairwise(way):
        edge = editable.edges.get(pair)
        line += [edge] if edge else bmesh.ops.connect_vert_pair(editable, verts=list(pair))["edges"]
    for _ in range(_PASSES):
        _smooth(editable, line, _MAX_WIDTH_SHARE * (way[0].co - way[-1].co).length)
    before = {edge for edge in editable.edges if edge.is_boundary}
    bmesh.ops.split_edges(editable, edges=line)
    return {edge for edge in editable.edges if edge.is_boundary} - before


def _smooth(editable: BMesh, line: list[BMEdge], limit: float) -> None:
    """Straighten a line of edges, moving no vertex by more than `limit`.

    Edges seldom run along the lips of a scan, and would give them saw teeth.
    """
    on_line = set(line)
    for vertex in dict.fromkeys(vertex for edge in line for vertex in edge.verts):
        ends = [edge.other_vert(vertex).co for edge in vertex.link_edges if edge in on_line]
        if len(ends) == 2:
            step = (intersect_point_line(vertex.co, ends[0], ends[1])[0] - vertex.co) / 2
            shortest = min(edge.calc_length() for edge in vertex.link_edges)
            length = min(step.length, limit, _MAX_EDGE_SHARE * shortest)
            _slide(editable, vertex, step.normalized() * length)


def _slide(editable: BMesh, vertex: BMVert, step: Vector) -> None:
    """Move a vertex over its own faces, so that neither the shape nor the texture shifts."""
    loops = list(vertex.link_loops)
    corners = [[corner.co.copy() for corner in loop.face.verts] for loop in loops]
    ends = np.cumsum([0, *map(len, corners)]).tolist()
    around = BVHTree.FromPolygons([*chain(*corners)], [range(*span) for span in pairwise(ends)])
    place, _, index, _ = around.find_nearest(vertex.co + step)
    if place is None or index is None:
        return
    shares, face = poly_3d_calc(corners[index], place[:]), loops[index].face
    for layer in editable.loops.layers.uv.values():
        old = loops[index][layer].uv.copy()
        new = np.dot(shares, [loop[layer].uv for loop in face.loops])
        for loop in loops:
            if (loop[layer].uv - old).length < 1e-6:  # The others lie across a seam.
                loop[layer].uv = new
    for layer in editable.verts.layers.shape.values():
        vertex[layer] += place - vertex.co
    vertex.co = place
