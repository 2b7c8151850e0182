"""The sound of a scene or a script as one file."""

import shutil
from pathlib import Path

import numpy as np
from bpy.types import Scene

from ....formats import wav
from ....model.sound import Audio
from ....model.timeline import Timeline
from . import mixdown, sound_strips
from .decoding import HAS_SOUND, decode

_RATE = 44_100


def of_scene(scene: Scene, path: Path) -> bool:
    """Whether there was any to write."""
    if not HAS_SOUND or not sound_strips.all_in(scene):
        return False
    mixdown.write(scene, path)
    return True


def of_script(script: Timeline, fps: float, path: Path) -> None:
    """A lone recording is copied as it is, with its own suffix."""
    heard = [
        (round(move.start * fps) / fps, move.line)
        for move in script.moves
        if move.line and move.line.audio
    ]
    if len(heard) == 1 and heard[0][0] == 0 and (file := heard[0][1].file):
        shutil.copyfile(file, path.with_suffix(file.suffix))
    elif heard:
        mix = np.zeros(round((script.duration + 1 / fps) * _RATE) + 1, np.float32)
        for start, line in heard:
            audio = decode(line.file, _RATE) if line.file else line.audio
            if audio:
                times = np.arange(int(audio.seconds * _RATE)) * audio.rate / _RATE
                place = mix[round(start * _RATE) :][: len(times)]
                place += np.interp(
                    times[: len(place)], np.arange(len(audio.samples)), audio.samples
                )
        wav.write(Audio(mix, _RATE), path)
