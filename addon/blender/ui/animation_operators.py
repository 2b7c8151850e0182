"""Posing by hand, and baking the shot or a script in a text."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import bpy
from bpy.props import BoolProperty, EnumProperty, StringProperty
from bpy.types import Context, Scene, Text

from ...errors import MienError
from ...jobs import Job
from ...resources import PRESETS
from . import preview
from .base import CharacterOperator, JobOperator, MienOperator, character_in, path_from

if TYPE_CHECKING:
    from ...face.timeline import Timeline
    from .. import bake
    from ..character import Character

_EXAMPLES = {path.stem: path for path in sorted((PRESETS / "scripts").iterdir())}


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
        from .. import posing

        character, frame = character_in(context), context.scene.frame_current
        clip = preview.face_clip(character)
        count = posing.insert_keyframes(character, clip, frame)
        self.report({"INFO"}, f"Keyed {count} properties on frame {frame}")


class BakeOperator(JobOperator):
    def baking(
        self,
        scene: Scene,
        character: "Character",
        timelines: "list[Timeline]",
        options: "bake.Options",
    ) -> Job[str]:
        """Returns the action's name."""
        from .. import bake

        face = character.face
        constraints = options.constraints if timelines else face.mien_sliders.use_constraints
        options = replace(options, constraints=constraints, nla=face.mien_character.use_nla)
        baked = yield from bake.bake_scripts(scene, character, timelines, options, self.warn)
        preview.reset(face.mien_sliders)  # the face no longer shows them
        for message in (message for timeline in timelines for message in timeline.warnings):
            self.warn(message)
        return baked.action.name

    def done(self, context: Context, result: str) -> None:
        self.report({"INFO"}, f"Baked to '{result}'")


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

    def bake_options(self, scene: Scene, script_name: str) -> "bake.Options":
        from .. import bake

        start = scene.frame_current if self.at_playhead else None
        name = self.action or Path(script_name).stem
        return bake.Options(name, start, self.use_constraints, self.set_range)


class MIEN_OT_bake_shot(BakeOperator, CharacterOperator):
    """Bake the emotions, lines, traits and their keyframes, and idle life over the frame range"""

    bl_idname = "mien.bake_shot"
    bl_label = "Bake Shot"

    action: StringProperty(name="Action", description="The action's name", default="Shot")

    def job(self, context: Context) -> Job[str]:
        from .. import bake

        return self.baking(
            context.scene, character_in(context), [], bake.Options(self.action or "Shot")
        )


def _text(context: Context, name: str) -> Text:
    if (text := bpy.data.texts.get(name) if name else context.scene.mien.text) is None:
        raise MienError(f"there is no text '{name}'" if name else "choose a text")
    return text


class MIEN_OT_bake(BakeOperator, CharacterOperator, BakeOptions):
    """Bake the FML or EVA script in a text onto the character as keyframes"""

    bl_idname = "mien.bake"
    bl_label = "Bake Script"

    text: StringProperty(
        name="Text", description="The text's name; the sidebar's if empty", options={"SKIP_SAVE"}
    )

    def job(self, context: Context) -> Job[str]:
        from ...formats import sources
        from .. import scripts

        scene, character, text = context.scene, character_in(context), _text(context, self.text)
        script = sources.parse(text.as_string(), text.name, scripts.surroundings(character.face))
        return self.baking(scene, character, [script], self.bake_options(scene, text.name))


class MIEN_OT_check_script(MienOperator):
    """List every fault in the script, each with its line"""

    bl_idname = "mien.check_script"
    bl_label = "Check Script"

    def run(self, context: Context) -> None:
        from ...formats import sources
        from .. import scripts

        settings, around = context.scene.mien, scripts.surroundings()
        if settings.source == "TEXT":
            text = _text(context, "")
            found = sources.faults(text.as_string(), text.name, around)
            if found and found[0].line:
                text.cursor_set(found[0].line - 1)
        else:
            found = sources.file_faults(path_from(settings.filepath, "a file"), around)
        rows = [
            f"-Line {fault.line}: {fault.cause}" if fault.line else f"-{fault}" for fault in found
        ]
        settings.report = "\n".join(rows or ["+No faults"])


class MIEN_OT_new_script(MienOperator):
    """Start a text from an example script, to edit in the Text Editor"""

    bl_idname = "mien.new_script"
    bl_label = "New Script"

    example: EnumProperty(
        name="Example",
        description="The script to start from",
        items=[(name, name.title(), "") for name in _EXAMPLES],
        default="demo",
    )

    def run(self, context: Context) -> None:
        from ...formats.files import read_text

        text = context.scene.mien.text = bpy.data.texts.new(_EXAMPLES[self.example].name)
        text.from_string(read_text(_EXAMPLES[self.example]))
        text.cursor_set(0)


CLASSES = (
    MIEN_OT_reset_pose,
    MIEN_OT_key_pose,
    MIEN_OT_bake,
    MIEN_OT_bake_shot,
    MIEN_OT_check_script,
    MIEN_OT_new_script,
)
