"""What Mien does as Blender opens and saves a file."""

from contextlib import suppress

import bpy

from ... import migrations
from ...errors import MienError
from . import lazy


@bpy.app.handlers.persistent
def _after_load(*_: object) -> None:
    if len(bpy.data.shape_keys) and (scene := bpy.context.scene):
        with suppress(MienError):
            lazy.upgrade.after_opening(scene)


@bpy.app.handlers.persistent
def _before_save(*_: object) -> None:
    for scene in (scene for scene in bpy.data.scenes if scene.get(migrations.CAST.name)):
        with suppress(MienError):
            lazy.identity.forget_deleted(scene)


HANDLERS = {"load_post": _after_load, "save_pre": _before_save}
