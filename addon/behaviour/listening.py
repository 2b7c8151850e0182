"""Makes lines of text, and listens to the recordings that a timeline plays."""

import zlib
from collections.abc import Sequence

import numpy as np

from ..errors import MienError, Warn, located, quoted
from ..face.events import Inputs
from ..face.phones import Phone
from ..face.sound import Audio, Hearing, Line, Voice
from ..face.timeline import Timeline, given
from ..jobs import Job, part_of
from ..maths import Floats
from . import acoustics, music
from .acoustics import STEPS
from .speech import espeak, prosody, recognition, signal, sphinx

_REMEMBERED, _LOUD_DECIBELS = 32, 8.0
# So that baking a script again does not listen to it all again: what was heard, and its warnings.
_memory: dict[tuple, tuple[Hearing, list[str]]] = {}


def spoken(text: str, voice: Voice) -> Line:
    audio, phones = espeak.speak(text, voice)
    hearing = Hearing(prosody.with_loudness(phones, acoustics.voice_levels(audio)))
    return Line(audio.seconds, hearing=hearing, audio=audio, transcript=" ".join(text.split()))


def ready(scripts: Sequence[Timeline], inputs: Inputs, warn: Warn) -> Job[list[Timeline]]:
    """The scripts as they go with these events, with all their recordings heard."""
    scripts = [given(script, inputs) for script in scripts]
    heeded = {name for script in scripts for name in script.listens_to}
    for name in dict.fromkeys(item.name for item in (*inputs.events, *inputs.data)):
        if name.casefold() not in heeded:
            warn(f"no script listens to {quoted(name)}")
    for message in (message for script in scripts for message in script.unmet):
        warn(message)
    yield from listen(scripts, warn)
    return scripts


def listen(timelines: Sequence[Timeline], warn: Warn) -> Job[None]:
    """Give every line its hearing."""
    lines = {move.line: None for timeline in timelines for move in timeline.moves if move.line}
    waiting = [(line, line.audio) for line in lines if line.hearing is None and line.audio]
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
        if key not in _memory:
            messages: list[str] = []
            job = _heard(line, audio, messages.append)
            hearing = yield from part_of(job, done / total, audio.seconds / total)
            _memory[key] = hearing, messages
        line.hearing, messages = _memory[key]
        for message in messages:
            warn(located(message, line.source))
        done += audio.seconds
    for key in list(_memory)[:-_REMEMBERED]:
        del _memory[key]


def forget() -> None:
    _memory.clear()


def _heard(line: Line, audio: Audio, warn: Warn) -> Job[Hearing]:
    yield 0.0
    level = acoustics.levels(audio)
    if level.max() < acoustics.SILENT_DECIBELS:
        raise MienError("this recording is silent", line.source)
    if line.timed:
        return Hearing(prosody.with_loudness(list(line.timed), acoustics.voice_levels(audio)))
    if line.heard_as == "music":
        return music.listen(audio, level)
    if line.heard_as == "auto" and not line.transcript and music.is_music(audio, level):
        warn("this sounds like music, so the face follows its mood; it can be heard as speech")
        return music.listen(audio, level)
    phones, level = [], acoustics.voice_levels(audio)
    if line.language.lower().replace("_", "-").partition("-")[0] != "en":
        if line.transcript:
            warn("only English is aligned to a transcript, so the mouth follows the sound alone")
    elif not sphinx.is_installed():
        warn("this zip of Mien has no PocketSphinx, so the mouth follows the sound alone")
    elif not (phones := (yield from recognition.recognise(audio, level, line.transcript, warn))):
        warn("no words were recognised, so the mouth follows the sound alone")
    if not phones or not line.transcript:
        phones = _filled(phones, signal.guess(audio, level), level)
    return Hearing(prosody.with_loudness(phones, level))


def _filled(phones: list[Phone], guesses: list[Phone], level: Floats) -> list[Phone]:
    """A laugh or a shout is no word, but the mouth must still move with it."""
    if not phones:
        return guesses
    is_unheard = acoustics.smoothed(level, 0.1) > np.percentile(level, 95) - _LOUD_DECIBELS
    for phone in phones:
        is_unheard[max(int(phone.start * STEPS) - 5, 0) : int(phone.end * STEPS) + 5] = False
    extra = [
        at
        for at in guesses
        if is_unheard[int(at.start * STEPS) : int(at.end * STEPS) + 1].mean() > 0.7
    ]
    return sorted(phones + extra, key=lambda phone: phone.start)
