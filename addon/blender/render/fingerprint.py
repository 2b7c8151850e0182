"""Sums up all that decides a scene's pictures, so that old ones can be told from new."""

import zlib
from collections.abc import Iterator
from typing import Any

import bpy
import numpy as np
from bpy.types import ID, Image, Mesh, Scene
from numpy.typing import NDArray

from ..animation import solo
from ..common import compat, fcurves, images, meshes
from ..common.access import cycles_settings, shape_keys_of
from ..common.timing import kept_frame
from .temp_scene import RenderSettings

# These say how things look in the interface, or differ from one opening of a file to the next.
_IGNORED = {
    "rna_type", "name", "label", "select", "location", "location_absolute", "width", "height",
    "dimensions", "hide", "filepath", "threads", "show_options", "show_preview", "show_texture",
    "use_nodes", "show_expanded", "is_active", "active", "action_slot_handle",
    "last_slot_identifier",
    *(about.identifier for about in ID.bl_rna.properties),
}  # fmt: skip
_FIELDS = {
    "FLOAT_VECTOR": ("vector", 3),
    "FLOAT2": ("vector", 2),
    "INT": ("value", 1),
    "FLOAT_COLOR": ("color", 4),
    "BYTE_COLOR": ("color", 4),
}


def of_scene(scene: Scene, settings: RenderSettings) -> str:
    """Return a text that changes with the scene's shapes, looks, animation or render settings."""
    parts: list[object] = [settings.quality, settings.size, scene.camera and scene.camera.name]
    known: dict[Image, int] = {}
    with kept_frame(scene):
        scene.frame_set(0)  # Where the playhead stands must make no difference.
        graph = bpy.context.evaluated_depsgraph_get()
        for group in (
            scene.render,
            scene.view_settings,
            cycles_settings(scene),
            scene.eevee,
            scene.world,
        ):
            parts += _settings(group, known)
        parts += [(own.frame, own.camera.name) for own in scene.timeline_markers if own.camera]
        for obj in sorted(scene.objects, key=lambda own: own.name):
            shown, keys = obj.evaluated_get(graph), shape_keys_of(obj)
            parts += [
                obj.name,
                obj.hide_render,
                obj.visible_camera,
                _crc(np.array(shown.matrix_world)),
            ]
            if isinstance(shown.data, Mesh):
                parts += _surface(shown.data)
                parts += [
                    _crc(meshes.coordinates(key.points)) for key in meshes.key_blocks(obj).values()
                ]
            materials = (slot.material for slot in obj.material_slots)
            for holder in (
                obj.data if obj.type in ("CAMERA", "LIGHT") else None,
                *obj.modifiers,
                *materials,
            ):
                parts += _settings(holder, known)
            for owner in (obj, obj.data, keys):
                parts += _animation(owner)
    return f"{zlib.crc32(repr(parts).encode()):08x}"


def _crc(values: NDArray) -> int:
    return zlib.crc32((values.round(5) + 0).tobytes())


def _animation(owner: Any) -> Iterator[object]:
    for player in solo.players(owner) if owner else ():
        yield from _settings(player, {})
        for curve in compat.played_curves(player):
            yield curve.data_path, curve.array_index, curve.mute, len(curve.modifiers)
            points = np.empty(2 * len(curve.keyframe_points), np.float32)
            for name in fcurves.PLACES:
                curve.keyframe_points.foreach_get(name, points)
                yield _crc(points)
            yield sorted(fcurves.interpolations(curve))


def _settings(holder: Any, known: dict[Image, int]) -> Iterator[object]:
    """Yield the plain values of a data-block or a group of settings, and of its nodes."""
    for about in holder.bl_rna.properties if holder else ():
        if (
            about.identifier not in _IGNORED
            and not about.is_readonly
            and about.type not in ("POINTER", "COLLECTION")
        ):
            yield _plain(getattr(holder, about.identifier))
    for node in tree.nodes if (tree := getattr(holder, "node_tree", None)) else ():
        yield from _settings(node, known)
        for socket in node.inputs:
            yield _plain(getattr(socket, "default_value", None))
            yield [(link.from_node.name, link.from_socket.identifier) for link in socket.links]
        if isinstance(image := getattr(node, "image", None), Image):
            if image not in known:
                known[image] = _pixels(image)
            yield known[image]


def _plain(value: Any) -> object:
    if isinstance(value, set):
        return sorted(value)
    return value if isinstance(value, str | int | float | None) else np.ravel(value).tolist()


def _surface(mesh: Mesh) -> Iterator[int]:
    """Sum up the vertices, the UVs, the colours and the materials' faces."""
    for layer in sorted(mesh.attributes, key=lambda own: own.name):
        field, width = _FIELDS.get(layer.data_type, ("", 0))
        if field and not layer.name.startswith("."):
            data: Any = layer
            values = np.empty(width * len(data.data), np.int32 if field == "value" else np.float32)
            data.data.foreach_get(field, values)
            yield _crc(values)


def _pixels(image: Image) -> int:
    if (
        image.source == "FILE"
        and not image.is_dirty
        and (image.packed_file or images.file_of(image).is_file())
    ):
        return zlib.crc32(images.stored_bytes(image))
    return zlib.crc32(images.pixels_of(image).tobytes())
