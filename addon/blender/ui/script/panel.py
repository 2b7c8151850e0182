"""The sidebar's panel for scripts and captures."""

from bpy.types import Context

from ...common.access import scene_of
from ...settings import scene_settings
from .. import lazy
from ..base import character_in
from ..widgets import CharacterPanel, button, report


class MIEN_PT_script(CharacterPanel):
    bl_label = "Script and Capture"
    bl_order = 7
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: Context) -> None:
        layout, settings = self.layout, scene_settings(scene_of(context))
        layout.row().prop(settings, "source", expand=True)
        row = layout.row(align=True)
        if is_text := settings.source == "TEXT":
            row.prop(settings, "text", text="")
            row.operator_menu_enum("mien.new_script", "example", text="", icon="ADD")
        else:
            row.prop(settings, "filepath", text="", placeholder="Script (.fml)")
        layout.prop(settings, "action", text="", icon="ACTION", placeholder="Action name")
        row = layout.row(align=True)
        properties = button(
            row, "mien.bake" if is_text else "mien.import_fml", text="Bake", icon="KEYINGSET"
        )
        if not is_text:
            properties.filepath = settings.filepath
        properties.action = settings.action
        row.operator("mien.check_script", text="Check", icon="CHECKMARK")
        row = layout.row(align=True)
        row.operator("mien.import_motion", text="Capture...", icon="IMPORT")
        row.operator("mien.import_speech", text="Timings...", icon="IMPORT")
        if holder := lazy.kept_scripts.holder_of(scene_of(context), character_in(context)):
            row = layout.box().row()
            row.label(text=f"In the shot: {holder.name.removeprefix('.')}", translate=False)
            button(row, "mien.bake_shot", text="", icon="X", emboss=False).keep_script = False
        report(layout, context, settings.report)


CLASSES = (MIEN_PT_script,)
