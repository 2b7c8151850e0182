"""Analyses the recordings that a performance plays, as speech or as music."""

from collections import OrderedDict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from operator import attrgetter

import numpy as np

from ..errors import MienError, Warn, located
from ..jobs import Job, scale_progress
from ..maths import Floats, Mask
from ..model.phones import Phone
from ..model.sound import Audio, AudioAnalysis, Line, Word
from . import acoustics, music
from .acoustics import STEPS
from .speech import (
    espeak,
    feeling,
    hearing,
    languages,
    loudness,
    noises,
    pitch,
    recognition,
    singing,
    sphinx,
    voice_activity,
    whisper,
)
from .speech.voice_activity import Activity

_CACHE_SIZE, _LOUD_DECIBELS = 32, 8.0
_DETECTOR_SHARE, _HEARING_SHARE = 0.05, 0.2
_MIN_MUSIC_SECONDS = 4.0  # Without the detector, anything shorter is taken for speech.
_START = attrgetter("start")
_ALONE = "the mouth follows the sound alone"
# Each analysis is kept with its warnings, so that baking again does not repeat the work.
_cache: OrderedDict[tuple, tuple[AudioAnalysis, list[str]]] = OrderedDict()


def analyse_lines(lines: Iterable[Line], language: str, warn: Warn) -> Job[dict[Line, Line]]:
    """Analyse the recordings among `lines`, and return each with its analysed copy.

    A line that names no language of its own is heard in `language`.
    """
    lines = list(dict.fromkeys(lines))
    waiting = {line: line.audio for line in lines if line.analysis is None and line.audio}
    total, done = sum(audio.seconds for audio in waiting.values()), 0.0
    analysed = {}
    for line, audio in waiting.items():
        line_language = line.language or language
        settings = line.transcript, line_language, line.heard_as, line.timed_phones
        key = audio.checksum, audio.seconds, *settings, line.language
        if key not in _cache:
            messages: list[str] = []
            job = _analyse(line, audio, line_language, messages.append)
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
        level, is_background = acoustics.voice_levels(audio), np.zeros(len(level), bool)
        heard = yield from hearing.listen(audio, level, is_background)
        return _delivered(
            [*line.timed_phones], line.timed_phones, audio, level, heard, is_background
        )
    if line.heard_as == "music":
        return music.analyse(audio, level)
    whole = music.texture(audio, level)
    activity = yield from scale_progress(_activity(line, audio, level, whole), 0, _DETECTOR_SHARE)
    if not activity.is_voiced.any():
        is_noise = not whole.holds_notes and music.is_steady(acoustics.voice_levels(audio))
        if line.transcript and (is_noise or whole.is_music):
            raise MienError("no voice was heard in it, to which to fit its words", line.source)
        if is_noise:
            warn("there is only a steady noise in this recording, so the mouth stays still")
            return AudioAnalysis()
        if whole.is_music and line.heard_as == "auto":
            warn("this sounds like music, so the face follows its mood; it can be heard as speech")
            return music.analyse(audio, level)
        if not whole.is_music or line.heard_as == "speech":
            activity.is_background[:] = False  # It may be a whisper, a hum or a cry.
    job = _spoken(line, audio, activity, language, warn)
    said = yield from scale_progress(job, _DETECTOR_SHARE, 1 - _DETECTOR_SHARE)
    if line.heard_as == "song":  # Its mood is the music's, and its notes are no stresses.
        plain = [phone._replace(pitch=0.0, glide=0.0) for phone in said.phones]
        return replace(music.analyse(audio, level), phones=plain, words=said.words)
    return said


def _activity(line: Line, audio: Audio, level: Floats, whole: music.Texture) -> Job[Activity]:
    """Find the voice, listening for talk or for singing as the line asks or the sound suggests."""
    if not voice_activity.is_available():
        is_music = audio.seconds > _MIN_MUSIC_SECONDS and whole.is_music
        is_voiced = np.full(
            len(level), line.heard_as != "auto" or bool(line.transcript) or not is_music
        )
        return Activity(is_voiced, ~is_voiced)
    if line.heard_as != "auto" or not whole.holds_notes:
        return (yield from voice_activity.detect(audio, level, is_sung=line.heard_as == "song"))
    sung = yield from scale_progress(voice_activity.detect(audio, level, is_sung=True), 0, 0.6)
    if not (spans := acoustics.runs(sung.is_voiced).tolist()):
        return sung
    if music.texture(audio, level, *max(spans, key=lambda span: span[1] - span[0])).is_music:
        if line.transcript:
            return sung
        # The voice may be the character's own, or a singer's to whom it listens.
        cause = "this has both a voice and music; choose to hear it as a song, speech or music"
        raise MienError(cause, line.source)
    said = yield from scale_progress(voice_activity.detect(audio, level, is_sung=False), 0.6, 0.4)
    return said if 2 * said.is_voiced.sum() > sung.is_voiced.sum() else sung


