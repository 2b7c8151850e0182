"""Landmarks as small empties, which Blender's own tools can drag and snap."""

from typing import Any

import bpy
import numpy as np
from bpy.types import Object
from mathutils import Matrix

from ..face.feature_points import Landmarks
from ..formats.landmarks import LandmarkFile, as_document, parse
from ..rigging.detection import SURE
from ..rigging.template import template
from .character import Character, carried
from .meshes import modelled_points
from .record import Record

_NAME, _PLACE = "mien_point", "mien_point_at"


def shown(face: Object) -> list[Object]:
    return [child for child in face.children if _NAME in child]


def show(face: Object) -> None:
    """A doubtful point is a larger cube, with its name beside it."""
    hide(face)
    if (record := Record.of(face)) is None:
        return
    points = modelled_points(face)
    places = {
        name: at for name, at in record.feature_points.items() if name in template().landmarks
    }
    for name, at in parse(record.landmarks).points.items():
        places[name] = points[at].tolist() if isinstance(at, int) else list(at)
    millimetre = 1 / np.linalg.norm(record.to_face[0][:3])
    own = np.array(face.matrix_world)
    posed = Matrix((np.linalg.inv(own) @ carried(face) @ own).tolist())
    for name, place in places.items():
        marker = bpy.data.objects.new(f"Point {name}", None)
        face.users_collection[0].objects.link(marker)
        marker.parent, marker.location = face, place
        marker.matrix_parent_inverse = posed
        marker[_NAME], marker[_PLACE] = name, marker.location
        marker.show_name = is_doubtful = record.confidence.get(name, 1.0) < SURE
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
    points = parse(character.required_record().landmarks).points | dragged(character.face)
    return as_document(LandmarkFile(points, character.face.name))
