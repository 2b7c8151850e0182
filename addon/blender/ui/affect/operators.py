"""The emotion list, keying traits, and the rows of a character's profile."""

from bpy.types import Context

from ....errors import MienError
from ....model.cues import CUES
from ....model.markers import MAX_FRAMES, Emotion, Look
from ....model.persona import OCEAN, PAD, WIGGINS, Persona
from ...common.access import scene_of
from ...common.props import EnumProperty, FloatProperty, IntProperty
from ...settings import character_settings
from ...settings.character import EMOTION_ITEMS
from .. import lazy
from ..base import CharacterOperator, character_in
from ..pose import preview

TRAIT_GROUPS = {"OCEAN": OCEAN, "PAD": PAD, "WIGGINS": WIGGINS}


class MIEN_OT_add_emotion(CharacterOperator):
    """Raise an emotion on the current frame. It shows as a marker that you can move"""

    bl_idname = "mien.add_emotion"
    bl_label = "Add Emotion"
    bl_property = "emotion"

    emotion: str = EnumProperty("Emotion", "What is felt", items=EMOTION_ITEMS, default="joy")
    intensity: float = FloatProperty(
        "Intensity", "How strong the event is", min=0, max=1, default=0.8
    )

    hold: int = IntProperty(
        "Hold", "Frames at full strength; 0 leaves it to the personality", min=0, max=MAX_FRAMES
    )

    def run(self, context: Context) -> None:
        scene, character = scene_of(context), character_in(context)
        entry = Emotion(self.emotion, self.intensity, hold=self.hold or None)
        lazy.markers.add_emotion(scene, character, entry, scene.frame_current)
        character_settings(character.face).marker_index = len(scene.timeline_markers) - 1


class MIEN_OT_remove_emotion(CharacterOperator):
    """Remove the chosen emotion and its marker"""

    bl_idname = "mien.remove_emotion"
    bl_label = "Remove Emotion"

    def run(self, context: Context) -> None:
        face, markers = character_in(context).face, scene_of(context).timeline_markers
        settings = character_settings(face)
        listed = [*lazy.markers.listed(scene_of(context), face, Emotion)]
        chosen = [marker for index, marker in enumerate(markers) if index == settings.marker_index]
        if not chosen or chosen[0] not in listed:
            raise MienError("choose an emotion in the list")
        markers.remove(chosen[0])
        listed = [*lazy.markers.listed(scene_of(context), face, Emotion)]
        settings.marker_index = list(markers).index(listed[-1]) if listed else 0


class MIEN_OT_select_markers(CharacterOperator):
    """Select this character's emotions and looks on the timeline, and no other markers"""

    bl_idname = "mien.select_markers"
    bl_label = "Select Its Markers"

    def run(self, context: Context) -> None:
        scene, face = scene_of(context), character_in(context).face
        listed = {
            *lazy.markers.listed(scene, face, Emotion),
            *lazy.markers.listed(scene, face, Look),
        }
        for marker in scene.timeline_markers:
            marker.select = marker in listed


class MIEN_OT_key_look(CharacterOperator):
    """Key Look At on the current frame, as a marker that you can move. Bake to see it play"""

    bl_idname = "mien.key_look"
    bl_label = "Key Look At"

    def run(self, context: Context) -> None:
        scene, character = scene_of(context), character_in(context)
        target = character_settings(character.face).gaze_target
        lazy.markers.add_look(scene, character, target, scene.frame_current)


class MIEN_OT_key_traits(CharacterOperator):
    """Keyframe these controls on the current frame. Bake to see them play"""

    bl_idname = "mien.key_traits"
    bl_label = "Key Traits"

    group: str = EnumProperty(
        "Traits", "Which controls", items=[(name, name, "") for name in TRAIT_GROUPS]
    )

    def run(self, context: Context) -> None:
        for name in TRAIT_GROUPS[self.group]:
            character_in(context).face.keyframe_insert(
                f"{character_settings.name}.{name}", group="Mien"
            )


class MIEN_OT_add_cue(CharacterOperator):
    """Give a cue its own strength, duration, frequency or timing in this character"""

    bl_idname = "mien.add_cue"
    bl_label = "Change a Cue"

    cue: str = EnumProperty(
        "Cue",
        "Which one",
        items=[
            (
                name,
                name.replace("-", " ").title(),
                "Affiliation {:g}, dominance {:g}".format(*cue.scores),
            )
            for name, cue in CUES.items()
        ],
    )

    def run(self, context: Context) -> None:
        face = character_in(context).face
        if self.cue not in character_settings(face).cues:
            character_settings(face).add_cue(self.cue, Persona())


class MIEN_OT_add_mood(CharacterOperator):
    """Add an emotion for the mood to change to. With none, they are those near its own mood"""

    bl_idname = "mien.add_mood"
    bl_label = "Add Emotion"

    def run(self, context: Context) -> None:
        character_settings(character_in(context).face).moods.add()


class MIEN_OT_remove_profile_row(CharacterOperator):
    """Remove this from the character's profile"""

    bl_idname = "mien.remove_profile_row"
    bl_label = "Remove"
    bl_options = {"UNDO", "INTERNAL"}

    rows: str = EnumProperty(items=(("cues", "Cues", ""), ("moods", "Moods", "")), hidden=True)
    index: int = IntProperty(min=0, hidden=True)

    def run(self, context: Context) -> None:
        character = character_in(context)
        getattr(character_settings(character.face), self.rows).remove(self.index)
        preview.show(character)


CLASSES = (
    MIEN_OT_add_emotion,
    MIEN_OT_remove_emotion,
    MIEN_OT_select_markers,
    MIEN_OT_key_look,
    MIEN_OT_key_traits,
    MIEN_OT_add_cue,
    MIEN_OT_add_mood,
    MIEN_OT_remove_profile_row,
)
