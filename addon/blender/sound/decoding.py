"""Decodes recordings. The zip without libraries has no PyAV, and falls back on Blender's own."""

import importlib
from contextlib import suppress
from pathlib import Path
from typing import Any

import bpy
import numpy as np

from ...audio import channels
from ...audio.channels import Track
from ...errors import MienError, Warn
from ...formats import media, sound_tracks, wav
from ...formats.files import require_file
from ...formats.suffixes import AUDIO, VIDEO
from ...model.events import MAX_SECONDS
from ...model.sound import RATE, Audio

try:
    aud: Any = importlib.import_module("aud")  # Its type stubs are unusable.
except ImportError:  # A Linux distribution's own build may have sound, but not this module.
    aud = None

# The bpy 4.2 wheel was built without sound.
HAS_SOUND: bool = bpy.app.build_options.audaspace  # type: ignore[attr-defined]
_MIN_SECONDS = 0.05
_NEITHER = "this is not a text file, nor audio that Mien can decode"


def decode_voice(path: Path, warn: Warn, as_strip: bool = False) -> Audio:
    """Decode a recording for analysis, from whichever of its channels have the voice."""
    track = read(path, RATE, as_strip, warn)
    return Audio(channels.mixed(track.samples, RATE, voice_only=True), RATE)


def decode(path: Path, rate: int = RATE, as_strip: bool = False) -> Audio:
    """Decode all that is heard in a recording that has been read before."""
    track = read(path, rate, as_strip)
    return Audio(channels.mixed(track.samples, rate, voice_only=False), rate)


def read(
    path: Path, rate: int | None = None, as_strip: bool = False, warn: Warn = lambda message: None
) -> Track:
    """Decode every channel, at `rate` or else at its own. `sound_tracks.read` tells `as_strip`."""
    require_file(path)
    try:
        if not path.stat().st_size:
            raise MienError("this file is empty", path)
        with wav.with_true_length(path, warn) as file:
            if media.is_available():
                track = sound_tracks.read(file, rate, as_strip, warn)
            else:
                track = _through_blender(file, rate, warn) if aud else wav.read(file, rate)
    except OSError as error:
        raise MienError(f"cannot be read: {error.strerror}", path) from error
    except media.UndecodableError as error:
        cause = sound_tracks.UNDECODABLE if path.suffix.lower() in AUDIO + VIDEO else _NEITHER
        raise media.UndecodableError(cause, path) from error
    except MienError as error:
        raise MienError(error.cause, path) from error
    if track.seconds < _MIN_SECONDS:
        raise media.UndecodableError("there is no sound in this recording", path)
    if not np.isfinite(track.samples.sum()):
        np.nan_to_num(track.samples, copy=False, posinf=0, neginf=0)
    return track


def _through_blender(path: Path, rate: int | None, warn: Warn) -> Track:
    try:
        sound = aud.Sound(str(path))
        stated, rate = sound.length / sound.specs[0], rate or round(sound.specs[0])
        # A header may be wrong, so a long recording is refused only if sound is really there.
        if stated > MAX_SECONDS and _has_sound_at(sound, MAX_SECONDS):
            wav.require_within_limit(stated, path)
        sound = sound.limit(0, MAX_SECONDS + 1)
        track = Track(
            (sound if rate == sound.specs[0] else sound.resample(rate, True)).data(), rate
        )
    except (aud.error, ZeroDivisionError) as error:
        raise media.UndecodableError(sound_tracks.UNDECODABLE, path) from error
    wav.require_within_limit(track.seconds, path)
    wav.warn_if_cut_off(track.seconds, stated, path, warn)
    return track


def _has_sound_at(sound: Any, seconds: float) -> bool:
    with suppress(aud.error):
        return len(sound.limit(seconds, seconds + 0.1).data()) > 0
    return False


def play(audio: Audio) -> None:
    """Play a sound now, if there is a device to play it on."""
    if aud and not bpy.app.background:
        with suppress(aud.error):
            aud.Device().play(aud.Sound.buffer(audio.samples[:, None], audio.rate))
