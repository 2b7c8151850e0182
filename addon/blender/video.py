"""Renders a scene's frame range to an MP4 file."""

import shutil
import struct
import tempfile
from pathlib import Path

import bpy
from bpy.types import Scene

from ..errors import MienError, Warn
from ..formats.files import staged
from ..jobs import Job
from . import frames, soundtrack, stills, versions
from .character import Character


def render(
    scene: Scene,
    character: Character,
    path: Path,
    looks: tuple[str, int | None],
    warn: Warn,
    apart: bool = False,
) -> Job[None]:
    """Frame by frame, and then encoded, so that it can be stopped and leaves no half a video."""
    stills.check_options(*looks)
    with staged(path) as video, tempfile.TemporaryDirectory() as folder:
        # The sound and the rate are taken now, since the scene may change while it renders.
        sound, rate = Path(folder, "sound.wav"), (scene.render.fps, scene.render.fps_base)
        has_sound = soundtrack.of_scene(scene, sound)
        pictures = yield from frames.render(
            scene, character, Path(folder, "######.png"), None, looks, warn, apart
        )
        _encode(pictures, sound if has_sound else None, rate, video)
    yield 1.0


def _encode(pictures: list[Path], sound: Path | None, rate: tuple[int, float], path: Path) -> None:
    scene, heard = bpy.data.scenes.new("Mien Encoder"), None
    try:
        render = scene.render
        render.fps, render.fps_base = rate
        render.resolution_x, render.resolution_y = struct.unpack(
            ">II", pictures[0].read_bytes()[16:24]
        )
        scene.frame_start, scene.frame_end = 1, len(pictures)
        stills.use_plain_colours(scene)
        strip = versions.strips_of(scene).new_image("Frames", str(pictures[0]), 1, 1)
        for picture in pictures[1:]:
            strip.elements.append(picture.name)
        versions.set_file_format(render.image_settings, "FFMPEG")
        render.ffmpeg.format, render.ffmpeg.codec = "MPEG4", "H264"
        render.ffmpeg.constant_rate_factor = "PERC_LOSSLESS"
        if sound:
            heard = versions.strips_of(scene).new_sound("Sound", str(sound), 2, 1).sound
            render.ffmpeg.audio_codec = "AAC"
        # Not at `path` itself: in a render path, # and braces stand for other things.
        encoded = pictures[0].with_name("video.mp4")
        render.filepath, render.use_file_extension = str(encoded), False
        bpy.ops.render.render(animation=True, scene=scene.name)
        shutil.move(encoded, path)
    except RuntimeError as error:
        raise MienError(f"encoding the video failed: {str(error).strip()}") from error
    finally:
        bpy.data.scenes.remove(scene)
        if heard:
            bpy.data.sounds.remove(heard)
