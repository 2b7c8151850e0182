"""Reads and writes mesh objects, their shape keys and their weights as arrays."""

from collections.abc import Sequence
from typing import Any

import bpy
import numpy as np
from bpy.types import Mesh, Object, ShapeKey
from mathutils.kdtree import KDTree
from numpy.typing import NDArray

from ...errors import Warn
from ...maths import Floats, Mask, transformed
from ...rigging.anatomy.placement import Geometry
from ...rigging.choices import SIZE_KEYS
from .access import mesh_of, shape_keys_of

ATTRIBUTE_FIELDS = {
    "FLOAT_VECTOR": ("vector", 3), "FLOAT2": ("vector", 2), "FLOAT_COLOR": ("color", 4),
    "BYTE_COLOR": ("color", 4), "FLOAT": ("value", 1), "INT": ("value", 1), "BOOLEAN": ("value", 1),
}  # fmt: skip
_TYPES = {"INT": np.int32, "BOOLEAN": np.bool_}


def is_surface(obj: Object) -> bool:
    return obj.type == "MESH" and len(mesh_of(obj).polygons) > 0


def key_blocks(obj: Object) -> dict[str, ShapeKey]:
    keys = shape_keys_of(obj)
    return dict(keys.key_blocks.items()) if keys else {}


def coordinates(points: Any) -> NDArray:
    """Return the coordinates of a mesh's vertices or of a key's points."""
    flat = np.empty(3 * len(points), dtype=np.float32)
    points.foreach_get("co", flat)
    return flat.reshape(-1, 3)


def values_of(layer: Any) -> NDArray | None:
    """Return a row for each element of an attribute, unless it is of a rare type."""
    if layer.data_type not in ATTRIBUTE_FIELDS:
        return None
    field, width = ATTRIBUTE_FIELDS[layer.data_type]
    values = np.empty((len(layer.data), width), _TYPES.get(layer.data_type, np.float32))
    layer.data.foreach_get(field, values.ravel())
    return values


def rest_points(obj: Object) -> NDArray:
    """Return the vertices in the object's own coordinates, before shape keys and modifiers."""
    keys = mesh_of(obj).shape_keys
    return coordinates(keys.reference_key.points if keys else mesh_of(obj).vertices)


def key_offsets(key: ShapeKey) -> NDArray:
    return coordinates(key.points) - coordinates(key.relative_key.points)


def size_keys_in_use(obj: Object) -> list[ShapeKey]:
    return [key for name, key in key_blocks(obj).items() if name in SIZE_KEYS and key.value]


def modelled_points(obj: Object) -> NDArray:
    """Return the vertices at rest with the size keys applied, which a rig must fit."""
    return rest_points(obj) + sum(key.value * key_offsets(key) for key in size_keys_in_use(obj))


def world_points(obj: Object) -> Floats:
    return transformed(np.array(obj.matrix_world, dtype=float), modelled_points(obj))


def evaluated_points(obj: Object) -> Floats:
    """Return the vertices as they are shown, in world space."""
    shown = obj.evaluated_get(bpy.context.evaluated_depsgraph_get())
    return transformed(np.array(shown.matrix_world), coordinates(mesh_of(shown).vertices))


def seam_counts(mesh: Mesh) -> list[int]:
    """Return numbers that change when vertices are added or merged, or edges are made sharp."""
    is_sharp, is_smooth = np.empty(len(mesh.edges), bool), np.empty(len(mesh.polygons), bool)
    mesh.edges.foreach_get("use_edge_sharp", is_sharp)
    mesh.polygons.foreach_get("use_smooth", is_smooth)
    return [len(mesh.vertices), int(is_sharp.sum()), int(is_smooth.sum())]


def triangles(obj: Object) -> NDArray:
    flat = np.empty(3 * len(mesh_of(obj).loop_triangles), dtype=np.int32)
    mesh_of(obj).loop_triangles.foreach_get("vertices", flat)
    return flat.reshape(-1, 3)


