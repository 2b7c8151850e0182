"""The sidebar's settings for the scene: its script, its render quality and its overlays."""

from typing import Annotated, Any

from bpy.props import (
    BoolProperty,
    EnumProperty,
    PointerProperty,
    StringProperty,
)
from bpy.types import Text

from .base import Settings

OVERLAYS = ("plot", "disc", "circle")  # They stack from the bottom of the viewport in this order.
QUALITY_ITEMS = (
    ("PREVIEW", "Preview", "Small and quick, with Workbench"),
    ("FINAL", "Final", "With the scene's own engine, size and samples"),
)


def _overlay_toggle(name: str, what: str) -> Any:
    return BoolProperty(name=name, description=f"Show in the viewport {what}", options=set())


class MienSceneSettings(Settings):
    source: Annotated[
        str,
        EnumProperty(
            name="Source",
            description="Where the script is",
            items=(("TEXT", "Text", "A text in this file"), ("FILE", "File", "A file on disk")),
            options=set(),
        ),
    ]
    text: Annotated[
        Text | None,
        PointerProperty(name="Script", description="A text of FML or EVA script", type=Text),
    ]
    filepath: Annotated[
        str, StringProperty(name="Script", description="An FML or EVA file", subtype="FILE_PATH")
    ]
    action: Annotated[
        str, StringProperty(name="Action", description="The action's name; the script's if empty")
    ]
    quality: Annotated[
        str,
        EnumProperty(
            name="Quality", description="How to render", items=QUALITY_ITEMS, options=set()
        ),
    ]
    use_auto_bake: Annotated[
        bool,
        BoolProperty(
            name="Auto Bake",
            description="Bake a shot of up to 30 s after each change, unless you edit the bake",
            default=True,
            options=set(),
        ),
    ]
    report: Annotated[
        str, StringProperty(description="What the last check of the script found, a line each")
    ]
    show_disc: Annotated[
        bool, _overlay_toggle("Mood Disc", "a disc of valence and arousal to drag")
    ]
    show_circle: Annotated[
        bool, _overlay_toggle("Wiggins Circle", "a circle of affiliation and dominance to drag")
    ]
    show_plot: Annotated[
        bool, _overlay_toggle("Mood Plot", "pleasure, arousal and dominance over the shot")
    ]

    def shown_overlays(self) -> list[str]:
        return [name for name in OVERLAYS if getattr(self, f"show_{name}")]
