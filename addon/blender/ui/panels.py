"""The sidebar's panels for scripts and output."""

from bpy.types import Context

from .base import character_in
from .layout import CharacterPanel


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


CLASSES = (MIEN_PT_script, MIEN_PT_output)
