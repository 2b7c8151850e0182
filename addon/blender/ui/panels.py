"""The Mien tab of the 3D viewport's sidebar."""

from collections.abc import Iterator
from typing import Any

from bpy.types import Context, Panel, UILayout

from ...errors import MienError
from ...face.channels import GAZE, HEAD
from ...face.faps import FAPS
from ...face.feature_points import COMPONENTS, FEATURE_POINTS
from ...face.presets import EXPRESSIONS
from ...face.units import ACTION_UNITS, VISEMES
from ..character import Character, Record
from .base import character_in
from .properties import REGION_COMPONENTS
from .rig_operators import face_to_rig


def _character(context: Context) -> Character | None:
    try:
        return character_in(context)
    except MienError:
        return None


def _section(layout: UILayout, name: str, title: str) -> UILayout | None:
    """A closed sub-panel. Returns its column once the user has opened it."""
    header, body = layout.panel(f"mien_{name}", default_closed=True)
    header.label(text=title)
    return body.column(align=True) if body else None


def _by_component(
    layout: UILayout, name: str, component_of: dict[Any, str]
) -> Iterator[tuple[UILayout, Any]]:
    """Each item whose component's section is open, with the column to draw it in."""
    for component in COMPONENTS:
        items = [item for item, owner in component_of.items() if owner == component]
        if items and (column := _section(layout, f"{name}_{component}", component)):
            yield from ((column, item) for item in items)


class SidebarPanel(Panel):
    bl_space_type = "VIEW_3D"
    bl_region_type = "UI"
    bl_category = "Mien"


class CharacterPanel(SidebarPanel):
    @classmethod
    def poll(cls, context: Context) -> bool:
        return _character(context) is not None


class MIEN_PT_rig(SidebarPanel):
    bl_label = "Rig"

    def draw(self, context: Context) -> None:
        layout, face = self.layout, face_to_rig(context)
        if face is None or not Record.is_on(face):
            layout.operator("mien.add_head", text="Add Mien Head", icon="USER")
        if face is None:
            layout.label(text="Or select a head to rig", icon="INFO")
            return
        settings, is_rigged = face.mien_settings, Record.is_on(face)
        layout.label(
            text=face.name, icon="ARMATURE_DATA" if is_rigged else "MESH_DATA", translate=False
        )
        layout.prop(settings, "landmarks", text="", placeholder="Landmarks (.json)")
        layout.row(align=True).prop(settings, "sets")
        button = layout.operator("mien.rig", text="Rebuild Rig" if is_rigged else "Rig Head")
        button.landmarks, button.sets = settings.landmarks, settings.sets
        if column := _section(layout, "regions", "FAP Regions"):
            for name in REGION_COMPONENTS:
                split = column.split(factor=0.24, align=True)
                split.label(text=name)
                row = split.row(align=True)
                row.prop(settings, f"size_{name}")
                row.prop(settings, f"slope_{name}")


class MIEN_PT_pose(CharacterPanel):
    bl_label = "Expression"

    def draw(self, context: Context) -> None:
        layout, sliders = self.layout, character_in(context).face.mien_sliders
        column = layout.column(align=True)
        for name in EXPRESSIONS:
            column.prop(sliders, name, slider=True)
        row = layout.row(align=True)
        row.operator("mien.key_pose", icon="KEY_HLT")
        row.operator("mien.reset_pose", icon="LOOP_BACK")
        layout.prop(sliders, "use_constraints", text="Anatomical Constraints")
        if column := _section(layout, "turns", "Head and Gaze"):
            for channel in (*HEAD, *GAZE):
                column.prop(sliders, channel, text=channel.replace("_", " ").title(), slider=True)


class MIEN_PT_action_units(CharacterPanel):
    bl_label = "Action Units"
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: Context) -> None:
        sliders = character_in(context).face.mien_sliders
        self.layout.prop(sliders, "use_symmetry", icon="MOD_MIRROR", toggle=True)
        components = {name: unit.component for name, unit in ACTION_UNITS.items()}
        for column, name in _by_component(self.layout, "au", components):
            unit = ACTION_UNITS[name]
            label = f"{int(name[2:])} {unit.label}"
            if unit.sided and (unit.recipe.get("opposed") or not sliders.use_symmetry):
                column.label(text=label)
                row = column.row(align=True)
                for side in "RL":  # as the face is seen from the front
                    row.prop(sliders, f"{name}_{side}", text=side, slider=True)
            else:
                column.prop(sliders, unit.channels[0], text=label, slider=True)


class MIEN_PT_visemes(CharacterPanel):
    bl_label = "Visemes"
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: Context) -> None:
        sliders, column = character_in(context).face.mien_sliders, self.layout.column(align=True)
        for name, viseme in VISEMES.items():
            label = f"{name.removeprefix('viseme_')}  ({viseme.label})"
            column.prop(sliders, name, text=label, slider=True)


class MIEN_PT_faps(CharacterPanel):
    bl_label = "MPEG-4 FAPs"
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: Context) -> None:
        sliders = character_in(context).face.mien_sliders
        components = {name: FEATURE_POINTS[fap.point].component for name, fap in FAPS.items()}
        for column, name in _by_component(self.layout, "fap", components):
            column.prop(sliders, name, slider=True)


class MIEN_PT_script(CharacterPanel):
    bl_label = "Script"

    def draw(self, context: Context) -> None:
        layout, settings = self.layout, context.scene.mien
        layout.row().prop(settings, "source", expand=True)
        row = layout.row(align=True)
        if is_text := settings.source == "TEXT":
            row.prop(settings, "text", text="")
            row.operator("mien.new_script", text="", icon="ADD")
        else:
            row.prop(settings, "filepath", text="", placeholder="Script (.fml)")
        layout.prop(settings, "action", text="", icon="ACTION", placeholder="Action name")
        row = layout.row(align=True)
        buttons = [
            row.operator(
                "mien.bake" if is_text else "mien.import_fml", text="Bake", icon="KEYINGSET"
            ),
            row.operator("mien.import_fml", text="Import...", icon="IMPORT"),
        ]
        if not is_text:
            buttons[0].filepath = settings.filepath
        for button in buttons:
            button.action = settings.action
            button.use_constraints = character_in(context).face.mien_sliders.use_constraints


class MIEN_PT_output(CharacterPanel):
    bl_label = "Output"

    def draw(self, context: Context) -> None:
        layout, settings = self.layout, context.scene.mien
        layout.operator("mien.frame_face", icon="VIEW_CAMERA")
        layout.row().prop(settings, "quality", expand=True)
        column = layout.column(align=True)
        column.operator("mien.render_video", icon="RENDER_ANIMATION").quality = settings.quality
        column.operator("mien.contact_sheet", icon="IMGDISPLAY").quality = settings.quality
        layout.operator("mien.export_gltf", icon="EXPORT")


CLASSES = (
    MIEN_PT_rig,
    MIEN_PT_pose,
    MIEN_PT_action_units,
    MIEN_PT_visemes,
    MIEN_PT_faps,
    MIEN_PT_script,
    MIEN_PT_output,
)
