"""What the sidebar's panels have in common."""

import textwrap
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from bpy.types import Context, Panel, UILayout

from ...errors import MienError
from ...model.feature_points import COMPONENTS
from .base import character_in

if TYPE_CHECKING:
    from ..character.character import Character

_MAX_FINDINGS = 30


def paragraph(layout: UILayout, context: Context, text: str, icon: str) -> None:
    """A label that wraps to the sidebar's width."""
    letters = int(context.region.width / context.preferences.system.ui_scale / 7) - 12
    column = layout.column(align=True)
    column.scale_y = 0.8
    for index, line in enumerate(textwrap.wrap(text, max(letters, 12))):
        column.label(text=line, icon="BLANK1" if index else icon, translate=False)


def report(layout: UILayout, context: Context, findings: str) -> None:
    """A line for each finding, which begins with + if it is good."""
    lines = findings.splitlines()
    for line in lines[:_MAX_FINDINGS]:
        paragraph(layout, context, line[1:], "CHECKMARK" if line[0] == "+" else "ERROR")
    if len(lines) > _MAX_FINDINGS:
        layout.label(text=f"And {len(lines) - _MAX_FINDINGS} more")


def character_or_none(context: Context) -> "Character | None":
    try:
        return character_in(context)
    except MienError:
        return None


def section(layout: UILayout, name: str, title: str) -> UILayout | None:
    """A closed sub-panel. Returns its column once the user has opened it."""
    header, body = layout.panel(f"mien_{name}", default_closed=True)
    header.label(text=title)
    return body.column(align=True) if body else None


def by_component(
    layout: UILayout, name: str, component_of: dict[Any, str]
) -> Iterator[tuple[UILayout, Any]]:
    """Each item whose component's section is open, with the column to draw it in."""
    for component in COMPONENTS:
        items = [item for item, owner in component_of.items() if owner == component]
        if items and (column := section(layout, f"{name}_{component}", component)):
            yield from ((column, item) for item in items)


class SidebarPanel(Panel):
    bl_space_type = "VIEW_3D"
    bl_region_type = "UI"
    bl_category = "Mien"


class CharacterPanel(SidebarPanel):
    @classmethod
    def poll(cls, context: Context) -> bool:
        return character_or_none(context) is not None
