"""What the sidebar stores of a character's voice, and of the line being added."""

from typing import Any

from bpy.props import EnumProperty, IntProperty, PointerProperty, StringProperty
from bpy.types import Context, Object, PropertyGroup

from ...errors import MienError
from ...model.sound import VOICE_LIMITS, Voice

HEARD_AS_ITEMS = (
    ("AUTO", "Speech or Music", "Tell which by listening"),
    ("SPEECH", "Speech", "The mouth follows the words"),
    ("MUSIC", "Music", "The mood follows the piece, and the head its beat"),
)


def _choices(listing: str) -> Any:
    def search(settings: Any, context: Context, typed: str) -> list[str]:
        from ...audio.speech import espeak

        try:
            return getattr(espeak, listing)()
        except MienError:
            return []

    return search


def _strips(settings: Any, context: Context, typed: str) -> list[str]:
    from ..animation.audio import sound_strips

    return [
        strip.name
        for strip in sound_strips.all_in(context.scene)
        if not sound_strips.is_from_script(strip)
    ]


def _voice_setting(name: str, description: str) -> Any:
    low, high, usual = map(int, (*VOICE_LIMITS[name], getattr(Voice, name)))
    return IntProperty(
        name=name.title(), description=description, min=low, max=high, default=usual, options=set()
    )


class MienSpeech(PropertyGroup):
    source: EnumProperty(
        name="Source",
        description="Where the line comes from",
        items=(
            ("TEXT", "Text", "Typed, and spoken by eSpeak NG"),
            ("FILE", "File", "A recording of speech or music"),
            ("STRIP", "Strip", "A sound that is in the sequencer already"),
        ),
        options=set(),
    )
    text: StringProperty(name="Text", description="What to say")
    filepath: StringProperty(name="Recording", description="Any sound file", subtype="FILE_PATH")
    strip: StringProperty(name="Strip", description="A sound strip", search=_strips)
    transcript: StringProperty(
        name="Transcript", description="Optional: the words, which make it far more exact"
    )
    words_file: StringProperty(
        name="Words File",
        description="Optional: the transcript as a text file, or timings from Praat or Rhubarb",
        subtype="FILE_PATH",
    )
    heard_as: EnumProperty(
        name="Hear As", description="What kind of sound it is", items=HEARD_AS_ITEMS, options=set()
    )
    language: StringProperty(
        name="Language",
        description="Of the text or the recording",
        default=Voice.language,
        search=_choices("languages"),
    )
    voice: StringProperty(
        name="Voice",
        description="One of eSpeak NG's, such as f3 or m3",
        default=Voice.variant,
        search=_choices("variants"),
    )
    rate: _voice_setting("rate", "Words a minute")
    pitch: _voice_setting("pitch", "From low to high")


def attach() -> None:
    Object.mien_speech = PointerProperty(type=MienSpeech)


def detach() -> None:
    del Object.mien_speech


CLASSES = (MienSpeech,)
