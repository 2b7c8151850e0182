"""Small pictures of expressions, for the library."""

from collections.abc import Mapping
from pathlib import Path

from bpy.types import Scene

from ..errors import Warn
from ..face.channels import Pose
from ..jobs import finish
from ..resources import BUILT
from . import contact_sheet
from .character import Character

SHIPPED = BUILT / "thumbnails"  # drawn when the extension's zip is built
_SIZE = 128


def draw(scene: Scene, character: Character, poses: Mapping[Path, Pose], warn: Warn) -> None:
    for path, pose in poses.items():
        finish(contact_sheet.render(scene, character, path, {"": pose}, "preview", _SIZE, warn))
