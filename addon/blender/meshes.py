"""Mesh objects as arrays, and the shape keys that Mien adds to them."""

import json
import zlib
from collections.abc import Sequence

import numpy as np
from bpy.types import Object, ShapeKey
from numpy.typing import NDArray

from ..maths import Floats, Ints, transformed
from ..rigging.placement import Geometry

# On a mesh: a checksum of each key as Mien made it, by which a user's own work is recognised.
_MADE_KEYS = "mien_keys"


def key_blocks(obj: Object) -> dict[str, ShapeKey]:
    keys = obj.data.shape_keys
    return dict(keys.key_blocks.items()) if keys else {}


def _coordinates(key: ShapeKey) -> NDArray:
    flat = np.empty(3 * len(key.points), dtype=np.float32)
    key.points.foreach_get("co", flat)
    return flat.reshape(-1, 3)


def rest_points(obj: Object) -> NDArray:
    """In the object's own coordinates, with no shape key or modifier applied."""
    if obj.data.shape_keys:
        return _coordinates(obj.data.shape_keys.reference_key)
    flat = np.empty(3 * len(obj.data.vertices), dtype=np.float32)
    obj.data.vertices.foreach_get("co", flat)
    return flat.reshape(-1, 3)


def world_points(obj: Object) -> Floats:
    return transformed(np.array(obj.matrix_world, dtype=float), rest_points(obj))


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
    return zlib.crc32(_coordinates(key).tobytes())


def _made_keys(obj: Object) -> dict[str, int]:
    return json.loads(obj.data.get(_MADE_KEYS, "{}")).get("checksums", {})


def users_keys(obj: Object, names: Sequence[str]) -> list[str]:
    """Those of these keys that the user made, or has changed since Mien did."""
    made, blocks = _made_keys(obj), key_blocks(obj)
    return [name for name in names if name in blocks and made.get(name) != _checksum(blocks[name])]


def write_keys(obj: Object, shapes: dict[str, tuple[Ints, Floats]], two_way: set[str]) -> None:
    """Set keys from their moved vertices and local offsets. None is added empty."""
    made, blocks, rest = _made_keys(obj), key_blocks(obj), rest_points(obj)
    for name, (vertices, offsets) in shapes.items():
        if name not in blocks:
            if not vertices.size:
                continue
            if not obj.data.shape_keys:
                obj.shape_key_add(name="Basis", from_mix=False)
            blocks[name] = obj.shape_key_add(name=name, from_mix=False)
            blocks[name].slider_min = -1.0 if name in two_way else 0.0
            blocks[name].value = 0.0
        points = rest.copy()
        points[vertices] += offsets
        blocks[name].points.foreach_set("co", points.ravel())
        made[name] = _checksum(blocks[name])
    if made:
        obj.data[_MADE_KEYS] = json.dumps({"version": 1, "checksums": made})
    obj.data.update()


def make_room(key: ShapeKey, values: Floats) -> None:
    """Widen a key's slider, which would otherwise clamp these values."""
    key.slider_max = max(key.slider_max, float(values.max()))
    key.slider_min = min(key.slider_min, float(values.min()))
