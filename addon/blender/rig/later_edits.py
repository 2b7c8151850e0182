"""Carries the edits of a completed mesh back to the mesh from before, which has fewer vertices.

The old vertices have kept their numbers. Hidden attributes say where each vertex was put, and
which old edge or face each new one is a part of, counted from 1.
"""

from typing import Any

import bpy
import numpy as np
from bpy.types import Mesh, Object
from numpy.typing import NDArray

from ...maths import Floats, Ints
from ...migrations import Document
from ...model.feature_points import OPENINGS, Landmarks
from ..common import meshes, modifiers, ownership
from ..common.access import mesh_of, required
from . import part_groups

OLD_FACE, _OLD_EDGE, _PLACED = ".mien_face", ".mien_edge", ".mien_placed"
_SEAMS = ".uv_seam"  # Blender 4.2 hides them so.
_MARGINS = ".mien_margins"
_STOPS = sorted({stop for margins in OPENINGS.values() for own in margins.values() for stop in own})
ADDED = "mien_added"  # The materials that completion makes have this property.
_NOT_CARRIED = {"position", "custom_normal", "material_index"}


def number_elements(mesh: Mesh) -> None:
    """Mark a mesh that is about to be completed."""
    for name, domain, count in (
        (OLD_FACE, "FACE", len(mesh.polygons)),
        (_OLD_EDGE, "EDGE", len(mesh.edges)),
    ):
        _write(mesh, name, "INT", domain, np.arange(1, count + 1, dtype=np.int32))


def is_completed(mesh: Mesh) -> bool:
    return _PLACED in mesh.attributes


def mark_margins(mesh: Mesh, landmarks: Landmarks) -> None:
    """Mark the landmarks of the lids and lips, which could not be found again once they are cut."""
    numbers = np.zeros(len(mesh.vertices), np.int32)
    for number, stop in enumerate(_STOPS, 1):
        if isinstance(vertex := landmarks.get(stop), int):
            numbers[vertex] = number
    _write(mesh, _MARGINS, "INT", "POINT", numbers)


def marked_margins(mesh: Mesh) -> Landmarks:
    if (layer := mesh.attributes.get(_MARGINS)) is None:
        return {}
    numbers, vertices = np.unique(required(meshes.values_of(layer)), return_index=True)
    found = dict(zip(numbers.tolist(), vertices.tolist(), strict=True))
    return {stop: found[number] for number, stop in enumerate(_STOPS, 1) if number in found}


def noted(obj: Object, original: Mesh) -> Document:
    """Mark a mesh that has just been completed, and return what else its edits are known by."""
    _write(mesh_of(obj), _PLACED, "FLOAT_VECTOR", "POINT", meshes.rest_points(obj))
    faces = _topologies(mesh_of(obj), original)
    return {"layers": _checksums(mesh_of(obj)), "groups": _our_groups(obj), "faces": faces}


def are_layers_edited(mesh: Mesh, about: Document) -> bool:
    return "layers" in about and about["layers"] != _checksums(mesh)


def can_be_carried(obj: Object, original: Mesh, about: Document) -> bool:
    """Say whether the faces of both meshes are still those that were noted."""
    return is_completed(mesh_of(obj)) and about.get("faces") == _topologies(mesh_of(obj), original)


def carried(obj: Object, original: Mesh, about: Document) -> Mesh:
    """Return a copy of the original with the completed mesh's shape, keys, weights and layers."""
    mesh, result, count = mesh_of(obj), required(original.copy()), len(original.vertices)
    sources, checksums = _sources(mesh, result), _checksums(mesh)
    for name in about["layers"].keys() - checksums.keys():
        if name in result.attributes:
            result.attributes.remove(result.attributes[name])
    for name in (name for name in checksums if checksums[name] != about["layers"].get(name)):
        layer: Any = mesh.attributes[name]
        values = required(meshes.values_of(layer))[sources[layer.domain]]
        _write(result, name, layer.data_type, layer.domain, values)
    _carry_materials(mesh, result, sources["FACE"])
    keys, groups = ownership.users_keys_and_groups(obj)
    weights = dict(zip(groups, meshes.get_weights(obj, groups)[:, :count], strict=True))
    rest = meshes.rest_points(obj)[:count]
    helper = bpy.data.objects.new("Helper", result)
    points = rest + _as_before(mesh, rest, meshes.rest_points(helper))
    meshes.clear_keys(helper)
    result.vertices.foreach_set("co", points.astype(np.float32).ravel())
    for name in (
        name for name, now in _our_groups(obj).items() if now == about["groups"].get(name)
    ):
        del weights[name]
        if name in helper.vertex_groups:
            weights[name] = meshes.get_weights(helper, [name])[0]
    weights.pop(part_groups.LIDS, None)
    helper.vertex_groups.clear()
    for name, row in weights.items():
        group = helper.vertex_groups.new(name=name)
        for index in np.flatnonzero(row).tolist():
            group.add([index], row[index], "REPLACE")
    bpy.data.objects.remove(helper)
    shapes = {key.name: meshes.coordinates(key.points)[:count] - rest + points for key in keys}
    modifiers.give_keys(result, shapes, obj)
    return result


