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
from .speech import espeak, loudness, recognition, spectrum, sphinx

_CACHE_SIZE, _LOUD_DECIBELS = 32, 8.0
# Each analysis is kept with its warnings, so that baking again does not repeat the work.
_cache: OrderedDict[tuple, tuple[AudioAnalysis, list[str]]] = OrderedDict()


def analyse_lines(lines: Iterable[Line], language: str, warn: Warn) -> Job[dict[Line, Line]]:
    """Analyse the recordings among `lines`, and return each with its analysed copy.

    A line that names no language of its own is heard in `language`.
    """
    waiting = {line: line.audio for line in lines if line.analysis is None and line.audio}
    total, done = sum(audio.seconds for audio in waiting.values()), 0.0
    analysed = {}
    for line, audio in waiting.items():
        own_language = line.language or language
        settings = line.transcript, own_language, line.heard_as, line.timed_phones
        key = audio.checksum, audio.seconds, *settings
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
    phones, level = [], acoustics.voice_levels(audio)
    if language.lower().replace("_", "-").partition("-")[0] != "en":
        try:
            espeak.require_language(language)
        except MienError as error:
            warn(f"the mouth follows the sound alone: {error.cause}")
        if line.transcript:
            warn("only English is aligned to a transcript, so the mouth follows the sound alone")
    elif not sphinx.is_installed():
        warn("this zip of Mien has no PocketSphinx, so the mouth follows the sound alone")
    elif not (phones := (yield from recognition.recognise(audio, level, line.transcript, warn))):
        warn("no words were recognised, so the mouth follows the sound alone")
    if not phones or not line.transcript:
        phones = _fill_gaps(phones, spectrum.guess_phones(audio, level), level)
    return AudioAnalysis(loudness.with_loudness(phones, level))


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
