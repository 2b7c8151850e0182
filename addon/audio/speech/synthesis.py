"""Speaks text, giving a line with its sound and its phones."""

from functools import cache

from ...model.sound import AudioAnalysis, Line, Voice, VoiceChanges
from ...model.timeline import Script, line_timeline
from .. import acoustics
from . import espeak, loudness


def synthesize_line(text: str, voice: Voice) -> Line:
    audio, phones = espeak.speak(text, voice)
    analysis = AudioAnalysis(loudness.with_loudness(phones, acoustics.voice_levels(audio)))
    return Line(audio.seconds, analysis=analysis, audio=audio, transcript=" ".join(text.split()))


def text_script(text: str, changes: VoiceChanges) -> Script:
    """Make a script that says the text in the voice of whoever performs it, with `changes`."""
    espeak.check(text, Voice().changed(changes))
    spoken = cache(lambda voice: line_timeline(synthesize_line(text, voice)))
    return Script(lambda inputs, voice: spoken(voice.changed(changes)))
