"""Where the user's library is, when Mien runs inside Blender."""

from pathlib import Path

import bpy

from ...formats.library import Library

_PACKAGE = __name__.removesuffix(".blender.common.user_library")


def library() -> Library:
    is_extension = _PACKAGE.startswith("bl_ext.")
    return Library(Path(bpy.utils.extension_path_user(_PACKAGE)) if is_extension else None)
