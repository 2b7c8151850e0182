"""Writes the sound of a scene or of a performance as one WAV file, which any engine plays."""

from pathlib import Path

import numpy as np
from bpy.types import Object, Scene

from ...audio import channels
from ...behaviour.performance import Performance
from ...formats import wav
from ...model.sound import Audio
from ..common import compat
from ..common.access import all_changed
from ..common.timing import scene_fps
from ..sound import decoding, mixdown, retiming, sound_strips
from . import dialogue_strips

_RATE = 44_100


def of_scene(scene: Scene, path: Path, face: Object | None = None) -> bool:
    """Write the sound of the frame range, and say whether there is any.

    With `face` it is only that character's lines, and the sound that it was baked with.
    """
    if not decoding.HAS_SOUND or not sound_strips.all_in(scene):
        return False
    if face is None:
        mixdown.write(scene, path)
        return True
    wanted = [*dialogue_strips.listed(scene, face), *sound_strips.baked_with(scene, face)]
    spans = filter(None, (sound_strips.heard_frames(scene, strip) for strip in wanted))
    if not any(first <= scene.frame_end and last > scene.frame_start for _, first, last in spans):
        return False
    others = {strip for strip in compat.all_strips_of(scene) if strip.type in ("SOUND", "SCENE")}
    speakers = (obj.data for obj in scene.objects if obj.type == "SPEAKER")
    with all_changed(others - {*wanted}, mute=True), all_changed(speakers, muted=True):
        mixdown.write(scene, path)
    return True


def of_performance(
    scene: Scene, face: Object, performance: Performance, start: int, path: Path
) -> None:
    """Write the scripts' sounds with the character's lines, as a bake from `start` would have them.

    A lone recording keeps its rate, and its two channels if it has two.
    """
    fps, seconds = scene_fps(scene), float(performance.clip.times[-1])
    heard = [
        (round(sound.start * fps) / fps, sound.line.file, sound.line.audio)
        for timeline in performance.timelines
        for sound in timeline.sounds
        if sound.line.audio
    ]
    for strip in dialogue_strips.listed(scene, face):
        origin, first, last = sound_strips.heard_frames(scene, strip) or (0, 0, 0)
        if (first := max(first, start)) < (last := min(last, start + seconds * fps)):
            if compat.retiming_frames(strip):
                origin, whole = compat.strip_frames(strip)[1], retiming.heard(scene, strip, _RATE)
            else:
                with sound_strips.sound_file(strip.sound) as file:
                    whole = decoding.decode(file, _RATE, as_strip=True)
            part = slice(*(round((frame - origin) / fps * _RATE) for frame in (first, last)))
            heard.append(((first - start) / fps, None, Audio(whole.samples[part], _RATE)))
    if len(heard) == 1 and heard[0][0] == 0 and (original := heard[0][1]):
        wav.write(channels.limited(decoding.read(original), 2), path)
    elif heard:
        duration = max(timeline.duration for timeline in performance.timelines)
        mix = np.zeros(round((duration + 1 / fps) * _RATE) + 1, np.float32)
        for begins, original, audio in heard:
            full = decoding.decode(original, _RATE) if original else audio
            rest = mix[round(begins * _RATE) :]
            samples = channels.resampled(full.samples, full.rate, _RATE)[: len(rest)]
            rest[: len(samples)] += samples
        wav.write(Audio(mix, _RATE), path)