def _our_groups(obj: Object) -> dict[str, int]:
    """Sum up the vertex groups that completion may have filled."""
    names = [*filter(part_groups.is_ours, obj.vertex_groups.keys())]
    return dict(
        zip(names, map(ownership.weights_checksum, meshes.get_weights(obj, names)), strict=True)
    )


def _as_before(mesh: Mesh, rest: Floats, before: Floats) -> Floats:
    """Return the offsets that take back how completion moved the old vertices."""
    placed = required(meshes.values_of(mesh.attributes[_PLACED]))[: len(rest)].astype(float)
    # The whole mesh may have been turned or scaled since.
    turn = np.linalg.lstsq(placed - placed.mean(axis=0), rest - rest.mean(axis=0), rcond=None)[0]
    return (before - placed) @ turn


def _sources(mesh: Mesh, original: Mesh) -> dict[str, Ints]:
    """Return for each vertex, edge, face and corner of the original, one of the mesh's."""
    edges, faces = (
        required(meshes.values_of(mesh.attributes[name]))[:, 0] for name in (_OLD_EDGE, OLD_FACE)
    )
    sources: dict[str, Ints] = {"POINT": np.arange(len(original.vertices))}
    for domain, numbers, own in (
        ("EDGE", edges, original.edges),
        ("FACE", faces, original.polygons),
    ):
        sources[domain] = np.zeros(len(own), int)
        sources[domain][numbers[numbers > 0] - 1] = np.flatnonzero(numbers > 0)
    codes = _corner_codes(mesh, faces)
    order, wanted = (
        np.argsort(codes),
        _corner_codes(original, np.arange(len(original.polygons)) + 1),
    )
    return sources | {
        "CORNER": order[np.searchsorted(codes[order], wanted).clip(0, len(order) - 1)]
    }


def _corner_codes(mesh: Mesh, faces: Ints) -> Ints:
    return (faces.astype(np.int64).repeat(_numbers(mesh.polygons, "loop_total")) << 32) + _numbers(
        mesh.loops, "vertex_index"
    )


def _carry_materials(mesh: Mesh, result: Mesh, faces: Ints) -> None:
    slots, own = _numbers(mesh.polygons, "material_index")[faces], list(mesh.materials)
    is_kept = [not (one and one.get(ADDED)) or slot in slots for slot, one in enumerate(own)]
    kept = [material for material, stays in zip(own, is_kept, strict=True) if stays]
    had_slots = len(result.materials)
    result.materials.clear()
    for material in kept if had_slots or any(kept) else ():
        result.materials.append(material)
    if len(result.materials):
        slots = (np.cumsum(is_kept) - 1)[slots.clip(0, len(own) - 1)]
        result.polygons.foreach_set("material_index", slots.astype(np.int32))


def _checksums(mesh: Mesh) -> dict[str, int]:
    layers = (layer for layer in mesh.attributes if layer.name[0] != "." or layer.name == _SEAMS)
    return {
        layer.name: ownership.array_signature(values)
        for layer in layers
        if layer.name not in _NOT_CARRIED and (values := meshes.values_of(layer)) is not None
    }


def _topologies(*both: Mesh) -> str:
    return ownership.signature(
        *((len(one.vertices), _numbers(one.loops, "vertex_index").tobytes()) for one in both)
    )


def _numbers(items: Any, name: str) -> Ints:
    items.foreach_get(name, numbers := np.empty(len(items), np.int32))
    return numbers


def _write(mesh: Mesh, name: str, kind: Any, domain: Any, values: NDArray) -> None:
    layer: Any = mesh.attributes.get(name)
    if layer and (layer.data_type, layer.domain) != (kind, domain):
        mesh.attributes.remove(layer)
    layer = mesh.attributes.get(name) or mesh.attributes.new(name, kind, domain)
    layer.data.foreach_set(meshes.ATTRIBUTE_FIELDS[kind][0], values.ravel())
