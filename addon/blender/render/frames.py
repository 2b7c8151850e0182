"""Renders frames to numbered pictures, and takes up again where an earlier run stopped."""

import tempfile
from collections.abc import Sequence
from pathlib import Path

import bpy
from bpy.types import Scene

from ...errors import Warn
from ...formats.output_files import require_writable
from ...formats.picture_sequences import delivering, needs_rendering, numbered
from ...jobs import Job
from ..bake import stale_bakes
from ..character.character import Character
from ..common.access import required
from . import background_blender, camera_lights, fingerprint, temp_scene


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
        lacking = {frame: path for frame, path in pictures.items() if needs_rendering(path, stamp)}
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
            yield from delivering(job, {drafts[frame]: lacking[frame] for frame in lacking}, stamp)
    except BaseException:
        bpy.data.batch_remove(added)
        raise
    return list(pictures.values())


def _render_here(
    scene: Scene, drafts: dict[int, Path], settings: temp_scene.RenderSettings, warn: Warn
) -> Job[None]:
    with temp_scene.temporary_render_scene(scene, settings, warn) as copy:
        for frame, draft in drafts.items():
            yield 0.0
            copy.frame_set(frame)
            temp_scene.render_still(copy, draft)
