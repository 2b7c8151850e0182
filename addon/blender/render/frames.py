"""Renders frames to numbered pictures, and takes up again where an earlier run stopped."""

import re
from collections.abc import Sequence
from pathlib import Path

import bpy
from bpy.types import Scene

from ...errors import MienError, Warn
from ...formats import picture_files
from ...formats.output_files import atomic_output, require_writable
from ...jobs import Job
from ..character.character import Character
from ..common.access import required
from . import background_blender, camera_lights, temp_scene


def numbered(pattern: Path, frame: int, suffix: str = ".png") -> Path:
    """Put the frame's number in place of the last run of # in a name like `shot_####.png`."""
    if not (found := re.fullmatch(rf"(.*?)(#+)([^#]*\{suffix})", pattern.name, re.IGNORECASE)):
        raise MienError("a sequence is named like shot_####.png", pattern)
    return pattern.with_name(f"{found[1]}{frame:0{len(found[2])}}{found[3]}")


def render(
    scene: Scene,
    character: Character,
    pattern: Path,
    frames: Sequence[int] | None,
    settings: temp_scene.RenderSettings,
    warn: Warn,
    in_subprocess: bool = False,
) -> Job[list[Path]]:
    """Render the frames that are lacking, and return all the pictures' paths.

    With `in_subprocess` a second Blender does the work, and this one stays free.
    """
    frames = range(scene.frame_start, scene.frame_end + 1) if frames is None else frames
    pictures = {frame: numbered(pattern, frame, settings.suffix) for frame in frames}
    require_writable(pattern)
    lacking = {frame: path for frame, path in pictures.items() if not picture_files.is_whole(path)}
    for path in lacking.values():
        if path.exists() and not picture_files.is_unfinished(path):
            raise MienError("a file of this name is there already, and is no frame", path)
    if skipped := len(pictures) - len(lacking):
        warn(f"{skipped} of the frames existed already; delete a frame to have it rendered afresh")
    added = camera_lights.add_missing(scene, character)
    try:
        if not camera_lights.shows_face(scene, character):
            camera = required(scene.camera)
            warn(f"the camera '{camera.name}' barely shows the face; try Frame the Face")
        if in_subprocess and lacking and background_blender.is_available():
            added = []  # From here on the user may undo, after which these could not be touched.
            yield from _render_in_subprocess(scene, lacking, settings, warn)
        else:
            with temp_scene.temporary_render_scene(scene, settings, warn) as copy:
                for done, (frame, picture) in enumerate(lacking.items()):
                    yield done / len(lacking)
                    copy.frame_set(frame)
                    with atomic_output(picture) as file:
                        temp_scene.render_still(copy, file)
    except BaseException:
        bpy.data.batch_remove(added)
        raise
    return list(pictures.values())


def _render_in_subprocess(
    scene: Scene, pictures: dict[int, Path], settings: temp_scene.RenderSettings, warn: Warn
) -> Job[None]:
    waiting = list(pictures.values())[::-1]

    def progress() -> float:
        while waiting and picture_files.is_whole(waiting[-1]):
            waiting.pop()
        return 1 - len(waiting) / len(pictures)

    copy = temp_scene.temporary_render_scene(scene, settings, warn)
    yield from background_blender.render(copy, pictures, progress)
    for picture in pictures.values():
        picture_files.require_whole(picture)
