"""Video, contact sheet and glTF."""

from pathlib import Path

from bpy.props import BoolProperty, EnumProperty, IntProperty, StringProperty
from bpy.types import Context, Event
from bpy_extras.io_utils import ExportHelper

from ...formats import fap
from ...formats.files import staged
from ...jobs import Job
from .. import contact_sheet, gltf, readback, stage, video
from .base import CharacterOperator, JobOperator, Status, character_in, path_from
from .properties import QUALITY_ITEMS


def _output(written: str, *suffixes: str) -> Path:
    path = path_from(written, "a file to write")
    return path if path.suffix.lower() in suffixes else path.with_name(path.name + suffixes[0])


class RenderOptions:
    quality: EnumProperty(name="Quality", items=QUALITY_ITEMS)
    size: IntProperty(
        name="Size",
        description="A picture's longer side; 0 leaves it to the quality",
        subtype="PIXEL",
        min=0,
        max=8192,
    )


class RenderOperator(JobOperator, CharacterOperator, RenderOptions, ExportHelper):
    @property
    def path(self) -> Path:
        return _output(self.filepath, self.filename_ext)

    def invoke(self, context: Context, event: Event) -> Status:
        self.interactive = True
        return ExportHelper.invoke(self, context, event)

    def done(self, context: Context, result: None) -> None:
        self.report({"INFO"}, f"Wrote {self.path}")


class MIEN_OT_render_video(RenderOperator):
    """Render the frame range to an MP4 file, adding a camera and lights if the scene has none"""

    bl_idname = "mien.render_video"
    bl_label = "Render Video"

    filename_ext = ".mp4"
    filter_glob: StringProperty(default="*.mp4", options={"HIDDEN"})

    def job(self, context: Context) -> Job[None]:
        looks = self.quality.lower(), self.size or None
        return video.render(context.scene, character_in(context), self.path, *looks, self.warn)


class MIEN_OT_contact_sheet(RenderOperator):
    """Render a labelled grid of the animation's frames, or of everything that the rig can do"""

    bl_idname = "mien.contact_sheet"
    bl_label = "Contact Sheet"

    filename_ext = ".png"
    filter_glob: StringProperty(default="*.png", options={"HIDDEN"})
    content: EnumProperty(
        name="Show",
        items=(
            ("ANIMATION", "Animation", "Evenly spaced frames"),
            ("RIG", "Rig", "Every expression, action unit, viseme and FAP"),
            ("EMOTIONS", "Emotions", "The 24 emotions"),
        ),
    )

    def job(self, context: Context) -> Job[None]:
        character, looks = character_in(context), (self.quality.lower(), self.size or None)
        poses = contact_sheet.rig_poses(character) if self.content == "RIG" else None
        poses = contact_sheet.emotion_poses() if self.content == "EMOTIONS" else poses
        return contact_sheet.render(context.scene, character, self.path, poses, *looks, self.warn)


class MIEN_OT_export_gltf(CharacterOperator, ExportHelper):
    """Export the character and its animation as .glb or .gltf"""

    bl_idname = "mien.export_gltf"
    bl_label = "Export glTF"
    bl_options = set()  # it changes nothing, so there is nothing to undo

    filename_ext = ".glb"
    filter_glob: StringProperty(default="*.glb;*.gltf", options={"HIDDEN"})
    all_keys: BoolProperty(
        name="All Keys", description="Include keys that the animation never uses"
    )

    def check(self, context: Context) -> bool:
        return not self.filepath.lower().endswith(".gltf") and ExportHelper.check(self, context)

    def run(self, context: Context) -> None:
        path = _output(self.filepath, ".glb", ".gltf")
        targets, size = gltf.export(character_in(context), path, self.all_keys)
        self.report({"INFO"}, f"Wrote {path.name}: {targets} morph targets, {size / 1e6:.1f} MB")


class MIEN_OT_export_fap(JobOperator, CharacterOperator, ExportHelper):
    """Export the face's animation over the frame range as an MPEG-4 FAP stream"""

    bl_idname = "mien.export_fap"
    bl_label = "Export FAP"
    bl_options = set()

    filename_ext = ".fap"
    filter_glob: StringProperty(default="*.fap", options={"HIDDEN"})

    def invoke(self, context: Context, event: Event) -> Status:
        self.interactive = True
        return ExportHelper.invoke(self, context, event)

    def job(self, context: Context) -> Job[Path]:
        path, scene = _output(self.filepath, ".fap"), context.scene
        with staged(path) as file:
            fap.write((yield from readback.clip(scene, character_in(context))), file)
        return path

    def done(self, context: Context, result: Path) -> None:
        self.report({"INFO"}, f"Wrote {result}")


class MIEN_OT_frame_face(CharacterOperator):
    """Add a portrait camera on the face, and make it the scene's camera"""

    bl_idname = "mien.frame_face"
    bl_label = "Frame the Face"

    def run(self, context: Context) -> None:
        stage.add_camera(context.scene, character_in(context))
        if context.space_data and context.space_data.type == "VIEW_3D":
            context.space_data.region_3d.view_perspective = "CAMERA"


CLASSES = (
    MIEN_OT_render_video,
    MIEN_OT_contact_sheet,
    MIEN_OT_export_gltf,
    MIEN_OT_export_fap,
    MIEN_OT_frame_face,
)
