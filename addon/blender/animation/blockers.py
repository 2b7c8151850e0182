"""Names whatever keeps a character's keys and bones from moving its evaluated meshes."""

import math
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack
from typing import Any

import bpy
import numpy as np
from bpy.types import ArmatureModifier, FCurve, Modifier, Object, PoseBone, ShapeKey
from mathutils import Matrix, Quaternion

from ...errors import first_few
from ...maths import Floats, lengths, transformed
from ...model import point_names as fp
from ..character import control_drivers, posing
from ..character.character import Character
from ..character.controls import CONSTRAINT
from ..character.empty_keys import read_by_drivers
from ..character.rig_tracking import STALE
from ..common import compat, drivers, meshes
from ..common.access import (
    Animated,
    armature_data,
    armature_object,
    changed,
    mesh_of,
    pose_bones,
    required,
)
from . import baked_actions

_MIN_TRAVEL = 0.02  # This is in millimetres on a life-size head.
_MIN_SHARE = 0.25  # A motion of which less than this comes through counts as blocked.
_FACE_MIDDLE, _FACE_RADIUS = np.array([0.0, -20.0, -60.0]), 50.0  # These are in face space.
_TRIAL_ANGLE = math.radians(10)
_HARMLESS_MODIFIERS = {"ARMATURE", "SUBSURF", "MIRROR", "TRIANGULATE", "WEIGHTED_NORMAL"}
_WITNESSES = {"head": fp.NOSE_TIP, "eye.L": fp.LEFT_PUPIL, "eye.R": fp.RIGHT_PUPIL}
Holder = ShapeKey | PoseBone


def find(character: Character, holders: Sequence[Holder]) -> list[str]:
    """Try these keys and bones on the evaluated character, and leave it as it was."""
    free = list(dict.fromkeys(holders))
    found = [*_hidden(character), *_overridden_curves(character, free)]
    if character.rig_data and character.rig_data.is_stale:
        found.append(f"'{character.face.name}': {STALE}")
    driven = {holder: curves for holder in free if (curves := _drivers_on(holder))}
    # A driver that reads a key which is played passes that on, as in an MMD model after Bind.
    played = {drivers.Source.of(key) for key in free if isinstance(key, ShapeKey)}
    overridden = [part for part in driven if played.isdisjoint(drivers.keys_read(driven[part]))]
    if overridden:
        verb = (
            "has a driver, which overrides its"
            if len(overridden) == 1
            else "have drivers, which override their"
        )
        found.append(f"{_names(overridden)} {verb} animation")
    free = [holder for holder in free if holder not in driven]
    with control_drivers.muted(character):
        found += _blocked_keys(character, [key for key in free if isinstance(key, ShapeKey)])
    found += _blocked_bones(character, [bone for bone in free if isinstance(bone, PoseBone)])
    return list(dict.fromkeys(found))


def _names(things: Sequence[Any]) -> str:
    return first_few(dict.fromkeys(f"'{thing.name}'" for thing in things))


def _hidden(character: Character) -> Iterator[str]:
    face = character.face
    if face.hide_render or all(collection.hide_render for collection in face.users_collection):
        yield f"'{face.name}' is disabled in renders"
    if not _is_evaluated(face):
        yield f"'{face.name}' is disabled in the viewport, so its motion could not be checked"


def _is_evaluated(obj: Object) -> bool:
    if obj.visible_get():  # Asking the graph would first deform every mesh.
        return True
    graph = bpy.context.evaluated_depsgraph_get()
    return not obj.hide_viewport and obj.evaluated_get(graph).is_evaluated


def _drivers_on(holder: Holder) -> list[FCurve]:
    owner: Any = holder.id_data
    start = holder.path_from_id() + (".value" if isinstance(holder, ShapeKey) else ".rotation")
    curves = (curve for curve in drivers.all_on(owner) if curve.data_path.startswith(start))
    return [curve for curve in curves if not curve.mute and not drivers.is_ours(curve)]


def _overridden_curves(character: Character, holders: Sequence[Holder]) -> Iterator[str]:
    owners: list[Any] = [holder.id_data for holder in holders]
    for owner in [character.controls.object] if character.controls else dict.fromkeys(owners):
        if baked_actions.assigned_bake(owner) and (cause := _why_bake_is_silent(owner)):
            yield f"the bake does not play on '{compat.label_of(owner)}': {cause}"


