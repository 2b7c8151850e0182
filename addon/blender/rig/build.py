"""Rigs a head. Every shape is computed before the meshes are touched."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np
from bpy.types import Object

from ...errors import MienError, Warn, first_few
from ...formats.landmarks import LandmarkFile, as_document
from ...jobs import Job, finish
from ...maths import lengths, transformed
from ...model.binding import Binding
from ...model.faps import KEYED_FAPS
from ...rigging.anatomy.template import template
from ...rigging.choices import DEFAULT_SETS, SIZE_KEYS
from ...rigging.detection import MIN_CONFIDENCE
from ...rigging.detection.clues import Coarseness
from ...rigging.shapes.generate import SETS, chosen_sets, generate
from ...rigging.shapes.regions import Changes
from ..character import generated_keys
from ..character.character import Character, require_editable
from ..character.empty_keys import empty_keys
from ..character.rig_data import RigData
from ..character.skeleton import armature_of, role_bones
from ..common import meshes, selection
from ..common.access import active_collection, current_scene, mesh_of, shape_keys_of, view_layer
from . import armature as bones
from . import (
    builtin_head,
    control_rig,
    following_keys,
    landmark_empties,
    mapping,
    mirror,
    original_mesh,
    part_groups,
    region_groups,
    subdivision,
)
from .head_finding import HeadSelection, LandmarkSource, find_head, visible_surfaces

# A vertex that moves fewer millimetres than this stays exactly where it is.
_MIN_VERTEX_TRAVEL = 0.02
_MIN_KEY_TRAVEL = 0.2  # A mesh that moves fewer millimetres than this gets no key.
_TWO_WAY = {fap.key for fap in KEYED_FAPS if not fap.one_way}.union(SIZE_KEYS)
_SUBDIVIDE = "tick Add Geometry (--add-geometry) to have the face subdivided"


@dataclass(frozen=True)
class RigOptions:
    sets: Iterable[str] = DEFAULT_SETS
    regions: Changes = field(default_factory=dict)
    overwrite: bool = False  # This also replaces keys that the user has made or sculpted.
    add_geometry: bool = False  # This subdivides a face that is too coarse to bend.
    face: int | None = None  # This picks one of a picture's faces, counted from the left.
    only_missing: bool = False  # This adopts the head's own keys, and adds what they lack.
    controls: bool = True


def add_head(options: RigOptions, warn: Warn, location: Sequence[float] = (0, 0, 0)) -> Object:
    """Add the built-in head, rigged and selected."""
    chosen_sets(options.sets)
    objects = builtin_head.add(active_collection())
    for obj in objects:
        obj.location = location
    view_layer().update()
    finish(build_rig(HeadSelection(objects, dict(template().landmarks)), options, warn))
    if options.controls:
        scene = current_scene()
        control_rig.with_controls(
            scene, Character.from_object(objects[0], scene), warn, corrects=True
        )
    selection.select(objects[:1])
    return objects[0]


def rig_head(
    chosen: Object | None,
    landmarks: LandmarkSource,
    options: RigOptions,
    warn: Warn,
    others: Iterable[Object] = (),
) -> Job[Object]:
    """Rig the head that `chosen` is part of, or the scene's, with `others`. Returns its face."""
    chosen_sets(options.sets)
    yield 0.0
    unmirrored: list[Object] = []
    try:
        unmirrored.extend(obj for obj in visible_surfaces() if mirror.apply_mirror(obj))
        found = find_head(chosen, landmarks, others, for_subdividing=options.add_geometry)
        if found.coarseness is None:
            yield from build_rig(found, options, warn)
        elif options.add_geometry:
            yield from _build_subdivided(found, found.coarseness, options, warn)
        elif found.coarseness.is_unusable:
            raise MienError(f"a face was found, but its mesh is too coarse to move; {_SUBDIVIDE}")
        else:
            yield from build_rig(found, options, warn)
            warn(f"the eyes or the mouth have few edges, and will move stiffly; {_SUBDIVIDE}")
        for obj in set(unmirrored).intersection(found.objects):
            unmirrored.remove(obj)
            warn(f"'{obj.name}' was made whole, so that it can wink; Remove Rig undoes that")
    finally:
        for obj in unmirrored:
            mirror.restore_mirror(obj)
    return found.face


def _build_subdivided(
    found: HeadSelection, coarseness: Coarseness, options: RigOptions, warn: Warn
) -> Job[None]:
    require_editable(found.face)
    with original_mesh.changing(found.face):
        landmarks = found.landmarks | subdivision.subdivide_face(found.face, coarseness)
        yield 0.15
        finer = HeadSelection(found.objects, landmarks, found.confidence)
        yield from build_rig(finer, options, warn)


