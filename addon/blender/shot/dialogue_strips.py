"""A character's lines, which are sound strips that carry their own analysis.

Every bake plays them from wherever they have been moved to.
"""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from textwrap import shorten
from typing import Any, NamedTuple

import numpy as np
from bpy.types import Object, Scene

from ...errors import MienError, Warn
from ...formats import speech_files
from ...formats.line_analysis import analysis_document, parse_analysis
from ...formats.read_context import ReadContext
from ...maths import Floats
from ...model.channels import as_pose
from ...model.emotions import EMOTIONS, emotion_name
from ...model.moves import EmotionEvent, Gesture, Move, Sound
from ...model.sound import AudioAnalysis, Line
from ...model.timeline import Timeline
from ..character import identity
from ..common import compat, stored
from ..common.timing import scene_fps
from ..sound import decoding, retiming, sound_strips
from . import emotion_markers

_LEAD_SECONDS, _ONSET_SECONDS, _RELEASE_SECONDS = 0.2, 0.35, 0.6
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


def clock(scene: Scene, strip: Any, is_retimed: bool = True) -> Clock:
    if is_retimed and compat.retiming_frames(strip) and decoding.HAS_SOUND:
        return Clock(*retiming.times(scene, strip))
    origin = sound_strips.origin_of(scene, strip)
    return Clock(np.array([0.0, 1.0]), np.array([origin, origin + scene_fps(scene)]))


def listed(scene: Scene, face: Object) -> list[Any]:
    """Return the character's lines in the order of time."""
    strips = list(filter(stored.LINE_ANALYSIS.is_on, sound_strips.all_in(scene)))
    number = identity.find(scene, face).number if strips else 0
    spoken = (strip for strip in strips if stored.DIALOGUE.load(strip).get("number") == number)
    return sorted(spoken, key=compat.strip_frames)


def direction_of(strip: Any) -> Direction:
    direction = Direction(**stored.DIALOGUE.load(strip).get("direction", {}))
    return direction._replace(stress=tuple(direction.stress))


def checked(direction: Direction, analysis: AudioAnalysis) -> Direction:
    """Return a direction with its names as Mien spells them, or refuse it."""
    emotion_markers.require_intensity(direction.intensity)
    stress, words = (*map(_plain, direction.stress),), words_of(analysis)
    for word in (word for word in stress if word not in words):
        raise MienError(f"the line has no word '{word}' to stress")
    emotion = direction.emotion and emotion_name(direction.emotion)
    return direction._replace(emotion=emotion, stress=stress)


def direct(strip: Any, direction: Direction) -> None:
    about = {"direction": checked(direction, analysis_of(strip))._asdict()}
    stored.DIALOGUE.save(strip, stored.DIALOGUE.load(strip) | about)


def words_of(analysis: AudioAnalysis) -> list[str]:
    """Return the words as a direction spells them."""
    return [_plain(word.text) for word in analysis.words]


def _plain(word: str) -> str:
    return re.sub(r"\W", "", word).casefold()


def add(scene: Scene, face: Object, line: Line, frame: int, strip: Any = None) -> Any:
    """Give the character an analysed line, on the user's `strip` or on a new one at `frame`."""
    is_added = strip is None or stored.DIALOGUE.load(strip).get("is_added", False)
    strip = strip or sound_strips.add(scene, line, frame)
    analysis = line.analysis or AudioAnalysis()
    stored.LINE_ANALYSIS.save(strip, analysis_document(analysis))
    about = {"is_added": is_added, "is_music": bool(analysis.moods), "text": line.transcript}
    about |= {
        "is_spoken": line.file is None,
        "words": shorten(" ".join(word.text for word in analysis.words), 120),
    }
    about["number"] = identity.claim(scene, face).number
    stored.DIALOGUE.save(strip, stored.DIALOGUE.load(strip) | about)
    return strip


def remove(scene: Scene, strip: Any) -> None:
    """Take a line from its character. A strip that the user added stays in the sequencer."""
    if stored.DIALOGUE.load(strip).get("is_added"):
        sound_strips.remove(scene, strip)
    else:
        stored.LINE_ANALYSIS.erase(strip)
        stored.DIALOGUE.erase(strip)


def strip_named(scene: Scene, name: str) -> Any:
    for strip in sound_strips.all_in(scene):
        if strip.name == name:
            if sound_strips.is_from_script(strip):
                raise MienError(f"the strip '{name}' belongs to a script's bake")
            return strip
    raise MienError(f"there is no sound strip '{name}'" if name else "choose a sound strip")


def line_of(
    strip: Any, options: speech_files.RecordingOptions, context: ReadContext, warn: Warn
) -> Line:
    context = replace(context, decode=partial(decoding.decode_voice, as_strip=True))
    with sound_strips.sound_file(strip.sound) as path:
        line = speech_files.read_recording(path, options, context, warn)
    return replace(line, source=strip.name) if strip.sound.packed_file else line


def timeline(scene: Scene, lines: Sequence[Any], start: int, mood_only: bool = False) -> Timeline:
    """Return lines and their acting as moves, in a shot that begins on frame `start`.

    `mood_only` leaves out speech, and is quick enough for a panel.
    """
    moves: list[Move] = []
    fps = scene_fps(scene)
    for strip in lines:
        if (frames := sound_strips.heard_frames(scene, strip)) is None:
            continue
        origin, first, last = frames
        begins, seconds, direction = (
            (origin - start) / fps,
            (last - origin) / fps,
            direction_of(strip),
        )
        if mood_only and not stored.DIALOGUE.load(strip).get("is_music"):
            continue
        if direction.emotion:
            moves.append(_emotion(direction, (first - start) / fps, (last - first) / fps))
        analysis = _as_heard(analysis_of(strip), clock(scene, strip, not mood_only), frames, fps)
        moves.append(Sound(line=Line(seconds, analysis=analysis), start=begins, duration=seconds))
        stressed = (word for word in analysis.words if _plain(word.text) in direction.stress)
        moves += [
            _stress(direction, begins + word.start, word.end - word.start) for word in stressed
        ]
    return Timeline(moves)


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


def analysis_of(strip: Any) -> AudioAnalysis:
    try:
        return parse_analysis(stored.LINE_ANALYSIS.load(strip))
    except (KeyError, TypeError) as error:
        raise stored.LINE_ANALYSIS.damaged(strip) from error


def _as_heard(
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

    return AudioAnalysis(
        spans(whole.phones), instants(whole.moods), instants(whole.beats), spans(whole.words)
    )
