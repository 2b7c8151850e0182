"""Saving, applying, renaming and deleting the library's expressions and characters."""

import bpy
from bpy.types import Context, Event

from ....errors import MienError
from ....model.channels import scaled
from ....model.emotions import RESERVED
from ....model.expressions import REGIONS, expression, limit_to_region, mirrored
from ...common.access import required, scene_of
from ...common.props import BoolProperty, EnumProperty, FloatProperty, StringProperty
from ...settings import character_settings
from .. import lazy
from ..base import CharacterOperator, MienOperator, Status, character_in
from ..context import window_manager
from . import gallery, preview


class NameProperty:
    name: str = StringProperty("Name", "Its name in the library", skip_save=True)


class SaveOperator(CharacterOperator, NameProperty):
    bl_options = set()  # The library is outside the file, and so outside its undo.

    overwrite: bool = BoolProperty("Replace", "Replace one that has this name", skip_save=True)

    def invoke(self, context: Context, event: Event) -> Status:
        return window_manager(context).invoke_props_dialog(self, confirm_text="Save")


class MIEN_OT_save_expression(SaveOperator):
    """Save the face as it is now to the library, for any character and for FML"""

    bl_idname = "mien.save_expression"
    bl_label = "Save Expression"

    def run(self, context: Context) -> None:
        lazy.thumbnails.save_expression(
            scene_of(context), character_in(context), self.name, self.overwrite, self.warn
        )
        gallery.refresh(context, self.name.strip())


class MIEN_OT_apply_expression(CharacterOperator, NameProperty):
    """Put the expression on the face's sliders"""

    bl_idname = "mien.apply_expression"
    bl_label = "Apply Expression"

    strength: float = FloatProperty(
        "Strength", "How much of it", min=0, max=1, default=1, subtype="FACTOR"
    )
    region: str = EnumProperty("Region", "The part to change", items=gallery.REGION_ITEMS)
    mirror: bool = BoolProperty("Mirror", "Swap left and right", skip_save=True)

    def run(self, context: Context) -> None:
        character, region = character_in(context), self.region.lower()
        pose = expression(
            self.name or gallery.gallery_of(context).chosen, lazy.library().expressions
        )
        pose = limit_to_region(
            scaled(mirrored(pose) if self.mirror else pose, self.strength), region
        )
        rest = {
            name: by
            for name, by in preview.slider_pose(character).items()
            if name not in REGIONS[region]
        }
        preview.set_sliders(character, rest | pose)


class MIEN_OT_rename_expression(MienOperator, NameProperty):
    """Rename a saved expression. Scripts that use it will need the new name"""

    bl_idname = "mien.rename_expression"
    bl_label = "Rename Expression"
    bl_options = set()

    new_name: str = StringProperty("New Name", "What to call it", skip_save=True)

    def invoke(self, context: Context, event: Event) -> Status:
        if self.name in RESERVED:
            return self.execute(context)  # Executing reports that a shipped one cannot be renamed.
        self.new_name = self.name
        return window_manager(context).invoke_props_dialog(self, confirm_text="Rename")

    def draw(self, context: Context) -> None:
        required(self.layout).prop(self, "new_name", text="")

    def run(self, context: Context) -> None:
        lazy.library().expressions.rename(self.name, self.new_name)
        gallery.refresh(context, self.new_name.strip())


class DeleteOperator(MienOperator, NameProperty):
    bl_options = set()

    def invoke(self, context: Context, event: Event) -> Status:
        if self.name in RESERVED:
            return self.execute(context)
        message = f"'{self.name}' will be gone from the library. This cannot be undone."
        return window_manager(context).invoke_confirm(
            self, event, message=message, confirm_text="Delete"
        )


class MIEN_OT_delete_expression(DeleteOperator):
    """Delete a saved expression from the library"""

    bl_idname = "mien.delete_expression"
    bl_label = "Delete Expression"

    def run(self, context: Context) -> None:
        lazy.library().expressions.delete(self.name)
        gallery.refresh(context, "joy")


class MIEN_OT_save_character(SaveOperator):
    """Save the traits, cue profile and mood changes as a preset"""

    bl_idname = "mien.save_character"
    bl_label = "Save Character"

    def run(self, context: Context) -> None:
        persona = character_settings(character_in(context).face).as_persona()
        lazy.library().characters.save(self.name, persona, self.overwrite)


class MIEN_OT_load_character(CharacterOperator, NameProperty):
    """Give the character this preset's personality"""

    bl_idname = "mien.load_character"
    bl_label = "Load Character"

    keep_rest: bool = BoolProperty(
        "Keep the Rest", "Change only what the preset names", skip_save=True
    )

    def run(self, context: Context) -> None:
        character, persona = character_in(context), lazy.library().character_or_file(self.name)
        if self.keep_rest:
            persona = character_settings(character.face).as_persona() | persona
        with preview.batch_update(character):
            character_settings(character.face).set_persona(persona)


class MIEN_OT_delete_character(DeleteOperator):
    """Delete a saved character from the library"""

    bl_idname = "mien.delete_character"
    bl_label = "Delete Character"

    def run(self, context: Context) -> None:
        lazy.library().characters.delete(self.name)


class MIEN_OT_open_library(MienOperator):
    """Open the folder that holds your expressions and characters"""

    bl_idname = "mien.open_library"
    bl_label = "Open Library Folder"
    bl_options = set()

    def run(self, context: Context) -> None:
        try:
            lazy.library().folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise MienError(f"cannot be made: {error.strerror}", lazy.library().folder) from error
        bpy.ops.wm.path_open(filepath=str(lazy.library().folder))


CLASSES = (
    MIEN_OT_save_expression,
    MIEN_OT_apply_expression,
    MIEN_OT_rename_expression,
    MIEN_OT_delete_expression,
    MIEN_OT_save_character,
    MIEN_OT_load_character,
    MIEN_OT_delete_character,
    MIEN_OT_open_library,
)
