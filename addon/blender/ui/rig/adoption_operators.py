"""Adopting a character's own keys, and its mapping as a preset."""

from pathlib import Path

import bpy
from bpy.types import Context, Event, Object

from ...common.access import scene_of
from ...common.props import StringProperty
from ...settings import rig_settings
from .. import lazy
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


def _list_keys(character: "lazy.Character") -> None:
    """Fill the sidebar's list, on every mesh that may be the active one."""
    names = dict.fromkeys(
        name for mesh in character.keyed for name in lazy.mapping.users_key_names(mesh)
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
        character = lazy.mapping.with_keys(scene_of(context), context.active_object)
        if any(lazy.mapping.own_meanings(character.keyed).values()):
            character = lazy.mapping.adopt(scene_of(context), character.face, {}, self.warn)
            _report(self, character)
        else:
            self.warn("none of these keys' names is known; try Match by Shape")
        _list_keys(character)


def _report(operator: MienOperator, character: "lazy.Character") -> None:
    operator.report({"INFO"}, f"Adopted {len(character.keys)} keys")
    if missing := lazy.check.unsupported_shapes(character):
        operator.warn(f"this character cannot show {', '.join(missing)}")


class MIEN_OT_match_keys(MienOperator):
    """Recognise the keys that have unknown names by their shapes, and use those"""

    bl_idname = "mien.match_keys"
    bl_label = "Match by Shape"

    def run(self, context: Context) -> None:
        character = lazy.mapping.with_keys(scene_of(context), context.active_object)
        known = lazy.mapping.own_meanings(character.keyed)
        matches = {
            name: match
            for name, match in lazy.key_matching.match_keys(character).items()
            if name not in known and lazy.parse_meaning(match.meaning) not in known.values()
        }
        meanings = {name: lazy.parse_meaning(match.meaning) for name, match in matches.items()}
        character = lazy.mapping.adopt(scene_of(context), character.face, meanings, self.warn)
        _list_keys(character)
        for row in (row for mesh in character.keyed for row in rig_settings(mesh).meanings):
            row.confidence = matches[row.name].confidence if row.name in matches else 0.0
        _report(self, character)


class MIEN_OT_preview_key(MienOperator):
    """Show this key alone, or stop showing it"""

    bl_idname = "mien.preview_key"
    bl_label = "Preview Key"

    name: str = StringProperty("Key", skip_save=True)

    def run(self, context: Context) -> None:
        keyed = lazy.mapping.with_keys(scene_of(context), context.active_object).keyed
        is_shown = any(is_previewed(mesh, self.name) for mesh in keyed)
        for mesh in keyed:
            names = [*lazy.key_blocks(mesh)]
            mesh.show_only_shape_key = self.name in names and not is_shown
            if mesh.show_only_shape_key:
                mesh.active_shape_key_index = names.index(self.name)


def is_previewed(mesh: Object, name: str) -> bool:
    return mesh.show_only_shape_key and getattr(mesh.active_shape_key, "name", None) == name


class MIEN_OT_import_vrm(MienOperator, ImportHelper):
    """Import a VRM with its expressions and humanoid, so that it can be written back as one"""

    bl_idname = "mien.import_vrm"
    bl_label = "Import VRM"

    filter_glob: str = file_filter(".vrm")

    def run(self, context: Context) -> None:
        lazy.importers.add_file(path_from(self.filepath, "a VRM"), ".vrm")


class MIEN_OT_load_mapping(MienOperator, ImportHelper):
    """Adopt the character's keys as a saved preset says"""

    bl_idname = "mien.load_mapping"
    bl_label = "Load Mapping"

    filepath: str = StringProperty(subtype="FILE_PATH", hidden=True)
    filter_glob: str = file_filter(".json")

    def invoke(self, context: Context, event: Event) -> Status:
        self.filepath = self.filepath or f"{_presets_folder()}/"
        return ImportHelper.invoke(self, context, event)

    def run(self, context: Context) -> None:
        meanings = lazy.key_mapping.read(path_from(self.filepath, "a mapping"))
        character = lazy.mapping.adopt(
            scene_of(context), context.active_object, meanings, self.warn
        )
        _list_keys(character)
        _report(self, character)


class MIEN_OT_save_mapping(CharacterOperator, ExportHelper):
    """Save what each key shows as a preset, for other characters with the same names"""

    bl_idname = "mien.save_mapping"
    bl_label = "Save Mapping"
    bl_options = set()

    filename_ext = ".json"
    filepath: str = StringProperty(subtype="FILE_PATH", hidden=True)
    filter_glob: str = file_filter(".json")

    def invoke(self, context: Context, event: Event) -> Status:
        self.filepath = self.filepath or str(_presets_folder() / "mapping.json")
        return ExportHelper.invoke(self, context, event)

    def run(self, context: Context) -> None:
        character = character_in(context)
        meanings = dict(character.keys)
        for mesh in character.keyed:
            # The stored mapping also has the keys that are switched off.
            meanings |= lazy.key_discovery.stored_mapping(mesh)
        lazy.write_document(
            path_from(self.filepath, "a file"), lazy.key_mapping.as_document(meanings)
        )


CLASSES = (
    MIEN_OT_adopt,
    MIEN_OT_match_keys,
    MIEN_OT_preview_key,
    MIEN_OT_import_vrm,
    MIEN_OT_load_mapping,
    MIEN_OT_save_mapping,
)
