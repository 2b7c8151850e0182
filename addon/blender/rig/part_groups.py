"""The user's word on what each piece of a head is, kept in vertex groups such as `part: tongue`.

Groups outlive any edit of the mesh, and can be filled by hand in Edit Mode.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from bpy.types import Object

from ...errors import MienError, unknown
from ...maths import Floats, Ints
from ...rigging.anatomy.placement import Geometry
from ...rigging.choices import PART_ROLES
from ..character.skeleton import chosen_bones
from ..character.style import style_of
from ..common import materials, meshes, stored
from ..common.access import mesh_of

_GROUPS = {role: f"part: {role}" for role in PART_ROLES if role != "auto"}
LIDS = "Mien lids"  # Lashes have a weight of 1, and the lids that are folded behind them less.


def group_of(role: int) -> str:
    return _GROUPS[list(PART_ROLES)[role]]


def is_ours(group: str) -> bool:
    return group in (LIDS, *_GROUPS.values())


def has_roles(obj: Object) -> bool:
    return any(name in obj.vertex_groups for name in _GROUPS.values())


def geometry(objects: Sequence[Object]) -> Geometry:
    """Return the objects' geometry, with the roles and the jaw bone that the user has chosen."""
    jaw = chosen_bones(objects[0]).get("jaw")
    jaw_weights = np.concatenate([_weights(obj, jaw) for obj in objects]) if jaw else None
    roles = np.concatenate([roles_of(obj) for obj in objects])
    return replace(
        meshes.geometry(objects),
        roles=roles,
        jaw_weights=jaw_weights,
        lid_shares=np.concatenate([_weights(obj, LIDS) for obj in objects]),
        style=style_of(objects[0]),
        is_portrait=stored.PORTRAIT.is_on(objects[0]),
    )


def _weights(obj: Object, name: str) -> Floats:
    return meshes.get_weights(obj, [name] * (name in obj.vertex_groups)).sum(axis=0)


def roles_of(obj: Object) -> Ints:
    roles = np.zeros(len(mesh_of(obj).vertices), int)
    for number, name in enumerate(_GROUPS.values(), 1):
        roles[_weights(obj, name) > 0.5] = number
    return roles


def vertex_slots(obj: Object) -> Ints:
    """Return the material slot of one of each vertex's faces."""
    slots = np.zeros(len(mesh_of(obj).vertices), int)
    slots[meshes.triangles(obj)] = materials.triangle_slots(obj)[:, None]
    return slots


def vertices_with(obj: Object, material: str | None) -> Ints:
    if material is None:
        return np.arange(len(mesh_of(obj).vertices))
    names = [slot.name for slot in obj.material_slots]
    if material not in names:
        raise MienError(unknown(f"material of '{obj.name}'", material, names))
    return np.flatnonzero(np.array(names)[vertex_slots(obj)] == material)


def assign(obj: Object, role: str, vertices: Ints) -> None:
    roles = roles_of(obj)
    roles[vertices] = list(PART_ROLES).index(role)
    store_roles(obj, roles)


def store_roles(obj: Object, roles: Ints) -> None:
    for number, name in enumerate(_GROUPS.values(), 1):
        if (roles == number).any():
            meshes.set_weights(obj, name, (roles == number).astype(float))
        elif name in obj.vertex_groups:
            obj.vertex_groups.remove(obj.vertex_groups[name])


def listed(obj: Object, roles: Ints) -> list[list[str]]:
    """Return the object's name, a material and a role, for each kind of piece that it has."""
    names = [slot.name for slot in obj.material_slots] or [""]
    kinds = np.unique(np.column_stack([vertex_slots(obj), roles])[roles > 0], axis=0)
    return [[obj.name, names[slot], list(PART_ROLES)[role]] for slot, role in kinds]
