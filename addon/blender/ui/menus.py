"""Mien's entries in Blender's own menus, and dropping a file on the viewport."""

import bpy
from bpy.types import Context, FileHandler, Menu


class Dropping(FileHandler):
    @classmethod
    def poll_drop(cls, context: Context) -> bool:
        return context.area is not None and context.area.type in ("VIEW_3D", "DOPESHEET_EDITOR")


class MIEN_FH_fml(Dropping):
    bl_label = "Mien Script"
    bl_import_operator = "mien.import_fml"
    bl_file_extensions = ".fml;.eva;.xml"


class MIEN_FH_motion(Dropping):
    bl_label = "Mien Motion"
    bl_import_operator = "mien.import_motion"
    bl_file_extensions = ".fap;.csv"


class MIEN_FH_speech(Dropping):
    bl_label = "Mien Speech"
    bl_import_operator = "mien.import_speech"
    bl_file_extensions = ".wav;.flac;.ogg;.opus;.mp3;.m4a;.textgrid;.tsv;.json"


def _add_entry(menu: Menu, _: Context) -> None:
    menu.layout.operator("mien.add_head", icon="USER")


def _import_entry(menu: Menu, _: Context) -> None:
    menu.layout.operator("mien.import_fml", text="Mien Script: FML, EVA (.fml/.eva)")
    menu.layout.operator(
        "mien.import_motion", text="Mien Motion: MPEG-4, Live Link Face, OpenFace (.fap/.csv)"
    )
    menu.layout.operator("mien.import_speech", text="Mien Speech: Sound, TextGrid, Rhubarb")


def _export_entry(menu: Menu, _: Context) -> None:
    menu.layout.operator("mien.export_gltf", text="Mien Character (.glb/.gltf)")
    menu.layout.operator("mien.export_fap", text="Mien MPEG-4 FAPs (.fap)")


def _text_entry(menu: Menu, context: Context) -> None:
    if text := context.space_data.text:
        menu.layout.separator()
        menu.layout.operator("mien.bake", text="Bake as FML").text = text.name


_ENTRIES = {
    "VIEW3D_MT_add": _add_entry,
    "TOPBAR_MT_file_import": _import_entry,
    "TOPBAR_MT_file_export": _export_entry,
    "TEXT_MT_text": _text_entry,
}


def attach() -> None:
    for menu, entry in _ENTRIES.items():
        getattr(bpy.types, menu).append(entry)


def detach() -> None:
    for menu, entry in _ENTRIES.items():
        getattr(bpy.types, menu).remove(entry)


CLASSES = (MIEN_FH_fml, MIEN_FH_motion, MIEN_FH_speech)
