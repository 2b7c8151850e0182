"""What the sidebar stores of who a character is: its traits, cue profile and mood changes."""

from typing import Any

import bpy
from bpy.props import (
    BoolProperty,
    CollectionProperty,
    EnumProperty,
    FloatProperty,
    IntProperty,
    PointerProperty,
)
from bpy.types import Object, PropertyGroup, TimelineMarker

from ...model.emotions import EMOTIONS
from ...model.persona import CUE_SETTINGS, DEFAULT_OPTIONS, MAX_SEED, OPTIONS
from ..animation import emotion_markers
from .pose.preview import show_face
from .properties import number_property

# A file stores an item's number, which is its place in the table.
EMOTION_ITEMS = sorted((name, name.title(), "", index) for index, name in enumerate(EMOTIONS))
_TIMING_ITEMS = (
    ("NEVER", "Never", "It does not happen by itself"),
    ("RANDOM", "Random", "At uneven times, which the seed decides"),
    ("PERIODIC", "Periodic", "At even intervals"),
)
_TRAITS = {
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

    strength: number_property(
        "Strength", "Scales its motion", CUE_SETTINGS["strength"], update=show_face
    )
    duration: number_property("Duration", "Seconds", CUE_SETTINGS["duration"], soft_max=6)
    frequency: number_property(
        "Frequency",
        "Times a minute, for a character whom it suits fully",
        CUE_SETTINGS["frequency"],
    )
    timing: EnumProperty(
        name="Timing", description="When it happens by itself", items=_TIMING_ITEMS, options=set()
    )
    marks: EnumProperty(
        name="In Speech",
        description="Which marks of speech may fire it",
        items=(
            ("NONE", "Not in Speech", "No mark fires it"),
            ("IMPULSE", "On Impulses", "Syllables that stand out"),
            ("EMPHASIS", "On Emphases", "The strongest syllables"),
            ("BOTH", "On Both", "Impulses and emphases"),
        ),
        options=set(),
    )


class MienMood(PropertyGroup):
    emotion: EnumProperty(
        name="Emotion", description="An emotion to change to", items=EMOTION_ITEMS, options=set()
    )
    likelihood: number_property(
        "Likelihood", "How often it is chosen, against the others", (0, 1), default=1
    )


class MienCharacter(PropertyGroup):
    idle: FloatProperty(
        name="Idle Life",
        description="How much it blinks, glances and shows its personality by itself",
        min=0,
        max=1,
        default=1,
        update=show_face,
    )
    use_link: BoolProperty(
        name="Link from OCEAN",
        description="Let the five traits set affiliation and dominance",
        default=True,
        options=set(),
        update=show_face,
    )
    affect_model: EnumProperty(
        name="Model",
        description="How the five traits and emotions set the mood",
        items=(
            ("DEFAULT", "Default", "A neurotic character is anxious"),
            ("PUBLISHED", "Published", "Arellano's equations as printed: a neurotic is relaxed"),
        ),
        options=set(),
        update=show_face,
    )
    mood_changes: EnumProperty(
        name="Mood Changes",
        description="Whether emotions arise by themselves",
        items=_TIMING_ITEMS,
        options=set(),
    )
    mood_interval: number_property(
        "Interval",
        "Seconds between mood changes",
        OPTIONS["mood_interval"],
        default=DEFAULT_OPTIONS["mood_interval"],
        soft_max=60,
    )
    impulse_threshold: number_property(
        "Impulse",
        "The energy at which a syllable brings a small movement",
        OPTIONS["impulse_threshold"],
        default=DEFAULT_OPTIONS["impulse_threshold"],
    )
    emphasis_threshold: number_property(
        "Emphasis",
        "The energy at which a syllable brings a nod or the brows",
        OPTIONS["emphasis_threshold"],
        default=DEFAULT_OPTIONS["emphasis_threshold"],
    )
    moods: CollectionProperty(type=MienMood, description="The emotions that it changes to")
    cues: CollectionProperty(type=MienCue, description="The cues that it does its own way")
    seed: IntProperty(
        name="Seed",
        description="Another seed gives another take",
        min=0,
        max=MAX_SEED,
        options=set(),
    )
    gaze_target: PointerProperty(
        name="Look At",
        description="An object for the eyes and head to follow",
        type=Object,
        update=show_face,
    )
    use_nla: BoolProperty(
        name="NLA Strip",
        description="Bake to a strip, so that your own keys add to it and survive the next bake",
        options=set(),
    )
    marker_index: IntProperty(name="Emotion", description="The chosen row", options=set())


MienCharacter.__annotations__ |= {
    name: FloatProperty(name=title, description=about, min=-1, max=1, update=show_face)
    for name, (title, about) in _TRAITS.items()
}


def _marker_field(field: str, read: Any, write: Any) -> dict[str, Any]:
    """A marker has only its name to keep anything in."""

    def get(marker: TimelineMarker) -> Any:
        entry = emotion_markers.entry_of(marker)
        return read(getattr(entry, field)) if entry else 0

    def set_(marker: TimelineMarker, value: Any) -> None:
        if entry := emotion_markers.entry_of(marker):
            marker.name = entry._replace(**{field: write(value)}).label
            for area in getattr(bpy.context.screen, "areas", ()):
                area.tag_redraw()

    return {"get": get, "set": set_, "options": set()}


def attach() -> None:
    Object.mien_character = PointerProperty(type=MienCharacter)
    names = list(EMOTIONS)
    TimelineMarker.mien_emotion = EnumProperty(
        name="Emotion",
        description="What the character feels from this frame",
        items=EMOTION_ITEMS,
        **_marker_field("emotion", names.index, names.__getitem__),
    )
    TimelineMarker.mien_intensity = FloatProperty(
        name="Intensity",
        description="How strong the event is",
        min=0,
        max=1,
        **_marker_field("intensity", float, float),
    )


def detach() -> None:
    del Object.mien_character
    del TimelineMarker.mien_emotion, TimelineMarker.mien_intensity


CLASSES = (MienCue, MienMood, MienCharacter)
