"""The sidebar's panel for polishing a bake by hand."""

from bpy.types import Context

from ...common.access import shape_keys_of
from .. import lazy
from ..base import character_in
from ..widgets import CharacterPanel, button, paragraph, section


class MIEN_PT_polish(CharacterPanel):
    bl_label = "Polish"
    bl_order = 9

    def draw(self, context: Context) -> None:
        layout, character = self.layout, character_in(context)
        row = layout.row(align=True)
        row.scale_y = 1.3
        if (controls := character.controls) is None:
            row.operator("mien.add_controls", icon="ARMATURE_DATA")
            paragraph(layout, context, "A bake adds them too", "INFO")
        else:
            row.operator("mien.pose_controls", icon="POSE_HLT")
            row.operator("mien.remove_controls")
            if column := section(layout, "influence", "Influence of the Bake"):
                for prop in map(controls.influence, lazy.INFLUENCES):
                    column.prop(prop.bone, prop.relative_path, text=prop.name, slider=True)
        if (column := section(layout, "sculpt", "Sculpt")) and (
            keys := shape_keys_of(character.face)
        ):
            listed = keys, "key_blocks", character.face, "active_shape_key_index"
            column.template_list("MESH_UL_shape_keys", "mien", *listed, rows=4)
            button(column, "mien.edit_shape", icon="SCULPTMODE_HLT").name = ""
            row = column.row(align=True)
            row.operator("mien.share_shape", text="Share", icon="LINKED")
            button(row, "mien.share_shape", text="Mirror", icon="MOD_MIRROR").mirror = True
            column.operator("mien.add_corrective", icon="ADD")


CLASSES = (MIEN_PT_polish,)
