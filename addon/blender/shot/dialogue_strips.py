"""A character's lines, which are sound strips that carry their own analysis.

Every bake plays them from wherever they have been moved to.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from textwrap import shorten
from typing import Any

import numpy as np
from bpy.types import Object, Scene

from ...behaviour.line_acting import Clock, Direction, acted, as_heard, checked, suggested
from ...errors import MienError, Warn
from ...formats import speech_files
from ...formats.line_analysis import analysis_document, parse_analysis
from ...formats.read_context import ReadContext
from ...model.moves import Move
from ...model.sound import AudioAnalysis, Line
from ...model.timeline import Timeline
from ..character import identity
from ..common import compat, stored
from ..common.timing import scene_fps
from ..sound import decoding, retiming, sound_strips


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


def direct(strip: Any, direction: Direction) -> None:
    about = {"direction": checked(direction, analysis_of(strip))._asdict()}
    stored.DIALOGUE.save(strip, stored.DIALOGUE.load(strip) | about)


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
        "heard": ", ".join(f"{name} {by:.0%}" for name, by in suggested(analysis)),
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
        if mood_only and not stored.DIALOGUE.load(strip).get("is_music"):
            continue
        analysis = as_heard(analysis_of(strip), clock(scene, strip, not mood_only), frames, fps)
        moves += acted(analysis, direction_of(strip), *((frame - start) / fps for frame in frames))
    return Timeline(moves)


def analysis_of(strip: Any) -> AudioAnalysis:
    try:
        return parse_analysis(stored.LINE_ANALYSIS.load(strip))
    except (KeyError, TypeError) as error:
        raise stored.LINE_ANALYSIS.damaged(strip) from error
