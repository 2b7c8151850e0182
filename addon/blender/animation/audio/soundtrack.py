"""Writes the sound of a scene or of a performance as one file."""

import shutil
from pathlib import Path

import numpy as np
from bpy.types import Object, Scene
from numpy.typing import NDArray

from ....behaviour.performance import Performance
from ....formats import wav
from ....model.sound import Audio
from ...common.timing import scene_fps
from . import dialogue_strips, mixdown, sound_strips
from .decoding import HAS_SOUND, decode

_RATE = 44_100


def of_scene(scene: Scene, path: Path) -> bool:
    """Write the scene's sound, and say whether it has any."""
    if not HAS_SOUND or not sound_strips.all_in(scene):
        return False
    mixdown.write(scene, path)
    return True


def of_performance(
    scene: Scene, face: Object, performance: Performance, start: int, path: Path
) -> None:
    """Write the scripts' sounds with the character's lines, as a bake from `start` would have them.

    A lone recording is copied as it is, with its own suffix.
    """
    fps, seconds = scene_fps(scene), float(performance.clip.times[-1])
    heard = [
        (round(sound.start * fps) / fps, sound.line.file, sound.line.audio)
        for timeline in performance.timelines
        for sound in timeline.sounds
        if sound.line.audio
    ]
    for strip, placed in dialogue_strips.audible(scene, face, start):
        first, last = max(placed.first, -placed.start), min(placed.last, seconds - placed.start)
        if first < last:
            with dialogue_strips.sound_file(strip) as file:
                samples = decode(file, _RATE).samples[round(first * _RATE) : round(last * _RATE)]
            heard.append((placed.start + first, None, Audio(samples, _RATE)))
    if len(heard) == 1 and heard[0][0] == 0 and (original := heard[0][1]):
        with wav.with_true_length(original) as file:
            shutil.copyfile(file, path.with_suffix(original.suffix))
    elif heard:
        duration = max(timeline.duration for timeline in performance.timelines)
        mix = np.zeros(round((duration + 1 / fps) * _RATE) + 1, np.float32)
        for begins, original, audio in heard:
            _add(mix[round(begins * _RATE) :], decode(original, _RATE) if original else audio)
        wav.write(Audio(mix, _RATE), path)


def _add(mix: NDArray[np.float32], audio: Audio) -> None:
    places = (np.arange(int(audio.seconds * _RATE)) * audio.rate / _RATE)[: len(mix)]
    if len(places):
        mix[: len(places)] += np.interp(places, np.arange(len(audio.samples)), audio.samples)
