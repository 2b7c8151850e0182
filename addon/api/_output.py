"""Video, pictures and files."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from bpy.types import Action, Object

from ..blender import settings
from ..blender.bake import played_channels
from ..blender.common.access import current_scene
from ..blender.io import game_files, open_save
from ..blender.io.game_options import GameOptions
from ..blender.render import contact_sheet as _contact_sheet
from ..blender.render import frames as _frames
from ..blender.render import video
from ..blender.render.temp_scene import RenderSettings
from ..errors import MienError
from ..formats import channel_table, fap
from ..formats.output_files import atomic_output
from ..jobs import Progress, finish
from ..model.channels import as_pose
from ..model.clip import Clip
from ..model.timeline import Script
from ._shared import FilePath, found_character, played_character, warn


def render_video(
    path: FilePath,
    character: Object | None = None,
    *,
    quality: str = "preview",
    size: int | None = None,
    progress: Progress | None = None,
) -> None:
    """Render the scene's frame range to MP4. `size` is the longer side in pixels."""
    scene = current_scene()
    finish(
        video.render(
            scene, found_character(character), Path(path), RenderSettings(quality, size), warn
        ),
        progress,
    )


def render_frames(
    pattern: FilePath,
    character: Object | None = None,
    *,
    frames: Iterable[int] | None = None,
    quality: str = "preview",
    size: int | None = None,
    progress: Progress | None = None,
) -> None:
    """Render to pictures named like `shot_####.png`, skipping those that are there already."""
    chosen = None if frames is None else list(frames)
    job = _frames.render(
        current_scene(),
        found_character(character),
        Path(pattern),
        chosen,
        RenderSettings(quality, size),
        warn,
    )
    finish(job, progress)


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
    scene, found = current_scene(), played_character(character)
    finish(
        _contact_sheet.render(
            scene, found, Path(path), checked, RenderSettings(quality, size), warn
        ),
        progress,
    )


@settings.registered()
def export(
    path: FilePath,
    character: Object | None = None,
    *,
    clips: Mapping[str, Action | Script] | Iterable[Action] | None = None,
    own_clips: bool = True,
    profile: str = "used",
    clamp: bool = False,
    regions: Iterable[str] | None = None,
    additive: bool = False,
    animation_only: bool = False,
    small: bool = False,
    engine: str = "any",
    custom_properties: bool = False,
    skip_unsupported: bool = False,
    have_permission: bool = False,
    progress: Progress | None = None,
) -> game_files.Exported:
    """Write a .glb, .gltf, .vrm or .fbx with these clips, or else the scene's animation.

    docs/export.md explains the options. Returns the number of morph `targets`, and the `size`
    in bytes.
    """
    given: Any = clips
    if clips is not None and not isinstance(clips, Mapping):
        given = {getattr(action, "name", action): action for action in clips}
    for name in (name for name in given or () if not isinstance(given[name], Action | Script)):
        raise MienError(f"the clip '{name}' must be an action or a script")
    regions = regions.split(",") if isinstance(regions, str) else regions
    options = GameOptions(
        profile,
        clamp,
        given,
        own_clips=own_clips,
        regions=None if regions is None else tuple(regions),
        additive=additive,
        animation_only=animation_only,
        small=small,
        engine=engine,
        custom_properties=custom_properties,
        skip_unsupported=skip_unsupported,
        has_permission=have_permission,
    )
    found = played_character(character) if clips else found_character(character)
    job = game_files.export(current_scene(), found, Path(path), options, warn)
    return finish(job, progress)


def save_csv(path: FilePath, clip: Clip) -> None:
    """Write a clip's channels, one row a frame."""
    with atomic_output(Path(path)) as file:
        channel_table.write(clip, file)


def save_fap(path: FilePath, clip: Clip | None = None, character: Object | None = None) -> None:
    """Write an MPEG-4 stream of a clip, or else of what the character does over the frame range."""
    with atomic_output(Path(path)) as file:
        fap.write(
            clip
            or finish(
                played_channels.scene_clip(current_scene(), found_character(character), warn)
            ),
            file,
        )


@settings.registered()
def save_blend(path: FilePath) -> None:
    """Save a copy of the open file."""
    open_save.save_blend(Path(path))
