"""Renders a scene's frame range to an MP4 file."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import bpy
from bpy.types import Scene

from ...errors import MienError, Warn, operator_cause
from ...formats.output_files import atomic_output
from ...jobs import Job, scale_progress
from ..character.character import Character
from ..common import compat, scenes
from ..common.access import image_size, required
from ..shot import soundtrack
from . import background_blender, frames, temp_scene


def render(
    scene: Scene,
    character: Character,
    path: Path,
    settings: temp_scene.RenderSettings,
    warn: Warn,
    in_subprocess: bool = False,
) -> Job[None]:
    """Render each frame and then encode them, so that stopping never leaves half a video."""
    with atomic_output(path) as video, tempfile.TemporaryDirectory() as folder:
        # The sound and the rate are taken now, since the scene may change while it renders.
        sound, rate = Path(folder, "sound.wav"), (scene.render.fps, scene.render.fps_base)
        has_sound = soundtrack.of_scene(scene, sound)
        settings = settings.doubled_if_quicker()
        pattern = Path(folder, f"######{settings.suffix}")
        job = frames.render(scene, character, pattern, None, settings, warn, in_subprocess)
        pictures = yield from scale_progress(job, 0.0, 0.97)
        # Blender would replace # and braces in a render path, so it encodes to a plain one.
        encoded = Path(folder, "video.mp4")
        encoder = _encoder(
            pictures, sound if has_sound else None, rate, 1 + settings.is_doubled, encoded
        )
        if in_subprocess and background_blender.is_available():
            encoding = background_blender.render(encoder, None)
            yield from scale_progress(encoding, 0.97, 0.03)
        else:
            # Blender would open the sounds of the context's scene again on every frame.
            with encoder as video_scene, scenes.shown(video_scene):
                bpy.ops.render.render(animation=True, scene=video_scene.name)
        _require_playable(encoded)
        # A file that was moved would keep the temporary folder's private permissions on Windows.
        shutil.copyfile(encoded, video)
    yield 1.0


def _require_playable(path: Path) -> None:
    """Refuse a video that cannot be opened. Blender reports success even when the disk fills up."""
    width = 0
    with suppress(RuntimeError):
        width = image_size(video := bpy.data.images.load(str(path)))[0]
        bpy.data.images.remove(video)
    if not width:
        raise MienError("the video could not be written whole; is the disk full?")


def _picture_size(path: Path) -> tuple[int, int]:
    image = bpy.data.images.load(str(path))
    try:
        return image_size(image)
    finally:
        bpy.data.images.remove(image)


@contextmanager
def _encoder(
    pictures: list[Path], sound: Path | None, rate: tuple[int, float], shrink: int, path: Path
) -> Iterator[Scene]:
    """Give a temporary scene that renders the pictures and the sound to a video."""
    scene, heard = bpy.data.scenes.new("Mien Encoder"), None
    try:
        render = scene.render
        render.fps, render.fps_base = rate
        render.resolution_x, render.resolution_y = (
            side // shrink for side in _picture_size(pictures[0])
        )
        scene.frame_start, scene.frame_end = 1, len(pictures)
        temp_scene.use_plain_colours(scene)
        temp_scene.drop_metadata(scene)
        strip = compat.strips_of(scene).new_image(
            "Frames", str(pictures[0]), 1, 1, fit_method="FIT"
        )
        for picture in pictures[1:]:
            strip.elements.append(picture.name)
        compat.set_file_format(render.image_settings, "FFMPEG")
        ffmpeg = required(render.ffmpeg)
        ffmpeg.format, ffmpeg.codec = "MPEG4", "H264"
        ffmpeg.constant_rate_factor = "PERC_LOSSLESS"
        if sound:
            heard = compat.strips_of(scene).new_sound("Sound", str(sound), 2, 1).sound
            ffmpeg.audio_codec = "AAC"
        render.filepath, render.use_file_extension = str(path), False
        yield scene
    except RuntimeError as error:
        raise MienError(f"encoding the video failed: {operator_cause(error)}") from error
    finally:
        bpy.data.scenes.remove(scene)
        if heard:
            bpy.data.sounds.remove(heard)
