"""Writes a VRM by adding the character's new shapes to the very file that it came from.

Everything else in that file, such as its spring bones, materials and licence, thus stays as it is.
"""

from pathlib import Path

import numpy as np
from bpy.types import Object
from numpy.typing import NDArray

from ...errors import MienError
from ...formats import vrm
from ...formats.gltf_document import Document, Json, target_names
from ...formats.output_files import checksum
from ...maths import Floats, Ints, lengths
from ...model.clip import Clip
from ...model.key_names import OWN_KEYS
from ...model.units import ARKIT
from ..character.character import Character
from ..common import meshes, stored
from . import morph_targets

_MAX_MISFIT, _SAME_SHAPE = 0.002, 1e-4  # These are shares of the size of what the keys move.


def write(character: Character, profile: str, path: Path) -> int:
    """Write the file, and return how many morph targets it has."""
    sources = {mesh: stored.SOURCE.load(mesh.data) for mesh in character.meshes}
    if not (source := sources[character.face]):
        raise MienError(
            "only a character that Mien has opened from a VRM can be written as one", path
        )
    if not (original := Path(source["file"])).is_file() or checksum(original) != source["checksum"]:
        raise MienError("the character came from this VRM, which has gone or has changed", original)
    for mesh in (mesh for mesh, own in sources.items() if own.get("file") != source["file"]):
        raise MienError(
            f"'{mesh.name}' is no part of the VRM, so it cannot be written back", original
        )
    document = Document(original)
    wanted = _expressions(character, profile)
    needed = {key for weights in wanted.values() for key in weights}
    places = {
        own["mesh"]: _add_targets(document, document.meshes[own["mesh"]], mesh, needed)
        for mesh, own in sources.items()
        if meshes.key_blocks(mesh)
    }
    vrm.bind(
        document.json,
        {
            name: [
                vrm.Bind(index, names.index(key), weight)
                for key, weight in weights.items()
                for index, names in places.items()
                if key in names
            ]
            for name, weights in wanted.items()
        },
    )
    document.path = path
    document.save()
    return len(document.targets)


def _expressions(character: Character, profile: str) -> dict[str, dict[str, float]]:
    """Return the weights of the keys in each preset, each ARKit shape, and each other new key."""
    arkit = {name: {name: 1.0} for shape in ARKIT.values() for name in shape.channels}
    wanted = {}
    for name, pose in (vrm.PRESETS | arkit).items():
        weights = character.binding.weights(Clip.of_pose(pose))
        wanted[name] = {
            key: min(float(own[0]), 1.0) for key, own in weights.items() if own[0] > 0.01
        }
    left_out = morph_targets.in_profile(character, [], "all" if profile == "used" else profile)[1]
    own = (key for key in character.keys if key in OWN_KEYS and key not in left_out)
    return {key: {key: 1.0} for key in own} | wanted


def _add_targets(document: Document, mesh: Json, obj: Object, needed: set[str]) -> list[str]:
    """Add the needed keys that the mesh lacks, and any sculpting. Returns its targets' names."""
    primitives, blocks = mesh["primitives"], [*meshes.key_blocks(obj).values()][1:]
    count = len(primitives[0].get("targets", ()))
    names = [*target_names(mesh)] or [f"target_{index}" for index in range(count)]
    offsets = {
        key.name: meshes.key_offsets(key) * meshes.key_weights(obj, key)
        for key in blocks
        if key.name in needed or key.name in names
    }
    if not offsets:
        return names
    rows = [_used_vertices(document, primitive) for primitive in primitives]
    points = [document.read(primitive["attributes"]["POSITION"]) for primitive in primitives]
    is_moved = np.any([own.any(axis=1) for own in offsets.values()], axis=0)
    theirs = np.vstack([own[used] for own, used in zip(points, rows, strict=True)])
    to_file, size = _fitted(obj, theirs, is_moved)
    for name, own in offsets.items():
        parts = np.split(own @ to_file, np.cumsum([*map(len, rows)])[:-1])
        # Primitives may share their vertices, and must then share their targets too.
        moves: dict[int, NDArray] = {}
        for primitive, used, part, whole in zip(primitives, rows, parts, points, strict=True):
            shared = primitive["attributes"]["POSITION"]
            moves.setdefault(shared, np.zeros(whole.shape, "<f4"))[used] = part
        if name not in names:
            names.append(name)
        _set_target(document, primitives, rows, names.index(name), moves, _SAME_SHAPE * size)
    for holder in (mesh, *(own for own in primitives if own.get("extras"))):
        holder.setdefault("extras", {})["targetNames"] = names
    if "weights" in mesh:
        mesh["weights"] += [0.0] * (len(names) - len(mesh["weights"]))
    return names


def _set_target(
    document: Document,
    primitives: list[Json],
    rows: list[Ints],
    index: int,
    moves: dict[int, NDArray],
    tolerance: float,
) -> None:
    added = {shared: document.add_sparse(own, has_range=True) for shared, own in moves.items()}
    for primitive, used in zip(primitives, rows, strict=True):
        shared, targets = primitive["attributes"]["POSITION"], primitive.setdefault("targets", [])
        if index == len(targets):
            still = document.add_sparse(0 * moves[shared])
            targets.append(dict.fromkeys(targets[0] if targets else (), still))
        elif (
            np.abs(document.read(targets[index]["POSITION"]) - moves[shared])[used].max()
            < tolerance
        ):
            continue
        targets[index]["POSITION"] = added[shared]


def _used_vertices(document: Document, primitive: Json) -> Ints:
    """Return a primitive's vertices in the order in which Blender's importer adds them."""
    if "indices" in primitive:
        return np.unique(document.read(primitive["indices"]))
    return np.arange(document.json["accessors"][primitive["attributes"]["POSITION"]]["count"])


def _fitted(obj: Object, theirs: Floats, is_moved: NDArray) -> tuple[Floats, float]:
    """Return the matrix from the object's offsets to the file's, and the face's size there."""
    if len(ours := meshes.rest_points(obj)) == len(theirs):
        # A flat card alone would leave the matrix open, so all that is near it counts.
        gaps = lengths(ours - ours[is_moved].mean(axis=0)) if is_moved.any() else lengths(ours)
        near = gaps <= np.sort(gaps)[min(max(2 * is_moved.sum(), 50), len(gaps) - 1)]
        ours, theirs = (own[near] - own[near].mean(axis=0) for own in (ours, theirs))
        matrix, size = np.linalg.lstsq(ours, theirs, rcond=None)[0], np.ptp(theirs, axis=0).max()
        if np.median(lengths(ours @ matrix - theirs)) < _MAX_MISFIT * size:
            return matrix, float(size)
    raise MienError(f"the mesh of '{obj.name}' has been changed, so it no longer fits its VRM")
