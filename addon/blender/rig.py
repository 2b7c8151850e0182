"""Rigs mesh objects. Everything is computed before anything in the scene is touched."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

import bpy
import numpy as np
from bpy.types import Object

from ..errors import MienError, Warn
from ..face.faps import KEYED_FAPS
from ..face.feature_points import Landmarks
from ..formats.landmarks import LandmarkFile, as_document, parse
from ..maths import Floats, Ints, lengths, transformed
from ..rigging.generate import SETS, chosen_sets, generate
from ..rigging.head import Head
from ..rigging.placement import is_on_head, locate
from ..rigging.regions import regions
from ..rigging.template import template
from . import armature as bones
from . import builtin_head, meshes
from .character import Record, armature_of, bones_by_name, require_editable

_STILL = 0.02  # millimetres; a vertex that moves less stays exactly where it is
_VISIBLE = 0.2  # and a mesh that moves less gets no key
_TWO_WAY = {fap.key for fap in KEYED_FAPS if not fap.one_way}


@dataclass(frozen=True)
class Options:
    sets: Iterable[str] = tuple(SETS)
    regions: Mapping[str, tuple[float, float]] = field(default_factory=dict)
    overwrite: bool = False  # also replace keys that the user has made or sculpted


def add_head(options: Options, warn: Warn, location: Sequence[float] = (0, 0, 0)) -> Object:
    """Add the built-in head, rigged and selected."""
    chosen_sets(options.sets)
    objects = builtin_head.add(bpy.context.collection)
    for obj in objects:
        obj.location = location
    _rig(objects, dict(template().landmarks), options, warn)
    bones.select(objects[:1])
    return objects[0]


def rig(
    face: Object | None,
    landmarks: LandmarkFile | None,
    options: Options,
    warn: Warn,
    others: Iterable[Object] = (),
) -> Object:
    """Rig `face`, with `others` and the meshes on its head. Returns the face.

    Without a face it is the mesh that the landmarks fit. Without landmarks they are those that
    the face was rigged with before.
    """
    bpy.context.view_layer.update()
    visible = [
        obj for obj in bpy.context.view_layer.objects if _is_surface(obj) and obj.visible_get()
    ]
    if face is not None and not _is_surface(face):
        raise MienError(f"'{face.name}' is not a mesh with faces")
    if face is None and not visible:
        raise MienError("there is no mesh to rig")
    face, points = _face_and_landmarks([face] if face else visible, landmarks)
    to_face = locate(_in_world(face, points), meshes.world_points(face)).to_face
    own = armature_of(face)
    chosen = set(others)
    parts = [
        obj
        for obj in visible
        if obj != face and armature_of(obj) in (None, own) and not Record.is_on(obj)
        if obj in chosen
        or _belongs(transformed(to_face, meshes.world_points(obj)), own and armature_of(obj))
    ]
    _rig([face, *parts], points, options, warn)
    return face


def _is_surface(obj: Object) -> bool:
    return obj.type == "MESH" and len(obj.data.polygons) > 0


def _belongs(points: Floats, shares_armature: object) -> bool:
    on_head = is_on_head(points)
    return bool(on_head.any() if shares_armature else on_head.all())


def _face_and_landmarks(
    candidates: list[Object], given: LandmarkFile | None
) -> tuple[Object, Landmarks]:
    if given is None:
        for obj in candidates:
            if record := Record.of(obj):
                return obj, parse(record.landmarks).points
        raise MienError("this head needs landmarks: Mien's JSON, or a list of 68 vertex indices")
    failures = []
    for obj in sorted(
        candidates, key=lambda obj: (obj.name != given.mesh, -len(obj.data.vertices))
    ):
        try:
            locate(_in_world(obj, given.points), meshes.world_points(obj))
        except MienError as error:
            failures.append(error.cause)
        else:
            return obj, given.points
    raise MienError(failures[0], given.source)


def _in_world(face: Object, landmarks: Landmarks) -> Landmarks:
    size = len(face.data.vertices)
    matrix = np.array(face.matrix_world)
    placed: Landmarks = {}
    for name, at in landmarks.items():
        if isinstance(at, int) and at >= size:
            raise MienError(f"landmark {name} is vertex {at}, but '{face.name}' has only {size}")
        placed[name] = at if isinstance(at, int) else tuple(transformed(matrix, np.array(at)))
    return placed


def _rig(objects: list[Object], landmarks: Landmarks, options: Options, warn: Warn) -> None:
    bpy.context.view_layer.update()
    face = objects[0]
    for obj in objects:
        require_editable(obj)
        if obj.data.shape_keys and not obj.data.shape_keys.use_relative:
            raise MienError(f"'{obj.name}' has absolute shape keys; make them relative first")
    sets, earlier = chosen_sets(options.sets), Record.of(face)
    geometry = meshes.geometry(objects)
    head = Head(geometry, _in_world(face, landmarks))
    rows = {obj: head.placement.welded_as[geometry.owners == at] for at, obj in enumerate(objects)}
    to_local = {
        obj: np.linalg.inv(head.placement.to_face @ np.array(obj.matrix_world)) for obj in objects
    }
    shapes: dict[Object, dict[str, tuple[Ints, Floats]]] = {obj: {} for obj in objects}
    for name, offsets in generate(head, sets, regions(options.regions)):
        travel = lengths(offsets)
        for obj, own in rows.items():
            moved = np.flatnonzero((travel[own] > _STILL) & (travel[own].max() > _VISIBLE))
            shapes[obj][name] = moved, offsets[own[moved]] @ to_local[obj][:3, :3].T

    for message in head.warnings():
        warn(message)
    for obj in objects:
        _write(obj, shapes[obj], options.overwrite, warn)
    bone_names = _add_bones(head, rows, earlier.bones if earlier else {}, warn)
    on_face = {int(row): vertex for vertex, row in enumerate(rows[face].tolist())}
    Record(
        np.linalg.inv(to_local[face]).tolist(),
        as_document(LandmarkFile(landmarks, face.name)),
        {
            name: transformed(to_local[face], at).tolist()
            for name, at in head.feature_points.items()
        },
        {name: on_face[row] for name, row in head.feature_vertices.items() if row in on_face},
        head.fapus,
        bone_names,
    ).store(face)
    bpy.context.view_layer.update()


def _write(
    obj: Object, shapes: dict[str, tuple[Ints, Floats]], overwrite: bool, warn: Warn
) -> None:
    if obj.data.users - obj.data.use_fake_user > 1:
        obj.data = obj.data.copy()
        warn(f"'{obj.name}' shared its mesh with another object, and was given its own")
    kept = [] if overwrite else meshes.users_keys(obj, list(shapes))
    if kept:
        warn(f"kept your own keys on '{obj.name}': {', '.join(kept)}")
    meshes.write_keys(obj, {name: shapes[name] for name in shapes if name not in kept}, _TWO_WAY)


def _add_bones(
    head: Head, rows: dict[Object, Ints], recorded: dict[str, str], warn: Warn
) -> dict[str, str]:
    """Bind the meshes that no armature moves yet, to the face's armature or to a new one."""
    objects = list(rows)
    loose = [obj for obj in objects if armature_of(obj) is None]
    if armature := armature_of(objects[0]):
        names = bones_by_name(armature)
        names |= {role: name for role, name in recorded.items() if name in armature.data.bones}
        if missing := [role for role in ("head", "eye.L", "eye.R") if role not in names]:
            warn(f"'{armature.name}' has no {' or '.join(missing)} bone to turn")
    else:
        armature, names = bones.add_armature(head, objects)
    if "head" in names:
        weights = bones.bone_weights(head, names)
        for obj in loose:
            bones.bind(obj, armature, {name: values[rows[obj]] for name, values in weights.items()})
    return names
