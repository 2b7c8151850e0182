"""Adds sound to the sequencer, packed into the file and in step with the face.

What is packed is decoded and written anew, so that no picture, tag or path goes along with it.
"""

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import bpy
from bpy.types import Object, Scene, Sound

from ...audio import channels
from ...errors import MienError, Warn
from ...formats import media, sound_tracks, wav
from ...model import moves
from ...model.sound import Line
from ...model.timeline import Timeline
from ..character import identity
from ..common import compat, ownership, stored
from ..common.access import required
from ..common.timing import scene_fps
from . import decoding

_TOP_CHANNEL = 128
_MAX_STRIPS, _NAME_LETTERS = 2000, 40
_MAX_SOUND_CHANNELS = 8  # Neither FLAC nor Blender's mixer takes more.
_NO_SOUND = "this Blender was built without sound"


def all_in(scene: Scene) -> list[Any]:
    """Return the scene's sound strips, with those inside meta strips."""
    strips = compat.all_strips_of(scene) if scene.sequence_editor else ()
    return [strip for strip in strips if strip.type == "SOUND" and strip.sound]


def of_movie(scene: Scene, movie: Any) -> Any:
    """Return the strip that plays a movie strip's sound, if there is one."""
    path, (_, first, last) = Path(bpy.path.abspath(movie.filepath)), compat.strip_frames(movie)
    for strip in all_in(scene):
        _, start, end = compat.strip_frames(strip)
        if start < last and end > first and Path(bpy.path.abspath(strip.sound.filepath)) == path:
            return strip
    return None


def add(scene: Scene, line: Line, frame: int, like: Any = None) -> Any:
    """Add a strip for a line. It shares the sound of `like`, an earlier strip of the same line."""
    if not decoding.HAS_SOUND:
        raise MienError(_NO_SOUND)
    channel = _free_channel(scene, frame, frame + line.seconds * scene_fps(scene))
    with tempfile.TemporaryDirectory() as folder:
        if like:
            (path := Path(folder, "sound")).write_bytes(like.sound.packed_file.data)
        elif line.file:
            path = _sound_alone(line.file, Path(folder), as_strip=False)
        else:
            wav.write(required(line.audio), path := Path(folder, "sound.wav"))
        try:
            strip = compat.strips_of(scene).new_sound(_name_of(line), str(path), channel, frame)
        except RuntimeError as error:
            raise MienError("this cannot be put in the sequencer", line.source) from error
        if like:
            copy, strip.sound = strip.sound, like.sound
            bpy.data.sounds.remove(copy)
        else:
            strip.sound.name = _name_of(line)
            _pack_from(strip.sound, path)
    compat.show_in_sequencer(scene)
    return strip


def replace_sound(scene: Scene, strip: Any, line: Line, was_named: str) -> None:
    """Have a strip play the whole of another line from where it begins, with its settings kept."""
    first = compat.strip_frames(strip)[1]
    fresh = add(scene, line, round(first))
    fresh.sound, strip.sound = strip.sound, fresh.sound
    remove(scene, fresh)
    compat.untrim(strip)
    setattr(strip, compat.STRIP_START, first)
    if strip.name.startswith(was_named[:_NAME_LETTERS]):
        strip.name = _name_of(line)


def follow_rate(scene: Scene, face: Object, start: int, factor: float) -> None:
    """Put a script's untouched strips at their seconds again, after the frame rate has changed."""
    strips = filter(is_from_script, baked_with(scene, face))
    for strip in sorted(strips, key=compat.strip_frames, reverse=factor > 1):
        about, first = stored.SCRIPT_SOUND.load(strip), compat.strip_frames(strip)[1]
        if about.get("frame", first) == first:
            frame = start + round((first - start) * factor)
            setattr(strip, compat.STRIP_START, frame)
            stored.SCRIPT_SOUND.save(strip, about | {"frame": frame})


def pack(sound: Sound) -> None:
    """Pack a sound of the user's, without the pictures and tags that its file may hold."""
    with sound_file(sound) as source, tempfile.TemporaryDirectory() as folder:
        _pack_from(sound, _sound_alone(source, Path(folder), as_strip=True))


def _sound_alone(source: Path, folder: Path, as_strip: bool) -> Path:
    track = channels.limited(decoding.read(source, as_strip=as_strip), _MAX_SOUND_CHANNELS)
    if media.is_available():
        sound_tracks.write_flac(track, path := folder / "sound.flac")
    else:
        wav.write(track, path := folder / "sound.wav")
    return path


def _pack_from(sound: Sound, path: Path) -> None:
    sound.filepath = str(path)
    sound.pack()
    # Unpack writes here, so this must not be the path of the user's own recording.
    sound.filepath = f"//sounds/{bpy.path.clean_name(sound.name)}{path.suffix}"


def _name_of(line: Line) -> str:
    return line.file.name if line.file else line.transcript[:_NAME_LETTERS]


