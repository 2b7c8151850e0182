"""What every part of the public interface needs."""

import warnings
from os import PathLike

from bpy.types import Object

from ..blender import upgrade
from ..blender.character.character import Character
from ..blender.common.access import current_scene, view_layer
from ..blender.rig import following_keys
from ..errors import MienError, MienWarning

FilePath = str | PathLike[str]


def warn(message: str) -> None:
    warnings.warn(message, MienWarning, stacklevel=2)


def played_character(obj: Object | None) -> Character:
    """Return the character, ready to be moved."""
    return following_keys.add(found_character(obj), warn)


def found_character(obj: Object | None) -> Character:
    view_layer().update()
    upgrade.prepare(current_scene(), obj or view_layer().objects.active)
    if obj is None:
        return Character.require(current_scene(), view_layer().objects.active)
    if (character := Character.from_object_if_rigged(obj, current_scene())) is None:
        raise MienError(f"'{obj.name}' is not part of a character with a face rig")
    return character
