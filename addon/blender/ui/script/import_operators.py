"""Baking a file onto the character: a script, a FAP stream, a capture, timings or a sound."""

from typing import TYPE_CHECKING

from bpy.props import BoolProperty, EnumProperty, FloatProperty, StringProperty
from bpy.types import Context, Event
from bpy_extras.io_utils import ImportHelper

from ....formats import suffixes
from ....jobs import Job
from ..baking import BakeOperator, BakeProperties
from ..base import Status, character_in, path_from
from ..speech_properties import HEARD_AS_ITEMS

if TYPE_CHECKING:
    from ....formats import readers


def _filter(*kinds: str) -> object:
    return StringProperty(default=";".join(f"*{suffix}" for suffix in kinds), options={"HIDDEN"})


class Importing(BakeOperator, BakeProperties, ImportHelper):
    filepath: StringProperty(subtype="FILE_PATH", options={"SKIP_SAVE", "HIDDEN"})

    def invoke(self, context: Context, event: Event) -> Status:
        self.interactive = True
        # A dropped file comes with its path set.
        return self.execute(context) if self.filepath else ImportHelper.invoke(self, context, event)

    def reading(self, language: str) -> "readers.ReadOptions":
        from ....formats import readers, speech_files

        return readers.ReadOptions(speech_files.RecordingOptions(language=language))

    def job(self, context: Context) -> Job[str]:
        from ....formats import readers
        from ....model.timeline import LIVELY
        from ...animation import script_context

        path, character = path_from(self.filepath, "a file"), character_in(context)
        around = script_context.read_context(character.face)
        timelines = [readers.read(path, around, self.reading(around.voice.language))]
        timelines += [LIVELY] * getattr(self.properties, "use_idle", False)
        return self.baking(
            context.scene, character, timelines, self.bake_options(context.scene, path.name)
        )


class MIEN_OT_import_fml(Importing):
    """Bake an FML or EVA script onto the character as keyframes"""

    bl_idname = "mien.import_fml"
    bl_label = "Import Script"

    filter_glob: _filter(*suffixes.SCRIPTS)


class MIEN_OT_import_motion(Importing):
    """Bake an MPEG-4 .fap stream, or a CSV from Live Link Face, OpenFace or Mien"""

    bl_idname = "mien.import_motion"
    bl_label = "Import Motion"

    filter_glob: _filter(*suffixes.MOTION)
    neutral: EnumProperty(
        name="Neutral",
        description="Take off the performer's own resting face and head",
        items=(
            ("NONE", "As Recorded", "Take nothing off"),
            ("AUTO", "Automatic", "Judge it from the whole take"),
            ("TIME", "At a Time", "The face at the time below"),
        ),
    )
    neutral_time: FloatProperty(name="Time", description="Seconds into the take", min=0)
    gain: FloatProperty(
        name="Gain", description="Scales every shape but blinks", min=0, max=5, default=1
    )
    smoothing: FloatProperty(
        name="Smoothing", description="Seconds; blinks stay sharp", min=0, max=1, soft_max=0.3
    )
    use_idle: BoolProperty(name="Idle Life", description="Add Mien's blinks and glances to it")

    def reading(self, language: str) -> "readers.ReadOptions":
        from ....formats import readers
        from ....model.cleanup import Cleanup

        neutral = {"NONE": None, "AUTO": "auto", "TIME": self.neutral_time}[self.neutral]
        return readers.ReadOptions(cleanup=Cleanup(neutral, self.gain, self.smoothing))


class MIEN_OT_import_speech(Importing):
    """Bake a recording of speech or music, or timings from Praat or Rhubarb"""

    bl_idname = "mien.import_speech"
    bl_label = "Import Speech"

    filter_glob: _filter(*suffixes.AUDIO, *suffixes.TIMINGS, ".TextGrid")
    transcript: StringProperty(
        name="Transcript", description="The recording's words", options={"SKIP_SAVE"}
    )
    heard_as: EnumProperty(
        name="Hear As", description="What kind of sound it is", items=HEARD_AS_ITEMS
    )

    def reading(self, language: str) -> "readers.ReadOptions":
        from ....formats import readers, speech_files

        return readers.ReadOptions(
            speech_files.RecordingOptions(self.transcript, None, language, self.heard_as.lower())
        )


CLASSES = (MIEN_OT_import_fml, MIEN_OT_import_motion, MIEN_OT_import_speech)
