"""Renders frames to numbered pictures, and takes up again where an earlier run stopped."""

import re
from collections.abc import Sequence
from pathlib import Path

import bpy
from bpy.types import Scene

from ...errors import MienError, Warn
from ...formats.output_files import atomic_output, require_writable
from ...jobs import Job
from ..character.character import Character
from ..common.access import required
from . import background_blender, camera_lights, temp_scene

_PNG_START, _PNG_END = b"\x89PNG", b"IEND\xaeB`\x82"


def numbered(pattern: Path, frame: int) -> Path:
    """Put the frame's number in place of the last run of # in a name like `shot_####.png`."""
    if not (found := re.fullmatch(r"(.*?)(#+)([^#]*\.png)", pattern.name, re.IGNORECASE)):
        raise MienError("a sequence is named like shot_####.png", pattern)
    return pattern.with_name(f"{found[1]}{frame:0{len(found[2])}}{found[3]}")


def is_whole(picture: Path) -> bool:
    try:
        with picture.open("rb") as file:
            file.seek(-len(_PNG_END), 2)
            return file.read() == _PNG_END
    except OSError:
        return False


def _is_foreign(picture: Path) -> bool:
    """Say whether something is there that no render that was cut off could have left."""
    if not picture.exists():
        return False
    stored = picture.read_bytes()
    return _PNG_END in stored or not _PNG_START.startswith(stored[: len(_PNG_START)])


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
    pictures = {frame: numbered(pattern, frame) for frame in frames}
    require_writable(pattern)
    lacking = {frame: path for frame, path in pictures.items() if not is_whole(path)}
    for path in filter(_is_foreign, lacking.values()):
        raise MienError("a file of this name is there already, and is no unfinished frame", path)
    if skipped := len(pictures) - len(lacking):
        warn(f"{skipped} frames were there already; delete them to have them rendered afresh")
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
        while waiting and is_whole(waiting[-1]):
            waiting.pop()
        return 1 - len(waiting) / len(pictures)

    copy = temp_scene.temporary_render_scene(scene, settings, warn)
    yield from background_blender.render(copy, pictures, progress)
