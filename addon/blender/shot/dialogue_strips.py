"""A character's lines, which are sound strips that carry their own analysis.

Every bake plays them from wherever they have been moved to.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from textwrap import shorten
from typing import Any, NamedTuple

from bpy.types import Object, Scene

from ...errors import MienError, Warn
from ...formats import speech_files
from ...formats.line_analysis import analysis_document, parse_analysis
from ...formats.read_context import ReadContext
from ...model.moves import Sound
from ...model.sound import AudioAnalysis, Line
from ...model.timeline import Timeline
from ..character import numbering
from ..common import compat, stored
from ..common.timing import scene_fps
from ..sound import decoding, sound_strips


class Placement(NamedTuple):
    """When a strip's sound starts in the shot, and the seconds of it that the trimming leaves."""

    start: float
    first: float
    last: float


def listed(scene: Scene, face: Object) -> list[Any]:
    """Return the character's lines in the order of time."""
    strips = list(filter(stored.LINE_ANALYSIS.is_on, sound_strips.all_in(scene)))
    number = numbering.number_of(scene, face) if strips else 0
    own = (strip for strip in strips if stored.DIALOGUE.load(strip).get("number") == number)
    return sorted(own, key=compat.strip_frames)


def audible(scene: Scene, face: Object, start: int) -> Iterator[tuple[Any, Placement]]:
    """Yield the lines that are not muted, placed in a shot that begins on frame `start`."""
    fps = scene_fps(scene)
    for strip in listed(scene, face):
        if frames := sound_strips.heard_frames(scene, strip):
            origin, first, last = frames
            yield (
                strip,
                Placement((origin - start) / fps, (first - origin) / fps, (last - origin) / fps),
            )


def retiming_warnings(scene: Scene, face: Object) -> Iterator[str]:
    for strip, _ in audible(scene, face, scene.frame_start):
        if compat.is_retimed(strip):
            yield f"the strip '{strip.name}' is retimed, but the lips keep its original speed"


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
    stored.DIALOGUE.save(strip, {"number": numbering.claim_number(scene, face), **about})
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


def timeline(scene: Scene, face: Object, start: int, music_only: bool = False) -> Timeline:
    """Return the character's lines as moves, in a shot that begins on frame `start`."""
    moves = []
    for strip, placed in audible(scene, face, start):
        if not music_only or stored.DIALOGUE.load(strip).get("is_music"):
            line = Line(placed.last, analysis=_trimmed_analysis(strip, placed))
            moves.append(Sound(line=line, start=placed.start, duration=placed.last))
    return Timeline(moves)


def analysis_of(strip: Any) -> AudioAnalysis:
    try:
        return parse_analysis(stored.LINE_ANALYSIS.load(strip))
    except (KeyError, TypeError) as error:
        raise stored.LINE_ANALYSIS.damaged(strip) from error


def _trimmed_analysis(strip: Any, placed: Placement) -> AudioAnalysis:
    whole, (_, first, last) = analysis_of(strip), placed
    return AudioAnalysis(
        [phone for phone in whole.phones if phone.end > first and phone.start < last],
        [row for row in whole.moods if first <= row[0] < last],
        [row for row in whole.beats if first <= row[0] < last],
        [word for word in whole.words if word.end > first and word.start < last],
    )