def build_rig(found: HeadSelection, options: RigOptions, warn: Warn) -> Job[None]:
    for obj in found.objects:
        require_editable(obj)
        if (keys := shape_keys_of(obj)) and not keys.use_relative:
            raise MienError(f"'{obj.name}' has absolute shape keys; make them relative first")
    face, sets, earlier = found.face, chosen_sets(options.sets), RigData.load(found.face)
    # Size keys made from a resized face would resize it further.
    fresh = [name for name in sets if name != "sizes" or not meshes.size_keys_in_use(face)]
    yield 0.3
    influence = region_groups.influence(found, options.regions)
    to_local = {obj: found.to_local(obj)[:3, :3].T for obj in found.objects}
    shapes: dict[Object, generated_keys.Shapes] = {obj: {} for obj in found.objects}
    adopted = mapping.own_meanings(found.objects) if options.only_missing else {}
    adopted |= {name: {} for name in empty_keys(found.objects, adopted)}
    has_key = Binding({name: pose for name, pose in adopted.items() if pose}, ()).has_key
    for name, offsets in generate(found.head, fresh, influence):
        if has_key(name):
            continue
        yield 0.45 + 0.5 * len(shapes[face]) / sum(len(SETS[kind]) for kind in fresh)
        travel = lengths(offsets)
        for obj, rows in found.rows.items():
            moved = np.flatnonzero(
                (travel[rows] > _MIN_VERTEX_TRAVEL) & (travel[rows].max() > _MIN_KEY_TRAVEL)
            )
            shapes[obj][name] = moved, offsets[rows[moved]] @ to_local[obj]

    # A key that this head can no longer show, such as a tongue's, must not keep its old shape.
    wanted = {name for kind in fresh for name in SETS[kind]}
    for obj, made in shapes.items():
        for name in generated_keys.generated_names(obj).intersection(wanted):
            made.setdefault(name, (np.zeros(0, int), np.zeros((0, 3))))

    yield 1.0
    for message in found.head.warnings():
        warn(message)
    if doubtful := [name for name, sure in found.confidence.items() if sure < MIN_CONFIDENCE]:
        warn(f"unsure of the landmarks {', '.join(doubtful)}; check them with Show Points")
    known_bones = role_bones(face)
    for obj in found.objects:
        _write(obj, shapes[obj], options.overwrite, warn)
    bone_names = _add_bones(found, known_bones, warn)
    region_groups.remember(found, influence)
    _record(found, bone_names, chosen_sets([*sets, *(earlier.sets if earlier else ())])).store(face)
    if adopted:
        mapping.change(Character.from_object(face, current_scene()), adopted)
    character = Character.from_object(face, current_scene())
    following_keys.write(character, found, warn, found.objects[1:])
    landmark_empties.refresh(face)
    control_rig.refresh(current_scene(), face)
    view_layer().update()


def _write(obj: Object, shapes: generated_keys.Shapes, overwrite: bool, warn: Warn) -> None:
    meshes.make_single_user([obj], warn)
    made = generated_keys.generated_keys(obj)
    users_keys = [name for name in meshes.key_blocks(obj) if name in shapes and not made.get(name)]
    if kept := [] if overwrite else users_keys:
        listed = f"{first_few(kept)}{generated_keys.why_changed(obj)}"
        warn(f"kept your own keys on '{obj.name}': {listed}")
    generated_keys.write_keys(
        obj, {name: shapes[name] for name in shapes if name not in kept}, _TWO_WAY
    )


def _add_bones(found: HeadSelection, names: dict[str, str], warn: Warn) -> dict[str, str]:
    """Bind the meshes that no armature moves yet, to the face's armature or to a new one."""
    loose = [obj for obj in found.objects if armature_of(obj) is None]
    if armature := armature_of(found.face):
        for obj in found.objects:
            bones.restore_modifier(obj, armature)
        if "head" not in names:
            warn(f"'{armature.name}' has no bone named like 'head', so the head will not turn")
            return names
    else:
        armature, names = bones.add_armature(found.head, found.objects)
    weights = bones.bone_weights(found.head, names)
    for obj in loose:
        bones.bind(
            obj, armature, {name: values[found.rows[obj]] for name, values in weights.items()}
        )
    return names


def _record(found: HeadSelection, bone_names: dict[str, str], sets: list[str]) -> RigData:
    face, head, to_local = found.face, found.head, found.to_local(found.face)
    on_face = {row: vertex for vertex, row in enumerate(found.rows[face].tolist())}
    vertices = {name: on_face[row] for name, row in head.feature_vertices.items() if row in on_face}
    landmarks = (place for place in found.landmarks.values() if isinstance(place, int))
    points = meshes.rest_points(face)
    return RigData(
        to_face=np.linalg.inv(to_local).tolist(),
        vertex_count=len(mesh_of(face).vertices),
        landmarks=as_document(LandmarkFile(found.landmarks, face.name)),
        confidence=found.confidence,
        feature_points={
            name: transformed(to_local, position).tolist()
            for name, position in head.feature_points.items()
        },
        feature_vertices=vertices,
        anchors={
            str(vertex): points[vertex].tolist() for vertex in (*vertices.values(), *landmarks)
        },
        fapus=head.fapus,
        bones=bone_names,
        sets=sets,
        parts=[
            row
            for obj, rows in found.rows.items()
            for row in part_groups.listed(obj, head.roles[rows])
        ],
        mouth_lacks=head.mouth_lacks(),
    )
