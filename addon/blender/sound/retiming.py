"""Finds what a retimed strip plays when, which Blender does not tell, by listening to it."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from bpy.types import Scene
from numpy.typing import NDArray

from ...formats import wav
from ...maths import Floats
from ...model.sound import Audio
from ..common import compat, scenes
from ..common.access import changed, required
from ..common.timing import scene_fps
from . import decoding, mixdown, sound_strips

_RATE, _STEP, _LEVEL = 8000, 80, 0.6
_EDGE_FRAMES = 1.5  # The mixer fades a strip in and out within this.


def heard(scene: Scene, strip: Any, rate: int) -> Audio:
    """Return the strip's sound from its first frame, as Blender plays it."""
    with _alone(scene, strip) as (copy, _):
        return _mixed(copy, rate)


def times(scene: Scene, strip: Any) -> tuple[Floats, Floats]:
    """Return seconds in the strip's sound, and the frame on which each is heard.

    The strip is given a sound that rises evenly, so that each sample says where it came from.
    """
    with sound_strips.sound_file(strip.sound) as file:
        seconds = decoding.decode(file, _RATE, as_strip=True).seconds
    rising = np.linspace(0, _LEVEL, round(seconds * _RATE), endpoint=False, dtype=np.float32)
    with _alone(scene, strip) as (copy, twin):
        if hasattr(twin, "pitch_correction"):
            twin.pitch_correction = False
        # The level sound shows what the mixer does to loudness.
        ramp, level = (_with_sound(copy, twin, one) for one in (rising, 0 * rising + _LEVEL))
        frames = copy.frame_start + np.arange(len(ramp)) * _STEP / _RATE * scene_fps(scene)
    played = seconds * ramp / np.maximum(level, 1e-6)
    _, first, last = compat.strip_frames(strip)
    is_clear = (
        (frames > first + _EDGE_FRAMES) & (frames < last - _EDGE_FRAMES) & (level > level.max() / 2)
    )
    played, frames = np.maximum.accumulate(played[is_clear]), frames[is_clear]
    if len(frames) < 2 or played[-1] <= played[0]:
        return np.array([0.0, seconds]), np.array([first, last], float)
    speed = (played[-1] - played[0]) / (frames[-1] - frames[0])
    ends = played[0] - speed * _EDGE_FRAMES, played[-1] + speed * _EDGE_FRAMES
    return np.r_[ends[0], played, ends[1]], np.r_[first, frames, last]


def _with_sound(scene: Scene, strip: Any, samples: NDArray[np.float32]) -> Floats:
    with tempfile.TemporaryDirectory() as folder:
        wav.write(Audio(samples, _RATE), path := Path(folder, "probe.wav"))
        probe = bpy.data.sounds.load(str(path))
        try:
            with changed(strip, sound=probe):
                return _mixed(scene, _RATE).samples[::_STEP].astype(float)
        finally:
            bpy.data.sounds.remove(probe)


def _mixed(scene: Scene, rate: int) -> Audio:
    with tempfile.TemporaryDirectory() as folder, scenes.shown(scene):
        mixdown.write(scene, path := Path(folder, "mix.wav"))
        return decoding.decode(path, rate)


@contextmanager
def _alone(scene: Scene, strip: Any) -> Iterator[tuple[Scene, Any]]:
    """Give a copy of the scene in which only this strip is heard, plainly, and its twin there."""
    copy = required(scene.copy())
    try:
        copy.animation_data_clear()
        everything = required(copy.collection)
        for child in [*everything.children]:
            everything.children.unlink(child)
        for obj in [*everything.objects]:
            everything.objects.unlink(obj)
        twin = compat.all_strips_of(copy)[strip.name]
        for other in compat.all_strips_of(copy):
            other.mute = other != twin and other.type != "META"
        twin.modifiers.clear()
        twin.volume, twin.pan, copy.audio_volume = 1.0, 0.0, 1.0
        _, first, last = compat.strip_frames(strip)
        copy.frame_end, copy.frame_start = round(last), round(first)
        copy.frame_end = round(last)
        yield copy, twin
    finally:
        bpy.data.scenes.remove(copy)
