"""Plain WAV files, without Blender: for spoken text, and where Blender was built without sound."""

import wave
from pathlib import Path

import numpy as np

from ..errors import MienError
from ..model.events import MAX_SECONDS
from ..model.sound import Audio


def write(audio: Audio, path: Path) -> None:
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, audio.rate, 0, "NONE", ""))
        file.writeframes((np.clip(audio.samples, -1, 1) * 32767).astype("<i2").tobytes())


def require_within_limit(seconds: float, path: Path) -> None:
    if seconds > MAX_SECONDS:
        raise MienError("this recording is longer than the limit of one hour", path)


def require_whole(path: Path) -> None:
    """Decoders play what there is of a cut-off WAV without a word."""
    with path.open("rb") as file:
        head = file.read(4096)
    offset = head.find(b"data", 12)
    if head[:4] == b"RIFF" and head[8:12] == b"WAVE" and offset > 0:
        promised, present = (
            int.from_bytes(head[offset + 4 : offset + 8], "little"),
            path.stat().st_size - offset - 8,
        )
        if present + 1024 < promised < 0x7FFF0000:  # a stream's header promises the most it can
            raise MienError(
                f"this recording is cut off: {present / promised:.0%} of it is there", path
            )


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
