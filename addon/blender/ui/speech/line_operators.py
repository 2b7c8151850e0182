"""Editing a line that a character already has: its timing, its mouth shapes and its words."""

import math
from functools import partial
from typing import Annotated, Any

from bpy.props import EnumProperty, StringProperty
from bpy.types import Context, Event

from ....errors import MienError
from ....jobs import Job, finish, in_thread, scale_progress
from ...common import stored
from ...common.access import scene_of
from ...settings import speech_settings
from ..baking import BakeOperator
from ..base import CharacterOperator, Status, character_in
from ..context import window_manager


class LineOperator(CharacterOperator):
    strip: Annotated[
        str,
        StringProperty(
            name="Strip", description="The name of its sound strip", options={"HIDDEN", "SKIP_SAVE"}
        ),
    ]

    def line(self, context: Context) -> Any:
        from ...shot import dialogue_strips

        strip = dialogue_strips.strip_named(scene_of(context), self.strip)
        if strip not in dialogue_strips.listed(scene_of(context), character_in(context).face):
            raise MienError(f"'{self.strip}' is not one of this character's lines")
        return strip


class MIEN_OT_show_line(LineOperator):
    """Show or hide these on the timeline. Drag one to retime it, or rename a shape; then bake"""

    bl_idname = "mien.show_line"
    bl_label = "Show on the Timeline"

    kind: Annotated[
        str,
        EnumProperty(
            name="Show",
            description="What gets a marker",
            items=(("WORDS", "Words", "Each word"), ("PHONES", "Mouth Shapes", "Each sound")),
        ),
    ]

    def run(self, context: Context) -> None:
        from ...shot import line_markers

        scene, strip = scene_of(context), self.line(context)
        line_markers.apply_edits(scene)
        if line_markers.showing(scene) == (strip.name, self.kind.lower()):
            line_markers.hide(scene)
        else:
            line_markers.show(scene, strip, self.kind.lower())


class MIEN_OT_retype_line(BakeOperator, LineOperator):
    """Change the words, and bake. A typed line is spoken anew, and a recording is heard anew"""

    bl_idname = "mien.retype_line"
    bl_label = "Retype Line"

    text: Annotated[
        str, StringProperty(name="Words", description="What is said", options={"SKIP_SAVE"})
    ]

    def invoke(self, context: Context, event: Event) -> Status:
        from ...shot import dialogue_strips

        self.interactive = True
        if self.text:
            return self.execute(context)
        strip = self.line(context)
        heard = " ".join(word.text for word in dialogue_strips.analysis_of(strip).words)
        self.text = stored.DIALOGUE.load(strip).get("text") or heard
        return window_manager(context).invoke_props_dialog(self, width=520)

    def job(self, context: Context) -> Job[str]:
        from ....audio.analysis import analyse_lines
        from ....formats.speech_files import RecordingOptions
        from ...bake import baking
        from ...common import compat
        from ...shot import dialogue_strips, line_markers
        from ...shot.script_context import read_context

        scene, character, strip = scene_of(context), character_in(context), self.line(context)
        if not self.text.strip():
            raise MienError("type the line's words")
        voice, is_spoken = (
            speech_settings(character.face).as_voice(),
            stored.DIALOGUE.load(strip).get("is_spoken"),
        )
        if is_spoken:
            line = yield from in_thread(partial(read_context().speak, self.text, voice))
        else:
            is_song = stored.DIALOGUE.load(strip).get("is_music")
            options = RecordingOptions(self.text, heard_as="song" if is_song else "speech")
            line = dialogue_strips.line_of(strip, options, read_context(), self.warn)
        analysed = yield from scale_progress(
            analyse_lines([line], voice.language, self.warn), 0, 0.99
        )
        yield 1.0
        if (shown := line_markers.showing(scene)) and shown[0] == strip.name:
            line_markers.hide(scene)
        frame = round(compat.strip_frames(strip)[0])
        if is_spoken:
            dialogue_strips.remove(scene, strip)
        strip = dialogue_strips.add(
            scene, character.face, analysed.get(line, line), frame, None if is_spoken else strip
        )
        scene.frame_end = max(scene.frame_end, math.ceil(compat.strip_frames(strip)[2]))
        return finish(
            self.bake_job(scene, character, [], baking.BakeOptions("Shot", keep_script=True))
        )


CLASSES = (MIEN_OT_show_line, MIEN_OT_retype_line)
