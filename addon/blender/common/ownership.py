"""Decides whether something that Mien made is still Mien's. When in doubt it is the user's.

Each kind of thing has a signature that Mien notes as it makes one, or settings that it leaves
plain.
"""

import zlib
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from bpy.types import ID, Action, FCurve, Image, Mesh, NlaStrip, Object, ShapeKey
from numpy.typing import NDArray

from ...maths import Floats, lengths
from ...model.control_layout import GROUPS
from ...rigging.geometry.key_fingerprints import Fingerprints
from . import compat, fcurves, images, meshes, stored
from .access import armature_data, mesh_of, pose_bones, required
from .usage import actions_of, groups_in_use, users_of

BONES = ("neck", "head", "eye.L", "eye.R")  # An armature that Mien makes has just these.
DRIVER_MARK = "mien"  # The name of the first variable of each of Mien's drivers begins with this.
# These say how things look in the interface, or differ from one opening of a file to the next.
_IGNORED = {
    "rna_type", "name", "label", "select", "location", "location_absolute", "width", "height",
    "dimensions", "hide", "filepath", "threads", "show_options", "show_preview", "show_texture",
    "use_nodes", "show_expanded", "is_active", "active", "action_slot_handle",
    "last_slot_identifier",
    *(about.identifier for about in ID.bl_rna.properties),
}  # fmt: skip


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
    for layer in sorted(mesh.attributes, key=lambda layer: layer.name):
        if not layer.name.startswith(".") and (values := meshes.values_of(layer)) is not None:
            yield array_signature(values)


def mesh_signature(obj: Object, with_materials: bool = True) -> str:
    """Sum up all that a mesh holds, but for Mien's own keys and vertex groups."""
    keys, groups = users_keys_and_groups(obj)
    arrays = [meshes.rest_points(obj), meshes.get_weights(obj, groups)]
    arrays += [meshes.coordinates(key.points) for key in keys]
    materials = [slot.material for slot in obj.material_slots]
    looks = [value for one in materials if with_materials for value in settings_of(one, {})]
    names = [key.name for key in keys], groups, len(materials)
    return signature(*map(array_signature, arrays), *attributes_of(mesh_of(obj)), looks, names)


def users_keys_and_groups(obj: Object) -> tuple[list[ShapeKey], list[str]]:
    made = stored.GENERATED_KEYS.load(obj.data).get("checksums", ())
    bound, names = stored.SKINNING.load(obj).get("groups", ()), obj.vertex_groups.keys()
    keys = [key for key in [*meshes.key_blocks(obj).values()][1:] if key.name not in made]
    return keys, [name for name in names if name not in bound and not name.startswith("region ")]


def weights_checksum(weights: Floats) -> int:
    """Return a number that changes when weights are painted, and not when vertices are sorted."""
    return zlib.crc32(np.sort(weights[weights > 0]).astype(np.float32).tobytes())


def is_key_edited(key: ShapeKey, noted: Fingerprints) -> bool:
    """Say whether a key has been sculpted, locked or made relative to another than the Basis."""
    keys: Any = key.id_data
    is_plain = key.relative_key == keys.reference_key and not key.lock_shape
    return not (is_plain and noted.matches(key.name, meshes.coordinates(key.points)))


def are_weights_edited(obj: Object) -> bool:
    """Say whether the user has painted, renamed or used the weights that Mien gave a mesh."""
    binding = stored.SKINNING.load(obj)
    if not set(groups := binding.get("groups", [])) <= {*obj.vertex_groups.keys()} - groups_in_use(
        obj
    ):
        return True
    return [*map(weights_checksum, meshes.get_weights(obj, groups))] != binding.get("checksums", [])


def are_bones_edited(armature: Object) -> bool:
    """Say whether an armature of Mien's has gained or lost a bone, or had one moved."""
    if sorted(bone.name.removeprefix("mien_") for bone in pose_bones(armature)) != sorted(BONES):
        return True
    now = proportions(armature)
    return not np.allclose(stored.ARMATURE.load(armature).get("proportions", now), now, atol=1e-4)


def is_armature_edited(armature: Object, parts: Sequence[Object]) -> bool:
    """Say whether the user has changed an armature of Mien's, or tied anything else to it."""
    data, bones = armature_data(armature), pose_bones(armature)
    if are_bones_edited(armature):
        return True
    animations = filter(None, (armature.animation_data, data.animation_data))
    actions = actions_of(armature.animation_data)
    curves = (curve for action in actions for curve in _object_curves(action))
    targets = (getattr(con, "target", None) for mesh in parts for con in mesh.constraints)
    holders = armature, data, *bones, *data.bones
    properties = [name for holder in holders for name, _ in holder.items()]
    return bool(
        users_of([armature])[armature] - {mesh for mesh in parts if stored.SKINNING.is_on(mesh)}
        or armature in targets
        or armature.constraints
        or any(bone.constraints or bone.custom_shape for bone in bones)
        or any(animation.drivers for animation in animations)
        or any(not curve.data_path.startswith("pose.") for curve in curves)
        or any(not name.startswith(("mien_", "cycles")) for name in properties)
    )


def _object_curves(action: Action) -> list[FCurve]:
    """Return an action's curves for an object. From 4.4 it may have those of shape keys too."""
    curves = compat.curves_of(action)
    return [curve for curve in curves if not curve.data_path.startswith(("key_blocks", "mien_"))]


def proportions(armature: Object) -> Floats:
    """Return the distances between the bones' ends, in a form that no applied transform changes."""
    bones = armature_data(armature).bones
    ends = np.array([end for bone in bones for end in (bone.head_local, bone.tail_local)])
    distances = np.sort(lengths(ends[:, None] - ends)[np.triu_indices(len(ends), 1)])
    return distances / distances[-1]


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
