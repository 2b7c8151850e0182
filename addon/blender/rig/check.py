"""Checks a character's rig, generated or adopted, from its keys as they are now."""

import bpy
import numpy as np

from ...errors import first_few
from ...maths import Floats, transformed
from ...model.channels import GAZE, HEAD, Pose
from ...model.clip import Clip
from ...model.units import ACTION_UNITS, SHAPES, VISEMES
from ...rigging.checks.findings import Finding, with_remedy
from ...rigging.checks.pictures import Pictures
from ...rigging.checks.quality import inspect
from ...rigging.detection import NoFaceError
from ...rigging.geometry.surface import Surface
from ...rigging.geometry.views import Appearance
from ...rotations import about_axis
from ..animation import baked_actions, blockers
from ..character.character import Character
from ..character.empty_keys import empty_keys
from ..common import materials, meshes, stored
from ..common.access import armature_object, current_scene
from . import original_mesh
from .head_finding import HeadSelection, find_head


def _names_of(*components: str) -> set[str]:
    shapes = (shape for shape in ACTION_UNITS.values() if shape.component in components)
    return {name for shape in shapes for name in (shape.name, *shape.channels)}


def unsupported_shapes(character: Character) -> list[str]:
    """Return the AUs, visemes, and head and gaze channels that the character has no way to show."""
    names = []
    for shape in (*ACTION_UNITS.values(), *VISEMES.values()):
        missing = character.binding.unsupported(shape.channels)
        names += [shape.name] if missing == shape.channels else missing
    return names + character.binding.unsupported((*HEAD, *GAZE))


def check_rig(character: Character) -> list[Finding]:
    try:
        found = find_head(character.face, None)
    except NoFaceError as error:
        unseen = Finding("shapes", False, None, f"not measured: {error.cause}")
        return [_channels(character, set()), unseen, _movement(character, set())]
    lacking = set[str]()  # It has no such feature, and so needs no such motion.
    if found.head.cutouts:
        lacking |= _names_of("Nose", "Brows")
    if found.head.has_hidden_eyes:
        lacking |= {*_names_of("Eyes", "Brows"), *GAZE, "eye.L", "eye.R"}
    shapes = _shape_findings(character, found)
    return [_channels(character, lacking), *shapes, _movement(character, lacking)]


def _movement(character: Character, lacking: set[str]) -> Finding:
    bones = [bone for role, bone in character.bones.items() if role not in lacking]
    keys = [
        key
        for mesh in character.keyed
        for name, key in meshes.key_blocks(mesh).items()
        if name in character.keys
    ]
    faults = blockers.find(character, [*keys, *bones])
    if message := baked_actions.rate_fault(current_scene(), character):
        faults.append(message)
    summary = "; ".join(faults) or "every key and bone moves the mesh"
    return Finding("movement", not faults, len(faults), summary)


def _channels(character: Character, lacking: set[str]) -> Finding:
    missing = unsupported_shapes(character)
    if character.rig_data and "facs" in character.rig_data.sets:
        missing = [name for name in missing if name not in lacking]
    summary = "every channel can be shown"
    if missing:
        labels = (SHAPES[name].label if name in SHAPES else name for name in missing)
        summary = f"cannot show {first_few(labels)}; Add Missing generates the shapes that it lacks"
    return Finding("channels", not missing, len(missing), summary)


def _shape_findings(character: Character, found: HeadSelection) -> list[Finding]:
    def offsets_of(pose: Pose) -> Floats | None:
        if "gaze_yaw" in pose and character.bones.keys() >= {"eye.L", "eye.R"}:
            return _turned_eyes(character, found, pose["gaze_yaw"])
        weights = character.binding.weights(Clip.of_pose(pose))
        if character.binding.unsupported(pose) or not weights:
            return None
        offsets = np.zeros_like(found.head.points)
        for obj, rows in found.rows.items():
            keys = {name: key for name, key in meshes.key_blocks(obj).items() if name in weights}
            keys = {name: key for name, key in keys.items() if not key.mute}
            if keys:
                local = sum(weights[name][0] * meshes.key_moves(obj, keys[name]) for name in keys)
                offsets[rows] = local @ np.linalg.inv(found.to_local(obj))[:3, :3].T
        return offsets

    working = character.keys.keys() - empty_keys(character.keyed, character.keys)
    shown = {channel for name in working for channel in character.keys[name]}
    # A corrective makes sense only on top of its base, and a FAP has no natural full value.
    shapes = [shape for shape in SHAPES.values() if not shape.recipe.get("over")]
    channels = [channel for shape in shapes for channel in shape.channels if channel in shown]
    pictures = Pictures(found.head, materials.appearance(found.objects))
    measured = [
        _rest_pose(found, pictures),
        *inspect(found.head, pictures, offsets_of, channels),
    ]
    return [*map(with_remedy, measured)]


def _turned_eyes(character: Character, found: HeadSelection, degrees: float) -> Floats:
    """Return the offsets that the eye bones give, by their weights."""
    head, offsets = found.head, np.zeros_like(found.head.points)
    turn = about_axis(2, np.radians([degrees]))[0] - np.eye(3)
    for bone in (character.bones[role] for role in ("eye.L", "eye.R")):
        to_face = head.placement.to_face @ np.array(armature_object(bone).matrix_world)
        moves = (head.points - transformed(to_face, np.array(bone.bone.head_local))) @ turn.T
        for obj, rows in found.rows.items():
            if obj.parent_type == "BONE":
                offsets[rows] += moves[rows] * (obj.parent_bone == bone.name)
            elif bone.name in obj.vertex_groups:
                offsets[rows] += moves[rows] * meshes.get_weights(obj, [bone.name]).T
    return offsets


def _rest_pose(found: HeadSelection, pictures: Pictures) -> Finding:
    if not stored.ORIGINAL.is_on(found.face):
        return Finding("rest pose", True, 0.0, "no geometry was added")
    return pictures.rest_pose(_before(found))


def _before(found: HeadSelection) -> tuple[Surface, Appearance] | None:
    """Return the head as it was before geometry was added, unless it has been edited since."""
    if (original := original_mesh.comparable(found.face)) is None:
        return None
    (helper := bpy.data.objects.new("Helper", original)).matrix_world = found.face.matrix_world
    try:
        geometry = meshes.geometry(objects := [helper, *found.objects[1:]])
        points = transformed(found.head.placement.to_face, geometry.points)
        return Surface(points, geometry.triangles), materials.appearance(objects)
    finally:
        bpy.data.objects.remove(helper)
