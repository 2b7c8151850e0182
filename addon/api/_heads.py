"""Opening, rigging and adopting heads."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from bpy.types import Action, Object, ShapeKey

from ..blender import settings, upgrade
from ..blender.bake import flatten as _flatten
from ..blender.character.skeleton import armature_of, choose_bones, head_parent_transform
from ..blender.common.access import current_scene, required, view_layer
from ..blender.io import open_save
from ..blender.rig import build as _rig
from ..blender.rig import (
    check,
    control_rig,
    correctives,
    key_matching,
    landmark_empties,
    part_groups,
    parts,
    portrait_rig,
    remove,
    sculpting,
    wrinkles,
)
from ..blender.rig import mapping as _mapping
from ..blender.rig.head_finding import LandmarkSource
from ..errors import MienError
from ..formats import key_mapping
from ..formats import landmarks as _landmarks
from ..formats.json_documents import write_document
from ..jobs import Progress, finish
from ..maths import transformed
from ..model.feature_points import FEATURE_POINTS
from ..rigging.checks.findings import Finding
from ..rigging.choices import DEFAULT_SETS
from ..rigging.detection.clicks import checked
from ._shared import FilePath, found_character, warn


@dataclass(frozen=True)
class FeaturePoint:
    component: str
    feature: str
    position: tuple[float, float, float]  # This is in world space, with the face at rest.
    vertex: int | None  # This is None if the point is not on the face's mesh.
    confidence: float  # This runs from 0 to 1. A derived point has the mean of the detected ones.


@settings.registered()  # An override keeps its settings only if they are known as it is read.
def open_head(path: FilePath) -> None:
    """Replace the open scene with a .blend, .glb, .gltf, .vrm, .fbx or .obj, or a picture."""
    open_save.open_head(Path(path))
    upgrade.after_opening(current_scene())


def add_head(sets: Iterable[str] = DEFAULT_SETS, *, controls: bool = True) -> Object:
    """Add the built-in head, rigged. Returns its face."""
    return _rig.add_head(_rig.RigOptions(tuple(sets), controls=controls), warn)


def rig(
    face: Object | None = None,
    landmarks: FilePath | Sequence[Any] | dict[str, Any] | None = None,
    *,
    clicks: Mapping[str, Sequence[float]] | None = None,
    sets: Iterable[str] = DEFAULT_SETS,
    regions: Mapping[str, Mapping[str, float]] | None = None,
    overwrite: bool = False,
    keep_mesh: bool = False,
    style: str | None = None,
    face_number: int | None = None,
    only_missing: bool = False,
    controls: bool = True,
    progress: Progress | None = None,
) -> Object:
    """Rig a head, and the other meshes on it. Returns the face.

    `landmarks` is a file, or what such a file holds; without it they are found, or `NoFaceError`
    is raised. `clicks` says where to look instead, with a place in the world for `left_eye`,
    `right_eye` and `mouth`.
    `regions` has `half_distance`, `slope` or `strength` by the name of a feature point,
    a feature, a component or `all`. `keep_mesh` adds no lids, eyeballs or mouth to a head.
    `style` is `auto`, `realistic`, `drawn` or `muzzle`, and is remembered.
    `face_number` picks one of a picture's faces, counted from 1 on the left.
    With `only_missing`, the head's own keys are adopted, and only what they lack is generated.
    """
    given: LandmarkSource = None if clicks is None else checked(clicks)
    if given and landmarks is not None:
        raise MienError("give either landmarks or clicks, and not both")
    if isinstance(landmarks, str | PathLike):
        given = _landmarks.read(Path(landmarks))
    elif landmarks is not None:
        given = _landmarks.parse(landmarks)
    options = _rig.RigOptions(
        tuple(sets),
        regions or {},
        overwrite,
        keep_mesh,
        face_number,
        only_missing,
        controls,
        style and style.lower(),
    )
    upgrade.prepare(current_scene(), face)
    return finish(portrait_rig.rig(face, given, options, warn), progress)


def remove_rig(character: Object | None = None, *, sculpted_too: bool = False) -> None:
    """Take away what `rig` added. Keys that you have sculpted stay, unless `sculpted_too`."""
    remove.remove_rig(found_character(character), sculpted_too, warn)


def set_wrinkles(character: Object | None = None, *, on: bool = True) -> None:
    """Give the face wrinkles that its brows, cheeks and nose bring in, or take them off."""
    if on:
        wrinkles.add(found_character(character))
    else:
        wrinkles.remove(found_character(character).face)


def check_rig(character: Object | None = None) -> list[Finding]:
    """Look for faults in the rest pose, the blink, the gaze, the mouth and every shape."""
    return check.check_rig(found_character(character))


def adopt(
    character: Object | None = None, mapping: FilePath | Mapping[str, str] | None = None
) -> list[str]:
    """Use a character's own keys. Returns the channels that it cannot show.

    Well-known names need no `mapping`. Others do: a preset file, or such as `{"Grin": "AU12"}`.
    """
    if isinstance(mapping, str | PathLike):
        meanings = key_mapping.read(Path(mapping))
    else:
        meanings = key_mapping.parse({"keys": dict(mapping or {})})
    view_layer().update()
    upgrade.prepare(current_scene(), character)
    return check.unsupported_shapes(_mapping.adopt(current_scene(), character, meanings, warn))


class KeyMatches(dict[str, str]):
    """What each key seems to show. `confidence` has a number from 0 to 1 for each."""

    confidence: dict[str, float]


def match_keys(character: Object | None = None) -> KeyMatches:
    """Recognise a character's own keys by their shapes. Returns a mapping that `adopt` takes."""
    view_layer().update()
    found = key_matching.match_keys(_mapping.with_keys(current_scene(), character))
    matches = KeyMatches({name: match.meaning for name, match in found.items()})
    matches.confidence = {name: match.confidence for name, match in found.items()}
    return matches


