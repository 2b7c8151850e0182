"""Divides a coarse face's edges until its lids and lips can bend. Its shape stays the same."""

from typing import Any

import bpy

# isort: split
import bmesh
import numpy as np
from bpy.types import Attribute, FloatVectorAttribute, Object

from ...maths import Floats, lengths, normalised, transformed
from ..character import generated_keys
from ..common.access import mesh_of, of_class, required

# These are millimetres in face space.
_CENTRE, _REACH, _MAX_EDGE = np.array([0.0, -20.0, -35.0]), np.array([62.0, 45.0, 65.0]), 4.5
_MAX_PASSES = 5
_NORMALS = "mien_normals"


def subdivide_face(face: Object, from_face: Floats) -> None:
    """Give the object a copy of its mesh with more edges, and its UVs, weights and keys."""
    unsculpted = [name for name, is_same in generated_keys.generated_keys(face).items() if is_same]
    face.data = mesh = required(mesh_of(face).copy())
    # The normals are carried over too, or a smooth face would come out faceted.
    normals = np.empty(3 * len(mesh.loops), np.float32)
    mesh.corner_normals.foreach_get("vector", normals)
    _vectors(mesh.attributes.new(_NORMALS, "FLOAT_VECTOR", "CORNER")).foreach_set("vector", normals)
    _divide(mesh, np.linalg.inv(from_face) @ np.array(face.matrix_world))
    normals = np.empty(3 * len(mesh.loops), np.float32)
    _vectors(mesh.attributes[_NORMALS]).foreach_get("vector", normals)
    mesh.attributes.remove(mesh.attributes[_NORMALS])
    mesh.normals_split_custom_set(normalised(normals.reshape(-1, 3).astype(float)).tolist())
    generated_keys.mark_as_generated(face, unsculpted)


def _vectors(attribute: Attribute) -> Any:
    return of_class(attribute, FloatVectorAttribute).data


def _divide(mesh: bpy.types.Mesh, to_face: Floats) -> None:
    editable = bmesh.new()
    try:
        editable.from_mesh(mesh)
        for _ in range(_MAX_PASSES):
            edges = list(editable.edges)
            ends = transformed(
                to_face, np.array([[end.co for end in edge.verts] for edge in edges])
            )
            is_near = (np.abs(ends.mean(axis=1) - _CENTRE) < _REACH).all(axis=1)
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
            changed = {own for edge in chosen for end in edge.verts for own in end.link_faces}
            bmesh.ops.triangulate(editable, faces=[own for own in changed if len(own.verts) > 4])
        editable.to_mesh(mesh)
    finally:
        editable.free()
