"""Applying modifiers to a mesh that has shape keys, which Blender itself refuses to do."""

from collections.abc import Collection, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import partial
from itertools import groupby, pairwise
from typing import Any

import bpy
import numpy as np
from bpy.types import Key, Mesh, Modifier, Object, WeldModifier
from numpy.typing import NDArray

from ...errors import MienError, first_few
from ...maths import lengths
from . import compat, meshes
from .access import changed, current_scene, mesh_of, required, shape_keys_of

# Each of these modifiers has the property that names the mesh that it follows.
_FOLLOWING = {"SURFACE_DEFORM": "target", "SHRINKWRAP": "target", "MESH_DEFORM": "object"}
# These choose their vertices by the mesh's shape, so they would give each key others.
_REBUILDING = {"DECIMATE", "WELD", "EDGE_SPLIT", "BEVEL", "BOOLEAN", "REMESH"}
Shapes = dict[str, NDArray]
_KEY_SETTINGS = ("slider_min", "slider_max", "value", "mute", "vertex_group", "interpolation")


def applied(obj: Object, names: Collection[str]) -> Mesh:
    """Return a new mesh like the object's after these modifiers, with its keys and animation."""
    originals = meshes.key_blocks(obj)
    shapes = {name: meshes.coordinates(key.points) for name, key in list(originals.items())[1:]}
    result, shapes = evaluated_shapes(obj, names, shapes)
    give_keys(result, shapes, obj)
    return result


def give_keys(result: Mesh, shapes: Shapes, obj: Object) -> None:
    """Give a mesh these shapes as keys, with the settings and the animation of the object's."""
    originals = meshes.key_blocks(obj)
    helper = bpy.data.objects.new("Helper", result)  # Keys can be added only through an object.
    for name, points in shapes.items():
        meshes.add_key(helper, name, points, next(iter(originals)))
    bpy.data.objects.remove(helper)
    if shapes:
        copy_key_settings(required(shape_keys_of(obj)), required(result.shape_keys))


def copy_key_settings(source: Key, target: Key) -> None:
    """Give keys the settings of those with the same names, and their animation."""
    copies = dict(target.key_blocks.items())
    for key in (key for key in source.key_blocks[1:] if key.name in copies):
        copies[key.name].relative_key = copies.get(key.relative_key.name, target.reference_key)
        for setting in _KEY_SETTINGS:
            setattr(copies[key.name], setting, getattr(key, setting))
    target.animation_data_clear()
    if source.animation_data:
        compat.copy_animation(source.animation_data, required(target.animation_data_create()))


def leader_of(obj: Object) -> Object | None:
    """Return the mesh whose surface a modifier makes this one follow, as brows follow a face."""
    following = (mod for mod in obj.modifiers if mod.show_render and mod.type in _FOLLOWING)
    return next(filter(None, (getattr(mod, _FOLLOWING[mod.type]) for mod in following)), None)


def evaluated_shapes(
    obj: Object, names: Collection[str], shapes: Shapes, leader: Object | None = None
) -> tuple[Mesh, Shapes]:
    """Return a new mesh like the object's after these modifiers, and each shape after them.

    For each shape, a `leader` shows just its key of the same name.
    """
    helper = required(obj.copy())
    helper.data = mesh_of(obj).copy()
    helper.animation_data_clear()
    meshes.clear_keys(helper)
    helper.hide_viewport = False
    mesh_of(helper).vertices.foreach_set("co", meshes.rest_points(obj).ravel())
    current_scene().collection.objects.link(helper)
    stack = [modifier for modifier in helper.modifiers if modifier.name in names]
    try:
        with _instances_made_real(helper, stack):
            for is_rebuilding, run in groupby(stack, lambda modifier: modifier.type in _REBUILDING):
                stage = list(run)
                for modifier in helper.modifiers:
                    modifier.show_viewport = modifier in stage
                before = mesh_of(helper)
                after = _carried if is_rebuilding else partial(_each_evaluated, leader=leader)
                try:
                    helper.data, shapes = after(helper, shapes)
                except LookupError as error:
                    listed = first_few(f"'{modifier.name}'" for modifier in stage)
                    cause = f"{listed} on '{obj.name}' gives the key {error} other vertices"
                    advice = "switch it off in renders, or if it mirrors, tick Clipping"
                    raise MienError(f"the modifier {cause}; {advice}") from error
                bpy.data.meshes.remove(before)
    except BaseException:
        bpy.data.batch_remove([helper, mesh_of(helper)])
        raise
    result = mesh_of(helper)
    bpy.data.objects.remove(helper)
    return result, shapes


