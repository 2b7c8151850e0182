"""The operator that exports a game file, and its dialog."""

import os
from typing import TYPE_CHECKING

import bpy
from bpy.types import Context, Event, PropertyGroup

from ....errors import MienError
from ....formats import suffixes
from ....jobs import Job
from ...common.access import required, scene_of
from ...common.props import BoolProperty, CollectionProperty, EnumProperty, StringProperty
from .. import lazy
from ..base import Status, character_in, file_filter
from .operators import ExportOperator, output_path

if TYPE_CHECKING:
    from bpy.types import bpy_prop_collection_idprop


_REGIONS = ("MOUTH", "UPPER", "HEAD", "EYES")
_SWITCHES = ["clamp", "own_clips", "additive", "animation_only", "small"]
_SWITCHES += ("custom_properties", "skip_unsupported")


class MienClipChoice(PropertyGroup):
    use: bool = BoolProperty("Export", "Put this action in the file as a clip", default=True)


class MIEN_OT_export_gltf(ExportOperator):
    """Export the character and its animation as .glb, .gltf, .vrm or .fbx, with its sound"""

    bl_idname = "mien.export_gltf"
    bl_label = "Export for Games"
    bl_options = set()  # Exporting changes nothing, so there is nothing to undo.

    filename_ext = ".glb"
    filter_glob: str = file_filter(".glb", ".gltf", ".vrm", ".fbx")
    format: str = EnumProperty(
        "Format",
        "The kind of file, unless its name says another",
        items=(
            ("GLB", "glTF (.glb)", "One file, for the web and for most engines"),
            ("GLTF", "glTF, Separate (.gltf)", "With its textures beside it"),
            ("FBX", "FBX (.fbx)", "With a take for each clip"),
            ("VRM", "VRM (.vrm)", "An avatar without clips, if the character came from one"),
        ),
        skip_save=True,
    )
    last_format: str = StringProperty(default="GLB", hidden=True, skip_save=True)
    profile: str = EnumProperty(
        "Profile",
        "The shape keys to write; the motion is converted to them",
        items=(
            ("USED", "Keys in Use", "Only the keys that the clips use"),
            ("ARKIT", "ARKit and Visemes", "The 52 shapes that engines and capture apps expect"),
            ("FACS", "FACS", "Action units"),
            ("FAP", "FAP", "MPEG-4 facial animation parameters"),
            ("ALL", "All Keys", "Every key"),
        ),
    )
    clamp: bool = BoolProperty("Weights 0 to 1", "For engines that clamp morph weights")
    use_actions: bool = BoolProperty(
        "Several Clips", "Export the chosen actions, and not what the scene plays"
    )
    actions: "bpy_prop_collection_idprop[MienClipChoice]" = CollectionProperty(
        type=MienClipChoice, description="By name", skip_save=True
    )
    engine: str = EnumProperty(
        "Engine",
        "Whose rules the file follows",
        items=(
            ("ANY", "Any Engine", "Names and meshes stay as they are"),
            ("GODOT", "Godot", "No colons in the keys' names"),
            ("UNITY", "Unity", "Weights from 0 to 1"),
            ("UNREAL", "Unreal", "No two meshes share a key's name; FBX in centimetres"),
        ),
    )
    regions: set[str] = EnumProperty(
        "Clips Move",
        "What the clips move",
        items=[(name, name.title(), "") for name in _REGIONS],
        default=set(_REGIONS),
        enum_flag=True,
    )
    additive: bool = BoolProperty("Additive", "Add a clip named rest, to layer against")
    animation_only: bool = BoolProperty(
        "Animation Only", "Leave the meshes out, for a character that is in the game already"
    )
    small: bool = BoolProperty("Small", "Make a glTF about half the size, keeping it within 0.1 mm")
    own_clips: bool = BoolProperty(
        "Its Own Clips", "Also write the clips that it came with, such as a walk", default=True
    )
    custom_properties: bool = BoolProperty(
        "Custom Properties", "Publish those of the character's objects, bones and materials"
    )
    skip_unsupported: bool = BoolProperty(
        "Skip Unsupported", "Leave out what no game file can hold, such as hair strands"
    )
    have_permission: bool = BoolProperty(
        "I Have Permission",
        "Its terms forbid changes, but you are its author or have their leave",
        skip_save=True,
    )
    needs_permission: bool = BoolProperty(hidden=True, skip_save=True)

    def invoke(self, context: Context, event: Event) -> Status:
        self.needs_permission = lazy.vrm_source.forbids_changes(character_in(context))
        flattened = {action.get(lazy.stored.LAYERED_BAKE) for action in bpy.data.actions}
        for action in bpy.data.actions:
            if action in flattened:
                continue
            if lazy.baked_actions.is_main_bake(action) or any(
                curve.data_path.startswith("key_blocks")
                for curve in lazy.compat.curves_of(action)[:1]
            ):
                row = self.actions.add()
                row.name, row.use = action.name, lazy.baked_actions.is_main_bake(action)
        self.check(context)  # The name is the last export's.
        return ExportOperator.invoke(self, context, event)

    def draw(self, context: Context) -> None:
        layout = required(self.layout)
        layout.use_property_split, layout.use_property_decorate = True, False
        names = ["format", "profile"]
        if self.format != "VRM":
            names += ["engine", "clamp", *["small"] * (self.format != "FBX"), "animation_only"]
            names += ["regions", "additive", "own_clips", "use_actions"]
        names += ["custom_properties", "skip_unsupported"]
        for name in (*names, *["have_permission"] * self.needs_permission):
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

    def job(self, context: Context) -> "Job[lazy.Exported]":
        if self.interactive:  # What the dialog has hidden must not be refused.
            self.small &= self.format in ("GLB", "GLTF")
            self.use_actions &= self.format != "VRM"
            self.animation_only &= self.format != "VRM"
        names, clips = [row.name for row in self.actions if row.use], None
        if self.use_actions:
            if not names or (set(names) - set(bpy.data.actions.keys())):
                raise MienError("choose one or more of this file's actions")
            clips = {name: bpy.data.actions[name] for name in names}
        is_whole = len(self.regions) == len(_REGIONS)
        options = lazy.GameOptions(
            self.profile.lower(),
            clips=clips,
            regions=None if is_whole else [*map(str.lower, self.regions)],
            engine=self.engine.lower(),
            has_permission=self.have_permission,
            **{name: getattr(self, name) for name in _SWITCHES},
        )
        path = output_path(self.filepath, f".{self.format.lower()}", *suffixes.GAME_FILES)
        return lazy.game_files.export(
            scene_of(context), character_in(context), path, options, self.warn
        )

    def done(self, context: Context, result: "lazy.Exported") -> None:
        self.report({"INFO"}, f"Wrote {result.targets} morph targets, {result.size / 1e6:.1f} MB")


CLASSES = (MienClipChoice, MIEN_OT_export_gltf)
