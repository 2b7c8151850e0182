"""Renders frames to numbered pictures, and takes up again where an earlier run stopped."""

import re
import tempfile
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

import bpy
from bpy.types import Scene

from ...errors import MienError, Warn
from ...formats import picture_files
from ...formats.output_files import atomic_output, require_writable
from ...jobs import Job
from ..bake import stale_bakes
from ..character.character import Character
from ..common.access import required
from . import background_blender, camera_lights, fingerprint, temp_scene


def numbered(pattern: Path, frame: int, suffix: str) -> Path:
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
    """Render the frames that are lacking or out of date, and return all the pictures' paths.

    With `in_subprocess` a second Blender does the work, and this one stays free.
    """
    for actor in {other.face: other for other in (*Character.all_in(scene), character)}.values():
        stale_bakes.require_current(scene, actor, warn)
    frames = range(scene.frame_start, scene.frame_end + 1) if frames is None else frames
    pictures = {frame: numbered(pattern, frame, settings.suffix) for frame in frames}
    require_writable(pattern)
    added = camera_lights.add_missing(scene, character)
    try:
        stamp = fingerprint.of_scene(scene, settings) if settings.suffix == ".png" else None
        lacking = {frame: path for frame, path in pictures.items() if _needs_rendering(path, stamp)}
        if not camera_lights.shows_face(scene, character):
            camera = required(scene.camera)
            warn(f"the camera '{camera.name}' barely shows the face; try Frame the Face")
        with tempfile.TemporaryDirectory() as folder:
            drafts = {frame: Path(folder, path.name) for frame, path in lacking.items()}
            if in_subprocess and lacking and background_blender.is_available():
                added = []  # From here on the user may undo, and these could not be touched then.
                job = background_blender.render(
                    temp_scene.temporary_render_scene(scene, settings, warn), drafts
                )
            else:
                job = _render_here(scene, drafts, settings, warn)
            yield from _delivering(job, {drafts[frame]: lacking[frame] for frame in lacking}, stamp)
    except BaseException:
        bpy.data.batch_remove(added)
        raise
    return list(pictures.values())


def _needs_rendering(picture: Path, stamp: str | None) -> bool:
    """Say whether a frame is missing, unfinished or out of date.

    Raises `MienError` rather than replace one that Mien has not rendered, or that has been changed.
    """
    if not picture.exists() or picture_files.is_unfinished(picture):
        return True
    found = picture_files.stamp_of(picture)
    if found is None or (found.fingerprint != stamp and not found.is_untouched):
        cause = "a file of this name is there already, and is not as Mien has rendered it"
        raise MienError(f"{cause}; move it, or give the frames another name", picture)
    return found.fingerprint != stamp


def _render_here(
    scene: Scene, drafts: dict[int, Path], settings: temp_scene.RenderSettings, warn: Warn
) -> Job[None]:
    with temp_scene.temporary_render_scene(scene, settings, warn) as copy:
        for frame, draft in drafts.items():
            yield 0.0
            copy.frame_set(frame)
            temp_scene.render_still(copy, draft)


def _delivering(job: Job[None], pictures: dict[Path, Path], stamp: str | None) -> Job[None]:
    """Run a job that renders drafts in turn, and move each to its place as soon as it is whole."""
    waiting = [*pictures][::-1]

    def deliver() -> None:
        while waiting and picture_files.is_whole(waiting[-1]):
            content = (draft := waiting.pop()).read_bytes()
            with atomic_output(pictures[draft]) as file:
                file.write_bytes(picture_files.stamped(content, stamp) if stamp else content)
            draft.unlink()

    with closing(job):
        for _ in job:
            deliver()
            yield min(1 - len(waiting) / len(pictures), 0.999)
    deliver()
    for draft in waiting:
        picture_files.require_whole(draft)
