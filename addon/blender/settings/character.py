"""What the sidebar stores of who a character is: its traits, cue profile and mood changes."""

from typing import TYPE_CHECKING

from bpy.types import Object, PropertyGroup

from ...model.cues import CUES
from ...model.emotions import EMOTIONS
from ...model.persona import (
    CUE_SETTINGS,
    DEFAULT_OPTIONS,
    DEFAULT_TRAITS,
    MAX_SEED,
    OPTIONS,
    TRAITS,
    Persona,
)
from ..common.props import (
    BoolProperty,
    CollectionProperty,
    EnumProperty,
    FloatProperty,
    IntProperty,
    PointerProperty,
    add_properties,
)
from .base import Settings, number_property
from .enum_numbers import emotion_number

if TYPE_CHECKING:
    from bpy.types import bpy_prop_collection_idprop

EMOTION_ITEMS = [(name, name.title(), "", emotion_number(name)) for name in sorted(EMOTIONS)]
_TIMING_ITEMS = (
    ("NEVER", "Never", "It does not happen by itself"),
    ("RANDOM", "Random", "At uneven times, which the seed decides"),
    ("PERIODIC", "Periodic", "At even intervals"),
)
_NUMBER_OPTIONS = ("mood_interval", "impulse_threshold", "emphasis_threshold")
_DIGITS = 4  # Rounding hides the error of Blender's 32-bit floats in a saved preset.
_TRAITS = {
    "idle": ("Idle Life", "How much it blinks, glances and shows its personality by itself"),
    "speech_motion": ("Speech Motion", "How much the head, brows and eyes move with the voice"),
    "heard_emotion": ("Heard Emotion", "How strongly it shows the emotion in a recording"),
    "articulation": ("Articulation", "From mumbled to over-pronounced"),
    "openness": ("Openness", "From conventional to curious"),
    "conscientiousness": ("Conscientiousness", "From careless to disciplined"),
    "extraversion": ("Extraversion", "From reserved to outgoing"),
    "agreeableness": ("Agreeableness", "From harsh to kind"),
    "neuroticism": ("Neuroticism", "From calm to anxious"),
    "valence": ("Pleasure", "Moves the mood from where OCEAN puts it, towards unhappy or happy"),
    "arousal": ("Arousal", "Moves the mood from where OCEAN puts it, towards sleepy or excited"),
    "mood_dominance": ("Dominance", "Moves the mood towards helpless or in control"),
    "affiliation": ("Affiliation", "From cold to warm, added to what the link from OCEAN gives"),
    "dominance": (
        "Dominance",
        "From submissive to assured, added to what the link from OCEAN gives",
    ),
}


class MienCue(PropertyGroup):
    """A cue that this character performs in its own way. Its `name` is the cue's."""

    strength: float = number_property("Strength", "Scales its motion", CUE_SETTINGS["strength"])
    duration: float = number_property("Duration", "Seconds", CUE_SETTINGS["duration"], soft_max=6)
    frequency: float = number_property(
        "Frequency",
        "Times a minute, for a character whom it suits fully",
        CUE_SETTINGS["frequency"],
    )
    timing: str = EnumProperty("Timing", "When it happens by itself", items=_TIMING_ITEMS)
    marks: str = EnumProperty(
        "In Speech",
        "Which marks of speech may fire it",
        items=(
            ("NONE", "Not in Speech", "No mark fires it"),
            ("IMPULSE", "On Impulses", "Syllables that stand out"),
            ("EMPHASIS", "On Emphases", "The strongest syllables"),
            ("BOTH", "On Both", "Impulses and emphases"),
        ),
    )


class MienMood(PropertyGroup):
    emotion: str = EnumProperty("Emotion", "An emotion to change to", items=EMOTION_ITEMS)
    likelihood: float = number_property(
        "Likelihood", "How often it is chosen, against the others", (0, 1), default=1
    )


