"""Operators, panels and menus. They gather input and call the same functions as `mien.api`.

Blender loads these modules whenever it starts, so at their top they import only tables of names.
NumPy and the code that does the work come through `lazy`, when they are first needed.

A module may have `CLASSES` to register, `CALLBACKS` for the settings' properties, `HANDLERS`
by their events, and the functions `attach` and `detach` for anything else.
"""

import bpy

from .. import settings
from ..common.props import register_class
from . import file_handlers, menus, preferences, stale
from .affect import marker_fields
from .affect import operators as affect_operators
from .affect import panel as affect_panel
from .base import cancel_running_operators
from .live import operators as live_operators
from .live import panel as live_panel
from .output import game_operator
from .output import operators as output_operators
from .output import panel as output_panel
from .overlays import gizmos
from .polish import operators as polish_operators
from .polish import panel as polish_panel
from .pose import gallery, library_operators, preview
from .pose import operators as pose_operators
from .pose import panel as pose_panel
from .rig import (
    adoption_operators,
    face_outline,
    guided_placement,
    part_operators,
    portrait_operator,
    rig_fields,
)
from .rig import operators as rig_operators
from .rig import panel as rig_panel
from .script import import_operators
from .script import operators as script_operators
from .script import panel as script_panel
from .speech import line_operators
from .speech import operators as speech_operators
from .speech import panel as speech_panel

# A live session is stopped first.
_MODULES = (
    preview, rig_fields, marker_fields, gallery, menus, preferences, gizmos, face_outline,
    rig_operators, guided_placement, part_operators, adoption_operators, pose_operators,
    library_operators, affect_operators, speech_operators, script_operators, import_operators,
    portrait_operator, line_operators, polish_operators, output_operators, game_operator,
    stale, rig_panel, pose_panel, affect_panel, speech_panel, script_panel, live_panel,
    polish_panel, output_panel, file_handlers, live_operators,
)  # fmt: skip
CLASSES = [cls for module in _MODULES for cls in getattr(module, "CLASSES", ())]


def register() -> None:
    tables = (getattr(module, "CALLBACKS", {}) for module in _MODULES)
    settings.register({cls: callbacks for table in tables for cls, callbacks in table.items()})
    for cls in CLASSES:
        register_class(cls)
    for module in _MODULES:
        for event, handler in getattr(module, "HANDLERS", {}).items():
            getattr(bpy.app.handlers, event).append(handler)
        if hasattr(module, "attach"):
            module.attach()


def unregister() -> None:
    for module in reversed(_MODULES):
        for event, handler in getattr(module, "HANDLERS", {}).items():
            getattr(bpy.app.handlers, event).remove(handler)
        if hasattr(module, "detach"):
            module.detach()
    cancel_running_operators()
    for cls in reversed(CLASSES):
        bpy.utils.unregister_class(cls)
    settings.unregister()
