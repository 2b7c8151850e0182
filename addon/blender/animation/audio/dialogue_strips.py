"""A character's lines: sound strips that carry what was heard in them. Every bake plays them, from
wherever they have been moved to."""

import tempfile
from dataclasses import asdict
from pathlib import Path
from typing import Any

import bpy
from bpy.types import Object, Scene

from ....errors import MienError, Warn
from ....formats import speech_files
from ....formats.read_context import ReadContext
from ....model.phones import Phone
from ....model.sound import AudioAnalysis, Line
from ....model.timeline import Kind, Move, Timeline
from ...character import numbering
from ...common import compat
from ...common.timing import scene_fps
from ...storage import stored
from . import sound_strips

_LINE = "mien_line"
_NUMBER, _ADDED, _MUSIC = "mien_number", "mien_added", "mien_music"


def listed(scene: Scene, face: Object) -> list[Any]:
    strips = [strip for strip in sound_strips.all_in(scene) if _LINE in strip]
    number = numbering.number_of(scene, face) if strips else 0
    own = (strip for strip in strips if strip.get(_NUMBER) == number)
    return sorted(own, key=compat.strip_frames)


def add(scene: Scene, face: Object, line: Line, frame: int, strip: Any = None) -> Any:
    """`line` has been listened to. Without a `strip` of the user's, one is added at `frame`."""
    if strip is None:
        strip = sound_strips.add(scene, line, frame)
        strip[_ADDED] = True
    analysis = line.analysis or AudioAnalysis()
    phones = [(phone.name, *(round(value, 4) for value in phone[1:])) for phone in analysis.phones]
    stored.save(strip, _LINE, asdict(analysis) | {"phones": phones})
    strip[_NUMBER] = numbering.claim_number(scene, face)
    if analysis.moods:
        strip[_MUSIC] = True
    return strip


def remove(scene: Scene, strip: Any) -> None:
    """A strip of the user's own stays, and is only no longer spoken."""
    if _ADDED in strip:
        sound_strips.remove(scene, strip)
    else:
        del strip[_LINE], strip[_NUMBER]


def strip_named(scene: Scene, name: str) -> Any:
    for strip in sound_strips.all_in(scene):
        if strip.name == name:
            if sound_strips.is_from_script(strip):
                raise MienError(f"the strip '{name}' belongs to a script's bake")
            return strip
    raise MienError(f"there is no sound strip '{name}'" if name else "choose a sound strip")


def line_of(
    strip: Any, how: speech_files.RecordingOptions, around: ReadContext, warn: Warn
) -> Line:
    path = Path(bpy.path.abspath(strip.sound.filepath, library=strip.sound.library))
    if not strip.sound.packed_file:
        return speech_files.read_recording(path, how, around, warn)
    with tempfile.TemporaryDirectory() as folder:
        (copy := Path(folder, path.name or "sound")).write_bytes(strip.sound.packed_file.data)
        line = speech_files.read_recording(copy, how, around, warn)
    line.source = strip.name
    return line


def timeline(scene: Scene, face: Object, start: int, music_only: bool = False) -> Timeline:
    """From frame `start`. It has no length of its own."""
    moves, fps = [], scene_fps(scene)
    for strip in (strip for strip in listed(scene, face) if not strip.mute):
        if music_only and _MUSIC not in strip:
            continue
        origin, first, last = compat.strip_frames(strip)
        begins, ends, kept = (
            (first - origin) / fps,
            (last - origin) / fps,
            stored.load(strip, _LINE),
        )
        try:
            analysis = AudioAnalysis(
                [
                    phone
                    for row in kept["phones"]
                    if (phone := Phone(*row)).end > begins and phone.start < ends
                ],
                *(
                    [tuple(row) for row in kept[part] if begins <= row[0] < ends]
                    for part in ("moods", "beats")
                ),
            )
        except (KeyError, TypeError) as error:
            raise MienError(
                f"the '{_LINE}' property of '{strip.name}' is damaged; delete it"
            ) from error
        moves.append(
            Move(Kind.SOUND, {}, (origin - start) / fps, ends, line=Line(ends, analysis=analysis))
        )
    return Timeline(moves)
