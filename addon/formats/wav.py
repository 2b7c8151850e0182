"""Plain WAV files, which need neither PyAV nor a Blender with sound."""

import os
import re
import shutil
import struct
import tempfile
import wave
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

import numpy as np
from numpy.typing import NDArray

from ..audio.channels import Samples, Track, resampled
from ..errors import MienError, Warn, located
from ..model.events import MAX_SECONDS
from ..model.sound import Audio

_STREAM_SIZE = 0x7FFF0000  # A header written to a pipe states the most that it can.
_SLACK_BYTES = 1024
# Compressed formats only estimate their length, so a recording may fall short by this much.
_LENGTH_SLACK_SECONDS, _ESTIMATED_SHARE = 0.25, 0.97
_BLOCK = 2**20


def write(sound: Audio | Track, path: Path) -> None:
    channels = sound.samples.shape[1] if isinstance(sound, Track) else 1
    with wave.open(str(path), "wb") as file:
        file.setparams((channels, 2, sound.rate, 0, "NONE", ""))
        for first in range(0, len(sound.samples), _BLOCK):
            file.writeframes(as_integers(sound.samples[first : first + _BLOCK]).tobytes())


def as_integers(samples: Samples) -> NDArray[np.int16]:
    """Return 16-bit samples, which are exactly the file's if they were read from 16 bits."""
    return np.clip(np.rint(samples * 32768), -32768, 32767).astype(np.int16)


def require_within_limit(seconds: float, path: Path) -> None:
    if seconds > MAX_SECONDS:
        raise MienError("this recording is longer than the limit of one hour", path)


@contextmanager
def with_true_length(path: Path, warn: Warn = lambda message: None) -> Iterator[Path]:
    """Give the file, or a mended copy if it is a WAV whose header misstates its length.

    A recorder that crashed, or that wrote to a pipe, leaves such a header, and decoders trust it.
    """
    size = path.stat().st_size
    with path.open("rb") as file:
        start, stated = _data_chunk(file)
        file.seek(start + stated + stated % 2)
        following = file.read(8)
    present = size - start
    is_cut = present + _SLACK_BYTES < stated
    is_followed = re.match(rb"[\w ]{4}", following) and (
        int.from_bytes(following[4:], "little") <= present - stated
    )
    has_more = stated + _SLACK_BYTES < present and not (is_followed or following[:3] == b"ID3")
    if not start or size >= 2**32 or not (is_cut or has_more):
        yield path
        return
    if is_cut and stated < _STREAM_SIZE:
        warn(_cut_off_warning(present / stated, path))
    with tempfile.TemporaryDirectory() as folder:
        with shutil.copyfile(path, copy := Path(folder, path.name)).open("r+b") as file:
            for offset, length in ((4, size - 8), (start - 4, present)):
                file.seek(offset)
                file.write(struct.pack("<I", length))
        yield copy


def warn_if_cut_off(seconds: float, stated: float, path: Path, warn: Warn) -> None:
    if seconds < min(stated - _LENGTH_SLACK_SECONDS, stated * _ESTIMATED_SHARE):
        warn(_cut_off_warning(seconds / stated, path))


def _cut_off_warning(share: float, path: Path) -> str:
    cause = f"this recording may be cut off: {share:.0%} of the length that it states is there"
    return located(cause, path)


def _data_chunk(file: BinaryIO) -> tuple[int, int]:
    """Return where a WAV file's samples start and their stated size, or zeros for another file."""
    if (head := file.read(12))[:4] == b"RIFF" and head[8:] == b"WAVE":
        while len(header := file.read(8)) == 8:
            name, stated = struct.unpack("<4sI", header)
            if name == b"data":
                return file.tell(), stated
            file.seek(stated + stated % 2, os.SEEK_CUR)
    return 0, 0


def read(path: Path, rate: int | None = None) -> Track:
    """Return a PCM file's sound, at `rate` or else at its own."""
    try:
        with wave.open(str(path)) as file:
            channels, width, file_rate, frames = file.getparams()[:4]
            present = min(frames, path.stat().st_size / width / channels)
            require_within_limit(present / file_rate if file_rate else np.inf, path)
            stored = np.frombuffer(file.readframes(frames), np.uint8)
    except (wave.Error, EOFError, RuntimeError) as error:
        cause = "this Blender reads only PCM WAV, unless Mien is the zip for your platform"
        raise MienError(cause, path) from error
    whole = len(stored) // (width * channels) * width * channels
    highest = stored[:whole].reshape(-1, width)[:, -2:].copy()
    samples = (
        highest.view("<i2") / np.float32(32768) if width > 1 else highest / np.float32(128) - 1
    )
    rate = rate or file_rate
    columns = np.asarray(samples, np.float32).reshape(-1, channels)
    return Track(resampled(columns, file_rate, rate), rate)
