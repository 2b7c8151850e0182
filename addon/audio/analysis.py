"""Analyses the recordings that a performance plays, as speech or as music."""

from collections import OrderedDict
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from ..errors import MienError, Warn, located
from ..jobs import Job, scale_progress
from ..maths import Floats
from ..model.phones import Phone
from ..model.sound import Audio, AudioAnalysis, Line
from . import acoustics, music
from .acoustics import STEPS
from .speech import espeak, loudness, pronunciation, recognition, singing, spectrum, sphinx, whisper

_CACHE_SIZE, _LOUD_DECIBELS = 32, 8.0
_WHISPER_SHARE = 0.7
# Each analysis is kept with its warnings, so that baking again does not repeat the work.
_cache: OrderedDict[tuple, tuple[AudioAnalysis, list[str]]] = OrderedDict()


def analyse_lines(lines: Iterable[Line], language: str, warn: Warn) -> Job[dict[Line, Line]]:
    """Analyse the recordings among `lines`, and return each with its analysed copy.

    A line that names no language of its own is heard in `language`.
    """
    lines = list(dict.fromkeys(lines))
    for message in dict.fromkeys(message for line in lines for message in line.warnings):
        warn(message)
    waiting = {line: line.audio for line in lines if line.analysis is None and line.audio}
    total, done = sum(audio.seconds for audio in waiting.values()), 0.0
    analysed = {}
    for line, audio in waiting.items():
        own_language = line.language or language
        settings = line.transcript, own_language, line.heard_as, line.timed_phones
        key = audio.checksum, audio.seconds, *settings, line.language, whisper.fetched_model()
        if key not in _cache:
            messages: list[str] = []
            job = _analyse(line, audio, own_language, messages.append)
            analysis = yield from scale_progress(job, done / total, audio.seconds / total)
            _cache[key] = analysis, messages
        _cache.move_to_end(key)
        analysis, messages = _cache[key]
        analysed[line] = replace(line, analysis=analysis)
        for message in messages:
            warn(located(message, line.source))
        done += audio.seconds
    while len(_cache) > max(_CACHE_SIZE, len(waiting)):
        _cache.popitem(last=False)
    return analysed


def clear_cache() -> None:
    _cache.clear()


def _analyse(line: Line, audio: Audio, language: str, warn: Warn) -> Job[AudioAnalysis]:
    yield 0.0
    level = acoustics.levels(audio)
    if level.max() < acoustics.SILENT_DECIBELS:
        raise MienError("this recording is silent", line.source)
    if line.timed_phones:
        return AudioAnalysis(
            loudness.with_loudness(list(line.timed_phones), acoustics.voice_levels(audio))
        )
    if line.heard_as == "music":
        return music.analyse(audio, level)
    if line.heard_as == "auto" and not line.transcript and music.is_music(audio, level):
        warn("this sounds like music, so the face follows its mood; it can be heard as speech")
        return music.analyse(audio, level)
    voice = acoustics.voice_levels(audio)
    heard = yield from _speech(line, audio, voice, language, warn)
    phones = heard.phones
    if not phones or not line.transcript:
        phones = _fill_gaps(phones, spectrum.guess_phones(audio, voice), voice)
    under = music.analyse(audio, level) if line.heard_as == "song" else AudioAnalysis()
    phones = loudness.with_loudness(singing.sustained(phones, voice), voice)
    return replace(under, phones=phones, words=heard.words)


def _speech(
    line: Line, audio: Audio, level: Floats, language: str, warn: Warn
) -> Job[AudioAnalysis]:
    """Return what the aligner finds, with Whisper's words if there is no transcript."""
    transcript, start, alone = line.transcript, 0.0, "the mouth follows the sound alone"
    if not sphinx.is_installed():
        warn(f"this zip of Mien has no PocketSphinx, so {alone}")
        return AudioAnalysis()
    if not transcript and (model := whisper.fetched_model()):
        start = _WHISPER_SHARE
        transcript, language = yield from scale_progress(
            whisper.hear(model, audio, level, line.language), 0, start
        )
    if not (is_english := pronunciation.family(language) == "en"):
        try:
            espeak.require_language(language)
        except MienError as error:
            warn(f"{alone}: {error.cause}")
            return AudioAnalysis()
    for message in pronunciation.script_warnings(line.transcript, language):
        warn(message)
    # Whisper's slips are not the user's to hear about.
    job = recognition.recognise(
        audio, level, transcript, language, warn if line.transcript else lambda _: None
    )
    heard = yield from scale_progress(job, start, 1 - start)
    if not heard.phones and (transcript or is_english):
        warn(f"no words were recognised, so {alone}")
    return heard


def _fill_gaps(phones: list[Phone], guesses: list[Phone], level: Floats) -> list[Phone]:
    """Add guessed phones where a loud sound is no word, so that the mouth moves for a laugh."""
    if not phones:
        return guesses
    is_unheard = acoustics.smoothed(level, 0.1) > np.percentile(level, 95) - _LOUD_DECIBELS
    for phone in phones:
        is_unheard[max(int(phone.start * STEPS) - 5, 0) : int(phone.end * STEPS) + 5] = False
    extra = [
        guess
        for guess in guesses
        if is_unheard[int(guess.start * STEPS) : int(guess.end * STEPS) + 1].mean() > 0.7
    ]
    return sorted(phones + extra, key=lambda phone: phone.start)
