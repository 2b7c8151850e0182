"""Rigs a portrait. Its mesh is cut to fit its landmarks, so it is made anew when they move."""

import numpy as np
from bpy.types import Object

from ...errors import MienError, Warn
from ...formats.landmarks import LandmarkFile, parse
from ...jobs import Job
from ...maths import Floats, transformed
from ...model.feature_points import REQUIRED, Landmarks
from ...portrait import landmarks, sheet
from ...portrait.face_plane import FacePlane, Pixels
from ...rigging.detection.clicks import clicked_face
from ...rigging.detection.outlines import Outlines
from ..character import generated_keys
from ..character.character import Character, require_editable
from ..character.rig_data import RigData
from ..character.skeleton import armature_of, role_bones
from ..common import compat, materials, meshes, stored
from ..common.access import current_scene, mesh_of, required, shape_keys_of
from ..common.ownership import mesh_signature
from . import (
    armature,
    build,
    control_rig,
    correctives,
    landmark_empties,
    part_groups,
    portrait_mesh,
)
from .head_finding import HeadSelection, LandmarkSource, candidates, clues_of

_FLAT_VERTICES = 4


def rig(
    chosen: Object | None,
    given: LandmarkSource,
    options: build.RigOptions,
    warn: Warn,
    others: list[Object] | None = None,
) -> Job[Object]:
    """Rig a head of either kind, as `build.rig_head` rigs one that is modelled."""
    scene = current_scene()
    rigged = set(filter(RigData.is_on, scene.objects))
    face = yield from _rig(chosen, given, options, warn, others)
    # A rebuild does not force controls on a rig that has been flattened.
    if options.controls and face not in rigged:
        control_rig.with_controls(scene, Character.from_object(face, scene), warn, corrects=True)
    return face


def _rig(
    chosen: Object | None,
    given: LandmarkSource,
    options: build.RigOptions,
    warn: Warn,
    others: list[Object] | None,
) -> Job[Object]:
    possible = candidates(chosen)
    face = next(filter(stored.PORTRAIT.is_on, possible), None)
    if face is None or (chosen is None and len(possible) > 1 and not RigData.is_on(face)):
        return (yield from build.rig_head(chosen, given, options, warn, others or ()))
    require_editable(face)
    is_cut = RigData.is_on(face) and len(mesh_of(face).vertices) > _FLAT_VERTICES
    is_moved = given is not None or options.face or landmark_empties.dragged(face)
    if is_cut and is_moved and _has_own_work(face) and not options.overwrite:
        warn(f"you have worked on '{face.name}', so its eyes and mouth were not cut again")
        is_moved = False
    if is_cut and not is_moved:
        return (yield from build.rig_head(face, given, options, warn, others or ()))
    if _has_own_keys(face) and not options.overwrite:
        raise MienError(
            f"cutting '{face.name}' to fit its face would lose its keys; delete them first"
        )
    yield 0.0
    picture = portrait_mesh.picture_of(face)
    plane = FacePlane(picture, _pixels(face, picture, given, options.face, warn))
    yield from _build(face, plane, options, warn)
    return face


def _has_own_keys(face: Object) -> bool:
    made = generated_keys.generated_keys(face)
    return not all(made.get(name) for name in [*meshes.key_blocks(face)][1:])


def _has_own_work(face: Object) -> bool:
    is_edited = stored.PORTRAIT.load(face).get("signature") != mesh_signature(face)
    return is_edited or _has_own_keys(face) or not armature.is_unpainted(face)


def _pixels(
    face: Object, picture: np.ndarray, given: LandmarkSource, number: int | None, warn: Warn
) -> Pixels:
    size = np.array(picture.shape[1::-1], float)

    def placed(known: Landmarks) -> Pixels:
        points = meshes.rest_points(face)
        return {
            name: portrait_mesh.to_pixels(
                points[place] if isinstance(place, int) else np.array(place), size
            )
            for name, place in known.items()
            if not isinstance(place, int) or place < len(points)
        }

    if isinstance(given, LandmarkFile):
        if missing := [name for name in REQUIRED if name not in placed(given.points)]:
            raise MienError(f"landmarks {', '.join(missing)} are missing", given.source)
        return placed(given.points)
    if given is not None:
        outlines = Outlines(clues := clues_of([face], 1), clicked_face(clues, given))
        to_local = np.linalg.inv(np.array(face.matrix_world)) @ outlines.from_face
        seen: Landmarks = {
            name: tuple(transformed(to_local, np.insert(flat, 1, 0)))
            for name, flat in outlines.named().items()
        }
        return landmarks.traced(picture, placed(seen))
    if number is None and (rig_data := RigData.load(face)):
        return placed(parse(rig_data.landmarks).points | landmark_empties.dragged(face))
    found = landmarks.faces(picture)
    chosen = landmarks.chosen_face(found, number)
    if number is None and len(found) > 1:
        warn(f"face {chosen} of {len(found)} was taken; Face (--face) picks another")
    return landmarks.refined(picture, found[chosen - 1])


def _build(face: Object, plane: FacePlane, options: build.RigOptions, warn: Warn) -> Job[None]:
    made, before = sheet.portrait(plane), mesh_of(face)
    had_correctives = stored.CORRECTIVES.is_on(before)
    face.data = mesh = portrait_mesh.face_mesh(face, plane, made.pieces)
    roles = [np.broadcast_to(piece.roles, len(piece.places)) for piece in made.pieces]
    try:
        part_groups.store_roles(face, np.concatenate(roles))
        # As places, saved landmarks also fit the flat picture, which has none of these vertices.
        points = meshes.rest_points(face).tolist()
        found = HeadSelection(
            [face], {name: tuple(points[vertex]) for name, vertex in made.landmarks.items()}
        )
        yield from build.build_rig(found, options, warn)
    except BaseException:
        face.data = before
        materials.discard(mesh)
        raise
    places = np.vstack([piece.places for piece in made.pieces])
    _weigh(found, made.relief.head_shares(places))
    if before.shape_keys and (animation := before.shape_keys.animation_data):
        compat.copy_animation(
            animation, required(required(shape_keys_of(face)).animation_data_create())
        )
    materials.discard(before)
    mesh.name = face.name
    control_rig.refresh(current_scene(), face)
    if had_correctives:
        correctives.add_usual(Character.from_object(face, current_scene()), adds_new=True)
    about = stored.PORTRAIT.load(face) | {"signature": mesh_signature(face)}
    stored.PORTRAIT.save(face, about)


def _weigh(found: HeadSelection, head_shares: Floats) -> None:
    """Weight a portrait to its bones, so that the head turns and the picture stretches round it."""
    face, names = found.face, role_bones(found.face)
    if not {"head", "neck"} <= names.keys() or not stored.ARMATURE.is_on(armature_of(face)):
        return
    weights = {
        name: row[found.rows[face]]
        for name, row in armature.bone_weights(found.head, names).items()
    }
    is_eye = np.any([weights[names[role]] > 0 for role in names if role.startswith("eye")], axis=0)
    weights[names["head"]], weights[names["neck"]] = (
        np.array([head_shares, 1 - head_shares]) * ~is_eye
    )
    for name, row in weights.items():
        meshes.set_weights(face, name, row)
    armature.place_bones(required(armature_of(face)), found.head, names)
    if stored.SKINNING.is_on(face):
        armature.mark_as_unpainted(face)
