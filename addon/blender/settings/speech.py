"""What the sidebar stores of a character's voice, and of the line being added."""

from typing import Any

from ...model.sound import VOICE_LIMITS, Voice
from ..common.props import EnumProperty, IntProperty, StringProperty
from .base import Settings

HEARD_AS_ITEMS = (
    ("AUTO", "Speech or Music", "Tell which by listening"),
    ("SPEECH", "Speech", "The mouth follows the words"),
    ("MUSIC", "Music", "The mood follows the piece, and the head its beat"),
    ("SONG", "Song", "Both: the mouth follows the words, and the mood the piece"),
)


def _voice_setting(name: str, description: str) -> Any:
    low, high, default = map(int, (*VOICE_LIMITS[name], getattr(Voice, name)))
    return IntProperty(name.title(), description, min=low, max=high, default=default)


class MienSpeech(Settings):
    source: str = EnumProperty(
        "Source",
        "Where the line comes from",
        items=(
            ("TEXT", "Text", "Typed, and spoken in the character's voice"),
            ("FILE", "File", "A recording of speech or music"),
            ("STRIP", "Strip", "A sound that is in the sequencer already"),
        ),
    )
    text: str = StringProperty("Text", "What to say")
    filepath: str = StringProperty("Recording", "Any sound file", subtype="FILE_PATH")
    strip: str = StringProperty("Strip", "A sound strip")
    transcript: str = StringProperty(
        "Transcript", "Optional: the words, which make it far more exact"
    )
    words_file: str = StringProperty(
        "Words File",
        "Optional: the transcript as a text file, or timings from Praat or Rhubarb",
        subtype="FILE_PATH",
    )
    heard_as: str = EnumProperty("Hear As", "What kind of sound it is", items=HEARD_AS_ITEMS)
    language: str = StringProperty(
        "Language", "Of the text or the recording", default=Voice.language
    )
    voice: str = StringProperty(
        "Voice",
        "A neural voice's name or file, or a built-in one such as f3; auto takes a fetched one",
        default=Voice.variant,
    )
    speaker: str = StringProperty(
        "Speaker", "Which of a neural voice's speakers, if it has several"
    )
    rate: int = _voice_setting("rate", "Words a minute")
    pitch: int = _voice_setting("pitch", "From low to high")

    def as_voice(self) -> Voice:
        # If this module held on to bpy, the 4.2 wheel would crash as Python exits.
        from bpy.path import abspath

        variant = abspath(self.voice)  # A name that is no relative path stays as it is.
        return Voice(self.language, variant, self.rate, self.pitch, self.speaker)
