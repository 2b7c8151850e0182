"""Mesh objects as arrays, and the shape keys that Mien adds to them."""

import zlib
from collections.abc import Iterable, Sequence
from typing import Any

import bpy
import numpy as np
from bpy.types import Object, ShapeKey
from numpy.typing import NDArray

from ..maths import Floats, Ints, transformed
from ..rigging.choices import SIZE_KEYS
from ..rigging.placement import Geometry
from . import stored

# On a mesh: a checksum of each key as Mien made it, by which a user's own work is recognised.
_MADE_KEYS = "mien_keys"


def is_surface(obj: Object) -> bool:
    return obj.type == "MESH" and len(obj.data.polygons) > 0


def key_blocks(obj: Object) -> dict[str, ShapeKey]:
    keys = obj.data.shape_keys
    return dict(keys.key_blocks.items()) if keys else {}


def coordinates(points: Any) -> NDArray:
    """Of a mesh's vertices or a key's points."""
    flat = np.empty(3 * len(points), dtype=np.float32)
    points.foreach_get("co", flat)
    return flat.reshape(-1, 3)


def rest_points(obj: Object) -> NDArray:
    """In the object's own coordinates, with no shape key or modifier applied."""
    keys = obj.data.shape_keys
    return coordinates(keys.reference_key.points if keys else obj.data.vertices)


def key_offsets(key: ShapeKey) -> NDArray:
    return coordinates(key.points) - coordinates(key.relative_key.points)


def size_keys_in_use(obj: Object) -> list[ShapeKey]:
    return [key for name, key in key_blocks(obj).items() if name in SIZE_KEYS and key.value]


def modelled_points(obj: Object) -> NDArray:
    """At rest, but with the features resized: the shape that a rig has to fit."""
    return rest_points(obj) + sum(key.value * key_offsets(key) for key in size_keys_in_use(obj))


def world_points(obj: Object) -> Floats:
    return transformed(np.array(obj.matrix_world, dtype=float), modelled_points(obj))


def geometry(objects: Sequence[Object]) -> Geometry:
    sizes = [len(obj.data.vertices) for obj in objects]
    triangles = []
    for obj, start in zip(objects, np.cumsum([0, *sizes]), strict=False):
        flat = np.empty(3 * len(obj.data.loop_triangles), dtype=np.int32)
        obj.data.loop_triangles.foreach_get("vertices", flat)
        triangles.append(flat.reshape(-1, 3) + start)
    return Geometry(
        np.concatenate([world_points(obj) for obj in objects]),
        np.concatenate(triangles),
        np.repeat(np.arange(len(objects)), sizes),
    )


def _checksum(key: ShapeKey) -> int:
    return zlib.crc32(coordinates(key.points).tobytes())


def mesh_checksum(obj: Object) -> int:
    """Changes with the mesh's shape, keys, UVs, materials or vertex groups' names."""
    mesh, blocks = obj.data, [*key_blocks(obj).values()][1:]
    names = [part.name for part in (*blocks, *obj.vertex_groups, *mesh.materials) if part]
    total = zlib.crc32(
        rest_points(obj).tobytes() + repr((names, [*map(_checksum, blocks)])).encode()
    )
    for layer in mesh.uv_layers:
        uvs = np.empty(2 * len(layer.uv), dtype=np.float32)
        layer.uv.foreach_get("vector", uvs)
        total = zlib.crc32(uvs.tobytes(), total)
    return total


def made_key_names(obj: Object) -> set[str]:
    return set(stored.load(obj.data, _MADE_KEYS).get("checksums", ()))


def made_keys(obj: Object) -> dict[str, bool]:
    """The keys that Mien made, and whether each is still as it was made."""
    checksums = stored.load(obj.data, _MADE_KEYS).get("checksums", {})
    blocks = key_blocks(obj)
    return {
        name: _checksum(blocks[name]) == checksums[name] for name in blocks if name in checksums
    }


def mark_as_made(obj: Object, names: Iterable[str], with_basis: bool = False) -> None:
    made, blocks = stored.load(obj.data, _MADE_KEYS), key_blocks(obj)
    checksums = made.get("checksums", {}) | {name: _checksum(blocks[name]) for name in names}
    if checksums:
        basis = with_basis or made.get("basis", False)
        stored.save(obj.data, _MADE_KEYS, {"checksums": checksums, "basis": basis})


def write_keys(obj: Object, shapes: dict[str, tuple[Ints, Floats]], two_way: set[str]) -> None:
    """Set keys from their moved vertices and local offsets. None is added empty."""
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
    mark_as_made(obj, names, needs_basis)
    obj.data.update()


def clear_keys(obj: Object) -> None:
    if keys := obj.data.shape_keys:
        rest, name = rest_points(obj), keys.name
        obj.shape_key_clear()
        obj.data.vertices.foreach_set("co", rest.ravel())
        if orphan := bpy.data.shape_keys.get((name, None)):  # left behind before Blender 5
            bpy.data.batch_remove([orphan])


def remove_made_keys(obj: Object, sculpted_too: bool) -> list[str]:
    """Returns the names of those that were kept because they have been sculpted."""
    made, blocks = made_keys(obj), key_blocks(obj)
    kept = [name for name, is_unchanged in made.items() if not (is_unchanged or sculpted_too)]
    for name in made.keys() - kept:
        obj.shape_key_remove(blocks[name])
    if stored.load(obj.data, _MADE_KEYS).get("basis") and len(key_blocks(obj)) == 1:
        clear_keys(obj)
    obj.data.pop(_MADE_KEYS, None)
    return kept


def make_room(key: ShapeKey, values: Floats) -> None:
    """Widen a key's slider, which would otherwise clamp these values."""
    key.slider_max = max(key.slider_max, float(values.max()))
    key.slider_min = min(key.slider_min, float(values.min()))


def set_weights(obj: Object, name: str, weights: Floats) -> None:
    """Fill a vertex group, making it if need be."""
    group = obj.vertex_groups.get(name) or obj.vertex_groups.new(name=name)
    steps = np.round(weights * 200)
    group.remove(np.flatnonzero(steps == 0).tolist())
    for step in np.unique(steps[steps > 0]):
        group.add(np.flatnonzero(steps == step).tolist(), step / 200, "REPLACE")


def get_weights(obj: Object, names: Sequence[str]) -> Floats:
    """A row for each of these vertex groups."""
    row_of = {obj.vertex_groups[name].index: row for row, name in enumerate(names)}
    weights = np.zeros((len(names), len(obj.data.vertices)))
    for vertex in obj.data.vertices if names else ():
        for member in vertex.groups:
            if member.group in row_of:
                weights[row_of[member.group], vertex.index] = member.weight
    return weights
