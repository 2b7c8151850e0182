"""Rigs a head. Every shape is computed before the meshes are touched."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace

import numpy as np
from bpy.types import Object

from ...errors import MienError, Warn, first_few, unknown
from ...formats.landmarks import LandmarkFile, as_document
from ...jobs import Job, finish
from ...maths import Floats, lengths, transformed
from ...model.binding import Binding
from ...model.faps import KEYED_FAPS
from ...rigging.anatomy.template import template
from ...rigging.choices import DEFAULT_SETS, SIZE_KEYS, STYLES
from ...rigging.detection import MIN_CONFIDENCE
from ...rigging.shapes.generate import SETS, chosen_sets, generate
from ...rigging.shapes.regions import Changes
from ..character import generated_keys
from ..character.character import Character, require_editable
from ..character.empty_keys import empty_keys
from ..character.rig_data import RigData
from ..character.skeleton import armature_of, role_bones
from ..character.style import set_style, style_of
from ..common import meshes, selection, stored
from ..common.access import active_collection, current_scene, mesh_of, shape_keys_of, view_layer
from . import armature as bones
from . import (
    builtin_head,
    control_rig,
    following_keys,
    landmark_empties,
    later_edits,
    mapping,
    mirror,
    original_mesh,
    part_groups,
    region_groups,
    wrinkles,
)
from .completion import Completion
from .head_finding import HeadSelection, LandmarkSource, find_head, visible_surfaces

# A vertex that moves fewer millimetres than this stays exactly where it is.
_MIN_VERTEX_TRAVEL = 0.02
_MIN_KEY_TRAVEL = 0.2  # A mesh that moves fewer millimetres than this gets no key.
_PORES = 0.06  # The built-in skin has a grain of this many millimetres.
_TWO_WAY = {fap.key for fap in KEYED_FAPS if not fap.one_way}.union(SIZE_KEYS)
_COMPLETE = "rig it without Keep Mesh (--keep-mesh), which adds the edges that it needs"


@dataclass(frozen=True)
class RigOptions:
    sets: Iterable[str] = DEFAULT_SETS
    regions: Changes = field(default_factory=dict)
    overwrite: bool = False  # This also replaces keys that the user has made or sculpted.
    keep_mesh: bool = False  # This adds no vertex, whatever the eyes and the mouth lack.
    face: int | None = None  # This picks one of a picture's faces, counted from the left.
    only_missing: bool = False  # This adopts the head's own keys, and adds what they lack.
    controls: bool = True
    style: str | None = None  # This is one of `STYLES`. With None the face keeps the one it has.


def add_head(options: RigOptions, warn: Warn, location: Sequence[float] = (0, 0, 0)) -> Object:
    """Add the built-in head, rigged and selected."""
    chosen_sets(options.sets)
    objects = builtin_head.add(active_collection())
    for obj in objects:
        obj.location = location
    view_layer().update()
    finish(build_rig(found := HeadSelection(objects, dict(template().landmarks)), options, warn))
    wrinkles.add(Character.from_object(objects[0], current_scene()), found, _PORES)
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
    if options.style not in (None, *STYLES):
        raise MienError(unknown("style", str(options.style), STYLES))
    yield 0.0
    unmirrored: list[Object] = []
    try:
        unmirrored.extend(obj for obj in visible_surfaces() if mirror.apply_mirror(obj))
        completes = not (options.keep_mesh or options.only_missing)
        found = find_head(chosen, landmarks, others, for_completing=completes)
        found.may_use_proxy = True
        with _in_style(found.face, options.style):
            if later_edits.is_completed(mesh_of(found.face)):
                yield from build_rig(found, options, warn)
            else:
                yield from (_build_completed if completes else _build_uncut)(found, options, warn)
        for obj in set(unmirrored).intersection(found.objects):
            unmirrored.remove(obj)
            warn(f"'{obj.name}' was made whole, so that it can wink; Remove Rig undoes that")
    finally:
        for obj in unmirrored:
            mirror.restore_mirror(obj)
    return found.face


@contextmanager
def _in_style(face: Object, style: str | None) -> Iterator[None]:
    """Give the face this style, and take it back if rigging fails."""
    before = style_of(face)
    set_style(face, style or before)
    try:
        yield
    except BaseException:
        set_style(face, before)
        raise


def _build_uncut(found: HeadSelection, options: RigOptions, warn: Warn) -> Job[None]:
    if found.tracing and found.tracing.is_unusable:
        raise MienError(f"a face was found, but its mesh is too coarse to move; {_COMPLETE}")
    yield from build_rig(found, options, warn)
    if found.tracing and found.tracing.is_coarse:
        warn(f"the eyes or the mouth have few edges, and will move stiffly; {_COMPLETE}")


def _build_completed(found: HeadSelection, options: RigOptions, warn: Warn) -> Job[None]:
    face, completion = found.face, Completion(analysed := replace(found))
    if completion.plan is None:
        yield from build_rig(analysed, options, warn)
        return
    require_editable(face)
    is_smoothed, was_unpainted = bool(original_mesh.subdivisions(face)), bones.is_unpainted(face)
    is_shared = mesh_of(face).users - mesh_of(face).use_fake_user > 1
    middles = found.middles if is_smoothed else None
    with original_mesh.changing(face, is_smoothed):
        if middles:  # Its features lie elsewhere than on the cage.
            found = find_head(face, middles, found.objects[1:], for_completing=True)
            completion = Completion(replace(found, may_use_proxy=True))
        landmarks = completion.carry_out() if completion.plan else found.landmarks
        del completion, analysed  # A dense head's keys need the memory.
        yield 0.15
        whole = HeadSelection(found.objects, landmarks, found.confidence, may_use_proxy=True)
        yield from build_rig(whole, options, warn)
        if was_unpainted:
            bones.refit(whole.head, face, whole.rows[face])
    if is_shared:
        warn(f"'{face.name}' shared its mesh with another object, and was given its own")
    if is_smoothed:
        warn(f"the subdivision of '{face.name}' was applied, to cut it; Remove Rig undoes that")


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
        for obj, own in found.on_vertices(offsets).items():
            travel = lengths(own)
            moved = np.flatnonzero((travel > _MIN_VERTEX_TRAVEL) & (travel.max() > _MIN_KEY_TRAVEL))
            shapes[obj][name] = moved.astype(np.int32), (own[moved] @ to_local[obj]).astype("f")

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
    for obj in found.objects:
        meshes.make_single_user([obj], warn)
    bone_names = _add_bones(found, role_bones(face), warn)  # Keys would slow Edit Mode down.
    for obj in found.objects:
        _write(obj, shapes.pop(obj), options.overwrite, warn)
    region_groups.remember(found, influence)
    _record(found, bone_names, chosen_sets([*sets, *(earlier.sets if earlier else ())])).store(face)
    if adopted:
        mapping.change(Character.from_object(face, current_scene()), adopted)
    character = Character.from_object(face, current_scene())
    following_keys.write(character, found, warn, found.objects[1:])
    if wrinkles.are_on(face):
        with suppress(MienError):  # Its material may have been changed for one without a bump.
            wrinkles.add(character, found)
    landmark_empties.refresh(face)
    control_rig.refresh(current_scene(), face)
    view_layer().update()


def _write(obj: Object, shapes: generated_keys.Shapes, overwrite: bool, warn: Warn) -> None:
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
    weights = _bone_weights(found, names)
    for obj in loose:
        bones.bind(obj, armature, {name: values[obj] for name, values in weights.items()})
    return names


def _bone_weights(found: HeadSelection, names: dict[str, str]) -> dict[str, dict[Object, Floats]]:
    weights = bones.bone_weights(found.head, names)
    return {name: found.on_vertices(values) for name, values in weights.items()}


def _record(found: HeadSelection, bone_names: dict[str, str], sets: list[str]) -> RigData:
    face, head, to_local = found.face, found.head, found.to_local(found.face)
    sources, count = found.sources, len(mesh_of(face).vertices)
    every = {name: int(sources[row]) for name, row in head.feature_vertices.items()}
    vertices = {name: vertex for name, vertex in every.items() if vertex < count}
    landmarks = (place for place in found.landmarks.values() if isinstance(place, int))
    points = meshes.rest_points(face)
    return RigData(
        to_face=np.linalg.inv(to_local).tolist(),
        vertex_count=count,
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
        has_keyed_gaze=bool(head.lid_shares.any()) and not stored.ARMATURE.is_on(armature_of(face)),
    )
