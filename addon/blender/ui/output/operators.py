"""Operators that render video, frames and contact sheets, and export glTF and FAP files."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import bpy
from bpy.props import BoolProperty, CollectionProperty, EnumProperty, IntProperty, StringProperty
from bpy.types import Context, Event, PropertyGroup

from ....errors import MienError
from ....formats import suffixes
from ....jobs import Job
from ...common.access import required, scene_of
from ...settings.scene import QUALITY_ITEMS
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

if TYPE_CHECKING:
    from bpy.types import bpy_prop_collection_idprop

if TYPE_CHECKING:
    from ...io.game_files import Exported
    from ...render.temp_scene import RenderSettings


_REGIONS = ("MOUTH", "UPPER", "HEAD", "EYES")


def _output(written: str, *kinds: str) -> Path:
    path = path_from(written, "a file to write")
    return path if path.suffix.lower() in kinds else path.with_name(path.name + kinds[0])


class RenderOptions:
    quality: Annotated[
        str, EnumProperty(name="Quality", description="How to render", items=QUALITY_ITEMS)
    ]
    size: Annotated[
        int,
        IntProperty(
            name="Size",
            description="A picture's longer side; 0 leaves it to the quality",
            subtype="PIXEL",
            min=0,
            max=8192,
        ),
    ]


class ExportOperator(JobOperator, CharacterOperator, ExportHelper):
    @property
    def path(self) -> Path:
        return _output(self.filepath, self.filename_ext)

    def invoke(self, context: Context, event: Event) -> Status:
        self.interactive = True
        return ExportHelper.invoke(self, context, event)

    def done(self, context: Context, result: Any) -> None:
        self.report({"INFO"}, f"Wrote {self.path}")


class RenderOperator(ExportOperator, RenderOptions):
    @property
    def render_settings(self) -> "RenderSettings":
        from ...render.temp_scene import RenderSettings

        return RenderSettings(self.quality.lower(), self.size or None)


class MIEN_OT_render_frames(RenderOperator):
    """Render the frame range to numbered pictures. Run it again to carry on where it stopped"""

    bl_idname = "mien.render_frames"
    bl_label = "Render Frames"

    waits = True
    filename_ext = ".png"
    filter_glob: Annotated[str, file_filter(".png")]

    @property
    def path(self) -> Path:
        path = _output(self.filepath, ".png")
        return path if "#" in path.name else path.with_stem(f"{path.stem}_####")

    def job(self, context: Context) -> Job[Any]:
        from ...render import frames

        return frames.render(
            scene_of(context),
            character_in(context),
            self.path,
            None,
            self.render_settings,
            self.warn,
            self.interactive,
        )


class MIEN_OT_render_video(RenderOperator):
    """Render the frame range to an MP4 file, adding a camera and lights if the scene has none"""

    bl_idname = "mien.render_video"
    bl_label = "Render Video"

    waits = True
    filename_ext = ".mp4"
    filter_glob: Annotated[str, file_filter(".mp4")]

    def job(self, context: Context) -> Job[None]:
        from ...render import video

        return video.render(
            scene_of(context),
            character_in(context),
            self.path,
            self.render_settings,
            self.warn,
            self.interactive,
        )


class MIEN_OT_contact_sheet(RenderOperator):
    """Render a labelled grid of the animation's frames, or of everything that the rig can do"""

    bl_idname = "mien.contact_sheet"
    bl_label = "Contact Sheet"

    filename_ext = ".png"
    filter_glob: Annotated[str, file_filter(".png")]
    content: Annotated[
        str,
        EnumProperty(
            name="Show",
            description="What the tiles show",
            items=(
                ("ANIMATION", "Animation", "Evenly spaced frames"),
                ("RIG", "Rig", "Every expression, action unit, viseme and FAP"),
                ("EMOTIONS", "Emotions", "The 24 emotions"),
            ),
        ),
    ]

    def job(self, context: Context) -> Job[None]:
        from ...render import contact_sheet

        character = character_in(context)
        poses = contact_sheet.rig_poses(character) if self.content == "RIG" else None
        poses = contact_sheet.emotion_poses() if self.content == "EMOTIONS" else poses
        return contact_sheet.render(
            scene_of(context), character, self.path, poses, self.render_settings, self.warn
        )


class MienClipChoice(PropertyGroup):
    use: Annotated[
        bool,
        BoolProperty(
            name="Export", description="Put this action in the file as a clip", default=True
        ),
    ]


