"""The sidebar's panels for making, adjusting, adopting and checking a rig."""

import re
from typing import TYPE_CHECKING, Any

from bpy.types import Context, Object, UILayout, UIList

from ....errors import MienError, capitalised
from ....rigging.choices import PART_ROLES, SIZE_KEYS, STYLES
from ...common.access import scene_of
from ...settings import rig_settings
from .. import lazy
from ..base import sentence
from ..widgets import SidebarPanel, button, paragraph, report, section
from .adoption_operators import is_previewed
from .operators import face_to_rig

if TYPE_CHECKING:
    from ..widgets import Icon

_MAX_PARTS = 40


def _rig_button(
    layout: UILayout, face: Object | None, text: str, icon: "Icon", overwrite: bool = False
) -> None:
    properties = button(layout, "mien.rig", text=text, icon=icon)
    properties.overwrite = overwrite
    if face:
        properties.keep_mesh = rig_settings(face).keep_mesh
        properties.landmarks = rig_settings(face).landmarks
        properties.sets = rig_settings(face).sets


class MIEN_PT_rig(SidebarPanel):
    bl_label = "Rig"
    bl_order = 1

    def draw(self, context: Context) -> None:
        try:
            if face := face_to_rig(context):
                lazy.require_supported(face)
            self._draw(context, face)
        except MienError as error:
            paragraph(self.layout, context, sentence(error), "ERROR")

    def _draw(self, context: Context, face: Object | None) -> None:
        layout = self.layout
        rig_data = lazy.current_rig(face) if face else None
        if face:
            layout.label(text=face.name, icon="MESH_DATA", translate=False)
            row = layout.row(align=True)
            for name in ("FACS", "FAP", "VISEMES", "ARKIT"):
                row.prop_enum(rig_settings(face), "sets", name)
            layout.prop(rig_settings(face), "keep_mesh")
        row = layout.row(align=True)
        row.scale_y = 1.4
        _rig_button(row, face, "Rebuild Rig" if rig_data else "Rig Head", "OUTLINER_OB_ARMATURE")
        if rig_data:
            _rig_button(row, face, "", "FILE_REFRESH", overwrite=True)
        if face is None or rig_data is None:
            button(layout, "mien.add_head", text="Add Mien Head", icon="USER")
            layout.operator("mien.add_portrait", icon="IMAGE_DATA")
        else:
            if rig_data.is_stale:
                paragraph(layout.box(), context, capitalised(lazy.STALE), "ERROR")
            if not lazy.stored.PORTRAIT.is_on(face):
                text = f"Style: {STYLES[lazy.style_of(face)][0]}"
                picker: Any = layout.operator_menu_enum("mien.rig", "style", text=text)
                picker.sets, picker.keep_mesh = (
                    rig_settings(face).sets,
                    rig_settings(face).keep_mesh,
                )
            layout.operator("mien.wrinkles", icon="MOD_WAVE", depress=lazy.wrinkles.are_on(face))
            row = layout.row(align=True)
            row.operator("mien.check_rig", icon="CHECKMARK")
            row.operator("mien.remove_rig", text="Remove", icon="X")
        if face is None:
            return
        report(layout, context, rig_settings(face).report)
        self._landmarks(context, face, rig_data)
        if rig_data:
            self._regions(face)
            self._sizes(context, face)
        if column := section(layout, "parts", "Parts"):
            self._parts(column, rig_data.parts if rig_data else [])
            column.operator("mien.attach_part", icon="LINKED")
            column.operator("mien.set_bones", icon="BONE_DATA")

    def _parts(self, layout: UILayout, parts: list[list[str]]) -> None:
        for name, material, role in parts[:_MAX_PARTS]:
            row = layout.split(factor=0.5, align=True)
            is_whole = len({slot for other, slot, _ in parts if other == name}) == 1
            # Exporters begin a material's name with codes, which would fill the narrow column.
            label = re.sub(r"^([A-Za-z]?\d+_)+(?=.)", "", name if is_whole else material or name)
            row.label(text=label, translate=False)
            picker: Any = row.operator_menu_enum("mien.set_part", "role", text=PART_ROLES[role])
            picker.part, picker.material, picker.taken_for = name, material, role
        layout.separator()

    def _landmarks(self, context: Context, face: Object, rig_data: "lazy.RigData | None") -> None:
        sureness = rig_data.confidence.values() if rig_data else ()
        if doubtful := sum(sure < lazy.MIN_CONFIDENCE for sure in sureness):
            paragraph(self.layout, context, f"Unsure of {doubtful} landmarks: check them", "ERROR")
        if column := section(self.layout, "landmarks", "Landmarks"):
            column.prop(
                rig_settings(face), "landmarks", text="", placeholder="From a file (optional)"
            )
            column.separator()
            properties = button(column, "mien.place_points", icon="EYEDROPPER")
            properties.sets = rig_settings(face).sets
            properties.keep_mesh = rig_settings(face).keep_mesh
            if rig_data:
                is_shown = bool(lazy.landmark_empties.shown(face))
                column.operator("mien.show_points", icon="SNAP_VERTEX", depress=is_shown)
                column.operator("mien.save_landmarks", icon="FILE_TICK")

    def _regions(self, face: Object) -> None:
        if column := section(self.layout, "regions", "Regions"):
            row = column.row(align=True)
            row.prop(rig_settings(face), "region", text="")
            row.prop(rig_settings(face), "use_symmetry", text="", icon="MOD_MIRROR")
            column.separator()
            for name in ("half_distance", "slope", "strength"):
                column.prop(rig_settings(face), name)
            column.separator()
            row = column.row(align=True)
            row.operator("mien.paint_region", icon="WPAINT_HLT")
            button(row, "mien.paint_region", text="Reset", icon="LOOP_BACK").reset = True

    def _sizes(self, context: Context, face: Object) -> None:
        if column := section(self.layout, "sizes", "Feature Sizes"):
            if SIZE_KEYS[0] not in lazy.key_blocks(face):
                button(column, "mien.rig", text="Add Size Controls").sets = {"SIZES"}
                return
            for name in SIZE_KEYS:
                column.prop(rig_settings(face), name, slider=True)
            column.separator()
            paragraph(column, context, "Rebuild afterwards, so that lids and lips fit", "INFO")


