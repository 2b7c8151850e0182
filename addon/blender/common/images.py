"""Finds the textures of materials, and says whether their files are there."""

from pathlib import Path

import bpy
import numpy as np
from bpy.types import Image, NodeTree, ShaderNodeTexImage
from numpy.typing import NDArray

from ...errors import MienError, Warn
from . import stored
from .access import image_size


def texture_nodes(tree: NodeTree) -> list[ShaderNodeTexImage]:
    return [node for node in tree.nodes if isinstance(node, ShaderNodeTexImage) and node.image]


def file_of(image: Image) -> Path:
    return Path(bpy.path.abspath(image.filepath, library=image.library))


def stored_bytes(image: Image) -> bytes:
    return bytes(image.packed_file.data) if image.packed_file else file_of(image).read_bytes()


def pixels_of(image: Image) -> NDArray:
    """Return rows of RGBA from the bottom, with any paint that has not been saved."""
    pixels = np.empty((*image_size(image)[::-1], 4), np.float32)
    image.pixels.foreach_get(pixels.ravel())
    return pixels


def from_pixels(name: str, pixels: NDArray, is_data: bool = False, is_float: bool = False) -> Image:
    height, width = pixels.shape[:2]
    has_alpha = bool(pixels[..., 3].min() < 1)
    image = bpy.data.images.new(
        name, width, height, alpha=has_alpha, float_buffer=is_float, is_data=is_data
    )
    image.pixels.foreach_set(pixels.ravel())  # type: ignore[arg-type]
    return image


def is_missing(image: Image) -> bool:
    """Say whether an image has no pixels to give. Asking that loads it."""
    return not all(image_size(image))


def require_found(image: Image, warn: Warn) -> None:
    """Refuse a texture that has been lost. One that a character came without is no loss."""
    if not stored.IMPORTED.load(image).get("is_missing"):
        advice = "choose File > External Data > Find Missing Files, or take it off its material"
        raise MienError(f"this texture is missing; {advice}", file_of(image))
    warn("the character came without some of its textures, which are left out")
