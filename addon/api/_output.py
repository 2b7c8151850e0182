"""Video, pictures and files."""

from collections.abc import Mapping
from pathlib import Path

import bpy
from bpy.types import Object

from ..blender import contact_sheet as _contact_sheet
from ..blender import (
    documents,
    gltf,
    readback,
    video,
)
from ..face.channels import as_pose
from ..face.clip import Clip
from ..formats import channel_table, fap
from ..formats.files import staged
from ..jobs import Progress, finish
from ._shared import FilePath, found_character, warn


def render_video(
    path: FilePath,
    character: Object | None = None,
    *,
    quality: str = "preview",
    size: int | None = None,
    progress: Progress | None = None,
) -> None:
    """Render the scene's frame range to MP4. `size` is the longer side in pixels."""
    scene = bpy.context.scene
    finish(
        video.render(scene, found_character(character), Path(path), quality, size, warn), progress
    )


def contact_sheet(
    path: FilePath,
    character: Object | None = None,
    *,
    poses: Mapping[str, Mapping[str, float]] | None = None,
    quality: str = "preview",
    size: int | None = None,
    progress: Progress | None = None,
) -> None:
    """Write a labelled PNG of these poses, or else of frames from the animation."""
    checked = None if poses is None else {label: as_pose(one) for label, one in poses.items()}
    scene, found = bpy.context.scene, found_character(character)
    finish(_contact_sheet.render(scene, found, Path(path), checked, quality, size, warn), progress)


def export_gltf(path: FilePath, character: Object | None = None, *, all_keys: bool = False) -> None:
    """Write a .glb or .gltf. Unless `all_keys`, keys that the animation never uses are left out."""
    gltf.export(found_character(character), Path(path), all_keys)


def save_csv(path: FilePath, clip: Clip) -> None:
    """Write a clip's channels, one row a frame."""
    with staged(Path(path)) as file:
        channel_table.write(clip, file)


def save_fap(path: FilePath, clip: Clip | None = None, character: Object | None = None) -> None:
    """Write an MPEG-4 stream of a clip, or else of what the character does over the frame range."""
    with staged(Path(path)) as file:
        fap.write(
            clip or finish(readback.clip(bpy.context.scene, found_character(character))), file
        )


def save_blend(path: FilePath) -> None:
    """Save a copy of the open file."""
    documents.save_blend(Path(path))
