"""What the sidebar's panels have in common."""

import textwrap
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from bpy.types import Context, Panel, UILayout

from ...errors import MienError
from ...model.feature_points import COMPONENTS
from ..common.access import required
from . import lazy
from .base import character_in
from .context import ui_scale

if TYPE_CHECKING:
    from bpy.stub_internal.rna_enums import IconItems

    Icon = IconItems

_MARKS: dict[str, Any] = {"+": "CHECKMARK", "?": "REMOVE"}
_MAX_FINDINGS = 30


def button(layout: UILayout, operator: str, **look: Any) -> Any:
    """Draw a button, and return its operator's properties, which the stubs cannot know."""
    return layout.operator(operator, **look)


def paragraph(layout: UILayout, context: Context, text: str, icon: "Icon") -> None:
    """Draw a label that wraps to the sidebar's width."""
    letters = int(required(context.region).width / ui_scale() / 7) - 12
    column = layout.column(align=True)
    column.scale_y = 0.8
    for index, line in enumerate(textwrap.wrap(text, max(letters, 12))):
        column.label(text=line, icon="BLANK1" if index else icon, translate=False)


def report(layout: UILayout, context: Context, findings: str) -> None:
    """Draw a line for each finding. One that begins with + is good, and one with ? is unknown."""
    lines = findings.splitlines()
    for line in lines[:_MAX_FINDINGS]:
        paragraph(layout, context, line[1:], _MARKS.get(line[0], "ERROR"))
    if len(lines) > _MAX_FINDINGS:
        layout.label(text=f"And {len(lines) - _MAX_FINDINGS} more")


def character_or_none(context: Context) -> "lazy.Character | None":
    """Return the character to work on, unless there is none or this Mien cannot read its data."""
    try:
        lazy.require_supported((character := character_in(context)).face)
    except MienError:
        return None
    return character


def section(layout: UILayout, name: str, title: str) -> UILayout | None:
    """Draw a closed sub-panel, and return its column once the user has opened it."""
    header, body = layout.panel(f"mien_{name}", default_closed=True)
    header.label(text=title)
    return body.column(align=True) if body else None


def by_component(
    layout: UILayout, name: str, component_of: dict[Any, str]
) -> Iterator[tuple[UILayout, Any]]:
    """Yield each item whose component's section is open, with the column to draw it in."""
    for component in COMPONENTS:
        items = [item for item, owner in component_of.items() if owner == component]
        if items and (column := section(layout, f"{name}_{component}", component)):
            yield from ((column, item) for item in items)


class SidebarPanel(Panel):
    layout: UILayout  # It is None only while the panel is not being drawn.
    bl_space_type = "VIEW_3D"
    bl_region_type = "UI"
    bl_category = "Mien"


class CharacterPanel(SidebarPanel):
    @classmethod
    def poll(cls, context: Context) -> bool:
        return character_or_none(context) is not None
