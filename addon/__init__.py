"""Mien: facial rigging and animation for Blender. Scripts use `mien.api`."""

from .log import show_if_verbose

show_if_verbose()

# Blender is imported on demand, so that the layers below it load without it.


def register() -> None:
    from .blender import ui

    ui.register()


def unregister() -> None:
    from .blender import ui

    ui.unregister()
