"""Keeps a rig's stored places and vertex numbers true while the user edits the mesh."""

from dataclasses import replace

import numpy as np
from bpy.types import Object

from ...formats.landmarks import LandmarkFile, as_document, parse
from ...maths import transformed
from ...model.feature_points import Landmarks
from ...rigging.geometry.relocation import Anchors, find_transform, find_vertices
from ..common.meshes import rest_points
from .rig_data import RigData

STALE = "its mesh has changed too much since it was rigged; press Rebuild Rig"


def current_rig(face: Object) -> RigData | None:
    """Return the face's rig data as it would be stored if the mesh had always been as it is now."""
    if (rig_data := RigData.load(face)) is None:
        return None
    points, anchors = rest_points(face), _anchors(rig_data)
    count_changed = len(points) != rig_data.vertex_count
    if not count_changed and np.array_equal(points[anchors.vertices], anchors.places):
        return rig_data  # This is the usual case, and is met on every drag of a slider.
    if (matrix := find_transform(points, anchors)) is None:
        return replace(rig_data, is_stale=True)
    anchors = anchors._replace(places=transformed(matrix, anchors.places))
    vertices = find_vertices(points, anchors, count_changed)
    renumbered = dict(zip(anchors.vertices.tolist(), vertices.tolist(), strict=True))
    is_in_order = not count_changed and np.array_equal(vertices, anchors.vertices)
    landmarks: Landmarks = {}
    for name, landmark in parse(rig_data.landmarks).points.items():
        if not isinstance(landmark, int):
            landmarks[name] = tuple(transformed(matrix, np.array(landmark)).tolist())
        elif is_in_order or landmark in renumbered:
            landmarks[name] = renumbered.get(landmark, landmark)
        elif name in rig_data.feature_vertices:
            landmarks[name] = renumbered[rig_data.feature_vertices[name]]
    places = transformed(matrix, np.array([*rig_data.feature_points.values()]))
    return replace(
        rig_data,
        to_face=(rig_data.to_face @ np.linalg.inv(matrix)).tolist(),
        landmarks=as_document(LandmarkFile(landmarks, face.name)),
        feature_points=dict(zip(rig_data.feature_points, places.tolist(), strict=True)),
        feature_vertices={name: renumbered[old] for name, old in rig_data.feature_vertices.items()},
    )


def _anchors(rig_data: RigData) -> Anchors:
    vertices = np.array([*map(int, rig_data.anchors)], int)
    return Anchors(vertices, np.array([*rig_data.anchors.values()]).reshape(-1, 3))
