"""Converts a Pillow image to sRGB, from whatever colours its file says that it has."""

from contextlib import suppress
from io import BytesIO

import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image, ImageCms

_USUAL_GAMMAS = (2.1, 2.3)  # A PNG that states one of these means sRGB.
_ADOBE_GAMMA = 563 / 256
_FROM_ADOBE = np.array([[1.3984, -0.3984, 0], [0, 1, 0], [0, -0.0429, 1.0429]], np.float32)


def as_srgb(image: Image.Image, about: dict, exif: Image.Exif) -> Image.Image:
    """Return the image as RGB. `about` and `exif` are those of the file that it came from."""
    # A profile that is damaged, or is for other channels, is passed over, as viewers do.
    with suppress(ImageCms.PyCMSError, OSError):
        profile = ImageCms.ImageCmsProfile(BytesIO(about.get("icc_profile") or b""))
        is_grey = profile.profile.xcolor_space == "GRAY" and image.mode in ("L", "LA")
        colours = image if image.mode == "CMYK" else image.convert("L" if is_grey else "RGB")
        return ImageCms.buildTransform(
            profile,
            ImageCms.createProfile("sRGB"),
            colours.mode,
            "RGB",
            ImageCms.Intent.RELATIVE_COLORIMETRIC,
            flags=ImageCms.Flags.BLACKPOINTCOMPENSATION,
        ).apply(colours)
    colours = image.convert("RGB")
    if _says_adobe_rgb(exif):
        return _reencoded(colours, _ADOBE_GAMMA, _FROM_ADOBE)
    if about.get("gamma") and "srgb" not in about:
        gamma = 1 / about["gamma"]
        if not _USUAL_GAMMAS[0] < gamma < _USUAL_GAMMAS[1]:
            return _reencoded(colours, gamma, np.eye(3, dtype=np.float32))
    return colours


def _says_adobe_rgb(exif: Image.Exif) -> bool:
    """Say whether the EXIF tags mark a picture as Adobe RGB.

    A camera that is set to Adobe RGB adds no profile, but this mark of the DCF standard.
    """
    if ExifTags.IFD.Interop not in exif.get_ifd(ExifTags.IFD.Exif):
        return False
    return exif.get_ifd(ExifTags.IFD.Interop).get(ExifTags.Interop.InteropIndex) == "R03"


def _reencoded(image: Image.Image, gamma: float, to_srgb: NDArray) -> Image.Image:
    light = np.clip((np.asarray(image, np.float32) / 255) ** gamma @ to_srgb.T, 0, 1)
    shown = np.where(light < 0.0031308, 12.92 * light, 1.055 * light ** (1 / 2.4) - 0.055)
    return Image.fromarray(np.rint(255 * shown).astype(np.uint8))
