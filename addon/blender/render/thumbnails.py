"""Small pictures of expressions, for the library."""

from collections.abc import Mapping
from pathlib import Path

from bpy.types import Scene

from ...errors import MienError, Warn
from ...jobs import finish
from ...model.channels import Pose
from ...resources import BUILT
from ..character import posing
from ..character.character import Character
from ..common.user_library import library
from . import contact_sheet
from .temp_scene import RenderSettings

SHIPPED = BUILT / "thumbnails"  # These are drawn when the zip is built.
_SETTINGS = RenderSettings("preview", 128)


def save_expression(
    scene: Scene, character: Character, name: str, overwrite: bool, warn: Warn
) -> None:
    """Put what the face shows now in the library, with its picture."""
    if not (pose := posing.read_pose(character)):
        raise MienError("the face is at rest; pose it first")
    (presets := library().expressions).save(name, pose, overwrite)
    try:
        draw(scene, character, {presets.picture(name): pose}, warn)
    except MienError as error:
        warn(f"it is saved, but without a thumbnail: {error.cause}")


def draw(scene: Scene, character: Character, poses: Mapping[Path, Pose], warn: Warn) -> None:
    for path, pose in poses.items():
        finish(contact_sheet.render(scene, character, path, {"": pose}, _SETTINGS, warn))
