"""The sidebar's panels for scripts and output."""

from bpy.types import Context

from .base import character_in
from .layout import CharacterPanel, report


class MIEN_PT_script(CharacterPanel):
    bl_label = "Script and Capture"

    def draw(self, context: Context) -> None:
        layout, settings = self.layout, context.scene.mien
        layout.row().prop(settings, "source", expand=True)
        row = layout.row(align=True)
        if is_text := settings.source == "TEXT":
            row.prop(settings, "text", text="")
            row.operator_menu_enum("mien.new_script", "example", text="", icon="ADD")
        else:
            row.prop(settings, "filepath", text="", placeholder="Script (.fml)")
        layout.prop(settings, "action", text="", icon="ACTION", placeholder="Action name")
        row = layout.row(align=True)
        button = row.operator(
            "mien.bake" if is_text else "mien.import_fml", text="Bake", icon="KEYINGSET"
        )
        if not is_text:
            button.filepath = settings.filepath
        button.action = settings.action
        button.use_constraints = character_in(context).face.mien_sliders.use_constraints
        row.operator("mien.check_script", text="Check", icon="CHECKMARK")
        row = layout.row(align=True)
        row.operator("mien.import_motion", text="Capture...", icon="IMPORT")
        row.operator("mien.import_speech", text="Timings...", icon="IMPORT")
        report(layout, context, settings.report)


class MIEN_PT_output(CharacterPanel):
    bl_label = "Output"

    def draw(self, context: Context) -> None:
        layout, settings = self.layout, context.scene.mien
        layout.operator("mien.frame_face", icon="VIEW_CAMERA")
        layout.row().prop(settings, "quality", expand=True)
        column = layout.column(align=True)
        column.operator("mien.render_video", icon="RENDER_ANIMATION").quality = settings.quality
        column.operator("mien.render_frames", icon="RENDERLAYERS").quality = settings.quality
        column.operator("mien.contact_sheet", icon="IMGDISPLAY").quality = settings.quality
        column = layout.column(align=True)
        column.operator("mien.export_gltf", icon="EXPORT")
        column.operator("mien.export_fap", icon="EXPORT")


CLASSES = (MIEN_PT_script, MIEN_PT_output)