def attach_part(
    part: Object,
    character: Object | None = None,
    *,
    follows: str = "face",
    replaces: Object | None = None,
) -> None:
    """Make a mesh follow the `face` or only the `head`, perhaps in place of another part."""
    finish(parts.attach(found_character(character), part, follows, replaces, warn))


def set_part(
    part: Object,
    role: str,
    character: Object | None = None,
    *,
    material: str | None = None,
    vertices: Iterable[int] | None = None,
) -> None:
    """Say what a mesh is, or those of its vertices that have a material, or these; and rig again.

    A role is `skin`, `head`, `eye`, `lashes`, `upper_teeth`, `lower_teeth`, `tongue` or `auto`.
    """
    if part.type != "MESH":
        raise MienError(f"'{part.name}' is not a mesh")
    chosen = (
        part_groups.vertices_with(part, material)
        if vertices is None
        else np.array([*vertices], int)
    )
    finish(parts.set_role(found_character(character or part), part, role, chosen, warn))


def set_bones(
    character: Object | None = None,
    *,
    head: str | None = None,
    neck: str | None = None,
    jaw: str | None = None,
    eye_left: str | None = None,
    eye_right: str | None = None,
) -> None:
    """Choose bones by name. None leaves one as it is, and "" lets Mien choose it again."""
    given = {"head": head, "neck": neck, "jaw": jaw, "eye.L": eye_left, "eye.R": eye_right}
    upgrade.prepare(current_scene(), character)
    if (armature := armature_of(character or found_character(None).face)) is None:
        raise MienError("this character has no armature")
    choose_bones(armature, {role: name for role, name in given.items() if name is not None})
    control_rig.refresh(current_scene(), armature)


def add_controls(character: Object | None = None) -> Object:
    """Add controls to pose and key the face with, keeping its animation. Returns their object."""
    if (found := found_character(character)).controls:
        control_rig.refresh(current_scene(), found.face)
    found = control_rig.with_controls(current_scene(), found, warn, corrects=True)
    return required(found.controls).object


def flatten(character: Object | None = None) -> Action | None:
    """Turn all that the face plays into plain keys on its shapes and bones, without controls.

    Returns the action, or None if nothing moves.
    """
    return _flatten.flatten(current_scene(), found_character(character), warn)


def share_shape(name: str, character: Object | None = None, *, mirror: bool = False) -> list[str]:
    """Copy a sculpted key to the keys that are the same shape, and with `mirror` to the other side.

    Returns the names of the keys that were changed.
    """
    return sculpting.share_shape(found_character(character), name, mirror)


def add_corrective(character: Object | None = None) -> ShapeKey:
    """Tie the active key, if it is a sculpt of yours, or else a new key, to the present pose."""
    found = found_character(character)
    return correctives.add_for_pose(found, character if character in found.keyed else found.face)


def save_landmarks(path: FilePath, character: Object | None = None) -> None:
    """Write the landmarks that the character was rigged with."""
    write_document(Path(path), landmark_empties.landmark_document(found_character(character)))


def feature_points(character: Object | None = None) -> dict[str, FeaturePoint]:
    """Return the MPEG-4 feature points, by name."""
    found = found_character(character)
    rig_data, to_world = (
        found.required_rig_data(),
        head_parent_transform(found.face) @ np.array(found.face.matrix_world),
    )
    typical = float(np.mean([*rig_data.confidence.values()] or 1.0))
    return {
        name: FeaturePoint(
            FEATURE_POINTS[name].component,
            FEATURE_POINTS[name].feature,
            tuple(transformed(to_world, np.array(position)).tolist()),
            rig_data.feature_vertices.get(name),
            rig_data.confidence.get(name, typical),
        )
        for name, position in rig_data.feature_points.items()
    }


def fapus(character: Object | None = None) -> dict[str, float]:
    """Return IRISD, ES, ENS, MNS and MW in scene units. A FAP's step is 1/1024 of its unit."""
    found = found_character(character)
    return {
        name: size * found.world_per_mm for name, size in found.required_rig_data().fapus.items()
    }
