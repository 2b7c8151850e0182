"""The style that the user has chosen for a face, which is one of `STYLES`."""

from bpy.types import Object

from ..common import stored
from .character import require_editable


def style_of(face: Object) -> str:
    return str(stored.STYLE.load(face).get("style", "auto"))


def set_style(face: Object, style: str) -> None:
    if style != style_of(face):
        require_editable(face)
        stored.STYLE.erase(face)
        if style != "auto":
            stored.STYLE.save(face, {"style": style})