class MIEN_OT_export_gltf(ExportOperator):
    """Export the character and its animation as .glb, .gltf, .vrm or .fbx, with its sound"""

    bl_idname = "mien.export_gltf"
    bl_label = "Export for Games"
    bl_options = set()  # Exporting changes nothing, so there is nothing to undo.

    filename_ext = ".glb"
    filter_glob: Annotated[str, file_filter(".glb", ".gltf", ".vrm", ".fbx")]
    format: Annotated[
        str,
        EnumProperty(
            name="Format",
            description="The kind of file, unless its name says another",
            items=(
                ("GLB", "glTF (.glb)", "One file, for the web and for most engines"),
                ("GLTF", "glTF, Separate (.gltf)", "With its textures beside it"),
                ("FBX", "FBX (.fbx)", "With a take for each clip"),
                ("VRM", "VRM (.vrm)", "An avatar without clips, if the character came from one"),
            ),
            options={"SKIP_SAVE"},
        ),
    ]
    last_format: Annotated[str, StringProperty(default="GLB", options={"HIDDEN", "SKIP_SAVE"})]
    profile: Annotated[
        str,
        EnumProperty(
            name="Profile",
            description="The shape keys to write; the motion is converted to them",
            items=(
                ("USED", "Keys in Use", "Only the keys that the clips use"),
                (
                    "ARKIT",
                    "ARKit and Visemes",
                    "The 52 shapes that engines and capture apps expect",
                ),
                ("FACS", "FACS", "Action units"),
                ("FAP", "FAP", "MPEG-4 facial animation parameters"),
                ("ALL", "All Keys", "Every key"),
            ),
        ),
    ]
    clamp: Annotated[
        bool,
        BoolProperty(name="Weights 0 to 1", description="For engines that clamp morph weights"),
    ]
    use_actions: Annotated[
        bool,
        BoolProperty(
            name="Several Clips",
            description="Export the chosen actions, and not what the scene plays",
        ),
    ]
    actions: Annotated[
        "bpy_prop_collection_idprop[MienClipChoice]",
        CollectionProperty(type=MienClipChoice, description="By name", options={"SKIP_SAVE"}),
    ]
    engine: Annotated[
        str,
        EnumProperty(
            name="Engine",
            description="Whose rules the file follows",
            items=(
                ("ANY", "Any Engine", "Names and meshes stay as they are"),
                ("GODOT", "Godot", "No colons in the keys' names"),
                ("UNITY", "Unity", "Weights from 0 to 1"),
                ("UNREAL", "Unreal", "No two meshes share a key's name; FBX in centimetres"),
            ),
        ),
    ]
    regions: Annotated[
        set[str],
        EnumProperty(
            name="Clips Move",
            description="What the clips move",
            items=[(name, name.title(), "") for name in _REGIONS],
            default=set(_REGIONS),
            options={"ENUM_FLAG"},
        ),
    ]
    additive: Annotated[
        bool, BoolProperty(name="Additive", description="Add a clip named rest, to layer against")
    ]
    animation_only: Annotated[
        bool,
        BoolProperty(
            name="Animation Only",
            description="Leave the meshes out, for a character that is in the game already",
        ),
    ]
    small: Annotated[
        bool,
        BoolProperty(
            name="Small", description="Make a glTF about half the size, keeping it within 0.1 mm"
        ),
    ]
    own_clips: Annotated[
        bool,
        BoolProperty(
            name="Its Own Clips",
            description="Also write the clips that it came with, such as a walk",
            default=True,
        ),
    ]
    custom_properties: Annotated[
        bool,
        BoolProperty(
            name="Custom Properties",
            description="Publish those of the character's objects, bones and materials",
        ),
    ]
    have_permission: Annotated[
        bool,
        BoolProperty(
            name="I Have Permission",
            description="Its terms forbid changes, but you are its author or have their leave",
            options={"SKIP_SAVE"},
        ),
    ]
    needs_permission: Annotated[bool, BoolProperty(options={"HIDDEN", "SKIP_SAVE"})]

    def invoke(self, context: Context, event: Event) -> Status:
        from ...animation import baked_actions
        from ...common import compat, stored
        from ...io import vrm_source

        self.needs_permission = vrm_source.forbids_changes(character_in(context))
        flattened = {action.get(stored.LAYERED_BAKE) for action in bpy.data.actions}
        for action in bpy.data.actions:
            if action in flattened:
                continue
            if baked_actions.is_main_bake(action) or any(
                curve.data_path.startswith("key_blocks") for curve in compat.curves_of(action)[:1]
            ):
                row = self.actions.add()
                row.name, row.use = action.name, baked_actions.is_main_bake(action)
        self.check(context)  # The name is the last export's.
        return ExportOperator.invoke(self, context, event)

    def draw(self, context: Context) -> None:
        layout = required(self.layout)
        layout.use_property_split, layout.use_property_decorate = True, False
        names = ["format", "profile"]
        if self.format != "VRM":
            names += ["engine", "clamp", *["small"] * (self.format != "FBX"), "animation_only"]
            names += ["regions", "additive", "own_clips", "use_actions"]
        for name in (*names, "custom_properties", *["have_permission"] * self.needs_permission):
            layout.column().prop(self, name)
            for row in self.actions if name == "use_actions" and self.use_actions else ():
                layout.prop(row, "use", text=row.name, translate=False)

    def check(self, context: Context) -> bool:
        """Keep the format and the name's suffix alike, whichever of them the user has changed."""
        before, (stem, suffix) = self.filepath, os.path.splitext(self.filepath)
        if suffix.lower() not in suffixes.GAME_FILES:
            stem = self.filepath
        elif self.format == self.last_format:
            self.format = suffix[1:].upper()
        if os.path.basename(stem) and suffix[1:].upper() != self.format:
            self.filepath = f"{stem}.{self.format.lower()}"
        self.last_format = self.format
        return self.filepath != before

    def job(self, context: Context) -> "Job[Exported]":
        from ...io import game_files
        from ...io.game_options import GameOptions

        if self.interactive:  # What the dialog has hidden must not be refused.
            self.small &= self.format in ("GLB", "GLTF")
            self.use_actions &= self.format != "VRM"
            self.animation_only &= self.format != "VRM"
        names, clips = [row.name for row in self.actions if row.use], None
        if self.use_actions:
            if not names or (set(names) - set(bpy.data.actions.keys())):
                raise MienError("choose one or more of this file's actions")
            clips = {name: bpy.data.actions[name] for name in names}
        options = GameOptions(
            self.profile.lower(),
            self.clamp,
            clips,
            own_clips=self.own_clips,
            regions=None if len(self.regions) == len(_REGIONS) else [*map(str.lower, self.regions)],
            additive=self.additive,
            animation_only=self.animation_only,
            small=self.small,
            engine=self.engine.lower(),
            custom_properties=self.custom_properties,
            has_permission=self.have_permission,
        )
        path = _output(self.filepath, f".{self.format.lower()}", *suffixes.GAME_FILES)
        return game_files.export(scene_of(context), character_in(context), path, options, self.warn)

    def done(self, context: Context, result: "Exported") -> None:
        self.report({"INFO"}, f"Wrote {result.targets} morph targets, {result.size / 1e6:.1f} MB")


