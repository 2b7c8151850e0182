"""Operators, panels and menus. They only gather input, and call what `mien.api` calls.

Blender loads these modules whenever it starts, so at their top they import only tables of names.
NumPy and the code that does the work are imported where they are first needed.
"""

import bpy

from . import character_properties, menus, properties, speech_properties
from .affect import operators as affect_operators
from .affect import panel as affect_panel
from .base import cancel_running_operators
from .live import operators as live_operators
from .live import panel as live_panel
from .output import operators as output_operators
from .output import panel as output_panel
from .overlays import gizmos
from .pose import gallery, library_operators
from .pose import operators as pose_operators
from .pose import panel as pose_panel
from .rig import adoption_operators, guided_placement, part_operators
from .rig import operators as rig_operators
from .rig import panel as rig_panel
from .script import import_operators
from .script import operators as script_operators
from .script import panel as script_panel
from .speech import operators as speech_operators
from .speech import panel as speech_panel

# Panels stand in the order in which they are registered. A live session must be the first to go.
_MODULES = (
    properties, character_properties, speech_properties, gallery, menus, gizmos,
    rig_operators, guided_placement, part_operators, adoption_operators, script_operators,
    pose_operators,
    import_operators, speech_operators, affect_operators, library_operators, output_operators,
    rig_panel, pose_panel, affect_panel, speech_panel, script_panel, live_panel, output_panel,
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