class MienCharacter(Settings):
    use_link: bool = BoolProperty(
        "Link from OCEAN", "Let the five traits set affiliation and dominance", default=True
    )
    affect_model: str = EnumProperty(
        "Model",
        "How the five traits and emotions set the mood",
        items=(
            ("DEFAULT", "Default", "A neurotic character is anxious"),
            ("PUBLISHED", "Published", "Arellano's equations as printed: a neurotic is relaxed"),
        ),
    )
    mood_changes: str = EnumProperty(
        "Mood Changes", "Whether emotions arise by themselves", items=_TIMING_ITEMS
    )
    mood_interval: float = number_property(
        "Interval",
        "Seconds between mood changes",
        OPTIONS["mood_interval"],
        default=DEFAULT_OPTIONS["mood_interval"],
        soft_max=60,
    )
    impulse_threshold: float = number_property(
        "Impulse",
        "The energy at which a syllable brings a small movement",
        OPTIONS["impulse_threshold"],
        default=DEFAULT_OPTIONS["impulse_threshold"],
    )
    emphasis_threshold: float = number_property(
        "Emphasis",
        "The energy at which a syllable brings a nod or the brows",
        OPTIONS["emphasis_threshold"],
        default=DEFAULT_OPTIONS["emphasis_threshold"],
    )
    moods: "bpy_prop_collection_idprop[MienMood]" = CollectionProperty(
        type=MienMood, description="The emotions that it changes to"
    )
    cues: "bpy_prop_collection_idprop[MienCue]" = CollectionProperty(
        type=MienCue, description="The cues that it does its own way"
    )
    seed: int = IntProperty("Seed", "Another seed gives another take", min=0, max=MAX_SEED)
    gaze_target: Object | None = PointerProperty(
        "Look At", "An object to follow, or another character to look in the eyes", type=Object
    )
    use_eyes_only: bool = BoolProperty("Eyes Only", "Look at it without turning the head")
    marker_index: int = IntProperty("Emotion", "The chosen row")

    def as_persona(self) -> Persona:
        def rounded(group: PropertyGroup, *names: str) -> dict[str, float]:
            return {name: round(getattr(group, name), _DIGITS) for name in names}

        options = {
            "affect_model": self.affect_model.lower(),
            "link": "on" if self.use_link else "off",
            "mood_changes": self.mood_changes.lower(),
            **rounded(self, *_NUMBER_OPTIONS),
        }
        cues = {
            cue.name: {
                **rounded(cue, "strength", "duration", "frequency"),
                "timing": cue.timing.lower(),
                "marks": cue.marks.lower(),
            }
            for cue in self.cues
            if cue.name in CUES
        }
        moods = {mood.emotion: round(mood.likelihood, _DIGITS) for mood in self.moods}
        return Persona(rounded(self, *DEFAULT_TRAITS), options, cues, moods)

    def set_persona(self, persona: Persona) -> None:
        for name, value in (DEFAULT_TRAITS | persona.traits).items():
            setattr(self, name, value)
        self.affect_model = persona.option("affect_model").upper()
        self.mood_changes = persona.option("mood_changes").upper()
        for name in _NUMBER_OPTIONS:
            setattr(self, name, persona.option(name))
        self.cues.clear()
        for name in persona.cues:
            self.add_cue(name, persona)
        self.moods.clear()
        for emotion, likelihood in persona.moods.items():
            if likelihood:
                mood = self.moods.add()
                mood.emotion, mood.likelihood = emotion, likelihood
        self.use_link = persona.option("link") == "on"

    def add_cue(self, name: str, persona: Persona) -> None:
        row, cue = self.cues.add(), persona.cue(name)
        row.name, row.timing, row.marks = name, cue.timing.upper(), cue.marks.upper()
        row.strength, row.duration, row.frequency = cue.strength, cue.duration, cue.frequency


add_properties(
    MienCharacter,
    {
        name: FloatProperty(
            title, about, min=low, max=high, default=DEFAULT_TRAITS[name], animatable=True
        )
        for name, (title, about) in _TRAITS.items()
        for low, high in [TRAITS[name]]
    },
)
