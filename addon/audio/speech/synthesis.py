"""Speaks text, giving a line with its sound and its phones."""

from ...model.sound import AudioAnalysis, Line, Voice
from .. import acoustics
from . import espeak, loudness


def synthesize_line(text: str, voice: Voice) -> Line:
    audio, phones = espeak.speak(text, voice)
    analysis = AudioAnalysis(loudness.with_loudness(phones, acoustics.voice_levels(audio)))
    return Line(audio.seconds, analysis=analysis, audio=audio, transcript=" ".join(text.split()))
