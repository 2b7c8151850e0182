"""Writes a VRM: meshes, keys and materials from the scene, and tables from what was stored."""

from dataclasses import replace
from pathlib import Path

import numpy as np
from bpy.types import Object

from ...errors import MienError, Warn
from ...formats import vrm, vrm_parts, vrm_tables
from ...formats.gltf_document import Json, target_names
from ...formats.output_files import checksum
from ...maths import lengths
from ...model.clip import Clip, as_tracks
from ...model.key_names import OWN_KEYS
from ...model.motion import Motion, Node
from ...model.units import ARKIT
from ..character import control_drivers, generated_keys
from ..character.character import Character
from ..common import meshes, stored
from ..common.access import armature_data, required
from . import export_copy, game_content, gltf, profiles, vrm_source
from .export_materials import Looks
from .face_clips import Sampler
from .game_options import GameOptions

_MIN_WEIGHT = 0.01
# Each expression has a weight for each key of each mesh that it moves.
_Expressions = dict[str, dict[tuple[str, str], float]]


def require_possible(character: Character, path: Path) -> None:
    tables = vrm_source.require_tables(character, path)
    if path.is_file() and checksum(path) == tables["checksum"]:
        raise MienError("the character came from this VRM; give the export another name", path)


def write(sampler: Sampler, options: GameOptions, path: Path, warn: Warn) -> int:
    """Write the file, and return how many morph targets it has."""
    character, objects = sampler.character, [*sampler.objects]
    source, armature = vrm_source.tables_of(character), required(character.armature)
    expressions = _posed_expressions(sampler)
    kept = _kept_keys(character, objects, options.profile, expressions)
    content = game_content.still(
        character, objects, _in_t_pose(sampler.neutral, armature, source), kept
    )
    copying = export_copy.CopyOptions(
        options.custom_properties, Looks(options.skip_unsupported), tags=(stored.VRM_PART.name,)
    )
    document = gltf.exported(content, copying, path, warn)
    named = {obj.name: obj for obj in objects}
    numbers = vrm_parts.numbers(
        document, source, lambda mesh: vrm_source.present_names(named[mesh])
    )
    vrm_tables.attach(document, source, vrm_source.pictures_of(armature_data(armature)), numbers)
    places = {
        (mesh["name"], name): (index, target)
        for index, mesh in enumerate(document.meshes)
        for target, name in enumerate(target_names(mesh))
    }
    for name in _keys_to_offer(character, objects, kept):
        expressions.setdefault(name, {place: 1.0 for place in places if place[1] == name})
    vrm.add_expressions(
        document.json,
        {
            name: [
                vrm.Bind(*places[place], weight)
                for place, weight in weights.items()
                if place in places
            ]
            for name, weights in expressions.items()
        },
    )
    document.save()
    return len(document.targets)


def _posed_expressions(sampler: Sampler) -> _Expressions:
    """Return how the character shows each preset and ARKit shape, correctives and all."""
    poses = vrm.PRESETS | {name: {name: 1.0} for shape in ARKIT.values() for name in shape.channels}
    rows = [*poses.values(), {}]
    weights = sampler.pose_weights(Clip(np.arange(len(rows), dtype=float), as_tracks(rows))).weights
    return {
        name: {
            (mesh, key): min(float(track[index] - track[-1]), 1.0)
            for mesh, tracks in weights.items()
            for key, track in tracks.items()
            if track[index] - track[-1] > _MIN_WEIGHT
        }
        for index, name in enumerate(poses)
    }


def _kept_keys(
    character: Character, objects: list[Object], profile: str, expressions: _Expressions
) -> set[str]:
    """Return the names of the keys to export.

    A profile leaves out only keys that Mien has made, and that no expression needs.
    """
    kept = {name for obj in objects for name in meshes.key_blocks(obj)}
    if (wanted := profiles.keys_in(character, profile)) is not None:
        made = {name for mesh in character.keyed for name in generated_keys.generated_names(mesh)}
        kept -= (
            made - wanted.keys() - {key for weights in expressions.values() for _, key in weights}
        )
    return kept


def _keys_to_offer(character: Character, objects: list[Object], kept: set[str]) -> list[str]:
    """Return the keys that get an expression of their own name: Mien's, and the user's new ones."""
    offered = [name for name in character.keys if name in OWN_KEYS]
    for obj in (obj for obj in objects if obj.type == "MESH"):
        old = {*vrm_source.present_names(obj), *stored.CORRECTIVES.load(obj.data).get("keys", ())}
        keys = [*meshes.key_blocks(obj).values()][1:]
        offered += [
            key.name
            for key in keys
            if key.name not in old
            and not (key.value or key.mute or control_drivers.has_own_driver(key))
        ]
    return [name for name in dict.fromkeys(offered) if name in kept]


def _in_t_pose(pose: Motion, armature: Object, source: Json) -> Motion:
    """Put the limbs at rest, since apps move them from there. Any other bone stays as it stands."""
    names, transforms = vrm_source.bone_names(armature), dict(pose.transforms)
    for role, index in vrm.human_bones(source).items():
        if role.startswith(("left", "right")) and index in names:
            basis = transforms[node := Node(armature.name, names[index])].copy()
            basis[0, :3, :3] = np.diag(lengths(basis[0, :3, :3].T))
            transforms[node] = basis
    return replace(pose, transforms=transforms)
