"""Speaks text, giving a line with its sound, its phones and its words."""

from dataclasses import replace
from functools import cache
from typing import Protocol

import numpy as np

from ...model.phones import Phone
from ...model.sound import Audio, AudioAnalysis, Line, Voice, VoiceChanges, Word
from ...model.timeline import Script, line_timeline
from ...model.vocal_emotions import vocal_effort
from .. import acoustics, models
from . import espeak, kokoro, languages, loudness, manner, matching, piper, pitch, pronunciation


class Synthesizer(Protocol):
    def language_of(self, voice: Voice) -> str: ...

    def check(self, text: str, voice: Voice) -> None:
        """Refuse what `speak` is certain to refuse, without taking the time to speak."""

    def speak(self, text: str, voice: Voice) -> tuple[Audio, list[Phone]]: ...


def _synthesizer(voice: Voice) -> Synthesizer:
    if kokoro.is_kokoro_voice(voice):
        return kokoro
    return piper if piper.is_piper_voice(voice) else espeak


def is_neural(voice: Voice) -> bool:
    return _synthesizer(voice) is not espeak


def speakers(voice: Voice) -> list[str]:
    """Return the speakers of a neural voice that has several."""
    return (kokoro if kokoro.is_kokoro_voice(voice) else piper).speakers(voice)


def chosen(voice: Voice) -> Voice:
    """Turn `auto` into a fetched voice that can speak in its language, pitch and speaker."""
    if voice.variant.strip().lower() != Voice.variant or voice.pitch != Voice.pitch:
        return voice
    fitting = fitting_voices(voice.language, models.fetched(models.VOICE))
    named = (replace(voice, variant=model.name) for model in fitting)
    speaker = voice.speaker.strip()
    return next((own for own in named if not speaker or speaker in speakers(own)), voice)


def fitting_voices(language: str, among: list[models.Model]) -> list[models.Model]:
    """Return the voices that speak a language, those of its own region first."""
    family, region = languages.family(language), language.strip().lower().replace("-", "_")
    found = (model for model in among if languages.family(model.language or model.name) == family)
    return sorted(found, key=lambda model: not model.name.lower().startswith(region))


def check(text: str, voice: Voice) -> None:
    voice = chosen(voice)
    (engine := _synthesizer(voice)).check(text, voice)
    languages.require_readable(text, engine.language_of(voice))


def synthesize_line(text: str, voice: Voice) -> Line:
    check(text, voice := chosen(voice))
    language = (engine := _synthesizer(voice)).language_of(voice)
    spoken = engine.speak(languages.spelt_out(text, language), manner.paced(voice))
    audio, phones = manner.felt(*spoken, voice)
    loud = loudness.with_loudness(phones, acoustics.voice_levels(audio))
    effort = float(vocal_effort(np.array(voice.feeling)))
    loud = [phone._replace(force=phone.force * effort) for phone in loud]
    loud = pitch.with_pitch(loud, pitch.track(audio))
    return Line(
        audio.seconds,
        analysis=AudioAnalysis(loud, words=_words(text, language, phones)),
        audio=audio,
        transcript=" ".join(text.split()),
    )


def _words(text: str, language: str, phones: list[Phone]) -> list[Word]:
    """Find each word among the phones, which differ a little from those of the word alone."""
    words, ways = pronunciation.pronounced(text, language)
    expected = [name for word in words for name in ways[word][0].phones]
    pairs = matching.pairs(expected, [phone.name for phone in phones])
    ours, theirs = np.array([(-1, -1), *pairs, (len(expected), len(phones))]).T
    ends = np.cumsum([0, *(len(ways[word][0].phones) for word in words)])
    firsts, lasts = (
        np.interp(indices, ours, theirs).round().clip(0, len(phones) - 1).astype(int)
        for indices in (ends[:-1], ends[1:] - 1)
    )
    return [
        Word(word, phones[first].start, phones[last].end)
        for word, first, last in zip(words, firsts, lasts, strict=True)
    ]


def text_script(text: str, changes: VoiceChanges) -> Script:
    """Make a script that says the text in the voice of whoever performs it, with `changes`."""
    check(text, Voice().changed(changes))
    spoken = cache(lambda voice: line_timeline(synthesize_line(text, voice)))
    return Script(lambda inputs, voice: spoken(voice.changed(changes)))
