"""Plain WAV files, without Blender: for spoken text, and where Blender was built without sound."""

import os
import struct
import wave
from pathlib import Path

import numpy as np

from ..errors import MienError
from ..model.events import MAX_SECONDS
from ..model.sound import Audio

_STREAM_SIZE = 0x7FFF0000  # A header written to a pipe states the most that it can.


def write(audio: Audio, path: Path) -> None:
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, audio.rate, 0, "NONE", ""))
        file.writeframes((np.clip(audio.samples, -1, 1) * 32767).astype("<i2").tobytes())


def require_within_limit(seconds: float, path: Path) -> None:
    if seconds > MAX_SECONDS:
        raise MienError("this recording is longer than the limit of one hour", path)


def require_whole(path: Path) -> None:
    """Refuse a WAV file that has been cut off, which decoders would play without a word."""
    with path.open("rb") as file:
        if (head := file.read(12))[:4] != b"RIFF" or head[8:] != b"WAVE":
            return
        while len(header := file.read(8)) == 8:
            name, stated = struct.unpack("<4sI", header)
            if name == b"data":
                present = path.stat().st_size - file.tell()
                if present + 1024 < stated < _STREAM_SIZE:
                    cause = f"this recording is cut off: {present / stated:.0%} of it is there"
                    raise MienError(cause, path)
                return
            file.seek(stated + stated % 2, os.SEEK_CUR)


def read(path: Path, rate: int) -> Audio:
    try:
        with wave.open(str(path)) as file:
            channels, width, own_rate, frames = file.getparams()[:4]
            present = min(frames, path.stat().st_size / width / channels)
            require_within_limit(present / own_rate if own_rate else np.inf, path)
            stored = np.frombuffer(file.readframes(frames), np.uint8)
    except (wave.Error, EOFError, RuntimeError) as error:
        raise MienError(
            "this Blender was built without sound, so it reads only PCM WAV", path
        ) from error
    whole = len(stored) // (width * channels) * width * channels
    highest = stored[:whole].reshape(-1, width)[:, -2:].copy()
    samples = (
        highest.view("<i2") / np.float32(32768) if width > 1 else highest / np.float32(128) - 1
    )
    mono = samples.reshape(-1, channels).mean(axis=1)
    count = round(len(mono) * rate / own_rate)
    if count and own_rate != rate:
        mono = np.fft.irfft(np.fft.rfft(mono), count) * count / len(mono)
    return Audio(mono[:count].astype(np.float32), rate)
