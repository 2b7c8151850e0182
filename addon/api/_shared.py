"""What every part of the public interface needs."""

import warnings
from os import PathLike

import bpy
from bpy.types import Object

from ..blender.character.character import Character
from ..errors import MienError, MienWarning

FilePath = str | PathLike[str]


def warn(message: str) -> None:
    warnings.warn(message, MienWarning, stacklevel=2)


def found_character(obj: Object | None) -> Character:
    bpy.context.view_layer.update()
    if obj is None:
        return Character.require(bpy.context.scene, bpy.context.view_layer.objects.active)
    if (character := Character.from_object_if_rigged(obj, bpy.context.scene)) is None:
        raise MienError(f"'{obj.name}' is not part of a character with a face rig")
    return character
