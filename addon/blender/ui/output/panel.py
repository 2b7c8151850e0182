"""The sidebar's panel for video and export."""

from bpy.types import Context

from ..widgets import CharacterPanel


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


CLASSES = (MIEN_PT_output,)