def _free_channel(scene: Scene, first: float, last: float, moving: Any = None) -> int:
    others = (strip for strip in compat.strips_of(scene) if strip != moving)
    spans = ((strip.channel, *compat.strip_frames(strip)[1:]) for strip in others)
    taken = {channel for channel, start, end in spans if start < last + 1 and end > first}
    return min(set(range(1, _TOP_CHANNEL + 1)) - taken, default=_TOP_CHANNEL)


@contextmanager
def sound_file(sound: Sound) -> Iterator[Path]:
    """Give the path of a sound's file, which for a packed one is a temporary copy."""
    path = Path(bpy.path.abspath(sound.filepath, library=sound.library))
    if not sound.packed_file:
        yield path
        return
    with tempfile.TemporaryDirectory() as folder:
        (copy := Path(folder, path.name or "sound")).write_bytes(sound.packed_file.data)
        yield copy


def remove(scene: Scene, strip: Any) -> None:
    sound = strip.sound
    compat.strips_beside(scene, strip).remove(strip)
    if not sound.users:
        bpy.data.sounds.remove(sound)


@contextmanager
def replacing_script_sounds(
    scene: Scene, face: Object, timelines: Sequence[Timeline], start: int, warn: Warn
) -> Iterator[None]:
    """Add the scripts' sounds. If the block succeeds, they replace those of the last bake.

    If it fails, or a sound cannot be added, the sequencer is left as it was.
    """
    sounds = [sound for timeline in timelines for sound in timeline.sounds if sound.line.audio]
    new = [sound for sound in sounds if not sound.line.strip]
    earlier, added = baked_with(scene, face), list[tuple[moves.Sound, Any]]()
    if len(new) > (_MAX_STRIPS if decoding.HAS_SOUND else 0):
        yield
        too_many = f"there are more lines than the limit of {_MAX_STRIPS:,} strips"
        warn(f"the bake has no sound: {too_many if decoding.HAS_SOUND else _NO_SOUND}")
        for strip in filter(is_from_script, earlier):
            strip.mute = True
        return
    try:
        first_of: dict[Line, Any] = {}
        for sound in new:
            frame = start + round(sound.start * scene_fps(scene))
            first_of[sound.line] = strip = add(scene, sound.line, frame, first_of.get(sound.line))
            added.append((sound, strip))
        yield
    except BaseException:
        for _, strip in added:
            remove(scene, strip)
        raise
    for strip in earlier:
        _retire(scene, strip, warn)
    for sound, strip in added:
        _, first, last = compat.strip_frames(strip)
        about = {"number": identity.claim(scene, face).number, "frame": round(first)}
        stored.SCRIPT_SOUND.save(strip, about)
        if earlier:  # They held its name and its place until now.
            strip.name = strip.sound.name = _name_of(sound.line)
            strip.channel = _free_channel(scene, first, last, strip)
    for name in {sound.line.strip for sound in sounds} & {strip.name for strip in all_in(scene)}:
        note_speaker(scene, face, compat.all_strips_of(scene)[name])


def note_speaker(scene: Scene, face: Object, strip: Any) -> None:
    """Note that a take was made to this strip. It stays the user's, and no bake removes it."""
    stored.SPEAKER.save(strip, {"number": identity.claim(scene, face).number})


def baked_with(scene: Scene, face: Object) -> list[Any]:
    """Return the strips of the script, the capture or the live take that the character plays."""
    marks = (
        (strip, stored.SCRIPT_SOUND.load(strip) or stored.SPEAKER.load(strip))
        for strip in all_in(scene)
    )
    numbers = {strip: about["number"] for strip, about in marks if about}
    wanted = identity.find(scene, face).number if numbers else None
    return [strip for strip, number in numbers.items() if number == wanted]


def _retire(scene: Scene, strip: Any, warn: Warn) -> None:
    if not is_from_script(strip):
        stored.SPEAKER.erase(strip)
    elif ownership.is_sound_strip_edited(strip, stored.SCRIPT_SOUND.load(strip).get("frame")):
        stored.SCRIPT_SOUND.erase(strip)
        strip.mute = True
        warn(f"you had changed the sound strip '{strip.name}', so it is kept, and muted")
    else:
        remove(scene, strip)


def origin_of(scene: Scene, strip: Any) -> float:
    """Return the frame on which a strip's sound begins."""
    # Sound Offset is in seconds. Blender 4.2 does not have it.
    return compat.strip_frames(strip)[0] + getattr(strip, "sound_offset", 0.0) * scene_fps(scene)


def heard_frames(scene: Scene, strip: Any) -> tuple[float, float, float] | None:
    """Return the frame on which a strip's sound begins, and the span that is heard, if any is."""
    origin, (_, first, last) = origin_of(scene, strip), compat.strip_frames(strip)
    while strip:
        meta = strip.parent_meta()
        if strip.mute or (meta or required(scene.sequence_editor)).channels[strip.channel].mute:
            return None
        _, start, end = compat.strip_frames(strip)
        first, last, strip = max(first, start), min(last, end), meta
    return (origin, max(first, origin), last) if max(first, origin) < last else None


def is_from_script(strip: Any) -> bool:
    return stored.SCRIPT_SOUND.is_on(strip)