def geometry(objects: Sequence[Object]) -> Geometry:
    sizes = [len(mesh_of(obj).vertices) for obj in objects]
    starts = zip(objects, np.cumsum([0, *sizes]), strict=False)
    return Geometry(
        np.concatenate([world_points(obj) for obj in objects]),
        np.concatenate([triangles(obj) + start for obj, start in starts]),
        np.repeat(np.arange(len(objects)), sizes),
    )


def kd_tree(points: NDArray) -> KDTree:
    tree = KDTree(len(points))
    for index, point in enumerate(points.tolist()):
        tree.insert(point, index)
    tree.balance()
    return tree


def add_key(obj: Object, name: str, points: NDArray, basis: str = "Basis") -> ShapeKey:
    """Add a shape key at 0, and before it a basis if the mesh has none."""
    if not mesh_of(obj).shape_keys:
        obj.shape_key_add(name=basis, from_mix=False)
    key = obj.shape_key_add(name=name, from_mix=False)
    key.points.foreach_set("co", points.astype(np.float32).ravel())
    key.value = 0.0
    return key


def clear_keys(obj: Object) -> None:
    if keys := mesh_of(obj).shape_keys:
        rest, name = rest_points(obj), keys.name
        obj.shape_key_clear()
        mesh_of(obj).vertices.foreach_set("co", rest.ravel())
        # Before 5.0 Blender leaves the data-block behind.
        if orphan := bpy.data.shape_keys.get((name, None)):
            bpy.data.batch_remove([orphan])


def widen_slider_range(key: ShapeKey, values: Floats) -> None:
    """Widen a key's slider, which would otherwise clamp these values."""
    low, high = (values.item(),) * 2 if values.size == 1 else (values.min(), values.max())
    if high > key.slider_max:
        key.slider_max = float(high)
    if low < key.slider_min:
        key.slider_min = float(low)


def set_weights(obj: Object, name: str, weights: Floats) -> None:
    """Fill a vertex group, making it if need be."""
    group = obj.vertex_groups.get(name) or obj.vertex_groups.new(name=name)
    steps = np.round(weights * 200)
    group.remove(np.flatnonzero(steps == 0).tolist())
    for step in np.unique(steps[steps > 0]):
        group.add(np.flatnonzero(steps == step).tolist(), step / 200, "REPLACE")


def get_weights(obj: Object, names: Sequence[str]) -> Floats:
    """Return a row for each of these vertex groups."""
    row_of = {obj.vertex_groups[name].index: row for row, name in enumerate(names)}
    weights = np.zeros((len(names), len(mesh_of(obj).vertices)))
    for vertex in mesh_of(obj).vertices if names else ():
        for member in vertex.groups:
            if member.group in row_of:
                weights[row_of[member.group], vertex.index] = member.weight
    return weights


def moves_with(obj: Object, bones: set[str]) -> Mask:
    """Mark the vertices that these bones carry, by weights or as the object's parent."""
    if obj.parent_type == "BONE":
        return np.full(len(mesh_of(obj).vertices), obj.parent_bone in bones)
    return get_weights(obj, sorted(bones.intersection(obj.vertex_groups.keys()))).sum(axis=0) > 0.5


def key_moves(obj: Object, key: ShapeKey) -> NDArray:
    """Return how far a key moves each vertex, with its vertex group applied."""
    offsets = key_offsets(key)
    if key.vertex_group in obj.vertex_groups:
        offsets *= get_weights(obj, [key.vertex_group]).T.astype(np.float32)
    return offsets


def make_single_user(objects: Sequence[Object], warn: Warn) -> None:
    """Give these objects their own meshes, if any other object would be changed with them."""
    for mesh in dict.fromkeys(map(mesh_of, objects)):
        users = [obj for obj in objects if obj.data == mesh]
        if mesh.users - mesh.use_fake_user > len(users):
            copy = mesh.copy()
            for obj in users:
                obj.data = copy
            warn(f"'{users[0].name}' shared its mesh with another object, and was given its own")
