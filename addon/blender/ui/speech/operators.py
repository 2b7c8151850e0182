"""Giving the character a line, and taking one away."""

import math

from bpy.props import EnumProperty, StringProperty
from bpy.types import Context

from ....errors import MienError
from ....jobs import Job, finish, scale_progress
from ..baking import BakeOperator
from ..base import CharacterOperator, character_in, path_from
from ..speech_properties import HEARD_AS_ITEMS


def _given(name: str, description: str, **more: str) -> object:
    return StringProperty(name=name, description=description, options={"SKIP_SAVE"}, **more)


class MIEN_OT_add_line(BakeOperator, CharacterOperator):
    """Put the line in the sequencer at the playhead, and bake the shot with the face speaking it"""

    bl_idname = "mien.add_line"
    bl_label = "Add Line"

    text: _given("Text", "What to say, or the transcript of the recording")
    filepath: _given("Recording", "A sound file", subtype="FILE_PATH")
    strip: _given("Strip", "The name of a sound strip, in place of a file")
    words_file: _given("Words File", "A transcript, or timings", subtype="FILE_PATH")
    heard_as: EnumProperty(
        name="Hear As", description="What kind of sound it is", items=HEARD_AS_ITEMS
    )

    def job(self, context: Context) -> Job[str]:
        from ....audio import analysis
        from ....formats import speech_files
        from ....model.timeline import playing
        from ...animation import bake, script_context
        from ...animation.audio import dialogue_strips
        from ...common import compat

        scene, character = context.scene, character_in(context)
        around, strip = script_context.read_context(character.face), None
        how = speech_files.RecordingOptions(
            self.text, None, around.voice.language, self.heard_as.lower()
        )
        if self.words_file:
            how = speech_files.with_words_file(how, path_from(self.words_file, "a file"))
        if self.strip:
            strip = dialogue_strips.strip_named(scene, self.strip)
            line = dialogue_strips.line_of(strip, how, around, self.warn)
        elif self.filepath:
            line = speech_files.read_recording(
                path_from(self.filepath, "a file"), how, around, self.warn
            )
        elif self.text.strip():
            line = around.speak(self.text, around.voice)
        else:
            raise MienError("type what to say, or choose a recording or a strip")
        yield from scale_progress(analysis.analyse_lines([playing(line)], self.warn), 0.0, 0.99)
        yield 1.0
        strip = dialogue_strips.add(scene, character.face, line, scene.frame_current, strip)
        scene.frame_end = max(scene.frame_end, math.ceil(compat.strip_frames(strip)[2]))
        return finish(self.baking(scene, character, [], bake.BakeOptions("Shot")))


class MIEN_OT_remove_line(CharacterOperator):
    """Take this line from the character. Bake to bring the face up to date"""

    bl_idname = "mien.remove_line"
    bl_label = "Remove Line"

    strip: _given("Strip", "The name of its sound strip")

    def run(self, context: Context) -> None:
        from ...animation.audio import dialogue_strips

        strip = dialogue_strips.strip_named(context.scene, self.strip)
        if strip not in dialogue_strips.listed(context.scene, character_in(context).face):
            raise MienError(f"'{self.strip}' is not one of this character's lines")
        dialogue_strips.remove(context.scene, strip)


CLASSES = (MIEN_OT_add_line, MIEN_OT_remove_line)
