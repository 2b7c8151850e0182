"""The library's expressions as a gallery of thumbnails."""

import zlib
from pathlib import Path
from typing import Any

import bpy
import bpy.utils.previews
from bpy.props import EnumProperty, FloatProperty, PointerProperty
from bpy.types import Context, PropertyGroup, WindowManager

from ....model.emotions import FACES

REGION_ITEMS = (
    ("FACE", "Whole Face", "Replace the whole pose"),
    ("EYES", "Eyes", "The brows and lids; the mouth stays as it is"),
    ("MOUTH", "Mouth", "The lips, jaw, cheeks and nose; the eyes stay as they are"),
    ("BROWS", "Brows", "The brows alone"),
    ("LIDS", "Lids", "The lids and gaze alone"),
)


class _Pictures:
    """Blender needs an enum's items to stay alive, and asks for them on every redraw."""

    def __init__(self) -> None:
        self.items: list[tuple[str, str, str, Any, int]] = []
        self._previews: Any = None
        self._listed_at = 0

    def current(self) -> list[tuple[str, str, str, Any, int]]:
        from ...common.user_library import library
        from ...render import thumbnails

        presets = library().expressions
        changed_at = presets.folder.stat().st_mtime_ns if presets.folder.is_dir() else 0
        if not self.items or changed_at != self._listed_at:
            self.clear()
            self._previews, self._listed_at = bpy.utils.previews.new(), changed_at
            files = {name: presets.picture(name) for name in presets if name.lower() not in FACES}
            files |= {name: thumbnails.SHIPPED / f"{name}.png" for name in FACES}
            self.items = [self._item(name, path) for name, path in files.items()]
        return self.items

    def clear(self) -> None:
        if self._previews is not None:
            bpy.utils.previews.remove(self._previews)
        self._previews, self.items = None, []

    def _item(self, name: str, path: Path) -> tuple[str, str, str, Any, int]:
        icon = (
            self._previews.load(name, str(path), "IMAGE", True).icon_id if path.exists() else "USER"
        )
        number = 0 if name == "joy" else zlib.crc32(name.encode()) >> 9 or 1
        return name, name.title() if name in FACES else name, "", icon, number


_PICTURES = _Pictures()


def _items(gallery: Any, context: Context) -> list[tuple[str, str, str, Any, int]]:
    return _PICTURES.current()


class MienGallery(PropertyGroup):
    chosen: EnumProperty(name="Expression", description="Click to choose another", items=_items)
    strength: FloatProperty(
        name="Strength", description="How much of it to apply", min=0, max=1, default=1
    )
    region: EnumProperty(
        name="Region", description="The part of the face to change", items=REGION_ITEMS
    )


def refresh(context: Context, chosen: str) -> None:
    _PICTURES.clear()
    for name, *_ in _PICTURES.current():
        if name.casefold() == chosen.casefold():
            context.window_manager.mien_gallery.chosen = name


def attach() -> None:
    WindowManager.mien_gallery = PointerProperty(type=MienGallery)


def detach() -> None:
    del WindowManager.mien_gallery
    _PICTURES.clear()


CLASSES = (MienGallery,)
