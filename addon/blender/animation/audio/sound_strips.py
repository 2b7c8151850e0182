"""Adds sound to the sequencer, packed into the file and in step with the face."""

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import bpy
from bpy.types import Object, Scene

from ....errors import MienError, Warn
from ....formats import wav
from ....model.sound import Line
from ....model.timeline import Timeline
from ...character import numbering
from ...common import compat, stored
from ...common.access import required
from ...common.timing import scene_fps
from .decoding import HAS_SOUND

_TOP_CHANNEL = 128
_MAX_STRIPS = 2000


def all_in(scene: Scene) -> list[Any]:
    """Return the scene's sound strips, with those inside meta strips."""
    strips = compat.all_strips_of(scene) if scene.sequence_editor else ()
    return [strip for strip in strips if strip.type == "SOUND" and strip.sound]


def add(scene: Scene, line: Line, frame: int, like: Any = None) -> Any:
    """Add a strip for a line. It shares the sound of `like`, an earlier strip of the same line."""
    if not HAS_SOUND:
        raise MienError("this Blender was built without sound")
    end = frame + line.seconds * scene_fps(scene)
    spans = ((strip.channel, *compat.strip_frames(strip)[1:]) for strip in compat.strips_of(scene))
    taken = {channel for channel, first, last in spans if first < end + 1 and last > frame}
    channel = min(set(range(1, _TOP_CHANNEL + 1)) - taken, default=_TOP_CHANNEL)
    name = line.file.name if line.file else line.transcript[:40]
    with _playable_file(line) as path:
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
            elif path != line.file.absolute():
                strip.sound.filepath = str(line.file.absolute())
    compat.show_in_sequencer(scene)
    return strip


@contextmanager
def _playable_file(line: Line) -> Iterator[Path]:
    if line.file:
        with wav.with_true_length(line.file.absolute()) as path:
            yield path
        return
    with tempfile.TemporaryDirectory() as folder:
        wav.write(required(line.audio), path := Path(folder, "speech.wav"))
        yield path


def remove(scene: Scene, strip: Any) -> None:
    sound = strip.sound
    compat.strips_beside(scene, strip).remove(strip)
    if not sound.users:
        bpy.data.sounds.remove(sound)


def replace_script_sounds(
    scene: Scene, face: Object, timelines: Sequence[Timeline], start: int, warn: Warn
) -> None:
    """Put the scripts' sounds in the sequencer, in place of those of the character's last bake."""
    sounds = [sound for timeline in timelines for sound in timeline.sounds if sound.line.audio]
    earlier = list(filter(is_from_script, all_in(scene)))
    if not sounds and not earlier:
        return
    number = numbering.claim_number(scene, face)
    for strip in earlier:
        about = stored.SCRIPT_SOUND.load(strip)
        if about["number"] != number:
            continue
        if _is_edited(strip, about.get("frame")):
            stored.SCRIPT_SOUND.erase(strip)
            strip.mute = True
            warn(f"you had changed the sound strip '{strip.name}', so it is kept, and muted")
        else:
            remove(scene, strip)
    first_of: dict[Line, Any] = {}
    try:
        if len(sounds) > _MAX_STRIPS:
            raise MienError(f"there are more lines than the limit of {_MAX_STRIPS:,} strips")
        for sound in sounds:
            frame = start + round(sound.start * scene_fps(scene))
            first_of[sound.line] = strip = add(scene, sound.line, frame, first_of.get(sound.line))
            stored.SCRIPT_SOUND.save(strip, {"number": number, "frame": frame})
    except MienError as error:
        warn(f"the bake has no sound: {error}")


def _is_edited(strip: Any, frame: int | None) -> bool:
    """Say whether a script's strip differs from how it was added. The release noted no frame."""
    origin, first, _ = compat.strip_frames(strip)
    animation = strip.id_data.animation_data
    curves = compat.played_curves(animation)
    return bool(
        (origin, strip.volume, strip.pan) != (first, 1, 0)
        or frame not in (None, first)
        or compat.is_end_trimmed(strip)
        or getattr(strip, "sound_offset", 0)
        or strip.modifiers
        or compat.is_retimed(strip)
        or strip.parent_meta()
        or any(curve.data_path.startswith(strip.path_from_id()) for curve in curves)
    )


def heard_frames(scene: Scene, strip: Any) -> tuple[float, float, float] | None:
    """Return the frame on which a strip's sound begins, and the span that is heard, if any is."""
    origin, first, last = compat.strip_frames(strip)
    # Sound Offset is in seconds. Blender 4.2 does not have it.
    origin += getattr(strip, "sound_offset", 0.0) * scene_fps(scene)
    while strip:
        meta = strip.parent_meta()
        if strip.mute or (meta or required(scene.sequence_editor)).channels[strip.channel].mute:
            return None
        _, start, end = compat.strip_frames(strip)
        first, last, strip = max(first, start), min(last, end), meta
    return (origin, max(first, origin), last) if max(first, origin) < last else None


def is_from_script(strip: Any) -> bool:
    return stored.SCRIPT_SOUND.is_on(strip)
