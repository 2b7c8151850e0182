"""Turns a line and its direction into moves, however its sound has been trimmed or retimed."""

import re
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from ..errors import MienError
from ..maths import Floats
from ..model.channels import as_pose
from ..model.emotions import EMOTIONS, emotion_name
from ..model.markers import require_intensity
from ..model.moves import EmotionEvent, Gesture, Move, Sound
from ..model.sound import AudioAnalysis, Feeling, Line
from ..model.vocal_emotions import heard_emotions

_LEAD_SECONDS, _ONSET_SECONDS, _RELEASE_SECONDS = 0.2, 0.35, 0.6
_WORTH_NAMING = 0.12
_STRESS = as_pose({"AU01": 0.35, "AU02": 0.45, "head_pitch": -4.0})
_FROWNING_STRESS = as_pose({"AU04": 0.25, "AU05": 0.35, "head_pitch": -4.0})


class Direction(NamedTuple):
    """How a line is acted. All of it lasts as long as the line, and moves and goes with it."""

    emotion: str = ""
    intensity: float = 0.8
    stress: tuple[str, ...] = ()  # These words are stressed wherever the line has them.
    look: str = ""  # This is a label of the character's identity.


class Clock(NamedTuple):
    """Seconds in a strip's sound, and the frame on which each is heard, from first to last."""

    seconds: Floats
    frames: Floats

    def frame_at(self, second: float) -> float:
        return _along(second, self.seconds, self.frames)

    def second_at(self, frame: float) -> float:
        return _along(frame, self.frames, self.seconds)


def _along(place: float, given: Floats, wanted: Floats) -> float:
    """Interpolate, and go on at the mean slope past either end."""
    beyond = place - min(max(place, given[0]), given[-1])
    return float(np.interp(place, given, wanted) + beyond * np.ptp(wanted) / np.ptp(given))


def checked(direction: Direction, analysis: AudioAnalysis) -> Direction:
    """Return a direction with its names as Mien spells them, or refuse it."""
    require_intensity(direction.intensity)
    stress, words = (*map(_plain, direction.stress),), words_of(analysis)
    for word in (word for word in stress if word not in words):
        raise MienError(f"the line has no word '{word}' to stress")
    emotion = direction.emotion and emotion_name(direction.emotion)
    return direction._replace(emotion=emotion, stress=stress)


def words_of(analysis: AudioAnalysis) -> list[str]:
    """Return the words as a direction spells them."""
    return [_plain(word.text) for word in analysis.words]


def _plain(word: str) -> str:
    return re.sub(r"\W", "", word).casefold()


def acted(
    analysis: AudioAnalysis, direction: Direction, origin: float, first: float, last: float
) -> list[Move]:
    """Return the moves of a line whose sound begins at `origin`, and is heard `first` to `last`."""
    felt = [_emotion(direction, first, last - first)] if direction.emotion else []
    line = Line(last - origin, analysis=replace(analysis, feelings=_heard(analysis, direction)))
    stresses = (
        _stress(direction, origin + word.start, word.end - word.start)
        for word in analysis.words
        if _plain(word.text) in direction.stress
    )
    return [*felt, Sound(line=line, start=origin, duration=line.seconds), *stresses]


def _heard(analysis: AudioAnalysis, direction: Direction) -> list[Feeling]:
    """Return what is heard, at the direction's intensity, unless it names an emotion of its own."""
    if direction.emotion:
        return []
    share = direction.intensity / Direction().intensity
    return [
        Feeling(start, end, *(share * by for by in pad)) for start, end, *pad in analysis.feelings
    ]


def suggested(analysis: AudioAnalysis) -> list[tuple[str, float]]:
    """Return the emotions that are heard in a line, each at its strongest, and in their order."""
    found: dict[str, float] = {}
    for feeling in analysis.feelings:
        name, strength = max(heard_emotions(feeling.pad).items(), key=lambda item: item[1])
        if strength > max(found.get(name, 0), _WORTH_NAMING):
            found[name] = strength
    return [*found.items()]


def _stress(direction: Direction, start: float, seconds: float) -> Gesture:
    """Return a nod and a lift of the brows, or a deeper frown, which peak early in the word."""
    face = EMOTIONS[direction.emotion].face if direction.emotion else {}
    is_frowning = face.get("AU04_L", 0) > face.get("AU01_L", 0)
    duration = _LEAD_SECONDS + max(seconds, _LEAD_SECONDS) + _ONSET_SECONDS
    peak = (_LEAD_SECONDS + seconds / 3) / duration
    return Gesture(
        pose=_FROWNING_STRESS if is_frowning else _STRESS,
        envelope=((peak, 1.0),),
        start=start - _LEAD_SECONDS,
        duration=duration,
    )


def _emotion(direction: Direction, start: float, seconds: float) -> EmotionEvent:
    """Return a line's emotion, which is nearly there by the first word, as a speaker's is."""
    return EmotionEvent(
        emotion=direction.emotion,
        intensity=direction.intensity,
        start=start - _LEAD_SECONDS,
        onset=_ONSET_SECONDS,
        hold=max(seconds + _LEAD_SECONDS - _ONSET_SECONDS, 0.0),
        release=_RELEASE_SECONDS,
        moves_mood=False,
    )


def as_heard(
    whole: AudioAnalysis, clock: Clock, frames: tuple[float, float, float], fps: float
) -> AudioAnalysis:
    """Return what the strip's trimming leaves, timed from its origin as it has been retimed."""
    origin, first, last = frames
    begins, ends = clock.second_at(first), clock.second_at(last)

    def moved(second: float) -> float:
        return round((clock.frame_at(second) - origin) / fps, 6)

    def spans(rows: list[Any]) -> list[Any]:
        heard = (row for row in rows if row.end > begins and row.start < ends)
        return [row._replace(start=moved(row.start), end=moved(row.end)) for row in heard]

    def instants(rows: list[Any]) -> list[Any]:
        return [(moved(row[0]), *row[1:]) for row in rows if begins <= row[0] < ends]

    lasting = spans(whole.words), spans(whole.feelings), spans(whole.noises)
    return AudioAnalysis(
        spans(whole.phones), instants(whole.moods), instants(whole.beats), *lasting
    )
