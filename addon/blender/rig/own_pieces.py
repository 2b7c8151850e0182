"""Sorts a face's own loose pieces for completion: which it may replace, and which it divides."""

import numpy as np

from ...maths import Mask
from ...rigging.anatomy.head import Head
from ...rigging.anatomy.part_roles import AUTO, EYE, LOWER_TEETH, SKIN, UPPER_TEETH
from ...rigging.anatomy.placement import Geometry
from ...rigging.completion.mock_parts import Pieces
from ..character.skeleton import role_bones
from ..common import meshes, ownership
from ..common.access import mesh_of
from . import armature, part_groups
from .head_finding import HeadSelection


def may_be_replaced(found: HeadSelection, head: Head | None) -> bool:
    """Tell whether the face's own mesh has any such piece, which is quick."""
    return bool(np.any(_kinds(found, head)))


def own_pieces(found: HeadSelection, head: Head | None, geometry: Geometry) -> Pieces:
    kinds = _kinds(found, head)
    marks = np.zeros((len(Pieces._fields), len(geometry.points)), bool)
    if np.any(kinds):
        marks[:, geometry.owners == 0] = _is_free(found), *kinds
    return Pieces(*marks[:, geometry.triangles].all(axis=-1))


def riders(found: HeadSelection, head: Head | None) -> Mask:
    """Mark the face's vertices that are of pieces which bend with the skin, such as a brow."""
    if head is None:
        return np.zeros(len(mesh_of(found.face).vertices), bool)
    return ((head.roles == SKIN) & ~head.placement.is_skin)[found.rows[found.face]]


def _kinds(found: HeadSelection, head: Head | None) -> list[Mask]:
    """Mark the face's vertices that are eyeballs or teeth, stuck-on eyes, and stuck-on brows."""
    if head is None:
        return []
    rows = found.rows[found.face]
    stuck_on = (
        np.isin(rows, [at for own in head.cutouts if kind in own.name for at in own.vertices])
        for kind in ("eye", "brow")
    )
    return [np.isin(head.roles[rows], (EYE, UPPER_TEETH, LOWER_TEETH)), *stuck_on]


def _is_free(found: HeadSelection) -> Mask:
    is_free = part_groups.roles_of(face := found.face) == AUTO
    for key in ownership.users_keys_and_groups(face)[0]:
        is_free &= ~meshes.key_moves(face, key).any(axis=1)
    bones = {name for role, name in role_bones(face).items() if role not in ("neck", "head")}
    return is_free if armature.is_unpainted(face) else is_free & ~meshes.moves_with(face, bones)