class MIEN_UL_meanings(UIList):
    def draw_item(  # type: ignore[override]
        self, context: Context, layout: UILayout, data: Any, item: Any, icon: int, _: Any, __: str
    ) -> None:
        column, label = layout.column(align=True), re.sub(r".*[.:](?=.{4})", "", item.name)
        label += f" ({item.confidence:.0%})" if item.confidence else ""
        icon_name: Icon = "HIDE_OFF" if is_previewed(data.id_data, item.name) else "HIDE_ON"
        shown = button(column, "mien.preview_key", text=label, translate=False, icon=icon_name)
        shown.name = item.name
        column.prop(item, "meaning", text="")
        column.separator(factor=0.5)


class MIEN_PT_adoption(SidebarPanel):
    bl_label = "Its Own Keys"
    bl_order = 2

    @staticmethod
    def _character(context: Context) -> "lazy.Character | None":
        active = context.active_object
        try:
            character = lazy.Character.from_object(active, scene_of(context)) if active else None
            for mesh in character.keyed if character else ():
                lazy.require_supported(mesh)
        except MienError:  # The Rig panel says why.
            return None
        return character if character and character.keyed else None

    @classmethod
    def poll(cls, context: Context) -> bool:
        character = cls._character(context)
        return character is not None and any(map(lazy.users_key_names, character.keyed))

    def draw(self, context: Context) -> None:
        if (character := self._character(context)) is None:
            return
        layout, settings = self.layout, rig_settings(character.face)
        layout.label(text=f"{len(character.keys)} keys in use", icon="SHAPEKEY_DATA")
        row = layout.row(align=True)
        row.operator("mien.adopt")
        row.operator("mien.match_keys")
        row = layout.row(align=True)
        missing = button(row, "mien.rig", text="Add Missing")
        missing.only_missing, missing.sets = True, settings.sets
        row.operator("mien.check_rig", icon="CHECKMARK")
        if settings.meanings:
            layout.template_list(
                "MIEN_UL_meanings", "", settings, "meanings", settings, "meaning_index"
            )
        if settings.mapping_error:
            paragraph(layout, context, settings.mapping_error, "ERROR")
        row = layout.row(align=True)
        row.operator("mien.load_mapping", text="Load Preset", icon="FILEBROWSER")
        row.operator("mien.save_mapping", text="Save Preset", icon="FILE_TICK")


CLASSES = (MIEN_PT_rig, MIEN_UL_meanings, MIEN_PT_adoption)
