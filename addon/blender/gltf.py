"""Exports one character through Blender's glTF exporter, with its bake as one animation."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import bpy
from bpy.types import ShapeKey

from ..errors import MienError
from ..formats.files import staged
from . import modifiers, takes
from .armature import only_selected
from .character import Character
from .meshes import key_blocks
from .posing import animation_owners
from .versions import curves_of


class Exported(NamedTuple):
    targets: int
    size: int  # in bytes


def export(character: Character, path: Path, all_keys: bool) -> Exported:
    """Unless `all_keys`, an animated character goes without the Mien keys that it never uses."""
    if "gltf" not in dir(bpy.ops.export_scene):
        raise MienError("Blender's glTF add-on is switched off; enable it in the Preferences")
    character.require_editable()
    owners = [owner for owner in animation_owners(character) if owner.animation_data]
    actions = [owner.animation_data.action for owner in owners if owner.animation_data.action]
    # A bake on a strip shows only when the whole scene is played, with the hand keys over it.
    if is_layered := takes.is_layered(owners):
        actions = [action for action in map(takes.playing, owners) if action]
    left_out = [] if all_keys or not actions else _unused_keys(character)
    in_layer = [obj for obj in character.objects if obj.name in bpy.context.view_layer.objects]
    with staged(path) as file, only_selected(in_layer):
        lower_case = file.with_suffix(file.suffix.lower())  # which the exporter insists on
        try:
            for key in left_out:
                key.mute = True  # which the exporter takes for "skip"
            with _modifiers_applied(character):
                bpy.ops.export_scene.gltf(
                    filepath=str(lower_case),
                    export_format="GLTF_SEPARATE" if path.suffix.lower() == ".gltf" else "GLB",
                    use_selection=True,
                    use_active_scene=True,
                    export_animations=bool(actions),
                    export_animation_mode="SCENE" if is_layered else "ACTIVE_ACTIONS",
                    export_anim_scene_split_object=False,
                    export_nla_strips_merged_animation_name=actions[0].name if actions else "",
                    export_anim_slide_to_zero=True,
                    export_frame_range=True,
                )
            keys = [key for mesh in character.meshes for key in [*key_blocks(mesh).values()][1:]]
            targets = len({key.name for key in keys if not key.mute})
        except RuntimeError as error:
            raise MienError(f"the glTF exporter failed: {str(error).strip()}", path) from error
        finally:
            for key in left_out:
                key.mute = False
        lower_case.replace(file)
        size = sum(written.stat().st_size for written in file.parent.iterdir())
    return Exported(targets, size)


@contextmanager
def _modifiers_applied(character: Character) -> Iterator[None]:
    """The exporter can apply modifiers or keep shape keys, but not both."""
    originals = {}
    try:
        for mesh in character.meshes:
            names = [
                mod.name for mod in mesh.modifiers if mod.show_render and mod.type != "ARMATURE"
            ]
            if names:
                result = modifiers.applied(mesh, names, muted_too=False)
                originals[mesh], mesh.data = mesh.data, result
        yield
    finally:
        for mesh, original in originals.items():
            result, mesh.data = mesh.data, original
            bpy.data.meshes.remove(result)


def _unused_keys(character: Character) -> list[ShapeKey]:
    unused = []
    for mesh in character.meshes:
        blocks = key_blocks(mesh)
        animation = mesh.data.shape_keys.animation_data if blocks else None
        curves = []
        if animation:
            strips = [strip for track in animation.nla_tracks for strip in track.strips]
            actions = [holder.action for holder in (animation, *strips) if holder.action]
            curves = [
                *animation.drivers,
                *(curve for action in actions for curve in curves_of(action)),
            ]
        animated = {curve.data_path for curve in curves}
        unused += [
            key
            for name in character.binding.keys
            if (key := blocks.get(name)) and not key.mute and not key.value
            if key.path_from_id("value") not in animated
        ]
    return unused
