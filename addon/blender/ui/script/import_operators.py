"""Baking a file onto the character: a script, a FAP stream, a capture, timings or a sound."""

from dataclasses import replace
from functools import partial
from typing import Any

from bpy.types import Context, Event, Scene

from ....errors import MienError, quoted
from ....formats import suffixes
from ....jobs import Job, in_thread
from ...common.access import current_scene, scene_of
from ...common.props import BoolProperty, EnumProperty, FloatProperty, StringProperty
from ...settings import slider_settings
from ...settings.speech import HEARD_AS_ITEMS
from .. import lazy
from ..baking import ScriptBakeOperator
from ..base import ImportHelper, Status, character_in, file_filter, path_from
from ..widgets import character_or_none

_REGIONS = ("BROWS", "LIDS", "MOUTH", "HEAD", "GAZE")


class ImportOperator(ScriptBakeOperator, ImportHelper):
    filepath: str = StringProperty(subtype="FILE_PATH", hidden=True, skip_save=True)

    def invoke(self, context: Context, event: Event) -> Status:
        self.interactive = True
        character = character_or_none(context)
        if character and not self.properties.is_property_set("use_constraints"):
            self.use_constraints = slider_settings(character.face).use_constraints
        # A dropped file comes with its path set.
        return self.execute(context) if self.filepath else ImportHelper.invoke(self, context, event)

    def read_options(self) -> "lazy.readers.ReadOptions":
        return lazy.readers.ReadOptions()

    def job(self, context: Context) -> Job[str]:
        path, character = path_from(self.filepath, "a file"), character_in(context)
        read = partial(lazy.readers.read, path, lazy.read_context(), self.read_options())
        scripts = [(yield from in_thread(read))]
        scripts += [lazy.IDLE_LIFE] * getattr(self.properties, "use_idle", False)
        options = self.bake_options(scene_of(context), path.name)
        return (yield from self.bake_job(scene_of(context), character, scripts, options))


class MIEN_OT_import_fml(ImportOperator):
    """Bake an FML or EVA script onto the character as keyframes"""

    bl_idname = "mien.import_fml"
    bl_label = "Import Script"

    filter_glob: str = file_filter(*suffixes.SCRIPTS)


class MotionOperator(ImportOperator):
    neutral: str = EnumProperty(
        "Neutral",
        "Take off the performer's own resting face and head",
        items=(
            ("NONE", "As Recorded", "Take nothing off"),
            ("AUTO", "Automatic", "Judge it from the whole take"),
            ("TIME", "At a Time", "The face at the time below"),
        ),
    )
    neutral_time: float = FloatProperty("Time", "Seconds into the take", min=0)
    gain: float = FloatProperty("Gain", "Scales every shape but blinks", min=0, max=5, default=1)
    smoothing: float = FloatProperty(
        "Smoothing", "Seconds; blinks stay sharp", min=0, max=1, soft_max=0.3
    )
    use_idle: bool = BoolProperty("Idle Life", "Add Mien's blinks and glances to it")

    def read_options(self) -> "lazy.readers.ReadOptions":
        neutral = {"NONE": None, "AUTO": "auto", "TIME": self.neutral_time}[self.neutral]
        return lazy.readers.ReadOptions(cleanup=lazy.Cleanup(neutral, self.gain, self.smoothing))


class MIEN_OT_import_motion(MotionOperator):
    """Bake an MPEG-4 .fap stream, or a take from Live Link Face, OpenFace or another tracker"""

    bl_idname = "mien.import_motion"
    bl_label = "Import Motion"

    filter_glob: str = file_filter(*suffixes.MOTION)


class MIEN_OT_import_video(MotionOperator):
    """Bake the performance of the face in a video, with its sound"""

    bl_idname = "mien.import_video"
    bl_label = "Import Video"

    filter_glob: str = file_filter(*suffixes.VIDEO)
    regions: set[str] = EnumProperty(
        "Take",
        "What the video moves. Without the mouth, its sound moves the lips",
        items=[(name, name.title(), "") for name in _REGIONS],
        default=set(_REGIONS),
        enum_flag=True,
    )

    strip: str = StringProperty(
        "Strip",
        "A movie strip to take in place of a file, from where it starts",
        hidden=True,
        skip_save=True,
    )

    def invoke(self, context: Context, event: Event) -> Status:
        if self.strip:
            self.filepath = self._movie(scene_of(context)).filepath
        return super().invoke(context, event)

    def job(self, context: Context) -> Job[str]:
        if self.strip:
            self.filepath = self._movie(scene_of(context)).filepath
        return super().job(context)

    def bake_options(self, scene: Scene, script_name: str) -> "lazy.BakeOptions":
        options = super().bake_options(scene, script_name)
        if not self.strip:
            return options
        start = round(lazy.compat.strip_frames(self._movie(scene))[0])
        return replace(options, performance=replace(options.performance, start=start))

    def _movie(self, scene: Scene) -> Any:
        strip = lazy.compat.all_strips_of(scene).get(self.strip) if scene.sequence_editor else None
        if strip is None or strip.type != "MOVIE":
            raise MienError(f"there is no movie strip named {quoted(self.strip)}")
        if lazy.compat.retiming_frames(strip) or strip.use_reverse_frames:
            raise MienError(f"the strip '{strip.name}' is retimed or reversed; capture it as shot")
        return strip

    def read_options(self) -> "lazy.readers.ReadOptions":
        options = replace(super().read_options(), captured=tuple(map(str.lower, self.regions)))
        if not self.strip:
            return options
        sound = lazy.sound_strips.of_movie(scene := current_scene(), self._movie(scene))
        return replace(options, strip=lazy.MovieStrip(sound.name if sound else ""))


class MIEN_OT_import_speech(ImportOperator):
    """Bake a recording of speech or music, or timings from Praat or Rhubarb"""

    bl_idname = "mien.import_speech"
    bl_label = "Import Speech"

    filter_glob: str = file_filter(*suffixes.AUDIO, *suffixes.TIMINGS, ".TextGrid")
    transcript: str = StringProperty("Transcript", "The recording's words", skip_save=True)
    heard_as: str = EnumProperty("Hear As", "What kind of sound it is", items=HEARD_AS_ITEMS)

    def read_options(self) -> "lazy.readers.ReadOptions":
        return lazy.readers.ReadOptions(
            lazy.speech_files.RecordingOptions(self.transcript, None, None, self.heard_as.lower())
        )


CLASSES = (MIEN_OT_import_fml, MIEN_OT_import_motion, MIEN_OT_import_video, MIEN_OT_import_speech)