def _evaluated(helper: Object) -> Mesh:
    mesh_of(helper).update()
    graph = bpy.context.evaluated_depsgraph_get()
    shown = helper.evaluated_get(graph)
    return bpy.data.meshes.new_from_object(shown, preserve_all_data_layers=True, depsgraph=graph)


def _each_evaluated(helper: Object, shapes: Shapes, leader: Object | None) -> tuple[Mesh, Shapes]:
    def points_after(points: NDArray, key: str) -> NDArray:
        mesh_of(helper).vertices.foreach_set("co", points.ravel())
        with _pinned(leader, key) if leader else nullcontext():
            mesh_of(helper).update()
            shown = helper.evaluated_get(bpy.context.evaluated_depsgraph_get())
            return meshes.coordinates(mesh_of(shown).vertices)

    rest = meshes.coordinates(mesh_of(helper).vertices)
    after = {name: points_after(points, name) for name, points in shapes.items()}
    count = len(points_after(rest, ""))
    for name in (name for name in after if len(after[name]) != count):
        raise KeyError(name)
    with _pinned(leader, "") if leader else nullcontext():
        return _evaluated(helper), after


def _carried(helper: Object, shapes: Shapes) -> tuple[Mesh, Shapes]:
    """Evaluate the mesh at rest, with each shape's offsets on it as colours would be."""
    mesh, labels = mesh_of(helper), {name: f"mien {count}" for count, name in enumerate(shapes)}
    rest = meshes.coordinates(mesh.vertices)
    for weld in (mod for mod in helper.modifiers if isinstance(mod, WeldModifier) and shapes):
        if weld.show_viewport:
            _spare_parting_vertices(helper, weld, shapes)
    for name, points in shapes.items():
        layer: Any = mesh.attributes.new(labels[name], "FLOAT_VECTOR", "POINT")
        layer.data.foreach_set("vector", (points - rest).astype(np.float32).ravel())
    result, after = _evaluated(helper), Shapes()
    rest = meshes.coordinates(result.vertices)
    for name, label in labels.items():
        if (layer := result.attributes.get(label)) is None:
            bpy.data.meshes.remove(result)
            raise KeyError(name)
        layer.data.foreach_get("vector", (offsets := np.empty_like(rest)).ravel())
        after[name] = rest + offsets
        result.attributes.remove(layer)
    return result, after


def _spare_parting_vertices(helper: Object, weld: WeldModifier, shapes: Shapes) -> None:
    """Keep a Weld modifier off the vertices that some shape pulls apart.

    Lips that touch at rest would be welded for good, where Blender lets each key part them.
    """
    tree = meshes.kd_tree(rest := meshes.coordinates(mesh_of(helper).vertices))
    near = (tree.find_range(point, weld.merge_threshold) for point in rest.tolist())
    pairs = np.array([(index, hit[1]) for index, hits in enumerate(near) for hit in hits])
    pairs, chosen = pairs[pairs[:, 0] != pairs[:, 1]].T, np.ones(len(rest))
    if weld.vertex_group in helper.vertex_groups:
        is_in = meshes.get_weights(helper, [weld.vertex_group])[0] > 0
        chosen *= is_in != weld.invert_vertex_group
    for points in shapes.values():
        chosen[pairs[0, lengths(np.subtract(*points[pairs])) > 2 * weld.merge_threshold]] = 0.0
    meshes.set_weights(helper, "Mien Weld", chosen)
    weld.vertex_group, weld.invert_vertex_group = "Mien Weld", False


@contextmanager
def _instances_made_real(helper: Object, stack: list[Modifier]) -> Iterator[None]:
    """End a stack that has Geometry Nodes with a modifier that makes their instances a mesh."""
    if all(modifier.type != "NODES" for modifier in stack):
        yield
        return
    tree: Any = bpy.data.node_groups.new("Realize", "GeometryNodeTree")
    for side in ("INPUT", "OUTPUT"):
        tree.interface.new_socket("Geometry", in_out=side, socket_type="NodeSocketGeometry")
    kinds = ("NodeGroupInput", "GeometryNodeRealizeInstances", "NodeGroupOutput")
    for source, target in pairwise(map(tree.nodes.new, kinds)):
        tree.links.new(source.outputs[0], target.inputs[0])
    last: Any = helper.modifiers.new("Realize", "NODES")
    last.node_group = tree
    stack.append(last)
    try:
        yield
    finally:
        bpy.data.node_groups.remove(tree)


def _pinned(obj: Object, key: str) -> AbstractContextManager[None]:
    index = max(required(shape_keys_of(obj)).key_blocks.find(key), 0)
    return changed(obj, show_only_shape_key=True, active_shape_key_index=index)