def _spoken(
    line: Line, audio: Audio, activity: Activity, language: str, warn: Warn
) -> Job[AudioAnalysis]:
    level, is_background = acoustics.voice_levels(audio), activity.is_background
    heard = yield from scale_progress(
        hearing.listen(audio, level, is_background), 0, _HEARING_SHARE
    )
    phones = hearing.phones_in(heard)
    if line.transcript:
        job = _aligned(line, audio, level, is_background, phones, language, warn)
    else:
        job = _transcribed(line, audio, level, activity, heard, warn)
    said = yield from scale_progress(job, _HEARING_SHARE, 1 - _HEARING_SHARE)
    phones = singing.sustained(_fill_gaps(said.phones, phones, level), level, is_background)
    given = said.words if line.transcript else ()
    return replace(_delivered(phones, given, audio, level, heard, is_background), words=said.words)


def _delivered(
    phones: list[Phone],
    words: Sequence[Phone | Word],
    audio: Audio,
    level: Floats,
    heard: hearing.Hearing,
    is_background: Mask,
) -> AudioAnalysis:
    """Return the phones with their loudness and pitch, and what else the voice does."""
    notes, others = pitch.track(audio), [*noises.laughs_and_sighs(heard)]
    # Words that the user has given are said, however they sound.
    spoken = acoustics.covered(words, len(level))
    others = [noise for noise in others if spoken[acoustics.steps_of(noise)].mean() < 0.5]
    is_noise = acoustics.covered(others, len(level)) & ~spoken
    said = [phone for phone in phones if not is_noise[acoustics.steps_of(phone)].any()]
    is_taken = acoustics.covered([*said, *others], len(level)) | is_background
    said = pitch.with_pitch(loudness.with_loudness(said, level), notes)
    said, feelings = feeling.felt(said, heard.feelings, notes)
    laughed = [phone for noise in others for phone in noises.voiced(noise, level)]
    said += loudness.with_loudness(laughed, level)
    others += noises.breaths(level, notes, is_taken)
    return AudioAnalysis(
        sorted(said, key=_START), feelings=feelings, noises=sorted(others, key=_START)
    )


def _aligned(
    line: Line,
    audio: Audio,
    level: Floats,
    is_background: Mask,
    guesses: list[Phone],
    language: str,
    warn: Warn,
) -> Job[AudioAnalysis]:
    """Fit the transcript to the sound."""
    if not sphinx.is_installed():
        warn(f"this zip of Mien has no PocketSphinx, so {_ALONE}")
        return AudioAnalysis()
    try:
        espeak.require_language(language)
        languages.require_readable(line.transcript, language)
    except MienError as error:
        raise MienError(error.cause, line.source) from error
    recording = recognition.Sounds(audio, level, is_background, guesses)
    said = yield from recognition.recognise(recording, line.transcript, language, warn)
    if not said.phones:
        warn(f"no words were recognised, so {_ALONE}")
    return said


def _transcribed(
    line: Line,
    audio: Audio,
    level: Floats,
    activity: Activity,
    heard: hearing.Hearing,
    warn: Warn,
) -> Job[AudioAnalysis]:
    """Hear the words, and settle by them where the lips shut."""
    if not activity.is_voiced.any():
        is_still = activity.is_background.all()
        warn(
            f"no words were heard, so {'the mouth stays still; give them' if is_still else _ALONE}"
        )
        return AudioAnalysis()
    if not whisper.is_installed():
        return AudioAnalysis()
    said = yield from whisper.hear(audio, level, activity.is_voiced, heard, line.language)
    return replace(said, phones=hearing.phones_in(heard, said.phones))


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
    return sorted(phones + extra, key=_START)
