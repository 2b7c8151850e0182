"""Reads and writes pictures. In memory a picture is rows of RGBA bytes, from the top."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ..errors import MienError
from ..formats.files import require_file
from ..maths import Floats
from ..rigging.detection.face_models import opencv

MAX_SIDE = 4096  # A larger picture is shrunk, since many game engines take no larger texture.
_MAX_MEGABYTES = 200


def read(path: Path) -> NDArray:
    require_file(path)
    if path.stat().st_size > _MAX_MEGABYTES * 1e6:
        raise MienError(f"a picture may be {_MAX_MEGABYTES} MB at most", path)
    if (picture := decoded(path.read_bytes())) is None:
        raise MienError("this is not a picture that can be read", path)
    if (scale := MAX_SIDE / max(picture.shape)) < 1:
        size = np.maximum(np.round(np.array(picture.shape[1::-1]) * scale), 1).astype(int)
        return opencv().resize(picture, size.tolist(), interpolation=opencv().INTER_AREA)
    return picture


def decoded(data: bytes) -> NDArray | None:
    cv2, buffer = opencv(), np.frombuffer(data, np.uint8)
    try:
        # OpenCV gives either the picture turned as its EXIF says, or its alpha.
        upright, stored = (
            cv2.imdecode(buffer, way) for way in (cv2.IMREAD_COLOR, cv2.IMREAD_UNCHANGED)
        )
    except cv2.error:
        return None
    if upright is None:
        return None
    picture = cv2.cvtColor(upright, cv2.COLOR_BGR2RGBA)
    if stored.shape[2:] == (4,):
        stored = (stored >> 8 * (stored.itemsize - 1)).astype(np.uint8)
        turns = [np.rot90(own, turn) for own in (stored, stored[::-1]) for turn in range(4)]
        alike = (own for own in turns if np.array_equal(own[..., :3], upright))
        picture[..., 3] = next(alike, picture)[..., 3]
    return picture


def as_png(picture: NDArray) -> bytes:
    cv2 = opencv()
    order = cv2.COLOR_RGBA2BGRA if has_alpha(picture) else cv2.COLOR_RGBA2BGR
    return cv2.imencode(".png", cv2.cvtColor(picture, order))[1].tobytes()


def has_alpha(picture: NDArray) -> bool:
    return bool(picture[..., 3].min() < 255)


def on_white(picture: NDArray) -> NDArray:
    """Return its RGB, without whatever colours hide where it is clear."""
    clear = opencv().cvtColor(255 - picture[..., 3], opencv().COLOR_GRAY2RGB)
    return np.maximum(picture[..., :3], clear)


def colours_at(picture: NDArray, pixels: Floats) -> Floats:
    """Return the RGB at a grid of places, each across and down from the picture's corner."""
    cv2, places = opencv(), (pixels - 0.5).astype(np.float32)
    colours = cv2.remap(picture, places, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    return colours[..., :3].astype(float)
