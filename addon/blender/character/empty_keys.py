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
                working |= _working_keys(obj, doubtful)
            empty -= working
    return empty


def _working_keys(obj: Object, names: set[str]) -> set[str]:
    keys, blocks, made = shape_keys_of(obj), key_blocks(obj), generated_names(obj)
    read = {
        target.data_path.rpartition("key_blocks")[2]
        for curve in (*drivers.all_on(keys), *drivers.all_on(armature_of(obj)))
        if curve.driver and not drivers.is_ours(curve)
        for variable in curve.driver.variables
        for target in variable.targets
    }
    return {
        name
        for name in names & blocks.keys()
        if name in made
        or blocks[name].path_from_id("value").removeprefix("key_blocks") in read
        or key_offsets(blocks[name]).any()
    }