def _why_bake_is_silent(owner: Animated) -> str | None:
    animation, bake = required(owner.animation_data), baked_actions.assigned_bake(owner)
    tracks = list(animation.nla_tracks)
    bake_track = next(
        (track for track in tracks if bake in (strip.action for strip in track.strips)), None
    )
    solo = next((track for track in tracks if track.is_solo), None)
    if solo and animation.use_nla and (solo != bake_track or animation.action == bake):
        return f"the NLA track '{solo.name}' is solo"
    if animation.action == bake or bake_track is None:
        return "its action's Influence is 0" if animation.action_influence == 0 else None
    if bake_track.mute:
        return f"the NLA track '{bake_track.name}' is muted"
    if not animation.use_nla:
        return "its NLA is switched off"
    above = [
        strip
        for track in tracks[tracks.index(bake_track) + 1 :]
        if not track.mute
        for strip in track.strips
    ]
    layers: list[Any] = [
        strip for strip in above if not strip.mute and strip.blend_type == "REPLACE"
    ]
    layers += [animation] * (animation.action_blend_type == "REPLACE")
    paths = {curve.data_path for curve in baked_actions.assigned_bake_curves(owner)}
    for layer in layers:
        if covered := paths.intersection(curve.data_path for curve in compat.played_curves(layer)):
            names = first_few(sorted({path.split('"')[-2] for path in covered}))
            return f"the action '{layer.action.name}' above it replaces {names}"
    return None


def _blocked_keys(character: Character, keys: list[ShapeKey]) -> Iterator[str]:
    causes: dict[str, list[ShapeKey]] = {}
    moving: set[str] = set()
    for mesh in character.meshes:
        if not (mesh_keys := [key for key in keys if key.id_data == mesh_of(mesh).shape_keys]):
            continue
        if mesh.show_only_shape_key:
            yield f"'{mesh.name}' has a shape key pinned, which hides all the others"
        if not (is_relative := required(mesh_of(mesh).shape_keys).use_relative):
            yield f"'{mesh.name}' has its shape keys set to absolute; tick Relative"
        # The pose may scale the mesh, as in many glTF files, so sizes go by way of face space.
        to_face = (character.to_face @ np.array(mesh.matrix_world))[:3, :3].T.astype(np.float32)
        least, offsets = _MIN_TRAVEL / np.linalg.norm(to_face, 2), dict[ShapeKey, Floats]()
        for key in mesh_keys:
            moves = meshes.key_moves(mesh, key)
            if key.mute:
                yield f"the key '{key.name}' is muted"
            elif max(moves.max(initial=0), -moves.min(initial=0)) > least:
                offsets[key] = moves
                moving.add(key.name)
            else:
                causes.setdefault(_why_key_is_flat(key), []).append(key)
        if offsets and is_relative and not mesh.show_only_shape_key and _is_evaluated(mesh):
            yield from _keys_undone_by_modifiers(mesh, offsets, to_face * character.world_per_mm)
    # Exporters give the teeth all of the face's keys, so a key may well be empty on one mesh.
    read = read_by_drivers(character.keyed) if causes else set()
    moving |= {key.name for key in keys if drivers.Source.of(key) in read}
    for cause, flat in causes.items():
        if still := [key for key in flat if key.name not in moving]:
            yield f"nothing moves with {_names(still)}: {cause}"


def _why_key_is_flat(key: ShapeKey) -> str:
    if key.vertex_group and meshes.key_offsets(key).any():
        return f"the vertex group '{key.vertex_group}' has no weight where it moves"
    return "its shape is that of the key that it is relative to"


def _suspects(mesh: Object) -> list[Modifier]:
    return [
        mod for mod in mesh.modifiers if mod.show_viewport and mod.type not in _HARMLESS_MODIFIERS
    ]


def _keys_undone_by_modifiers(
    mesh: Object, offsets: dict[ShapeKey, Floats], to_world: Floats
) -> Iterator[str]:
    if not (suspects := _suspects(mesh)):
        return
    trials = [{key: moves @ to_world} for key, moves in offsets.items()]
    rest = meshes.evaluated_points(mesh)
    if not (failed := [trial for trial in trials if not _shows(mesh, trial, rest)]):
        return
    names = _names([key for trial in failed for key in trial])
    for modifier in suspects:
        with changed(modifier, show_viewport=False):
            is_culprit = _shows(mesh, failed[0], meshes.evaluated_points(mesh))
        if is_culprit:
            yield f"the modifier '{modifier.name}' on '{mesh.name}' undoes {names}"
            return
    yield f"'{mesh.name}' does not move with {names}; look at its modifiers, {_names(suspects)}"


def _shows(mesh: Object, offsets: dict[ShapeKey, Floats], rest: Floats) -> bool:
    """Push each key to the far end of its slider, and say whether the mesh follows."""
    with ExitStack() as pushed:
        expected = np.zeros(3)
        for key, moves in offsets.items():
            value = max(key.slider_min, key.slider_max, key=lambda end: abs(end - key.value))
            expected = expected + (value - key.value) * moves
            pushed.enter_context(changed(key, value=value))
        travel = _travel(rest, meshes.evaluated_points(mesh))
    return bool(travel >= _MIN_SHARE * lengths(expected).max())


