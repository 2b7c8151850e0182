"""Landmarks as small empties, which Blender's own tools can drag and snap."""

from typing import Any

import bpy
import numpy as np
from bpy.types import Object
from mathutils import Matrix

from ...formats.landmarks import LandmarkFile, as_document, parse
from ...model.feature_points import Landmarks
from ...rigging.detection import MIN_CONFIDENCE
from ...rigging.template import template
from ..character.character import Character
from ..character.rig_data import RigData
from ..character.skeleton import head_parent_transform
from ..common.meshes import modelled_points

_NAME, _PLACE = "mien_point", "mien_point_at"


def shown(face: Object) -> list[Object]:
    return [child for child in face.children if _NAME in child]


def show(face: Object) -> None:
    """A doubtful point is a larger cube, with its name beside it."""
    hide(face)
    if (rig_data := RigData.load(face)) is None:
        return
    points = modelled_points(face)
    places = {
        name: position
        for name, position in rig_data.feature_points.items()
        if name in template().landmarks
    }
    for name, landmark in parse(rig_data.landmarks).points.items():
        places[name] = points[landmark].tolist() if isinstance(landmark, int) else list(landmark)
    millimetre = 1 / np.linalg.norm(rig_data.to_face[0][:3])
    own = np.array(face.matrix_world)
    posed = Matrix((np.linalg.inv(own) @ head_parent_transform(face) @ own).tolist())
    for name, place in places.items():
        marker = bpy.data.objects.new(f"Point {name}", None)
        face.users_collection[0].objects.link(marker)
        marker.parent, marker.location = face, place
        marker.matrix_parent_inverse = posed
        marker[_NAME], marker[_PLACE] = name, marker.location
        marker.show_name = is_doubtful = rig_data.confidence.get(name, 1.0) < MIN_CONFIDENCE
        marker.empty_display_type = "CUBE" if is_doubtful else "SPHERE"
        marker.empty_display_size = (1.2 if is_doubtful else 0.8) * millimetre


def hide(face: Object) -> None:
    bpy.data.batch_remove(shown(face))


def refresh(face: Object) -> None:
    if shown(face):
        was_active = bpy.context.view_layer.objects.active in shown(face)
        show(face)
        if was_active:
            bpy.context.view_layer.objects.active = face


def dragged(face: Object) -> Landmarks:
    return {
        marker[_NAME]: marker.location[:]
        for marker in shown(face)
        if not np.allclose(marker.location, marker[_PLACE], rtol=1e-6, atol=0)
    }


def landmark_document(character: Character) -> dict[str, Any]:
    """The landmarks that it was rigged with, as they have been dragged since."""
    points = parse(character.required_rig_data().landmarks).points | dragged(character.face)
    return as_document(LandmarkFile(points, character.face.name))
