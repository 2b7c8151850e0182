"""Mends what Blender's undo now and then does to the users of an object that it brings back.

Undo reads a changed object into fresh memory. If that is where the deleted armature used to be, it
takes the object's pointers to the armature for pointers to the object itself.
"""

from collections.abc import Iterable

import bpy
from bpy.types import ArmatureModifier, Object

# Each mesh's name has its armature's, and whether that was its parent too.
_bound: dict[str, tuple[str, bool]] = {}


def watch(armature: Object, meshes: Iterable[Object]) -> None:
    """Note which meshes an armature moves, so that they can be bound again after an undo.

    Call this before the armature is deleted. Blender drops the handler when a file is opened.
    """
    _bound.update({mesh.name: (armature.name, mesh.parent == armature) for mesh in meshes})
    if _repair not in bpy.app.handlers.undo_post:
        bpy.app.handlers.undo_post.append(_repair)


def _repair(*_: object) -> None:
    for name, (armature_name, was_parent) in _bound.items():
        mesh, armature = bpy.data.objects.get(name), bpy.data.objects.get(armature_name)
        if mesh is None or armature is None:
            continue
        for modifier in mesh.modifiers:
            if isinstance(modifier, ArmatureModifier) and modifier.object == mesh:
                modifier.object = armature
                if was_parent:
                    inverse, mesh.parent = mesh.matrix_parent_inverse.copy(), armature
                    mesh.matrix_parent_inverse = inverse
