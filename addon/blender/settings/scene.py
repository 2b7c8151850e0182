"""The sidebar's settings for the scene: its script, its render quality and its overlays."""

from typing import Any

from bpy.types import Text

from ..common.props import BoolProperty, EnumProperty, PointerProperty, StringProperty
from .base import Settings

OVERLAYS = ("plot", "disc", "circle")  # They stack from the bottom of the viewport in this order.
QUALITY_ITEMS = (
    ("PREVIEW", "Preview", "Small and quick, with Workbench"),
    ("FINAL", "Final", "With the scene's own engine, size and samples"),
)


def _overlay_toggle(name: str, what: str) -> Any:
    return BoolProperty(name, f"Show in the viewport {what}")


class MienSceneSettings(Settings):
    source: str = EnumProperty(
        "Source",
        "Where the script is",
        items=(("TEXT", "Text", "A text in this file"), ("FILE", "File", "A file on disk")),
    )
    text: Text | None = PointerProperty("Script", "A text of FML or EVA script", type=Text)
    filepath: str = StringProperty("Script", "An FML or EVA file", subtype="FILE_PATH")
    action: str = StringProperty("Action", "The action's name; the script's if empty")
    quality: str = EnumProperty("Quality", "How to render", items=QUALITY_ITEMS)
    use_auto_bake: bool = BoolProperty(
        "Auto Bake",
        "Bake a shot of up to 30 s after each change, unless you edit the bake",
        default=True,
    )
    report: str = StringProperty(description="What the last check of the script found, a line each")
    show_disc: bool = _overlay_toggle("Mood Disc", "a disc of valence and arousal to drag")
    show_circle: bool = _overlay_toggle(
        "Wiggins Circle", "a circle of affiliation and dominance to drag"
    )
    show_plot: bool = _overlay_toggle("Mood Plot", "pleasure, arousal and dominance over the shot")

    def shown_overlays(self) -> list[str]:
        return [name for name in OVERLAYS if getattr(self, f"show_{name}")]