class MIEN_OT_export_fap(ExportOperator):
    """Export the face's animation over the frame range as an MPEG-4 FAP stream"""

    bl_idname = "mien.export_fap"
    bl_label = "Export FAP"
    bl_options = set()

    filename_ext = ".fap"
    filter_glob: Annotated[str, file_filter(".fap")]

    def job(self, context: Context) -> Job[None]:
        from ....formats import fap
        from ....formats.output_files import atomic_output
        from ...bake import played_channels

        with atomic_output(self.path) as file:
            fap.write(
                (
                    yield from played_channels.scene_clip(
                        scene_of(context), character_in(context), self.warn
                    )
                ),
                file,
            )


class MIEN_OT_frame_face(CharacterOperator):
    """Add a portrait camera on the face, and make it the scene's camera"""

    bl_idname = "mien.frame_face"
    bl_label = "Frame the Face"

    def run(self, context: Context) -> None:
        from ...render import camera_lights

        camera_lights.add_camera(scene_of(context), character_in(context))
        if view := viewport(context):
            required(view.region_3d).view_perspective = "CAMERA"


CLASSES = (
    MienClipChoice,
    MIEN_OT_render_frames,
    MIEN_OT_render_video,
    MIEN_OT_contact_sheet,
    MIEN_OT_export_gltf,
    MIEN_OT_export_fap,
    MIEN_OT_frame_face,
)
