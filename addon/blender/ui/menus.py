"""Mien's entries in Blender's own menus, and dropping a file on the viewport."""

import bpy
from bpy.types import Context, FileHandler, Menu, SpaceTextEditor

from ...formats import suffixes
from ..common.access import of_class, required, scene_of
from .widgets import button


class DropHandler(FileHandler):
    @classmethod
    def poll_drop(cls, context: Context | None) -> bool:
        area = required(context).area
        return area is not None and area.type in ("VIEW_3D", "DOPESHEET_EDITOR")


class MIEN_FH_fml(DropHandler):
    bl_label = "Mien Script"
    bl_import_operator = "mien.import_fml"
    bl_file_extensions = ".fml;.eva;.xml"


class MIEN_FH_motion(DropHandler):
    bl_label = "Mien Motion"
    bl_import_operator = "mien.import_motion"
    bl_file_extensions = ".fap;.csv"


class MIEN_FH_video(DropHandler):
    bl_label = "Mien Video Capture"
    bl_import_operator = "mien.import_video"
    bl_file_extensions = ";".join(suffixes.VIDEO)


class MIEN_FH_portrait(DropHandler):
    bl_label = "Mien Portrait"
    bl_import_operator = "mien.add_portrait"
    bl_file_extensions = ";".join(suffixes.PICTURES)


class MIEN_FH_speech(DropHandler):
    bl_label = "Mien Speech"
    bl_import_operator = "mien.import_speech"
    bl_file_extensions = ".wav;.flac;.ogg;.opus;.mp3;.m4a;.caf;.aiff;.textgrid;.tsv;.json;.dat"


def _add_entry(menu: Menu, _: Context) -> None:
    layout = required(menu.layout)
    button(layout, "mien.add_head", icon="USER")


def _import_entry(menu: Menu, _: Context) -> None:
    layout = required(menu.layout)
    layout.operator("mien.import_fml", text="Mien Script: FML, EVA (.fml/.eva)")
    layout.operator(
        "mien.import_motion", text="Mien Motion: MPEG-4, Live Link Face, OpenFace (.fap/.csv)"
    )
    layout.operator("mien.import_vrm", text="Mien Character (.vrm)")
    layout.operator("mien.add_portrait", text="Mien Portrait (.jpg/.png/.webp)")
    layout.operator("mien.import_video", text="Mien Video Capture (.mp4/.mov)")
    layout.operator("mien.import_speech", text="Mien Speech: Sound, TextGrid, Rhubarb")


def _export_entry(menu: Menu, _: Context) -> None:
    layout = required(menu.layout)
    layout.operator("mien.export_gltf", text="Mien Character (.glb/.gltf/.vrm/.fbx)")
    layout.operator("mien.export_fap", text="Mien MPEG-4 FAPs (.fap)")


def _text_entry(menu: Menu, context: Context) -> None:
    layout = required(menu.layout)
    if text := of_class(context.space_data, SpaceTextEditor).text:
        layout.separator()
        button(layout, "mien.bake", text="Bake as FML").text = text.name


def _strip_entry(menu: Menu, context: Context) -> None:
    editor = scene_of(context).sequence_editor
    if editor and (strip := editor.active_strip) and strip.type == "MOVIE":
        layout = required(menu.layout)
        layout.separator()
        layout.operator_context = "INVOKE_DEFAULT"
        button(layout, "mien.import_video", text="Capture Face with Mien").strip = strip.name


_ENTRIES = {
    "VIEW3D_MT_add": _add_entry,
    "TOPBAR_MT_file_import": _import_entry,
    "TOPBAR_MT_file_export": _export_entry,
    "TEXT_MT_text": _text_entry,
    "SEQUENCER_MT_strip": _strip_entry,
}


def attach() -> None:
    for menu, entry in _ENTRIES.items():
        getattr(bpy.types, menu).append(entry)


def detach() -> None:
    for menu, entry in _ENTRIES.items():
        getattr(bpy.types, menu).remove(entry)


CLASSES = (MIEN_FH_fml, MIEN_FH_motion, MIEN_FH_video, MIEN_FH_portrait, MIEN_FH_speech)
