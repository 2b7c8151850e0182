"""The shape keys that Mien adds to a mesh, and telling them from the user's own work."""

from collections.abc import Iterable

from bpy.types import Object, ShapeKey
from numpy.typing import NDArray

from ...errors import Warn, first_few
from ...maths import Floats, Ints
from ...rigging.geometry.key_fingerprints import Fingerprints
from ..common import ownership, stored
from ..common.access import mesh_of
from ..common.meshes import clear_keys, coordinates, key_blocks, rest_points
from ..common.usage import keys_in_drivers

Shapes = dict[str, tuple[Ints, Floats]]  # Each has its moved vertices, and their local offsets.


def generated_names(obj: Object) -> set[str]:
    return set(stored.GENERATED_KEYS.load(obj.data).get("checksums", ()))


def generated_keys(obj: Object) -> dict[str, bool]:
    """Return the keys that Mien made, and whether each is still as it was made."""
    made, blocks = stored.GENERATED_KEYS.load(obj.data), list(key_blocks(obj).values())
    prints = Fingerprints(rest_points(obj), made)
    return {
        key.name: not ownership.is_key_edited(key, prints)
        for key in blocks[1:]
        if key.name in made.get("checksums", ())
    }


def why_changed(obj: Object) -> str:
    """Return what to add to a message about kept keys, if they may not have been sculpted."""
    if not Fingerprints(rest_points(obj), stored.GENERATED_KEYS.load(obj.data)).count_changed:
        return ""
    return "; vertices were added or deleted, so Mien cannot tell which of these you have sculpted"


def mark_as_generated(obj: Object, names: Iterable[str], with_basis: bool = False) -> None:
    """Note that these keys are Mien's as they now are. Those that were so already stay so."""
    made, blocks, names = stored.GENERATED_KEYS.load(obj.data), key_blocks(obj), list(names)
    prints = Fingerprints(rest_points(obj), made)
    earlier = (name for name in made.get("checksums", ()) if name in blocks and name not in names)
    names += [name for name in earlier if prints.matches(name, coordinates(blocks[name].points))]
    if names:
        made = prints.updated((name, coordinates(blocks[name].points)) for name in names)
        stored.GENERATED_KEYS.save(
            obj.data, made | {"basis": with_basis or made.get("basis", False)}
        )


def write_keys(obj: Object, shapes: Shapes, two_way: set[str]) -> None:
    """Set keys to these shapes. A key that moves nothing is not added."""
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
        _set_points(blocks[name], points, [key for key in blocks.values() if key.name not in names])
    mark_as_generated(obj, names, needs_basis)
    mesh_of(obj).update()


def _set_points(key: ShapeKey, points: NDArray, others: list[ShapeKey]) -> None:
    """Change a key, and carry along those that are relative to it, so that they do as they did."""
    for follower in [other for other in others if other.relative_key == key != other]:
        if (change := points - coordinates(key.points)).any():
            rest = [other for other in others if other != follower]
            _set_points(follower, coordinates(follower.points) + change, rest)
    key.points.foreach_set("co", points.ravel())


def remove_generated(obj: Object, sculpted_too: bool, warn: Warn) -> None:
    """Remove the keys that Mien made, except those that the user has sculpted or built on."""
    made, blocks = generated_keys(obj), key_blocks(obj)
    sculpted = [name for name, is_unchanged in made.items() if not (is_unchanged or sculpted_too)]
    if sculpted:
        listed = f"{first_few(sculpted)}{why_changed(obj)}"
        warn(f"kept the keys that you sculpted on '{obj.name}': {listed}")
    in_use = keys_in_drivers(obj) | {name for name in made if blocks[name].vertex_group}
    kept = [name for name in blocks if name not in made or name in sculpted or name in in_use]
    for name in kept:  # The list grows, since a key that stays needs the one it is relative to.
        if (relative := blocks[name].relative_key.name) not in kept:
            kept.append(relative)
    if needed := [name for name in made if name in kept and name not in sculpted]:
        cause = "your drivers, vertex groups or other keys use them"
        warn(f"kept keys on '{obj.name}', since {cause}: {first_few(needed)}")
    for name in made.keys() - kept:
        obj.shape_key_remove(blocks[name])
    if stored.GENERATED_KEYS.load(obj.data).get("basis") and len(key_blocks(obj)) == 1:
        clear_keys(obj)
    stored.GENERATED_KEYS.erase(obj.data)
