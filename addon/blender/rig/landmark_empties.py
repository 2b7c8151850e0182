"""Landmarks as small empties, which Blender's own tools can drag and snap."""

from typing import Any

import bpy
import numpy as np
from bpy.types import Object
from mathutils import Matrix

from ...errors import MienError
from ...formats.landmarks import LandmarkFile, as_document, parse
from ...maths import lengths, transformed
from ...model.feature_points import Landmarks
from ...rigging.anatomy.template import template
from ...rigging.detection import MIN_CONFIDENCE
from ..character.character import Character
from ..character.rig_data import RigData
from ..character.rig_tracking import STALE, current_rig
from ..character.skeleton import head_parent_transform
from ..common import meshes, stored
from ..common.access import mesh_of, required, view_layer
from ..common.meshes import modelled_points
from ..common.usage import users_of
from . import later_edits

_MIN_DRAG = 0.01  # This is in millimetres.


def shown(face: Object) -> list[Object]:
    return [child for child in face.children if stored.LANDMARK_EMPTY.is_on(child)]


def show(face: Object) -> None:
    """Add an empty for each landmark. A doubtful one is a larger cube, with its name beside it."""
    if (rig_data := current_rig(face)) is None:
        return
    if rig_data.is_stale:
        raise MienError(f"'{face.name}': {STALE}")
    hide(face)
    millimetre = 1 / float(np.linalg.norm(rig_data.to_face[0][:3]))
    to_world = np.array(face.matrix_world)
    posed = Matrix((np.linalg.inv(to_world) @ head_parent_transform(face) @ to_world).tolist())
    for name, place in _places(face, rig_data).items():
        empty = bpy.data.objects.new(f"Point {name}", None)
        face.users_collection[0].objects.link(empty)
        empty.parent, empty.location = face, place
        empty.matrix_parent_inverse = posed
        stored.LANDMARK_EMPTY.save(empty, {"name": name, "placed_at": empty.location[:]})
        empty.show_name = is_doubtful = rig_data.confidence.get(name, 1.0) < MIN_CONFIDENCE
        empty.empty_display_type = "CUBE" if is_doubtful else "SPHERE"
        empty.empty_display_size = (1.2 if is_doubtful else 0.8) * millimetre


def hide(face: Object) -> None:
    """Remove the empties, except any that the user has tied something to."""
    if not (empties := shown(face)):
        return
    users = users_of(empties)
    for empty in (empty for empty in empties if users[empty] or empty.animation_data):
        stored.LANDMARK_EMPTY.erase(empty)
    bpy.data.batch_remove(shown(face))


def refresh(face: Object) -> None:
    if shown(face):
        was_active = view_layer().objects.active in shown(face)
        show(face)
        if was_active:
            view_layer().objects.active = face


def dragged(face: Object) -> Landmarks:
    """Return the landmarks whose empties the user has moved."""
    moved: Landmarks = {}
    rig_data = None
    for empty in shown(face):
        about = stored.LANDMARK_EMPTY.load(empty)
        if np.allclose(empty.location[:], about["placed_at"], rtol=1e-6, atol=0):
            continue
        # Applying the face's transform changes its children's locations too, without moving them.
        rig_data = rig_data or required(current_rig(face))
        to_local = np.linalg.inv(head_parent_transform(face) @ np.array(face.matrix_world))
        in_world = (face.matrix_world @ empty.matrix_parent_inverse) @ empty.location
        place = transformed(to_local, np.array(in_world))
        was = None if rig_data.is_stale else _places(face, rig_data).get(about["name"])
        if was and lengths(np.array(rig_data.to_face)[:3, :3] @ (place - was)) > _MIN_DRAG:
            moved[about["name"]] = tuple(place.tolist())
    return moved


def _places(face: Object, rig_data: RigData) -> dict[str, list[float]]:
    points = modelled_points(face)
    places = {
        name: position
        for name, position in rig_data.feature_points.items()
        if name in template().landmarks
    }
    for name, landmark in parse(rig_data.landmarks).points.items():
        places[name] = points[landmark].tolist() if isinstance(landmark, int) else list(landmark)
    return places


def landmark_document(character: Character) -> dict[str, Any]:
    """Return the landmarks that it was rigged with, as they have been dragged since."""
    points = parse(character.required_rig_data().landmarks).points | dragged(character.face)
    if later_edits.is_completed(mesh_of(character.face)):  # The mesh as it came has other vertices.
        rest = meshes.rest_points(character.face).tolist()
        points = {
            name: tuple(rest[at]) if isinstance(at, int) else at for name, at in points.items()
        }
    return as_document(LandmarkFile(points, character.face.name))
