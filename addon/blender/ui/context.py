"""Typed access to the parts of the context that exist while the interface is in use."""

from bpy.types import Context, SpaceView3D, WindowManager

from ..common.access import preferences, required


def window_manager(context: Context) -> WindowManager:
    return required(context.window_manager)


def viewport(context: Context) -> SpaceView3D | None:
    """Return the 3D viewport that the context is in, if it is in one."""
    return context.space_data if isinstance(context.space_data, SpaceView3D) else None


def ui_scale() -> float:
    return preferences().system.ui_scale
