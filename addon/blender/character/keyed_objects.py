"""Lists the objects that have shape keys, without walking a large scene on every redraw.

Blender has no link from a mesh to the objects that use it, so their names are remembered. The list
stands for as long as every mesh with keys has the same number of users and those objects have it.
"""

from typing import NamedTuple

import bpy
from bpy.types import Object, Scene

from ..common.access import required, shape_keys_of

# Past this many meshes with keys, looking each object up by name is slower than one walk.
_MAX_LOOKUPS = 100


class _Entry(NamedTuple):
    name: str
    library: str | None
    keys_id: int


_remembered: dict[tuple[tuple[int, int], ...], list[_Entry]] = {}


def keyed_objects(scene: Scene) -> list[Object]:
    if len(bpy.data.shape_keys) > _MAX_LOOKUPS:
        return list(filter(shape_keys_of, scene.objects))
    users = tuple((keys.session_uid, keys.user.users) for keys in bpy.data.shape_keys if keys.user)
    objects = _look_up(_remembered[users]) if users in _remembered else None
    if objects is None:
        objects = list(filter(shape_keys_of, bpy.data.objects)) if users else []
        _remembered.clear()
        _remembered[users] = [_entry(obj) for obj in objects]
    return [obj for obj in objects if _is_in(scene, obj)]


def _entry(obj: Object) -> _Entry:
    library = obj.library.filepath if obj.library else None
    return _Entry(obj.name, library, required(shape_keys_of(obj)).session_uid)


def _look_up(entries: list[_Entry]) -> list[Object] | None:
    """Return the entries' objects, or None if any has been renamed or has another mesh."""
    objects: list[Object] = []
    for entry in entries:
        obj = bpy.data.objects.get((entry.name, entry.library))
        if obj is None or not shape_keys_of(obj) or _entry(obj) != entry:
            return None
        objects.append(obj)
    return objects


def _is_in(scene: Scene, obj: Object) -> bool:
    namesake = scene.objects.get(obj.name)
    # A linked object may share its name with a local one.
    return namesake == obj or (namesake is not None and obj in scene.objects.values())
