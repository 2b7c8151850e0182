"""Divides a coarse face's edges until its lids and lips can bend. Its shape stays the same."""

from collections.abc import Mapping
from typing import Any

import bpy  # noqa: F401

# isort: split
import bmesh
import numpy as np
from bmesh.types import BMesh, BMVert
from bpy.types import Attribute, FloatVectorAttribute, Object

from ...maths import Floats, lengths, normalised, transformed
from ...model.feature_points import OPENINGS, Landmarks
from ...rigging.anatomy.openings import margin_heights
from ...rigging.detection.clues import Coarseness
from ..character import generated_keys
from ..common import meshes
from ..common.access import mesh_of, of_class, required

# These are millimetres in face space.
_LOW, _HIGH, _MAX_EDGE = np.array([-62.0, -170.0, -100.0]), np.array([62.0, 25.0, 30.0]), 4.5
_CUT_DEPTH, _ON_LINE = 9.0, 0.25
_MAX_PASSES = 5
_NORMALS = "mien_normals"


def subdivide_face(face: Object, coarseness: Coarseness) -> Landmarks:
    """Give the object a copy of its mesh with more edges, and its UVs, weights and keys.

    Its vertices keep their numbers. Returns the landmarks that have found better ones.
    """
    unsculpted = [name for name, is_same in generated_keys.generated_keys(face).items() if is_same]
    face.data = mesh = required(mesh_of(face).copy())
    # The normals are carried over too, or a smooth face would come out faceted.
    normals = np.empty(3 * len(mesh.loops), np.float32)
    mesh.corner_normals.foreach_get("vector", normals)
    _vectors(mesh.attributes.new(_NORMALS, "FLOAT_VECTOR", "CORNER")).foreach_set("vector", normals)
    to_face = np.linalg.inv(coarseness.from_face) @ np.array(face.matrix_world)
    editable = bmesh.new()
    try:
        editable.from_mesh(mesh)
        _divide(editable, to_face)
        on_lines = _cut_margins(editable, to_face, coarseness.places)
        editable.to_mesh(mesh)
    finally:
        editable.free()
    normals = np.empty(3 * len(mesh.loops), np.float32)
    _vectors(mesh.attributes[_NORMALS]).foreach_get("vector", normals)
    mesh.attributes.remove(mesh.attributes[_NORMALS])
    mesh.normals_split_custom_set(normalised(normals.reshape(-1, 3).astype(float)).tolist())
    generated_keys.mark_as_generated(face, unsculpted)
    points, landmarks = transformed(to_face, meshes.rest_points(face)), Landmarks()
    for name, place in coarseness.places.items():
        among = on_lines.get(name) or range(len(points))
        landmarks[name] = among[lengths(points[among] - place).argmin()]
    return landmarks


def _vectors(attribute: Attribute) -> Any:
    return of_class(attribute, FloatVectorAttribute).data


def _divide(editable: BMesh, to_face: Floats) -> None:
    for _ in range(_MAX_PASSES):
        edges = list(editable.edges)
        ends = transformed(to_face, np.array([[end.co for end in edge.verts] for edge in edges]))
        is_near = ((ends.mean(axis=1) > _LOW) & (ends.mean(axis=1) < _HIGH)).all(axis=1)
        is_long = lengths(ends[:, 0] - ends[:, 1]) > _MAX_EDGE
        if not (chosen := [edges[index] for index in np.flatnonzero(is_near & is_long)]):
            break
        bmesh.ops.subdivide_edges(
            editable,
            edges=chosen,
            cuts=1,
            use_grid_fill=True,
            use_single_edge=True,
            quad_corner_type="INNER_VERT",
        )
        # A face that has gained a vertex on an edge has to be cut, so as to bend there.
        changed = {face for edge in chosen for end in edge.verts for face in end.link_faces}
        bmesh.ops.triangulate(editable, faces=[face for face in changed if len(face.verts) > 4])


def _cut_margins(
    editable: BMesh, to_face: Floats, places: Mapping[str, Floats]
) -> dict[str, list[int]]:
    """Run edges along the painted lids and lips. Returns the vertices on each landmark's margin."""
    lines: dict[str, list[BMVert]] = {}
    for stops in (margin for margins in OPENINGS.values() for margin in margins.values()):
        if places.keys() >= set(stops[::2]):
            known = np.array([places[name] for name in stops if name in places])
            line = _cut_along(editable, to_face, known)
            lines |= dict.fromkeys(stops, line)
    editable.verts.index_update()
    return {name: [vertex.index for vertex in line] for name, line in lines.items()}


def _cut_along(editable: BMesh, to_face: Floats, stops: Floats) -> list[BMVert]:
    if (np.diff(stops[:, 0]) <= 0).any():
        return []
    editable.verts.index_update()
    vertices, edges = list(editable.verts), list(editable.edges)
    x, y, z = transformed(to_face, np.array([vertex.co for vertex in vertices])).T
    above = z - margin_heights(stops, x)
    is_near = (y > stops[:, 1].min() - _CUT_DEPTH) & (y < stops[:, 1].max() + _CUT_DEPTH)
    is_near &= np.abs(x - stops[[0, -1], 0].mean()) < (np.ptp(stops[:, 0]) + _MAX_EDGE) / 2
    above[np.abs(above) < _ON_LINE] = 0.0
    line = [vertices[index] for index in np.flatnonzero(is_near & (above == 0))]
    ends = np.array([[end.index for end in edge.verts] for edge in edges])
    for index in np.flatnonzero(is_near[ends].any(axis=1) & (above[ends].prod(axis=1) < 0)):
        first, second = above[ends[index]]
        start = vertices[ends[index, 0]]
        line.append(bmesh.utils.edge_split(edges[index], start, first / (first - second))[1])
    bmesh.ops.connect_verts(editable, verts=line)
    return line
