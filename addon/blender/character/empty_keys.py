"""Finds a character's own keys that do nothing, such as those left blank to fill an ARKit list."""

from collections.abc import Iterable

from bpy.types import Object

from ..common import drivers
from ..common.access import shape_keys_of
from ..common.meshes import key_blocks, key_offsets
from .generated_keys import generated_names
from .skeleton import armature_of

# Only keys that work are remembered, so that an empty one counts as soon as it has been sculpted.
_working: dict[int, set[str]] = {}


def empty_keys(objects: list[Object], names: Iterable[str]) -> set[str]:
    """Return those of these keys that move none of the meshes, and that no driver reads."""
    empty = set(names)
    for obj in objects:
        if empty and (keys := shape_keys_of(obj)):
            working = _working.setdefault(keys.session_uid, set())
            if doubtful := empty - working:
                working |= _working_keys(obj, doubtful, objects)
            empty -= working
    return empty


def read_by_drivers(objects: list[Object]) -> set[drivers.Source]:
    """Return the keys that the user's drivers on these meshes and their armatures read."""
    owners = {*map(shape_keys_of, objects), *map(armature_of, objects)}
    curves = (curve for owner in owners for curve in drivers.all_on(owner))
    return drivers.keys_read(curve for curve in curves if not drivers.is_ours(curve))


def _working_keys(obj: Object, names: set[str], objects: list[Object]) -> set[str]:
    blocks, made = key_blocks(obj), generated_names(obj)
    flat = {name for name in names & blocks.keys() - made if not key_offsets(blocks[name]).any()}
    read = read_by_drivers(objects) if flat else set()
    return names & blocks.keys() - {
        name for name in flat if drivers.Source.of(blocks[name]) not in read
    }
