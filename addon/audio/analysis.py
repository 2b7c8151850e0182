"""Makes lines of text, and listens to the recordings that a timeline plays."""

import zlib
from collections.abc import Sequence

import numpy as np

from ..errors import MienError, Warn, located, quoted
from ..jobs import Job, scale_progress
from ..maths import Floats
from ..model.events import Inputs
from ..model.phones import Phone
from ..model.sound import Audio, AudioAnalysis, Line
from ..model.timeline import Timeline, with_inputs
from . import acoustics, music
from .acoustics import STEPS
from .speech import loudness, recognition, spectrum, sphinx

_CACHE_SIZE, _LOUD_DECIBELS = 32, 8.0
# So that baking a script again does not listen to it all again: what was heard, and its warnings.
_cache: dict[tuple, tuple[AudioAnalysis, list[str]]] = {}


def ready(scripts: Sequence[Timeline], inputs: Inputs, warn: Warn) -> Job[list[Timeline]]:
    """The scripts as they go with these events, with all their recordings heard."""
    scripts = [with_inputs(script, inputs) for script in scripts]
    heeded = {name for script in scripts for name in script.listens_to}
    for name in dict.fromkeys(item.name for item in (*inputs.events, *inputs.data)):
        if name.casefold() not in heeded:
            warn(f"no script listens to {quoted(name)}")
    for message in (message for script in scripts for message in script.unmet):
        warn(message)
    yield from analyse_lines(scripts, warn)
    return scripts


def analyse_lines(timelines: Sequence[Timeline], warn: Warn) -> Job[None]:
    """Give every line its hearing."""
    lines = {move.line: None for timeline in timelines for move in timeline.moves if move.line}
    waiting = [(line, line.audio) for line in lines if line.analysis is None and line.audio]
    total, done = sum(audio.seconds for _, audio in waiting), 0.0
    for line, audio in waiting:
        key = (
            zlib.crc32(audio.samples.data),
            audio.seconds,
            line.transcript,
            line.language,
            line.heard_as,
            line.timed,
        )
        if key not in _cache:
            messages: list[str] = []
            job = _analyse(line, audio, messages.append)
            analysis = yield from scale_progress(job, done / total, audio.seconds / total)
            _cache[key] = analysis, messages
        line.analysis, messages = _cache[key]
        for message in messages:
            warn(located(message, line.source))
        done += audio.seconds
    for key in list(_cache)[:-_CACHE_SIZE]:
        del _cache[key]


def clear_cache() -> None:
    _cache.clear()


def _analyse(line: Line, audio: Audio, warn: Warn) -> Job[AudioAnalysis]:
    yield 0.0
    level = acoustics.levels(audio)
    if level.max() < acoustics.SILENT_DECIBELS:
        raise MienError("this recording is silent", line.source)
    if line.timed:
        return AudioAnalysis(
            loudness.with_loudness(list(line.timed), acoustics.voice_levels(audio))
        )
    if line.heard_as == "music":
        return music.analyse(audio, level)
    if line.heard_as == "auto" and not line.transcript and music.is_music(audio, level):
        warn("this sounds like music, so the face follows its mood; it can be heard as speech")
        return music.analyse(audio, level)
    phones, level = [], acoustics.voice_levels(audio)
    if line.language.lower().replace("_", "-").partition("-")[0] != "en":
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
    """A laugh or a shout is no word, but the mouth must still move with it."""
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
