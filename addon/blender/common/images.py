"""Finds the textures of materials, and says whether their files are there."""

from pathlib import Path

import bpy
from bpy.types import Image, NodeTree, ShaderNodeTexImage

from ...errors import MienError, Warn
from . import stored
from .access import image_size


def texture_nodes(tree: NodeTree) -> list[ShaderNodeTexImage]:
    return [node for node in tree.nodes if isinstance(node, ShaderNodeTexImage) and node.image]


def file_of(image: Image) -> Path:
    return Path(bpy.path.abspath(image.filepath, library=image.library))


def stored_bytes(image: Image) -> bytes:
    return bytes(image.packed_file.data) if image.packed_file else file_of(image).read_bytes()


def is_missing(image: Image) -> bool:
    """Say whether an image has no pixels to give. Asking that loads it."""
    return not all(image_size(image))


def require_found(image: Image, warn: Warn) -> None:
    """Refuse a texture that has been lost. One that a character came without is no loss."""
    if not stored.IMPORTED.load(image).get("is_missing"):
        advice = "choose File > External Data > Find Missing Files, or take it off its material"
        raise MienError(f"this texture is missing; {advice}", file_of(image))
    warn("the character came without some of its textures, which are left out")
