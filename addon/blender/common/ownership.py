"""Decides whether something that Mien made is still Mien's. When in doubt it is the user's.

Each kind of thing has a signature that Mien notes as it makes one, or settings that it leaves
plain. Shape keys are judged by `generated_keys`, since they outlive changes to their mesh.
"""

import zlib
from collections.abc import Collection, Iterator
from typing import Any

import numpy as np
from bpy.types import ID, Action, FCurve, Image, Mesh, NlaStrip, Object
from numpy.typing import NDArray

from ...model.control_layout import GROUPS
from . import compat, fcurves, images, meshes
from .access import mesh_of, required

DRIVER_MARK = "mien"  # The name of the first variable of each of Mien's drivers begins with this.
# These say how things look in the interface, or differ from one opening of a file to the next.
_IGNORED = {
    "rna_type", "name", "label", "select", "location", "location_absolute", "width", "height",
    "dimensions", "hide", "filepath", "threads", "show_options", "show_preview", "show_texture",
    "use_nodes", "show_expanded", "is_active", "active", "action_slot_handle",
    "last_slot_identifier",
    *(about.identifier for about in ID.bl_rna.properties),
}  # fmt: skip
_FIELDS = {
    "FLOAT_VECTOR": ("vector", 3), "FLOAT2": ("vector", 2), "FLOAT_COLOR": ("color", 4),
    "BYTE_COLOR": ("color", 4), "FLOAT": ("value", 1), "INT": ("value", 1), "BOOLEAN": ("value", 1),
}  # fmt: skip
_TYPES = {"INT": np.int32, "BOOLEAN": np.bool_}


def signature(*parts: object) -> str:
    return f"{zlib.crc32(repr(parts).encode()):08x}"


def array_signature(values: NDArray) -> int:
    return zlib.crc32((values.astype(np.float32).round(5) + 0).tobytes())


def settings_of(holder: Any, known: dict[Image, int]) -> Iterator[object]:
    """Yield the plain values of a data-block or a group of settings, and of its nodes."""
    for about in holder.bl_rna.properties if holder else ():
        is_plain = not about.is_readonly and about.type not in ("POINTER", "COLLECTION")
        if is_plain and about.identifier not in _IGNORED:
            yield _plain(getattr(holder, about.identifier))
    for node in tree.nodes if (tree := getattr(holder, "node_tree", None)) else ():
        yield from settings_of(node, known)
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


def _pixels(image: Image) -> int:
    is_saved = image.source == "FILE" and not image.is_dirty
    if is_saved and (image.packed_file or images.file_of(image).is_file()):
        return zlib.crc32(images.stored_bytes(image))
    return zlib.crc32(images.pixels_of(image).tobytes())


def attributes_of(mesh: Mesh) -> Iterator[int]:
    """Sum up the vertices, the UVs, the colours, the materials' faces and any other attribute."""
    layers: list[Any] = sorted(mesh.attributes, key=lambda layer: layer.name)
    for layer in layers:
        field, width = _FIELDS.get(layer.data_type, ("", 0))
        if field and not layer.name.startswith("."):
            values = np.empty(width * len(layer.data), _TYPES.get(layer.data_type, np.float32))
            layer.data.foreach_get(field, values)
            yield array_signature(values)


def mesh_signature(obj: Object, keys: Collection[str], groups: Collection[str]) -> str:
    """Sum up all that a mesh holds, but for these keys and vertex groups of Mien's."""
    blocks = [key for name, key in [*meshes.key_blocks(obj).items()][1:] if name not in keys]
    others = [group.name for group in obj.vertex_groups if group.name not in groups]
    arrays = [meshes.rest_points(obj), meshes.get_weights(obj, others)]
    arrays += [meshes.coordinates(key.points) for key in blocks]
    looks = (value for slot in obj.material_slots for value in settings_of(slot.material, {}))
    return signature(*map(array_signature, arrays), *attributes_of(mesh_of(obj)), *looks)


def action_signature(action: Action) -> str:
    total = 0
    for curve in compat.curves_of(action):
        total = zlib.crc32(f"{curve.data_path} {len(curve.modifiers)}".encode(), total)
        numbers = np.empty(2 * len(curve.keyframe_points), dtype=np.float32)
        for name in fcurves.PLACES:
            curve.keyframe_points.foreach_get(name, numbers)
            total = zlib.crc32(numbers.tobytes(), total)
        modes = np.empty(len(curve.keyframe_points), dtype=np.int32)
        curve.keyframe_points.foreach_get("interpolation", modes)
        total = zlib.crc32(modes.tobytes(), total)
    return f"{total:08x}"


def is_action_edited(action: Action, noted: str, is_shelved: bool) -> bool:
    """Say whether the user has changed an action, or marked it to be kept.

    `noted` is its signature as it was made. A shelved action has its fake user from Mien.
    """
    return bool(
        (action.use_fake_user and not is_shelved)
        or action.asset_data
        or action.pose_markers
        or action.use_frame_range
        or action.use_cyclic
        or any(not name.startswith("mien_") for name in action.keys())  # noqa: SIM118
        or any(map(_has_settings, compat.curves_of(action)))
        or noted != action_signature(action)
    )


def _has_settings(curve: FCurve) -> bool:
    is_plain = curve.extrapolation == "CONSTANT" and fcurves.has_plain_keys(curve)
    is_regrouped = curve.group is not None and curve.group.name not in GROUPS
    return curve.mute or curve.lock or is_regrouped or not is_plain


def is_nla_strip_edited(strip: NlaStrip) -> bool:
    first, last = required(strip.action).frame_range[:]
    numbers = [strip.frame_start, strip.action_frame_start, strip.action_frame_end]
    numbers += [strip.scale, strip.repeat, strip.blend_in, strip.blend_out]
    return bool(
        not np.allclose(numbers, (first, first, max(last, first + 1), 1, 1, 0, 0), atol=1e-3)
        or strip.blend_type not in ("REPLACE", "COMBINE")
        or strip.extrapolation == "NOTHING"
        or strip.use_reverse
        or strip.use_animated_influence
        or strip.use_animated_time
        or strip.modifiers
    )


def is_sound_strip_edited(strip: Any, frame: int | None) -> bool:
    """Say whether a strip differs from how it was added, on `frame` if that is known."""
    origin, first, _ = compat.strip_frames(strip)
    curves = compat.played_curves(strip.id_data.animation_data)
    return bool(
        (origin, strip.volume, strip.pan) != (first, 1, 0)
        or frame not in (None, first)
        or compat.is_end_trimmed(strip)
        or getattr(strip, "sound_offset", 0)
        or strip.lock
        or strip.color_tag != "NONE"
        or strip.modifiers
        or compat.retiming_frames(strip)
        or strip.parent_meta()
        or any(curve.data_path.startswith(strip.path_from_id()) for curve in curves)
    )


def driver_mark(expression: str) -> str:
    """Return the name that signs an expression, in which DRIVER_MARK stands for that name."""
    return f"{DRIVER_MARK}_{signature(expression)[:4]}"


def is_driver_edited(curve: FCurve, unsigned: str | None) -> bool:
    """Say whether the user has changed a driver of Mien's.

    One from before drivers were signed has to have the expression `unsigned`, if that is given.
    """
    driver = required(curve.driver)
    mark = driver.variables[0].name
    expression = driver.expression.replace(mark, DRIVER_MARK)
    is_same = (
        unsigned in (None, expression) if mark == DRIVER_MARK else mark == driver_mark(expression)
    )
    return bool(not is_same or curve.mute or curve.modifiers or curve.keyframe_points)
