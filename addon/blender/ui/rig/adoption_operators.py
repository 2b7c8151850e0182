"""Adopting a character's own keys, and its mapping as a preset."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import bpy
from bpy.props import StringProperty
from bpy.types import Context, Event, Object

from ...common.access import scene_of
from ...settings import rig_settings
from ..base import (
    CharacterOperator,
    ExportHelper,
    ImportHelper,
    MienOperator,
    Status,
    character_in,
    file_filter,
    path_from,
)

if TYPE_CHECKING:
    from ...character.character import Character


def _list_keys(character: "Character") -> None:
    """Fill the sidebar's list, on every mesh that may be the active one."""
    from ...rig import mapping

    names = dict.fromkeys(
        name for mesh in character.keyed for name in mapping.users_key_names(mesh)
    )
    for mesh in character.keyed:
        rig_settings(mesh).meanings.clear()
        for name in names:
            rig_settings(mesh).meanings.add().name = name


def _presets_folder() -> Path:
    return Path(bpy.utils.user_resource("SCRIPTS", path="presets/mien/mappings", create=True))


class MIEN_OT_adopt(MienOperator):
    """Use the character's own shape keys, and list what Mien takes each of them to show"""

    bl_idname = "mien.adopt"
    bl_label = "Adopt Keys"

    def run(self, context: Context) -> None:
        from ...rig import mapping

        character = mapping.with_keys(scene_of(context), context.active_object)
        if any(mapping.own_meanings(character.keyed).values()):
            character = mapping.adopt(scene_of(context), character.face, {}, self.warn)
            _report(self, character)
        else:
            self.warn("none of these keys' names is known; try Match by Shape")
        _list_keys(character)


def _report(operator: MienOperator, character: "Character") -> None:
    from ...rig import check

    operator.report({"INFO"}, f"Adopted {len(character.keys)} keys")
    if missing := check.unsupported_shapes(character):
        operator.warn(f"this character cannot show {', '.join(missing)}")


class MIEN_OT_match_keys(MienOperator):
    """Recognise the keys that have unknown names by their shapes, and use those"""

    bl_idname = "mien.match_keys"
    bl_label = "Match by Shape"

    def run(self, context: Context) -> None:
        from ....formats.key_mapping import parse_meaning
        from ...rig import key_matching, mapping

        character = mapping.with_keys(scene_of(context), context.active_object)
        known = mapping.own_meanings(character.keyed)
        matches = {
            name: match
            for name, match in key_matching.match_keys(character).items()
            if name not in known and parse_meaning(match.meaning) not in known.values()
        }
        meanings = {name: parse_meaning(match.meaning) for name, match in matches.items()}
        character = mapping.adopt(scene_of(context), character.face, meanings, self.warn)
        _list_keys(character)
        for row in (row for mesh in character.keyed for row in rig_settings(mesh).meanings):
            row.confidence = matches[row.name].confidence if row.name in matches else 0.0
        _report(self, character)


class MIEN_OT_preview_key(MienOperator):
    """Show this key alone, or stop showing it"""

    bl_idname = "mien.preview_key"
    bl_label = "Preview Key"

    name: Annotated[str, StringProperty(name="Key", options={"SKIP_SAVE"})]

    def run(self, context: Context) -> None:
        from ...common.meshes import key_blocks
        from ...rig import mapping

        keyed = mapping.with_keys(scene_of(context), context.active_object).keyed
        is_shown = any(is_previewed(mesh, self.name) for mesh in keyed)
        for mesh in keyed:
            names = [*key_blocks(mesh)]
            mesh.show_only_shape_key = self.name in names and not is_shown
            if mesh.show_only_shape_key:
                mesh.active_shape_key_index = names.index(self.name)


def is_previewed(mesh: Object, name: str) -> bool:
    return mesh.show_only_shape_key and getattr(mesh.active_shape_key, "name", None) == name


class MIEN_OT_import_vrm(MienOperator, ImportHelper):
    """Import a VRM with its expressions and humanoid, so that it can be written back as one"""

    bl_idname = "mien.import_vrm"
    bl_label = "Import VRM"

    filter_glob: Annotated[str, file_filter(".vrm")]

    def run(self, context: Context) -> None:
        from ...io import importers

        importers.add_file(path_from(self.filepath, "a VRM"), ".vrm")


class MIEN_OT_load_mapping(MienOperator, ImportHelper):
    """Adopt the character's keys as a saved preset says"""

    bl_idname = "mien.load_mapping"
    bl_label = "Load Mapping"

    filepath: Annotated[str, StringProperty(subtype="FILE_PATH", options={"HIDDEN"})]
    filter_glob: Annotated[str, file_filter(".json")]

    def invoke(self, context: Context, event: Event) -> Status:
        self.filepath = self.filepath or f"{_presets_folder()}/"
        return ImportHelper.invoke(self, context, event)

    def run(self, context: Context) -> None:
        from ....formats import key_mapping
        from ...rig import mapping

        meanings = key_mapping.read(path_from(self.filepath, "a mapping"))
        character = mapping.adopt(scene_of(context), context.active_object, meanings, self.warn)
        _list_keys(character)
        _report(self, character)


class MIEN_OT_save_mapping(CharacterOperator, ExportHelper):
    """Save what each key shows as a preset, for other characters with the same names"""

    bl_idname = "mien.save_mapping"
    bl_label = "Save Mapping"
    bl_options = set()

    filename_ext = ".json"
    filepath: Annotated[str, StringProperty(subtype="FILE_PATH", options={"HIDDEN"})]
    filter_glob: Annotated[str, file_filter(".json")]

    def invoke(self, context: Context, event: Event) -> Status:
        self.filepath = self.filepath or str(_presets_folder() / "mapping.json")
        return ExportHelper.invoke(self, context, event)

    def run(self, context: Context) -> None:
        from ....formats import key_mapping
        from ....formats.json_documents import write_document
        from ...character import key_discovery

        character = character_in(context)
        meanings = dict(character.keys)
        for mesh in character.keyed:
            # The stored mapping also has the keys that are switched off.
            meanings |= key_discovery.stored_mapping(mesh)
        write_document(path_from(self.filepath, "a file"), key_mapping.as_document(meanings))


CLASSES = (
    MIEN_OT_adopt,
    MIEN_OT_match_keys,
    MIEN_OT_preview_key,
    MIEN_OT_import_vrm,
    MIEN_OT_load_mapping,
    MIEN_OT_save_mapping,
)
