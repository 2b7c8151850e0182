"""The sidebar's panels for posing, baking and output."""

from bpy.types import Context

from ...face.channels import GAZE, HEAD
from ...face.faps import FAPS
from ...face.feature_points import FEATURE_POINTS
from ...face.presets import EXPRESSIONS
from ...face.units import ACTION_UNITS, ARKIT, VISEMES
from .base import character_in
from .layout import CharacterPanel, by_component, section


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
        if column := section(layout, "turns", "Head and Gaze"):
            for channel in (*HEAD, *GAZE):
                column.prop(sliders, channel, text=channel.replace("_", " ").title(), slider=True)


class MIEN_PT_action_units(CharacterPanel):
    bl_label = "Action Units"
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: Context) -> None:
        sliders = character_in(context).face.mien_sliders
        self.layout.prop(sliders, "use_symmetry", icon="MOD_MIRROR", toggle=True)
        components = {name: unit.component for name, unit in ACTION_UNITS.items()}
        for column, name in by_component(self.layout, "au", components):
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


class MIEN_PT_arkit(CharacterPanel):
    bl_label = "ARKit"
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: Context) -> None:
        sliders = character_in(context).face.mien_sliders
        self.layout.prop(sliders, "use_symmetry", icon="MOD_MIRROR", toggle=True)
        components = {name: shape.component for shape in ARKIT.values() for name in shape.channels}
        for column, name in by_component(self.layout, "arkit", components):
            column.prop(sliders, name, slider=True)


class MIEN_PT_faps(CharacterPanel):
    bl_label = "MPEG-4 FAPs"
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: Context) -> None:
        sliders = character_in(context).face.mien_sliders
        components = {name: FEATURE_POINTS[fap.point].component for name, fap in FAPS.items()}
        for column, name in by_component(self.layout, "fap", components):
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
    MIEN_PT_pose,
    MIEN_PT_action_units,
    MIEN_PT_visemes,
    MIEN_PT_arkit,
    MIEN_PT_faps,
    MIEN_PT_script,
    MIEN_PT_output,
)
