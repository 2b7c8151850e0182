"""Combination keys, which a driver brings in while two or more other keys show together."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from bpy.types import Object, ShapeKey

from ...errors import MienError
from ...maths import Floats, Ints, lengths, smoothstep
from ...model.channels import Pose, channels_of
from ...resources import RIGS, table
from ..character import control_drivers, generated_keys
from ..character.character import Character, require_editable
from ..common import drivers, meshes, stored
from ..common.access import mesh_of
from ..common.drivers import Source, Variables

# A corrective's weight is a product. Each factor is a sum of keys' weights, held within 0 and 1.
Factors = list[Pose]
_USUAL = table(RIGS / "correctives.json")["correctives"]
_MIN_WEIGHT, _MAX_FACTORS, _MIN_TRAVEL = 0.2, 4, 0.2


def add_for_pose(character: Character, mesh: Object) -> ShapeKey:
    """Tie a sculpt to the present pose: the active key if it is one, or else a new, empty key."""
    require_editable(mesh)
    blocks = meshes.key_blocks(mesh)
    showing = {name: key.value for name, key in blocks.items() if name in character.keys}
    strongest = sorted(showing, key=lambda name: -abs(showing[name]))[:_MAX_FACTORS]
    factors = [{name: 1 / showing[name]} for name in strongest if abs(showing[name]) >= _MIN_WEIGHT]
    if len(factors) < 2:
        raise MienError("a corrective mends a clash; pose the face with two or more shapes first")
    key = mesh.active_shape_key
    if key is None or not _is_free_sculpt(character, mesh, key):
        key = mesh.shape_key_add(
            name=" + ".join(name for factor in factors for name in factor), from_mix=False
        )
    elif key.value != 1:  # The pose shows it at this value, and the driver will give 1.
        shape = meshes.coordinates(key.relative_key.points) + key.value * meshes.key_offsets(key)
        key.points.foreach_set("co", shape.ravel())
    mesh.active_shape_key_index = [*meshes.key_blocks(mesh)].index(key.name)
    _drive(character, mesh, key, factors)
    return key


def _is_free_sculpt(character: Character, mesh: Object, key: ShapeKey) -> bool:
    taken = {*character.keys, *generated_keys.generated_names(mesh), *_recorded(mesh)}
    is_basis = key == next(iter(meshes.key_blocks(mesh).values()))
    is_free = key.name not in taken and not control_drivers.has_own_driver(key)
    return is_free and not is_basis and key.value > 0


def _recorded(mesh: Object) -> dict[str, Factors]:
    return stored.CORRECTIVES.load(mesh.data).get("keys", {})


def _drive(character: Character, mesh: Object, key: ShapeKey, factors: Factors) -> None:
    blocks = {
        name: block
        for obj in (*character.keyed, mesh)
        for name, block in meshes.key_blocks(obj).items()
    }
    variables = Variables()
    sums = (
        variables.weighted_sum((gain, Source.of(blocks[name])) for name, gain in factor.items())
        for factor in factors
    )
    drivers.write(*Source.of(key), "*".join(f"clamp({term})" for term in sums), variables)
    stored.CORRECTIVES.save(mesh.data, {"keys": _recorded(mesh) | {key.name: factors}})


def _usual(character: Character) -> Iterator[tuple[str, dict[str, Any], str, Pose]]:
    """Yield each usual corrective's name and row, the key that it eases, and those beside it."""

    def main_key(channel: str) -> tuple[str, float] | None:
        row = control_drivers.gains(character, [{channel: 1.0}])[0]
        gains = {name: gain for name, gain in row.items() if name in character.keys}
        # A mix of other keys only stands in for the shape, and has no clash of its own to mend.
        return next(iter(gains.items())) if len(gains) == 1 else None

    for name, row in _USUAL.items():
        sides = channels_of(row["eases"])
        for side, channel in enumerate(sides):
            others: Pose = {}
            for shape, amount in row["with"].items():
                if found := main_key(channels_of(shape)[-side]):
                    others.setdefault(found[0], round(amount / found[1], 3))
            if others and (eased := main_key(channel)) and eased[0] not in others:
                yield name + (" L", " R")[side] * (len(sides) > 1), row, eased[0], others


def add_usual(character: Character, adds_new: bool) -> None:
    """Make the usual correctives anew from the character's keys. Sculpted ones stay as they are."""
    usual = list(_usual(character))
    for mesh in character.keyed:
        if mesh_of(mesh).library or mesh_of(mesh).override_library:
            continue
        blocks, made = meshes.key_blocks(mesh), generated_keys.generated_keys(mesh)
        per_mm = 1 / np.linalg.norm((character.to_face @ np.array(mesh.matrix_world))[:3, 0])
        shapes: dict[str, tuple[Ints, Floats]] = {}
        factors = {}
        for name, row, eased, others in usual:
            if {eased, first := next(iter(others))} <= blocks.keys() and made.get(
                name, adds_new and name not in blocks
            ):
                offsets = _easing(blocks[eased], blocks[first], row)
                if lengths(offsets).max() > _MIN_TRAVEL * per_mm:
                    moved = np.flatnonzero(lengths(offsets) > _MIN_TRAVEL / 10 * per_mm)
                    shapes[name], factors[name] = (moved, offsets[moved]), [{eased: 1.0}, others]
        generated_keys.write_keys(mesh, shapes, set())
        for name, key_factors in (_recorded(mesh) | factors).items():
            key = meshes.key_blocks(mesh).get(name)
            is_whole = all(factor.keys() <= character.keys.keys() for factor in key_factors)
            if key and is_whole and not control_drivers.has_own_driver(key):
                _drive(character, mesh, key, key_factors)


def _easing(eased: ShapeKey, other: ShapeKey, row: dict[str, Any]) -> Floats:
    travel = lengths(meshes.key_offsets(other))
    share = smoothstep(0, row["reach"] * travel.max() + 1e-12, travel)
    return -row["amount"] * meshes.key_offsets(eased) * share[:, None]


def remove_usual(character: Character) -> None:
    for mesh in character.keyed:
        recorded, made = _recorded(mesh), generated_keys.generated_keys(mesh)
        for name in [name for name in recorded if made.get(name)]:
            (key := meshes.key_blocks(mesh)[name]).driver_remove("value")
            mesh.shape_key_remove(key)
            del recorded[name]
        stored.CORRECTIVES.erase(mesh.data)
        if recorded:
            stored.CORRECTIVES.save(mesh.data, {"keys": recorded})
