"""Decodes any audio that Blender can, to mono samples."""

import importlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

import bpy
import numpy as np

from ....audio import channels
from ....errors import MienError, Warn
from ....formats import wav
from ....formats.files import require_file
from ....formats.suffixes import AUDIO
from ....jobs import Job, check_stopped, in_thread
from ....model.events import MAX_SECONDS
from ....model.sound import RATE, Audio
from . import mixdown

try:
    aud: Any = importlib.import_module("aud")  # Its type stubs are unusable.
except ImportError:  # A Linux distribution's own build may have sound, but not this module.
    aud = None

# The bpy 4.2 wheel was built without sound.
HAS_SOUND: bool = bpy.app.build_options.audaspace  # type: ignore[attr-defined]
_Result = TypeVar("_Result")
_MIN_SECONDS, _PIECE_SECONDS = 0.05, 60
# Compressed formats only estimate their length, so a recording may fall short by this much.
_LENGTH_SLACK_SECONDS, _ESTIMATED_SHARE = 0.25, 0.97
_NEITHER = "this is not a text file, nor audio that Blender can decode"


def decode_voice(path: Path, warn: Warn) -> Audio:
    """Decode a recording for analysis, from whichever of its channels have the voice."""
    return Audio(channels.mixed(_channels(path, RATE, warn), RATE, voice_only=True), RATE)


def decode(path: Path, rate: int = RATE) -> Audio:
    """Decode all that is heard in a recording that has been read before."""
    samples = _channels(path, rate, lambda message: None)
    return Audio(channels.mixed(samples, rate, voice_only=False), rate)


def _channels(path: Path, rate: int, warn: Warn) -> channels.Samples:
    require_file(path)
    try:
        if not path.stat().st_size:
            raise MienError("this file is empty", path)
        with wav.with_true_length(path, warn) as file:
            samples = (
                _decoded(file, rate, warn)
                if aud
                else (mixdown.decode if HAS_SOUND else wav.read)(file, rate)
            )
    except OSError as error:
        raise MienError(f"cannot be read: {error.strerror}", path) from error
    except MienError as error:
        is_audio = path.suffix.lower() in AUDIO or "limit" in error.cause
        raise MienError(error.cause if is_audio else _NEITHER, path) from error
    if len(samples) < _MIN_SECONDS * rate:
        raise MienError("there is no sound in this recording", path)
    return samples


def play(audio: Audio) -> None:
    """Play a sound now, if there is a device to play it on."""
    if aud and not bpy.app.background:
        with suppress(aud.error):
            aud.Device().play(aud.Sound.buffer(audio.samples[:, None], audio.rate))


def _decoded(path: Path, rate: int, warn: Warn) -> channels.Samples:
    try:
        sound = aud.Sound(str(path))
        stated = sound.length / sound.specs[0]
        # A header may be wrong, so a long recording is refused only if sound is really there.
        if stated > MAX_SECONDS and _has_sound_at(sound, MAX_SECONDS):
            wav.require_within_limit(stated, path)
        samples = (
            _in_pieces(sound, rate)
            if stated > 2 * _PIECE_SECONDS
            else sound.limit(0, MAX_SECONDS + 1).resample(rate, True).data()
        )
    except (aud.error, ZeroDivisionError) as error:
        raise MienError(mixdown.UNDECODABLE, path) from error
    wav.require_within_limit(seconds := len(samples) / rate, path)
    if seconds < stated - _LENGTH_SLACK_SECONDS and seconds < stated * _ESTIMATED_SHARE:
        warn(wav.cut_off_warning(seconds / stated, path))
    return np.nan_to_num(samples, posinf=0, neginf=0)


def _in_pieces(sound: Any, rate: int) -> channels.Samples:
    """Decode a long recording so that the work can be stopped. The pieces' edges are cut off."""
    pieces: list[channels.Samples] = []
    for start in range(0, int(MAX_SECONDS) + 1, _PIECE_SECONDS):
        check_stopped()
        if pieces and (len(pieces[-1]) < _PIECE_SECONDS * rate or not _has_sound_at(sound, start)):
            break
        lead = min(start, 1)
        piece = sound.limit(start - lead, start + _PIECE_SECONDS + 1).resample(rate, True).data()
        pieces.append(piece[lead * rate :][: _PIECE_SECONDS * rate])
    return np.concatenate(pieces)


def stoppable(read: Callable[[], _Result]) -> Job[_Result]:
    """Run something that may decode a recording. Without `aud`, that needs Blender's own thread."""
    if aud:
        return (yield from in_thread(read))
    return read()


def _has_sound_at(sound: Any, seconds: float) -> bool:
    with suppress(aud.error):
        return len(sound.limit(seconds, seconds + 0.1).data()) > 0
    return False
