"""Makes lines of text, and listens to the recordings that a timeline plays."""

import zlib
from collections.abc import Sequence

from ..errors import MienError, Warn, located
from ..face.sound import Audio, Hearing, Line, Voice
from ..face.timeline import Timeline
from ..jobs import Job, part_of
from . import acoustics, music
from .speech import espeak, prosody, recognition, signal, sphinx

_REMEMBERED = 32
# So that baking a script again does not listen to it all again: what was heard, and its warnings.
_memory: dict[tuple, tuple[Hearing, list[str]]] = {}


def spoken(text: str, voice: Voice) -> Line:
    audio, phones = espeak.speak(text, voice)
    hearing = Hearing(prosody.with_loudness(phones, acoustics.voice_levels(audio)))
    return Line(audio.seconds, hearing=hearing, audio=audio, transcript=" ".join(text.split()))


def listen(timelines: Sequence[Timeline], warn: Warn) -> Job[None]:
    """Give every line its hearing."""
    lines = {move.line: None for timeline in timelines for move in timeline.moves if move.line}
    waiting = [(line, line.audio) for line in lines if line.hearing is None and line.audio]
    total, done = sum(audio.seconds for _, audio in waiting), 0.0
    for line, audio in waiting:
        key = zlib.crc32(audio.samples.data), audio.seconds, line.transcript, line.language, line.heard_as, line.timed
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
        warn("this sounds like music, so the face follows its mood; it can be heard as speech instead")
        return music.listen(audio, level)
    phones, level = [], acoustics.voice_levels(audio)
    if line.language.lower().replace("_", "-").partition("-")[0] != "en":
        if line.transcript:
            warn("only English is aligned to a transcript, so the mouth follows the sound alone")
    elif not sphinx.is_installed():
        warn("without PocketSphinx, which is in Mien's zip for your platform, the mouth follows the sound alone")
    elif not (phones := (yield from recognition.recognise(audio, level, line.transcript, warn))):
        warn("no words were recognised, so the mouth follows the sound alone")
    return Hearing(prosody.with_loudness(phones or signal.guess(audio, level), level))