def _blocked_bones(character: Character, bones: list[PoseBone]) -> Iterator[str]:
    if not bones:
        return
    armature = armature_object(bones[0])
    if armature_data(armature).pose_position == "REST":
        yield f"'{armature.name}' is in Rest Position, so the head and eyes stay still"
        return
    for mesh in character.keyed:
        for modifier in _skinning(mesh):
            if modifier.show_viewport and not modifier.show_render:
                yield f"the modifier '{modifier.name}' on '{mesh.name}' is off in renders"
    bones = [bone for bone in bones if not _is_plainly_free(character, bone)]
    if not bones or not _is_evaluated(character.face):
        return
    shown = list(filter(_is_evaluated, character.meshes))
    rest = {mesh: meshes.evaluated_points(mesh) for mesh in shown}
    causes: dict[str, list[PoseBone]] = {}
    for bone in bones:
        axis = (posing.bone_axes(character, bone) @ [1, 0, 1]).tolist()  # This both nods and turns.
        before = _evaluated_rotation(bone)
        with _turned(bone, axis):
            if bone == character.bones.get("head"):
                travel = _face_travel(character, rest[character.face])
            else:
                travel = max(_travel(rest[mesh], meshes.evaluated_points(mesh)) for mesh in shown)
            turn = before.rotation_difference(_evaluated_rotation(bone)).angle
        constraints = [con for con in bone.constraints if con.enabled and con.influence]
        if constraints and constraints[-1].name.startswith(CONSTRAINT) and turn < _TRIAL_ANGLE / 2:
            continue  # The controls turn it after the constraints that hold it.
        if constraints and min(turn, 2 * math.pi - turn) < 2 * _MIN_SHARE * _TRIAL_ANGLE:
            yield f"the constraint {_names(constraints)} overrides the bone '{bone.name}'"
        elif travel < _MIN_TRAVEL * character.world_per_mm:
            causes.setdefault(_why_bone_is_loose(character.face, bone), []).append(bone)
    for cause, loose in causes.items():
        yield f"nothing moves with the bone {_names(loose)}: {cause}"


def _is_plainly_free(character: Character, bone: PoseBone) -> bool:
    """Say whether a bone is sure to move its feature point, which spares a trial of the mesh."""
    face, rig_data = character.face, character.rig_data
    role = next((role for role, other in character.bones.items() if other == bone), "")
    vertex = rig_data.feature_vertices.get(_WITNESSES.get(role, "")) if rig_data else None
    if vertex is None or not rig_data or rig_data.is_stale or bone.name not in face.vertex_groups:
        return False
    skinning, group = _skinning(face), face.vertex_groups[bone.name].index
    is_plain = len(skinning) == 1 and all(
        modifier.object == bone.id_data
        and modifier.show_viewport
        and modifier.use_vertex_groups
        and not modifier.vertex_group
        for modifier in skinning
    )
    is_free = bone.bone.use_deform and not bone.constraints and not _suspects(face)
    weights = {entry.group: entry.weight for entry in mesh_of(face).vertices[vertex].groups}
    return is_plain and is_free and weights.get(group, 0.0) > 0.5


def _face_travel(character: Character, before: Floats) -> float:
    """Return how far the middle of the face has moved, since eyeballs may move without the skin."""
    after = meshes.evaluated_points(character.face)
    middle = transformed(character.to_world, _FACE_MIDDLE)
    is_near = lengths(before - middle) < _FACE_RADIUS * character.world_per_mm
    if len(before) != len(after) or not is_near.any():
        return _travel(before, after)
    return float(np.median(lengths(after - before)[is_near]))


def _skinning(mesh: Object) -> list[ArmatureModifier]:
    return [modifier for modifier in mesh.modifiers if isinstance(modifier, ArmatureModifier)]


def _why_bone_is_loose(face: Object, bone: PoseBone) -> str:
    if not (skinning := [skin for skin in _skinning(face) if skin.object == bone.id_data]):
        return f"'{face.name}' has no Armature modifier for it"
    modifier = f"the modifier '{skinning[0].name}' on '{face.name}'"
    if not skinning[0].show_viewport:
        return f"{modifier} is off"
    if not skinning[0].use_vertex_groups or skinning[0].vertex_group:
        return f"{modifier} is not bound to vertex groups, or is masked by one"
    if not bone.bone.use_deform:
        return "its Deform box is unticked"
    if bone.name in face.vertex_groups and meshes.get_weights(face, [bone.name]).any():
        return f"a modifier after the armature on '{face.name}' undoes it"
    return "no vertex has weight in a vertex group of that name"


def _evaluated_rotation(bone: PoseBone) -> Quaternion:
    armature = armature_object(bone).evaluated_get(bpy.context.evaluated_depsgraph_get())
    return pose_bones(armature)[bone.name].matrix.to_quaternion()


def _travel(before: Floats, after: Floats) -> float:
    return float(lengths(after - before).max(initial=0)) if len(before) == len(after) else math.inf


def _turned(bone: PoseBone, axis: list[float]) -> AbstractContextManager[None]:
    turned = bone.matrix_basis.to_3x3().normalized() @ Matrix.Rotation(_TRIAL_ANGLE, 3, axis)
    name, values = posing.rotation_property(bone, np.array(turned)[None])
    return changed(bone, **{name: values[0].tolist()})
