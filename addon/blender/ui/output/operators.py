"""Operators that render video, frames and contact sheets, and export a FAP stream."""

from pathlib import Path
from typing import Any

from bpy.types import Context, Event

from ....jobs import Job
from ...common.access import required, scene_of
from ...common.props import EnumProperty, IntProperty
from ...settings.scene import QUALITY_ITEMS
from .. import lazy
from ..base import (
    CharacterOperator,
    ExportHelper,
    JobOperator,
    Status,
    character_in,
    file_filter,
    path_from,
)
from ..context import viewport


def output_path(written: str, *kinds: str) -> Path:
    path = path_from(written, "a file to write")
    return path if path.suffix.lower() in kinds else path.with_name(path.name + kinds[0])


class RenderOptions:
    quality: str = EnumProperty("Quality", "How to render", items=QUALITY_ITEMS)
    size: int = IntProperty(
        "Size",
        "A picture's longer side; 0 leaves it to the quality",
        subtype="PIXEL",
        min=0,
        max=8192,
    )


class ExportOperator(JobOperator, CharacterOperator, ExportHelper):
    @property
    def path(self) -> Path:
        return output_path(self.filepath, self.filename_ext)

    def invoke(self, context: Context, event: Event) -> Status:
        self.interactive = True
        return ExportHelper.invoke(self, context, event)

    def done(self, context: Context, result: Any) -> None:
        self.report({"INFO"}, f"Wrote {self.path}")


class RenderOperator(ExportOperator, RenderOptions):
    @property
    def render_settings(self) -> "lazy.RenderSettings":
        return lazy.RenderSettings(self.quality.lower(), self.size or None)


class MIEN_OT_render_frames(RenderOperator):
    """Render the frame range to numbered pictures. Run it again to carry on where it stopped"""

    bl_idname = "mien.render_frames"
    bl_label = "Render Frames"

    waits = True
    filename_ext = ".png"
    filter_glob: str = file_filter(".png")

    @property
    def path(self) -> Path:
        path = output_path(self.filepath, ".png")
        return path if "#" in path.name else path.with_stem(f"{path.stem}_####")

    def job(self, context: Context) -> Job[Any]:
        place = scene_of(context), character_in(context), self.path
        return lazy.frames.render(*place, None, self.render_settings, self.warn, self.interactive)


class MIEN_OT_render_video(RenderOperator):
    """Render the frame range to an MP4 file, adding a camera and lights if the scene has none"""

    bl_idname = "mien.render_video"
    bl_label = "Render Video"

    waits = True
    filename_ext = ".mp4"
    filter_glob: str = file_filter(".mp4")

    def job(self, context: Context) -> Job[None]:
        place = scene_of(context), character_in(context), self.path
        return lazy.video.render(*place, self.render_settings, self.warn, self.interactive)


class MIEN_OT_contact_sheet(RenderOperator):
    """Render a labelled grid of the animation's frames, or of everything that the rig can do"""

    bl_idname = "mien.contact_sheet"
    bl_label = "Contact Sheet"

    filename_ext = ".png"
    filter_glob: str = file_filter(".png")
    content: str = EnumProperty(
        "Show",
        "What the tiles show",
        items=(
            ("ANIMATION", "Animation", "Evenly spaced frames"),
            ("RIG", "Rig", "Every expression, action unit, viseme and FAP"),
            ("EMOTIONS", "Emotions", "Every emotion"),
        ),
    )

    def job(self, context: Context) -> Job[None]:
        character = character_in(context)
        poses = lazy.sheet_poses.rig_poses(character.keys) if self.content == "RIG" else None
        poses = lazy.sheet_poses.emotion_poses() if self.content == "EMOTIONS" else poses
        return lazy.contact_sheet.render(
            scene_of(context), character, self.path, poses, self.render_settings, self.warn
        )


class MIEN_OT_export_fap(ExportOperator):
    """Export the face's animation over the frame range as an MPEG-4 FAP stream"""

    bl_idname = "mien.export_fap"
    bl_label = "Export FAP"
    bl_options = set()

    filename_ext = ".fap"
    filter_glob: str = file_filter(".fap")

    def job(self, context: Context) -> Job[None]:
        scene, character = scene_of(context), character_in(context)
        with lazy.atomic_output(self.path) as file:
            job = lazy.played_channels.scene_clip(scene, character, self.warn)
            lazy.fap.write((yield from job), file)


class MIEN_OT_frame_face(CharacterOperator):
    """Add a portrait camera on the face, and make it the scene's camera"""

    bl_idname = "mien.frame_face"
    bl_label = "Frame the Face"

    def run(self, context: Context) -> None:
        lazy.camera_lights.add_camera(scene_of(context), character_in(context))
        if view := viewport(context):
            required(view.region_3d).view_perspective = "CAMERA"


CLASSES = (
    MIEN_OT_render_frames,
    MIEN_OT_render_video,
    MIEN_OT_contact_sheet,
    MIEN_OT_export_fap,
    MIEN_OT_frame_face,
)
