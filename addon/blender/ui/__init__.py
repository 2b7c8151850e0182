"""Operators, panels and menus. They only gather input, and call what `mien.api` calls."""

import bpy

from . import (
    adoption_operators,
    affect_operators,
    affect_panels,
    animation_operators,
    character_properties,
    gallery,
    guided_placement,
    library_operators,
    menus,
    output_operators,
    overlays,
    panels,
    pose_panels,
    properties,
    rig_operators,
    rig_panels,
)

_ATTACHED = (properties, character_properties, gallery, menus)
_MODULES = (
    *_ATTACHED,
    rig_operators,
    guided_placement,
    adoption_operators,
    animation_operators,
    affect_operators,
    library_operators,
    output_operators,
    overlays,
    # Panels stand in the order in which they are registered.
    rig_panels,
    pose_panels,
    affect_panels,
    panels,
)
_CLASSES = [cls for module in _MODULES for cls in module.CLASSES]


def register() -> None:
    for cls in _CLASSES:
        bpy.utils.register_class(cls)
    for module in _ATTACHED:
        module.attach()


def unregister() -> None:
    for module in reversed(_ATTACHED):
        module.detach()
    for cls in reversed(_CLASSES):
        bpy.utils.unregister_class(cls)
