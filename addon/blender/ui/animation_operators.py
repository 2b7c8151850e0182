"""Posing by hand, and baking FML from a file or a text."""

from dataclasses import replace
from pathlib import Path

import bpy
from bpy.props import BoolProperty, StringProperty
from bpy.types import Context, Event
from bpy_extras.io_utils import ImportHelper

from ...errors import MienError
from ...face.timeline import Timeline
from ...formats import fml
from ...formats.files import read_text
from ...resources import PRESETS
from .. import bake, posing
from ..user_library import library
from . import preview
from .base import CharacterOperator, MienOperator, Status, character_in, path_from


class MIEN_OT_reset_pose(CharacterOperator):
    """Put every pose slider back to zero. The mood stays"""

    bl_idname = "mien.reset_pose"
    bl_label = "Reset"

    def run(self, context: Context) -> None:
        preview.set_sliders(character_in(context), {})


class MIEN_OT_key_pose(CharacterOperator):
    """Keyframe the sliders' pose on the shape keys and bones"""

    bl_idname = "mien.key_pose"
    bl_label = "Key Pose"

    def run(self, context: Context) -> None:
        character, frame = character_in(context), context.scene.frame_current
        clip = preview.face_clip(character)
        count = posing.insert_keyframes(character, clip, frame)
        self.report({"INFO"}, f"Keyed {count} properties on frame {frame}")


class BakeOptions:
    action: StringProperty(
        name="Action", description="The action's name; the script's if empty", options={"SKIP_SAVE"}
    )
    use_constraints: BoolProperty(
        name="Constraints",
        description="Scale back action units that no real face could combine",
        default=True,
    )
    at_playhead: BoolProperty(
        name="Start at Playhead", description="Start on the current frame, not the scene's first"
    )
    set_range: BoolProperty(
        name="Set Frame Range", description="End the scene where the script ends", default=True
    )


def _bake(operator: MienOperator, context: Context, script: Timeline, script_name: str) -> None:
    start = context.scene.frame_current if operator.at_playhead else None
    name = operator.action or Path(script_name).stem
    options = bake.Options(name, start, operator.use_constraints, operator.set_range)
    _bake_scripts(operator, context, [script], options)
    for message in script.warnings:
        operator.warn(message)


def _bake_scripts(
    operator: MienOperator, context: Context, scripts: list[Timeline], options: bake.Options
) -> None:
    character = character_in(context)
    options = replace(options, nla=character.face.mien_character.use_nla)
    action = bake.bake_scripts(context.scene, character, scripts, options, operator.warn).action
    preview.reset(character.face.mien_sliders)  # the face no longer shows them
    operator.report({"INFO"}, f"Baked to '{action.name}'")


class MIEN_OT_bake_shot(CharacterOperator):
    """Bake the emotions, the traits and their keyframes, and idle life over the frame range"""

    bl_idname = "mien.bake_shot"
    bl_label = "Bake Shot"

    action: StringProperty(name="Action", description="The action's name", default="Shot")

    def run(self, context: Context) -> None:
        constraints = character_in(context).face.mien_sliders.use_constraints
        _bake_scripts(
            self, context, [], bake.Options(self.action or "Shot", constraints=constraints)
        )


class MIEN_OT_import_fml(MienOperator, BakeOptions, ImportHelper):
    """Bake an FML script onto the character as keyframes"""

    bl_idname = "mien.import_fml"
    bl_label = "Import FML"

    filepath: StringProperty(subtype="FILE_PATH", options={"SKIP_SAVE", "HIDDEN"})
    filter_glob: StringProperty(default="*.fml;*.xml", options={"HIDDEN"})

    def invoke(self, context: Context, event: Event) -> Status:
        # A dropped file comes with its path set.
        return self.execute(context) if self.filepath else ImportHelper.invoke(self, context, event)

    def run(self, context: Context) -> None:
        path = path_from(self.filepath, "an FML file")
        _bake(self, context, fml.read(path, library()), path.name)


class MIEN_OT_bake(CharacterOperator, BakeOptions):
    """Bake the FML in a text onto the character as keyframes"""

    bl_idname = "mien.bake"
    bl_label = "Bake FML"

    text: StringProperty(
        name="Text", description="The text's name; the sidebar's if empty", options={"SKIP_SAVE"}
    )

    def run(self, context: Context) -> None:
        text = bpy.data.texts.get(self.text) if self.text else context.scene.mien.text
        if text is None:
            raise MienError(f"there is no text '{self.text}'" if self.text else "choose a text")
        _bake(self, context, fml.parse(text.as_string(), text.name, library()), text.name)


class MIEN_OT_new_script(MienOperator):
    """Start a text from an example script, to edit in the Text Editor"""

    bl_idname = "mien.new_script"
    bl_label = "New Script"

    def run(self, context: Context) -> None:
        text = context.scene.mien.text = bpy.data.texts.new("performance.fml")
        text.from_string(read_text(PRESETS / "scripts" / "demo.fml"))
        text.cursor_set(0)


CLASSES = (
    MIEN_OT_reset_pose,
    MIEN_OT_key_pose,
    MIEN_OT_import_fml,
    MIEN_OT_bake,
    MIEN_OT_bake_shot,
    MIEN_OT_new_script,
)
