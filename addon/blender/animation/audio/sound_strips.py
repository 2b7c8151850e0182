"""Sound in the sequencer: packed into the file, and at the frame where the face has it."""

import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import bpy
from bpy.types import Object, Scene

from ....errors import MienError, Warn
from ....formats import wav
from ....model.sound import Line
from ....model.timeline import Timeline
from ...character import numbering
from ...common import compat
from ...common.timing import scene_fps
from .decoding import HAS_SOUND

_FROM_SCRIPT = "mien_script"  # on a strip that the next bake replaces: the character's number
_TOP_CHANNEL = 128
_MAX_STRIPS = 2000


def all_in(scene: Scene) -> list[Any]:
    strips = compat.strips_of(scene) if scene.sequence_editor else ()
    return [strip for strip in strips if strip.type == "SOUND" and strip.sound]


def add(scene: Scene, line: Line, frame: int, like: Any = None) -> Any:
    """`like` is a strip of the same line, whose sound it shares."""
    if not HAS_SOUND:
        raise MienError("this Blender was built without sound")
    end = frame + line.seconds * scene_fps(scene)
    spans = ((strip.channel, *compat.strip_frames(strip)[1:]) for strip in compat.strips_of(scene))
    taken = {channel for channel, first, last in spans if first < end + 1 and last > frame}
    channel = min(set(range(1, _TOP_CHANNEL + 1)) - taken, default=_TOP_CHANNEL)
    name = line.file.name if line.file else line.transcript[:40]
    with tempfile.TemporaryDirectory() as folder:
        path = line.file.absolute() if line.file else Path(folder, "speech.wav")
        if line.file is None and line.audio:
            wav.write(line.audio, path)
        try:
            strip = compat.strips_of(scene).new_sound(name, str(path), channel, frame)
        except RuntimeError as error:
            raise MienError("this cannot be put in the sequencer", line.source) from error
        if like:
            own, strip.sound = strip.sound, like.sound
            bpy.data.sounds.remove(own)
        else:
            strip.sound.pack()
            if line.file is None:
                strip.sound.name = name
                strip.sound.filepath = f"//{bpy.path.clean_name(strip.sound.name)}.wav"
    compat.show_in_sequencer(scene)
    return strip


def remove(scene: Scene, strip: Any) -> None:
    sound = strip.sound
    compat.strips_of(scene).remove(strip)
    if not sound.users:
        bpy.data.sounds.remove(sound)


def replace_script_sounds(
    scene: Scene, face: Object, scripts: Sequence[Timeline], start: int, warn: Warn
) -> None:
    heard = [
        (move.start, move.line)
        for script in scripts
        for move in script.moves
        if move.line and move.line.audio
    ]
    earlier = [strip for strip in all_in(scene) if _FROM_SCRIPT in strip]
    if not heard and not earlier:
        return
    number = numbering.claim_number(scene, face)
    for strip in earlier:
        if strip[_FROM_SCRIPT] == number:
            remove(scene, strip)
    first_of: dict[Line, Any] = {}
    try:
        if len(heard) > _MAX_STRIPS:
            raise MienError(f"there are more lines than the limit of {_MAX_STRIPS:,} strips")
        for seconds, line in heard:
            strip = add(scene, line, start + round(seconds * scene_fps(scene)), first_of.get(line))
            strip[_FROM_SCRIPT], first_of[line] = number, strip
    except MienError as error:
        warn(f"the bake has no sound: {error}")


def is_from_script(strip: Any) -> bool:
    return _FROM_SCRIPT in strip
