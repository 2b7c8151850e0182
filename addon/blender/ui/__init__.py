"""Operators, panels and menus. They only gather input, and call what `mien.api` calls.

Blender loads these modules whenever it starts, so at their top they import only tables of names.
NumPy and the code that does the work are imported where they are first needed.
"""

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
    live_operators,
    live_panel,
    menus,
    output_operators,
    output_panel,
    overlays,
    part_operators,
    pose_panels,
    properties,
    rig_operators,
    rig_panels,
    script_panel,
    speech_operators,
    speech_panel,
    speech_properties,
)
from .base import cancel_running_operators

# Panels stand in the order in which they are registered. A live session must be the first to go.
_MODULES = (
    properties, character_properties, speech_properties, gallery, menus, overlays,
    rig_operators, guided_placement, part_operators, adoption_operators, animation_operators,
    import_operators, speech_operators, affect_operators, library_operators, output_operators,
    rig_panels, pose_panels, affect_panels, speech_panel, script_panel, live_panel, output_panel,
    live_operators,
)  # fmt: skip
_ATTACHED = [module for module in _MODULES if hasattr(module, "attach")]
_CLASSES = [cls for module in _MODULES for cls in module.CLASSES]


def register() -> None:
    for cls in _CLASSES:
        bpy.utils.register_class(cls)
    for module in _ATTACHED:
        module.attach()


def unregister() -> None:
    for module in reversed(_ATTACHED):
        module.detach()
    cancel_running_operators()
    for cls in reversed(_CLASSES):
        bpy.utils.unregister_class(cls)
