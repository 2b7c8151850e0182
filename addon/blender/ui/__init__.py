"""Operators, panels and menus. They only gather input, and call what `mien.api` calls."""

import bpy

from . import (
    adoption_operators,
    animation_operators,
    guided_placement,
    menus,
    output_operators,
    panels,
    properties,
    rig_operators,
    rig_panels,
)

_CLASSES = (
    *properties.CLASSES,
    *rig_operators.CLASSES,
    *guided_placement.CLASSES,
    *adoption_operators.CLASSES,
    *animation_operators.CLASSES,
    *output_operators.CLASSES,
    *rig_panels.CLASSES,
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
