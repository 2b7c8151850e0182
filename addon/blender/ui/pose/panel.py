"""The sidebar's panels for posing the face by hand."""

from bpy.types import Context, UILayout

from ....model.channels import GAZE, HEAD
from ....model.faps import FAPS
from ....model.feature_points import FEATURE_POINTS
from ....model.presets import EXPRESSIONS
from ....model.units import ACTION_UNITS, ARKIT, VISEMES
from ...settings import slider_settings
from .. import lazy
from ..base import character_in
from ..widgets import CharacterPanel, button, by_component, paragraph, section
from .gallery import gallery_of


class _Sliders:
    """Draws a character's sliders. One that would move nothing is greyed out, with the reason."""

    def __init__(self, context: Context) -> None:
        self._context, self._character = context, character_in(context)
        self.settings = slider_settings(self._character.face)
        self._has_dead = False

    def draw(self, layout: UILayout, name: str, text: str | None = None) -> None:
        row = layout.row(align=True)
        if lazy.dead_channels(self._character, [name]):
            row.enabled, self._has_dead = False, True
        row.prop(self.settings, name, text=text, slider=True)

    def explain(self, layout: UILayout) -> None:
        if self._has_dead:
            reason = "This character has no key or bone for the greyed sliders; try Add Missing"
            paragraph(layout, self._context, reason, "INFO")


class MIEN_PT_pose(CharacterPanel):
    bl_label = "Expression"
    bl_order = 4

    def draw(self, context: Context) -> None:
        layout, sliders = self.layout, _Sliders(context)
        column = layout.column(align=True)
        for name in EXPRESSIONS:
            sliders.draw(column, name)
        row = layout.row(align=True)
        row.operator("mien.key_pose", icon="KEY_HLT")
        row.operator("mien.reset_pose", icon="LOOP_BACK")
        layout.prop(sliders.settings, "use_constraints", text="Anatomical Constraints")
        if body := section(layout, "turns", "Head and Gaze"):
            for channel in (*HEAD, *GAZE):
                sliders.draw(body, channel, channel.replace("_", " ").title())
        sliders.explain(layout)


class MIEN_PT_library(CharacterPanel):
    bl_label = "Library"
    bl_parent_id = "MIEN_PT_pose"
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: Context) -> None:
        layout, gallery = self.layout, gallery_of(context)
        row = layout.row()
        column = row.column(align=True)
        column.template_icon_view(gallery, "chosen", show_labels=True, scale=6, scale_popup=4.5)
        column.prop(gallery, "chosen", text="")
        tools = row.column(align=True)
        tools.operator("mien.save_expression", text="", icon="ADD")
        button(tools, "mien.rename_expression", text="", icon="GREASEPENCIL").name = gallery.chosen
        button(tools, "mien.delete_expression", text="", icon="TRASH").name = gallery.chosen
        tools.operator("mien.open_library", text="", icon="FILE_FOLDER")
        column = layout.column(align=True)
        column.prop(gallery, "strength", slider=True)
        column.prop(gallery, "region", text="")
        row = column.row(align=True)
        for text, icon in (("Apply", "CHECKMARK"), ("Mirrored", "MOD_MIRROR")):
            properties = button(row, "mien.apply_expression", text=text, icon=icon)
            properties.name, properties.strength = gallery.chosen, gallery.strength
            properties.region, properties.mirror = gallery.region, text == "Mirrored"


class MIEN_PT_action_units(CharacterPanel):
    bl_label = "Action Units"
    bl_parent_id = "MIEN_PT_pose"
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: Context) -> None:
        sliders = _Sliders(context)
        self.layout.prop(sliders.settings, "use_symmetry", icon="MOD_MIRROR", toggle=True)
        components = {name: unit.component for name, unit in ACTION_UNITS.items()}
        for column, name in by_component(self.layout, "au", components):
            unit = ACTION_UNITS[name]
            label = f"{int(name[2:])} {unit.label}"
            if unit.sided and (unit.recipe.get("opposed") or not sliders.settings.use_symmetry):
                column.label(text=label)
                row = column.row(align=True)
                for side in "RL":  # The right side comes first, as the face is seen from the front.
                    sliders.draw(row, f"{name}_{side}", side)
            else:
                sliders.draw(column, unit.channels[0], label)
        sliders.explain(self.layout)


class MIEN_PT_visemes(CharacterPanel):
    bl_label = "Visemes"
    bl_parent_id = "MIEN_PT_pose"
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: Context) -> None:
        sliders, column = _Sliders(context), self.layout.column(align=True)
        for name, viseme in VISEMES.items():
            label = f"{name.removeprefix('viseme_')}  ({viseme.label})"
            sliders.draw(column, name, label)
        sliders.explain(self.layout)


class MIEN_PT_arkit(CharacterPanel):
    bl_label = "ARKit"
    bl_parent_id = "MIEN_PT_pose"
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: Context) -> None:
        sliders = _Sliders(context)
        self.layout.prop(sliders.settings, "use_symmetry", icon="MOD_MIRROR", toggle=True)
        components = {name: shape.component for shape in ARKIT.values() for name in shape.channels}
        for column, name in by_component(self.layout, "arkit", components):
            sliders.draw(column, name)
        sliders.explain(self.layout)


class MIEN_PT_faps(CharacterPanel):
    bl_label = "MPEG-4 FAPs"
    bl_parent_id = "MIEN_PT_pose"
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: Context) -> None:
        sliders = _Sliders(context)
        components = {name: FEATURE_POINTS[fap.point].component for name, fap in FAPS.items()}
        for column, name in by_component(self.layout, "fap", components):
            sliders.draw(column, name)
        sliders.explain(self.layout)


CLASSES = (
    MIEN_PT_pose,
    MIEN_PT_library,
    MIEN_PT_action_units,
    MIEN_PT_visemes,
    MIEN_PT_arkit,
    MIEN_PT_faps,
)
