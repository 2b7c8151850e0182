"""What Mien's property groups share."""

from typing import Annotated, Any

from bpy.props import FloatProperty, IntProperty
from bpy.types import PropertyGroup


class Settings(PropertyGroup):
    """A group that is saved in the file. A Mien that changes a group's meaning sets `version`."""

    version: Annotated[int, IntProperty(default=1, options={"HIDDEN"})]


def number_property(name: str, description: str, limits: Any, **more: Any) -> Any:
    """Declare a number within `limits` that takes no keyframes."""
    more = {"options": set(), "min": limits[0], "max": limits[1], **more}
    return FloatProperty(name=name, description=description, **more)
