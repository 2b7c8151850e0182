"""The shape keys that Mien adds to a mesh, and telling them from the user's own work."""

import zlib
from collections.abc import Iterable

import numpy as np
from bpy.types import Object, ShapeKey

from ...maths import Floats, Ints
from ..common import stored
from ..common.access import mesh_of
from ..common.meshes import clear_keys, coordinates, key_blocks, rest_points


def _checksum(key: ShapeKey) -> int:
    return zlib.crc32(coordinates(key.points).tobytes())


def mesh_checksum(obj: Object) -> int:
    """Return a number that changes with the mesh's shape, keys, UVs, materials or groups' names."""
    mesh, blocks = mesh_of(obj), [*key_blocks(obj).values()][1:]
    names = [part.name for part in (*blocks, *obj.vertex_groups, *mesh.materials) if part]
    total = zlib.crc32(
        rest_points(obj).tobytes() + repr((names, [*map(_checksum, blocks)])).encode()
    )
    for layer in mesh.uv_layers:
        uvs = np.empty(2 * len(layer.uv), dtype=np.float32)
        layer.uv.foreach_get("vector", uvs)
        total = zlib.crc32(uvs.tobytes(), total)
    return total


def generated_names(obj: Object) -> set[str]:
    return set(stored.GENERATED_KEYS.load(obj.data).get("checksums", ()))


def generated_keys(obj: Object) -> dict[str, bool]:
    """Return the keys that Mien made, and whether each is still as it was made."""
    checksums = stored.GENERATED_KEYS.load(obj.data).get("checksums", {})
    blocks = key_blocks(obj)
    return {
        name: _checksum(blocks[name]) == checksums[name] for name in blocks if name in checksums
    }


def mark_as_generated(obj: Object, names: Iterable[str], with_basis: bool = False) -> None:
    made, blocks = stored.GENERATED_KEYS.load(obj.data), key_blocks(obj)
    checksums = made.get("checksums", {}) | {name: _checksum(blocks[name]) for name in names}
    if checksums:
        basis = with_basis or made.get("basis", False)
        stored.GENERATED_KEYS.save(obj.data, {"checksums": checksums, "basis": basis})


def write_keys(obj: Object, shapes: dict[str, tuple[Ints, Floats]], two_way: set[str]) -> None:
    """Set keys from their moved vertices and local offsets.

    A key that moves nothing is not added.
    """
    blocks, rest = key_blocks(obj), rest_points(obj)
    names = [name for name, (vertices, _) in shapes.items() if name in blocks or vertices.size]
    if needs_basis := bool(names and not blocks):
        obj.shape_key_add(name="Basis", from_mix=False)
    for name in names:
        if name not in blocks:
            blocks[name] = obj.shape_key_add(name=name, from_mix=False)
            blocks[name].slider_min = -1.0 if name in two_way else 0.0
            blocks[name].value = 0.0
        points, (vertices, offsets) = rest.copy(), shapes[name]
        points[vertices] += offsets
        blocks[name].points.foreach_set("co", points.ravel())
    mark_as_generated(obj, names, needs_basis)
    mesh_of(obj).update()


def remove_generated(obj: Object, sculpted_too: bool) -> list[str]:
    """Remove the keys that Mien made, and return those that were kept because they are sculpted."""
    made, blocks = generated_keys(obj), key_blocks(obj)
    kept = [name for name, is_unchanged in made.items() if not (is_unchanged or sculpted_too)]
    for name in made.keys() - kept:
        obj.shape_key_remove(blocks[name])
    if stored.GENERATED_KEYS.load(obj.data).get("basis") and len(key_blocks(obj)) == 1:
        clear_keys(obj)
    stored.GENERATED_KEYS.erase(obj.data)
    return kept
