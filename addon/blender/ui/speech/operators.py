"""Giving the character a line, and taking one away."""

from functools import partial
from typing import Annotated, Any

from bpy.props import EnumProperty, StringProperty
from bpy.types import Context

from ....errors import MienError
from ....jobs import Job, in_thread
from ....model.sound import Line
from ...common.access import required, scene_of
from ...settings import speech_settings
from ...settings.speech import HEARD_AS_ITEMS
from ..baking import BakeOperator
from ..base import CharacterOperator, JobOperator, character_in, path_from
from .line_operators import NO_EMOTION, LineOperator, emotion_property

_PREVIEW_LETTERS = 300


def _given(name: str, description: str, **more: Any) -> object:
    return StringProperty(name=name, description=description, options={"SKIP_SAVE"}, **more)


class MIEN_OT_add_line(BakeOperator, CharacterOperator):
    """Put the line in the sequencer at the playhead, and bake the shot with the face speaking it"""

    bl_idname = "mien.add_line"
    bl_label = "Add Line"

    text: Annotated[str, _given("Text", "What to say, or the transcript of the recording")]
    filepath: Annotated[str, _given("Recording", "A sound file", subtype="FILE_PATH")]
    strip: Annotated[str, _given("Strip", "The name of a sound strip, in place of a file")]
    words_file: Annotated[
        str, _given("Words File", "A transcript, or timings", subtype="FILE_PATH")
    ]
    heard_as: Annotated[
        str,
        EnumProperty(name="Hear As", description="What kind of sound it is", items=HEARD_AS_ITEMS),
    ]
    emotion: Annotated[str, emotion_property()]

    def job(self, context: Context) -> Job[str]:
        from ....formats import speech_files
        from ...shot import dialogue_strips, new_lines

        scene, character = scene_of(context), character_in(context)
        options = speech_files.RecordingOptions(self.text, heard_as=self.heard_as.lower())
        if self.words_file:
            options = speech_files.with_words_file(options, path_from(self.words_file, "a file"))
        strip = dialogue_strips.strip_named(scene, self.strip) if self.strip else None
        recording = path_from(self.filepath, "a file") if self.filepath else None
        source = new_lines.Source(options, recording, strip)
        line = yield from new_lines.analysed(character.face, source, self.warn)
        yield 1.0
        strip = new_lines.add(scene, character.face, line, scene.frame_current, strip)
        if self.emotion != NO_EMOTION:
            dialogue_strips.direct(strip, dialogue_strips.Direction(self.emotion))
        return self.bake_shot(scene, character)


class MIEN_OT_remove_line(LineOperator):
    """Take this line and its acting from the character"""

    bl_idname = "mien.remove_line"
    bl_label = "Remove Line"

    def run(self, context: Context) -> None:
        from ...shot import dialogue_strips, line_markers

        strip = self.line(context)
        line_markers.hide_of(scene_of(context), strip)
        dialogue_strips.remove(scene_of(context), strip)


class MIEN_OT_preview_voice(JobOperator, CharacterOperator):
    """Hear the character's voice say the typed text"""

    bl_idname = "mien.preview_voice"
    bl_label = "Preview Voice"
    bl_options = set()

    def job(self, context: Context) -> Job[Line]:
        from ....audio.speech import synthesis

        speech = speech_settings(character_in(context).face)
        text = speech.text.strip()[:_PREVIEW_LETTERS] or "1, 2, 3, 4, 5."
        return in_thread(partial(synthesis.synthesize_line, text, speech.as_voice()))

    def done(self, context: Context, line: Line) -> None:
        from ...sound import decoding

        if decoding.aud is None:
            raise MienError("this build of Blender cannot play a sound for an add-on; add the line")
        decoding.play(required(line.audio))


CLASSES = (MIEN_OT_preview_voice, MIEN_OT_add_line, MIEN_OT_remove_line)
