"""Decodes any audio that Blender can, to mono samples."""

import importlib
from contextlib import suppress
from pathlib import Path
from typing import Any

import bpy
import numpy as np

from ....errors import MienError
from ....formats import wav
from ....formats.files import require_file
from ....model.events import MAX_SECONDS
from ....model.sound import RATE, Audio
from . import mixdown

try:
    aud: Any = importlib.import_module("aud")  # Its type stubs are unusable.
except ImportError:  # A Linux distribution's own build may have sound, but not this module.
    aud = None

# The bpy 4.2 wheel was built without sound.
HAS_SOUND: bool = bpy.app.build_options.audaspace  # type: ignore[attr-defined]
_MIN_SECONDS = 0.05


def decode(path: Path, rate: int = RATE) -> Audio:
    require_file(path)
    try:
        if not path.stat().st_size:
            raise MienError("this file is empty", path)
        wav.require_whole(path)
        reader = _decoded if aud else mixdown.decode if HAS_SOUND else wav.read
        audio = reader(path, rate)
    except OSError as error:
        raise MienError(f"cannot be read: {error.strerror}", path) from error
    if audio.seconds < _MIN_SECONDS:
        raise MienError("there is no sound in this recording", path)
    return audio


def play(audio: Audio) -> None:
    """Play a sound now, if there is a device to play it on."""
    if aud and not bpy.app.background:
        with suppress(aud.error):
            aud.Device().play(aud.Sound.buffer(audio.samples[:, None], audio.rate))


def _decoded(path: Path, rate: int) -> Audio:
    try:
        sound = aud.Sound(str(path))
        promised = sound.length / sound.specs[0]
        wav.require_within_limit(promised, path)
        samples = sound.limit(0, MAX_SECONDS).rechannel(1).resample(rate, True).data()[:, 0]
    except (aud.error, ZeroDivisionError) as error:
        raise MienError(mixdown.UNDECODABLE, path) from error
    # Only these two formats state their length exactly.
    if path.suffix.lower() in (".flac", ".aiff") and len(samples) / rate < promised - 0.25:
        raise MienError(
            f"this recording is cut off: {len(samples) / rate / promised:.0%} of it is there", path
        )
    return Audio(np.nan_to_num(np.ascontiguousarray(samples), posinf=0, neginf=0), rate)
