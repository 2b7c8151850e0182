"""Operators that bake the shot or a text, and that start and check scripts."""

from typing import Annotated

import bpy
from bpy.props import BoolProperty, EnumProperty, StringProperty
from bpy.types import Context, Text

from ....errors import MienError
from ....jobs import Job, finish
from ....resources import PRESETS
from ...common.access import scene_of
from ...settings import scene_settings
from ..baking import BakeOperator, ScriptBakeOperator
from ..base import CharacterOperator, MienOperator, character_in, path_from

_EXAMPLES = {path.stem: path for path in sorted((PRESETS / "scripts").iterdir())}


class MIEN_OT_bake_shot(BakeOperator, CharacterOperator):
    """Bake the emotions, lines, traits and their keyframes, and idle life over the frame range"""

    bl_idname = "mien.bake_shot"
    bl_label = "Bake Shot"

    action: Annotated[
        str, StringProperty(name="Action", description="The action's name", default="Shot")
    ]

    keep_script: Annotated[
        bool,
        BoolProperty(
            name="Keep Script",
            description="Play the last baked script too",
            default=True,
            options={"SKIP_SAVE"},
        ),
    ]
    everyone: Annotated[
        bool,
        BoolProperty(
            name="All Characters",
            description="Bake every character in the scene",
            options={"SKIP_SAVE"},
        ),
    ]

    def job(self, context: Context) -> Job[str]:
        from ...bake import baking
        from ...character.character import Character

        scene, character = scene_of(context), character_in(context)
        cast = Character.all_in(scene) if self.everyone else []
        others = [other for other in cast if other.face != character.face]
        for other in others:
            other.require_animatable()
        options = baking.BakeOptions(self.action or "Shot", keep_script=self.keep_script)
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

    text: Annotated[
        str,
        StringProperty(
            name="Text",
            description="The text's name; the sidebar's if empty",
            options={"SKIP_SAVE"},
        ),
    ]

    def job(self, context: Context) -> Job[str]:
        from ....formats import readers
        from ...shot import script_context

        scene, character, text = scene_of(context), character_in(context), _text(context, self.text)
        script = readers.parse(text.as_string(), text.name, script_context.read_context())
        return self.bake_job(scene, character, [script], self.bake_options(scene, text.name))


class MIEN_OT_check_script(MienOperator):
    """List every fault in the script, each with its line"""

    bl_idname = "mien.check_script"
    bl_label = "Check Script"

    def run(self, context: Context) -> None:
        from ....formats import readers
        from ...shot import script_context

        settings, read_context = scene_settings(scene_of(context)), script_context.read_context()
        if settings.source == "TEXT":
            text = _text(context, "")
            found = readers.faults(text.as_string(), text.name, read_context)
            if found and found[0].line:
                text.cursor_set(found[0].line - 1)
        else:
            found = readers.file_faults(path_from(settings.filepath, "a file"), read_context)
        rows = [
            f"-Line {fault.line}: {fault.cause}" if fault.line else f"-{fault}" for fault in found
        ]
        settings.report = "\n".join(rows or ["+No faults"])


class MIEN_OT_new_script(MienOperator):
    """Start a text from an example script, to edit in the Text Editor"""

    bl_idname = "mien.new_script"
    bl_label = "New Script"

    example: Annotated[
        str,
        EnumProperty(
            name="Example",
            description="The script to start from",
            items=[(name, name.title(), "") for name in _EXAMPLES],
            default="demo",
        ),
    ]

    def run(self, context: Context) -> None:
        from ....formats.files import read_text

        text = scene_settings(scene_of(context)).text = bpy.data.texts.new(
            _EXAMPLES[self.example].name
        )
        text.from_string(read_text(_EXAMPLES[self.example]))
        text.cursor_set(0)


CLASSES = (
    MIEN_OT_bake,
    MIEN_OT_bake_shot,
    MIEN_OT_check_script,
    MIEN_OT_new_script,
)
