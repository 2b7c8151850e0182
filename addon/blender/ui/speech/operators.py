"""Giving the character a line, and taking one away."""

from functools import partial
from typing import Any

from bpy.types import Context

from ....errors import MienError
from ....jobs import Job, in_thread
from ....model.sound import Line
from ...common.access import required, scene_of
from ...common.props import EnumProperty, StringProperty
from ...settings import speech_settings
from ...settings.speech import HEARD_AS_ITEMS
from .. import lazy
from ..baking import BakeOperator
from ..base import CharacterOperator, JobOperator, character_in, path_from
from .line_operators import NO_EMOTION, LineOperator, emotion_property

_PREVIEW_LETTERS = 300


def _given(name: str, description: str, **more: Any) -> Any:
    return StringProperty(name, description, skip_save=True, **more)


class MIEN_OT_add_line(BakeOperator, CharacterOperator):
    """Put the line in the sequencer at the playhead, and bake the shot with the face speaking it"""

    bl_idname = "mien.add_line"
    bl_label = "Add Line"

    text: str = _given("Text", "What to say, or the transcript of the recording")
    filepath: str = _given("Recording", "A sound file", subtype="FILE_PATH")
    strip: str = _given("Strip", "The name of a sound strip, in place of a file")
    words_file: str = _given("Words File", "A transcript, or timings", subtype="FILE_PATH")
    heard_as: str = EnumProperty("Hear As", "What kind of sound it is", items=HEARD_AS_ITEMS)
    emotion: str = emotion_property()

    def job(self, context: Context) -> Job[str]:
        scene, character = scene_of(context), character_in(context)
        options = lazy.speech_files.RecordingOptions(self.text, heard_as=self.heard_as.lower())
        if self.words_file:
            options = lazy.speech_files.with_words_file(
                options, path_from(self.words_file, "a file")
            )
        strip = lazy.dialogue_strips.strip_named(scene, self.strip) if self.strip else None
        recording = path_from(self.filepath, "a file") if self.filepath else None
        direction = lazy.line_acting.Direction("" if self.emotion == NO_EMOTION else self.emotion)
        source = lazy.new_lines.Source(options, recording, strip, direction)
        line = yield from lazy.new_lines.analysed(character.face, source, self.warn)
        yield 1.0
        strip = lazy.new_lines.add(scene, character.face, line, scene.frame_current, strip)
        if direction.emotion:
            lazy.dialogue_strips.direct(strip, direction)
        return self.bake_shot(scene, character)


class MIEN_OT_remove_line(LineOperator):
    """Take this line and its acting from the character"""

    bl_idname = "mien.remove_line"
    bl_label = "Remove Line"

    def run(self, context: Context) -> None:
        strip = self.line(context)
        lazy.line_markers.hide_of(scene_of(context), strip)
        lazy.dialogue_strips.remove(scene_of(context), strip)


class MIEN_OT_preview_voice(JobOperator, CharacterOperator):
    """Hear the character's voice say the typed text"""

    bl_idname = "mien.preview_voice"
    bl_label = "Preview Voice"
    bl_options = set()

    def job(self, context: Context) -> Job[Line]:
        speech = speech_settings(character_in(context).face)
        text = speech.text.strip()[:_PREVIEW_LETTERS] or "1, 2, 3, 4, 5."
        return in_thread(partial(lazy.synthesis.synthesize_line, text, speech.as_voice()))

    def done(self, context: Context, line: Line) -> None:
        if lazy.decoding.aud is None:
            raise MienError("this build of Blender cannot play a sound for an add-on; add the line")
        lazy.decoding.play(required(line.audio))


CLASSES = (MIEN_OT_preview_voice, MIEN_OT_add_line, MIEN_OT_remove_line)
