"""What Mien's property groups share."""

from typing import Any

from bpy.types import PropertyGroup

from ..common.props import FloatProperty, IntProperty


class Settings(PropertyGroup):
    """A group that is saved in the file. A Mien that changes a group's meaning sets `version`."""

    version: int = IntProperty(default=1, hidden=True)


def number_property(name: str, description: str, limits: Any, **more: Any) -> Any:
    """Declare a number within `limits`."""
    return FloatProperty(name, description, min=limits[0], max=limits[1], **more)
