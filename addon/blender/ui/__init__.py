"""Operators, panels and menus. They only gather input, and call what `mien.api` calls."""

import bpy

from . import animation_operators, menus, output_operators, panels, properties, rig_operators

_CLASSES = (
    *properties.CLASSES,
    *rig_operators.CLASSES,
    *animation_operators.CLASSES,
    *output_operators.CLASSES,
    *panels.CLASSES,
    *menus.CLASSES,
)


def register() -> None:
    for cls in _CLASSES:
        bpy.utils.register_class(cls)
    properties.attach()
    menus.attach()


def unregister() -> None:
    menus.detach()
    properties.detach()
    for cls in reversed(_CLASSES):
        bpy.utils.unregister_class(cls)
