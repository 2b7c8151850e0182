"""Operators that bake the shot or a text, and that start and check scripts."""

import bpy
from bpy.types import Context, Text

from ....errors import MienError
from ....jobs import Job, finish
from ....resources import PRESETS
from ...common.access import scene_of
from ...common.props import BoolProperty, EnumProperty, StringProperty
from ...settings import scene_settings
from .. import lazy
from ..baking import BakeOperator, ScriptBakeOperator
from ..base import CharacterOperator, MienOperator, character_in, path_from

_EXAMPLES = {path.stem: path for path in sorted((PRESETS / "scripts").iterdir())}


class MIEN_OT_bake_shot(BakeOperator, CharacterOperator):
    """Bake the emotions, lines, traits and their keyframes, and idle life over the frame range"""

    bl_idname = "mien.bake_shot"
    bl_label = "Bake Shot"

    action: str = StringProperty("Action", "The action's name", default="Shot")

    keep_script: bool = BoolProperty(
        "Keep Script", "Play the last baked script too", default=True, skip_save=True
    )
    everyone: bool = BoolProperty(
        "All Characters", "Bake every character in the scene", skip_save=True
    )

    def job(self, context: Context) -> Job[str]:
        scene, character = scene_of(context), character_in(context)
        cast = lazy.Character.all_in(scene) if self.everyone else []
        others = [other for other in cast if other.face != character.face]
        for other in others:
            other.require_animatable()
        options = lazy.baking.BakeOptions(self.action or "Shot", keep_script=self.keep_script)
        name = yield from self.bake_job(scene, character, [], options)
        for other in others:
            finish(self.bake_job(scene, other, [], options))
        return name


def _text(context: Context, name: str) -> Text:
    if (
        text := bpy.data.texts.get(name) if name else scene_settings(scene_of(context)).text
    ) is None:
        raise MienError(f"there is no text '{name}'" if name else "choose a text")
    return text


class MIEN_OT_bake(ScriptBakeOperator, CharacterOperator):
    """Bake the FML or EVA script in a text onto the character as keyframes"""

    bl_idname = "mien.bake"
    bl_label = "Bake Script"

    text: str = StringProperty("Text", "The text's name; the sidebar's if empty", skip_save=True)

    def job(self, context: Context) -> Job[str]:
        scene, character, text = scene_of(context), character_in(context), _text(context, self.text)
        script = lazy.readers.parse(text.as_string(), text.name, lazy.script_context.read_context())
        return self.bake_job(scene, character, [script], self.bake_options(scene, text.name))


class MIEN_OT_check_script(MienOperator):
    """List every fault in the script, each with its line"""

    bl_idname = "mien.check_script"
    bl_label = "Check Script"

    def run(self, context: Context) -> None:
        settings = scene_settings(scene_of(context))
        read_context = lazy.script_context.read_context()
        if settings.source == "TEXT":
            text = _text(context, "")
            found = lazy.readers.faults(text.as_string(), text.name, read_context)
            if found and found[0].line:
                text.cursor_set(found[0].line - 1)
        else:
            found = lazy.readers.file_faults(path_from(settings.filepath, "a file"), read_context)
        rows = [
            f"-Line {fault.line}: {fault.cause}" if fault.line else f"-{fault}" for fault in found
        ]
        settings.report = "\n".join(rows or ["+No faults"])


class MIEN_OT_new_script(MienOperator):
    """Start a text from an example script, to edit in the Text Editor"""

    bl_idname = "mien.new_script"
    bl_label = "New Script"

    example: str = EnumProperty(
        "Example",
        "The script to start from",
        items=[(name, name.title(), "") for name in _EXAMPLES],
        default="demo",
    )

    def run(self, context: Context) -> None:
        text = scene_settings(scene_of(context)).text = bpy.data.texts.new(
            _EXAMPLES[self.example].name
        )
        text.from_string(lazy.read_text(_EXAMPLES[self.example]))
        text.cursor_set(0)


CLASSES = (MIEN_OT_bake, MIEN_OT_bake_shot, MIEN_OT_check_script, MIEN_OT_new_script)
