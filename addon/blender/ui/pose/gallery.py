"""The library's expressions as a gallery of thumbnails."""

from pathlib import Path
from typing import Any

import bpy
import bpy.utils.previews
from bpy.types import Context, PropertyGroup, WindowManager

from ....model.emotions import FACES, RESERVED
from ...common.props import EnumProperty, FloatProperty, PointerProperty
from ...settings.enum_numbers import emotion_number
from .. import lazy
from ..context import window_manager

_PROPERTY = "mien_gallery"
REGION_ITEMS = (
    ("FACE", "Whole Face", "Replace the whole pose"),
    ("EYES", "Eyes", "The brows and lids; the mouth stays as it is"),
    ("MOUTH", "Mouth", "The lips, jaw, cheeks and nose; the eyes stay as they are"),
    ("BROWS", "Brows", "The brows alone"),
    ("LIDS", "Lids", "The lids and gaze alone"),
)


class _Pictures:
    """Caches the enum's items, which Blender asks for on every redraw and needs to stay alive."""

    def __init__(self) -> None:
        self.items: list[tuple[str, str, str, Any, int]] = []
        self._previews: Any = None
        self._listed_at = 0

    def current(self) -> list[tuple[str, str, str, Any, int]]:
        presets = lazy.library().expressions
        changed_at = presets.folder.stat().st_mtime_ns if presets.folder.is_dir() else 0
        if not self.items or changed_at != self._listed_at:
            self.clear()
            self._previews, self._listed_at = bpy.utils.previews.new(), changed_at
            files = {
                name: presets.picture(name) for name in presets if name.lower() not in RESERVED
            }
            shipped = (name for name in FACES if name not in files)
            files |= {name: lazy.thumbnails.SHIPPED / f"{name}.png" for name in shipped}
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
        return name, name.title() if name in FACES else name, "", icon, emotion_number(name)


_PICTURES = _Pictures()


def _items(gallery: Any, context: Context) -> list[tuple[str, str, str, Any, int]]:
    return _PICTURES.current()


class MienGallery(PropertyGroup):
    chosen: str = EnumProperty("Expression", "Click to choose another", items=_items)
    strength: float = FloatProperty("Strength", "How much of it to apply", min=0, max=1, default=1)
    region: str = EnumProperty("Region", "The part of the face to change", items=REGION_ITEMS)


def gallery_of(context: Context) -> MienGallery:
    return getattr(window_manager(context), _PROPERTY)


def refresh(context: Context, chosen: str) -> None:
    _PICTURES.clear()
    for name, *_ in _PICTURES.current():
        if name.casefold() == chosen.casefold():
            gallery_of(context).chosen = name


def attach() -> None:
    setattr(WindowManager, _PROPERTY, PointerProperty(type=MienGallery))


def detach() -> None:
    delattr(WindowManager, _PROPERTY)
    _PICTURES.clear()


CLASSES = (MienGallery,)
