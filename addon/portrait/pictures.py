"""Reads and writes pictures. In memory a picture is rows of sRGB and alpha bytes, from the top."""

import importlib
import warnings
from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..errors import MienError, Source
from ..formats.files import require_file
from ..maths import Floats, sampled

MAX_SIDE = 4096  # A larger picture is shrunk, since many game engines take no larger texture.
_MAX_MEGABYTES, _MAX_MEGAPIXELS = 200, 270
_FORMATS = ("PNG", "JPEG", "WEBP", "TIFF", "BMP", "AVIF", "JPEG2000", "GIF", "PSD", "TGA")
_UNREADABLE = "this is not a picture that Mien can read; save it as PNG or JPEG"


def read(path: Path) -> NDArray:
    require_file(path)
    if path.stat().st_size > _MAX_MEGABYTES * 1e6:
        raise MienError(f"a picture may be {_MAX_MEGABYTES} MB at most", path)
    return decoded(path.read_bytes(), path)


def decoded(data: bytes, source: Source) -> NDArray:
    """Return a file's picture as a viewer shows it, and none of what else the file holds."""
    try:
        pillow = importlib.import_module("PIL.Image")
    except ImportError as error:
        cause = "pictures need Pillow, which comes in Mien's zip for your platform"
        raise MienError(cause) from error
    # Pillow's own limit, which other add-ons share, is below what phones take.
    limit, pillow.MAX_IMAGE_PIXELS = pillow.MAX_IMAGE_PIXELS, None  # type: ignore[attr-defined]
    try:
        with warnings.catch_warnings(action="ignore"):  # They are about damaged metadata.
            pillow.init()
            image = pillow.open(BytesIO(data), formats=[*filter(pillow.OPEN.get, _FORMATS)])
            if image.width * image.height > _MAX_MEGAPIXELS * 1e6:
                raise MienError(f"a picture may have {_MAX_MEGAPIXELS} megapixels at most", source)
            return _as_shown(image)
    except MienError:
        raise
    except Exception as error:  # For damaged tags, Pillow's errors share no narrower class.
        raise MienError(_UNREADABLE, source) from error
    finally:
        pillow.MAX_IMAGE_PIXELS = limit  # type: ignore[attr-defined]


def _as_shown(image: Any) -> NDArray:
    from PIL import Image, ImageOps

    from .colour_spaces import as_srgb

    image.draft(None, (MAX_SIDE, MAX_SIDE))
    about, exif = dict(image.info), image.getexif()
    image = ImageOps.exif_transpose(image)
    if image.mode.startswith(("I", "F")):  # Pillow would clip deep greys instead of scaling them.
        full = 1.0 if image.mode == "F" else 65535
        image = Image.fromarray(np.rint(np.clip(np.asarray(image) / full, 0, 1) * 255).astype("B"))
    elif image.has_transparency_data or image.mode in ("1", "P"):
        image = image.convert("LA" if image.mode in ("L", "LA") else "RGBA")
    image.thumbnail((MAX_SIDE, MAX_SIDE), Image.Resampling.BOX, reducing_gap=None)
    shown = as_srgb(image, about, exif)
    shown.putalpha(image.getchannel("A") if image.mode in ("LA", "RGBA") else 255)
    return np.array(shown)


def as_png(picture: NDArray) -> bytes:
    from PIL import Image

    image = Image.fromarray(picture if has_alpha(picture) else picture[..., :3])
    image.save(file := BytesIO(), "PNG", compress_level=1)
    return file.getvalue()


def has_alpha(picture: NDArray) -> bool:
    return bool(picture[..., 3].min() < 255)


def on_white(picture: NDArray) -> NDArray:
    """Return its RGB, without whatever colours hide where it is clear."""
    return np.maximum(picture[..., :3], 255 - picture[..., 3:])


def colours_at(picture: NDArray, pixels: Floats) -> Floats:
    """Return the RGB at a grid of places, each across and down from the picture's corner."""
    return sampled(picture, pixels)[..., :3].astype(float)
