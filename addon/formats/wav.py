"""Plain WAV files, without Blender: for spoken text, and where Blender was built without sound."""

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

from ..errors import MienError, Warn, located
from ..model.events import MAX_SECONDS
from ..model.sound import Audio

_STREAM_SIZE = 0x7FFF0000  # A header written to a pipe states the most that it can.
_SLACK_BYTES = 1024


def write(audio: Audio, path: Path) -> None:
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, audio.rate, 0, "NONE", ""))
        file.writeframes((np.clip(audio.samples, -1, 1) * 32767).astype("<i2").tobytes())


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
        warn(cut_off_warning(present / stated, path))
    with tempfile.TemporaryDirectory() as folder:
        with shutil.copyfile(path, copy := Path(folder, path.name)).open("r+b") as file:
            for offset, length in ((4, size - 8), (start - 4, present)):
                file.seek(offset)
                file.write(struct.pack("<I", length))
        yield copy


def cut_off_warning(share: float, path: Path) -> str:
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


def read(path: Path, rate: int) -> NDArray[np.float32]:
    """Return the samples at this rate, with a column for each channel."""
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
    columns = samples.reshape(-1, channels)
    count = round(len(columns) * rate / own_rate)
    if count and own_rate != rate:
        columns = np.fft.irfft(np.fft.rfft(columns, axis=0), count, axis=0) * count / len(columns)
    return columns[:count].astype(np.float32)
