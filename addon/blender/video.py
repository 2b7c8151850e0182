"""Renders a scene's frame range to an MP4 file."""

import shutil
import tempfile
from pathlib import Path

import bpy
from bpy.types import Scene

from ..errors import MienError, Warn
from ..formats.files import staged
from ..jobs import Job
from . import sound_strips, stage, stills, versions
from .character import Character
from .decoding import HAS_SOUND


def render(
    scene: Scene, character: Character, path: Path, quality: str, size: int | None, warn: Warn
) -> Job[None]:
    """Frame by frame, and then encoded, so that it can be stopped and leaves no half a video."""
    stills.check_options(quality, size)
    with staged(path) as video, tempfile.TemporaryDirectory() as folder:
        added = stage.set_up(scene, character)
        try:
            if not stage.shows_face(scene, character):
                warn(f"the camera '{scene.camera.name}' barely shows the face; try Frame the Face")
            with stills.studio(scene, quality, size, warn) as studio:
                frames = range(scene.frame_start, scene.frame_end + 1)
                pictures = [Path(folder, f"{number:06}.png") for number in range(len(frames))]
                for done, (frame, picture) in enumerate(zip(frames, pictures, strict=True)):
                    yield done / len(frames)
                    studio.frame_set(frame)
                    stills.render_still(studio, picture)
                _encode(pictures, studio, video)
        except BaseException:
            bpy.data.batch_remove(added)
            raise
    yield 1.0


def _encode(pictures: list[Path], like: Scene, path: Path) -> None:
    scene = bpy.data.scenes.new("Mien Encoder")
    heard = None
    try:
        render = scene.render
        for name in ("resolution_x", "resolution_y", "resolution_percentage", "fps", "fps_base"):
            setattr(render, name, getattr(like.render, name))
        scene.frame_start, scene.frame_end = 1, len(pictures)
        stills.use_plain_colours(scene)
        strip = versions.strips_of(scene).new_image("Frames", str(pictures[0]), 1, 1)
        for picture in pictures[1:]:
            strip.elements.append(picture.name)
        versions.set_file_format(render.image_settings, "FFMPEG")
        render.ffmpeg.format, render.ffmpeg.codec = "MPEG4", "H264"
        render.ffmpeg.constant_rate_factor = "PERC_LOSSLESS"
        if sound := _mixed_down(like, pictures[0].with_name("sound.wav")):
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


def _mixed_down(scene: Scene, path: Path) -> Path | None:
    if not HAS_SOUND or not sound_strips.all_in(scene):
        return None
    with bpy.context.temp_override(scene=scene, view_layer=scene.view_layers[0]):
        bpy.ops.sound.mixdown(filepath=str(path), container="WAV", codec="PCM", format="S16")
    return path
