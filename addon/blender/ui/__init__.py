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
    import_operators,
    library_operators,
    menus,
    output_operators,
    overlays,
    panels,
    part_operators,
    pose_panels,
    properties,
    rig_operators,
    rig_panels,
    speech_operators,
    speech_panel,
    speech_properties,
)

_ATTACHED = (properties, character_properties, speech_properties, gallery, menus)
_MODULES = (
    *_ATTACHED,
    rig_operators,
    guided_placement,
    part_operators,
    adoption_operators,
    animation_operators,
    import_operators,
    speech_operators,
    affect_operators,
    library_operators,
    output_operators,
    overlays,
    # Panels stand in the order in which they are registered.
    rig_panels,
    pose_panels,
    affect_panels,
    speech_panel,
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
