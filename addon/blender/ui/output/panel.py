"""The sidebar's panel for video and export."""

from bpy.types import Context

from ...common.access import scene_of
from ...settings import scene_settings
from ..widgets import CharacterPanel, button


class MIEN_PT_output(CharacterPanel):
    bl_label = "Output"
    bl_order = 10

    def draw(self, context: Context) -> None:
        layout, settings = self.layout, scene_settings(scene_of(context))
        layout.operator("mien.frame_face", icon="VIEW_CAMERA")
        layout.row().prop(settings, "quality", expand=True)
        column = layout.column(align=True)
        button(column, "mien.render_video", icon="RENDER_ANIMATION").quality = settings.quality
        button(column, "mien.render_frames", icon="RENDERLAYERS").quality = settings.quality
        button(column, "mien.contact_sheet", icon="IMGDISPLAY").quality = settings.quality
        column = layout.column(align=True)
        column.operator("mien.export_gltf", icon="EXPORT")
        column.operator("mien.export_fap", icon="EXPORT")


CLASSES = (MIEN_PT_output,)
