"""A video's pictures as a player shows them: at their times, upright, and with square pixels."""

from collections.abc import Generator
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..errors import MienError
from ..model.events import MAX_SECONDS
from . import media

_NO_VIDEO = "there is no video in this file that can be decoded"
# A header may overstate the length by this many seconds, or by this share, if that is more.
_SLACK_SECONDS, _SLACK_SHARE = 0.5, 0.01
_DEFAULT_RATE = 25
_PQ, _HLG, _WHITE_NITS = 16, 18, 203  # The first two are FFmpeg's numbers for HDR's curves.


def whole_length(path: Path) -> float:
    """Return a video's length. One that is too long or cut off is refused before it is decoded."""
    with media.opened(path) as file:
        if file.picture is None:
            raise media.UndecodableError(_NO_VIDEO, path)
        stated, seconds = file.stated_length(), file.length()
    if seconds > MAX_SECONDS + _SLACK_SECONDS:
        raise MienError("this video is longer than the limit of one hour", path)
    if seconds < stated - max(_SLACK_SECONDS, _SLACK_SHARE * stated):
        cause = f"this video is cut off after {seconds:.1f} of its {stated:.1f} s; copy it again"
        raise MienError(cause, path)
    return seconds


def read(path: Path) -> Generator[tuple[float, NDArray], None, None]:
    """Yield each frame's time and its RGB bytes. The times rise."""
    latest = None
    with media.opened(path) as file:
        if stream := file.picture:
            stream.codec_context.thread_type = "AUTO"
            step = float(1 / (stream.guessed_rate or _DEFAULT_RATE))
            for time, frame in file.frames(stream):
                if time is None:  # A bare stream has no times.
                    time = file.start_of(stream) if latest is None else latest + step
                if latest is not None and time < latest - media.RESTART_SECONDS:
                    cause = f"this video's times start again after {latest:.1f} s; export it anew"
                    raise MienError(cause, path)
                if latest is None or time > latest:
                    latest = time
                    yield time, _as_shown(frame, stream)
    if latest is None:
        raise media.UndecodableError(_NO_VIDEO, path)


def _as_shown(frame: Any, stream: Any) -> NDArray:
    matrix = frame.side_data.get("DISPLAYMATRIX")
    width, height = round(frame.width * (stream.sample_aspect_ratio or 1)), frame.height
    if frame.interlaced_frame:  # Its two fields are of different moments, so one is used.
        field = np.ascontiguousarray(frame.to_ndarray(format="rgb24")[::2])
        frame = media.pyav().VideoFrame.from_ndarray(field, format="rgb24")
    picture = frame.reformat(width, height, "rgb24").to_ndarray()
    if (transfer := stream.codec_context.color_trc) in (_PQ, _HLG):
        picture = _from_hdr(transfer)[picture]
    if matrix is not None:
        picture = _turned(picture, np.frombuffer(matrix, np.int32).reshape(3, 3)[:2, :2])
    return np.ascontiguousarray(picture)


@cache
def _from_hdr(transfer: int) -> NDArray:
    """Return the ordinary byte for each of an HDR picture's, by the curves of ITU-R BT.2100."""
    signal = np.arange(256) / 255
    if transfer == _PQ:
        root = signal ** (1 / 78.84375)
        nits = 10_000 * (np.maximum(root - 0.8359375, 0) / (18.8515625 - 18.6875 * root)) ** 6.277
    else:
        bright = (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12
        nits = 1000 * np.where(signal <= 0.5, signal**2 / 3, bright) ** 1.2
    return np.rint(255 * np.minimum(nits / _WHITE_NITS, 1) ** (1 / 2.4)).astype(np.uint8)


def _turned(picture: NDArray, matrix: NDArray) -> NDArray:
    """Turn and mirror a picture. A stored pixel at (x, y) is shown at (x, y) @ `matrix`."""
    if abs(matrix[0, 1]) > abs(matrix[0, 0]):
        picture, matrix = picture.swapaxes(0, 1), matrix[::-1]
    return picture[:: -1 if matrix[1, 1] < 0 else 1, :: -1 if matrix[0, 0] < 0 else 1]
