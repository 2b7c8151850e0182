"""Writes one character as FBX through Blender's exporter, with a take for each clip."""

import tempfile
from bisect import bisect_right
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from itertools import accumulate
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from bpy.types import Image, Object, Scene, ShaderNodeTexImage
from mathutils import Matrix

from ...errors import MienError, operator_cause
from ...formats.output_files import file_safe
from ...model.motion import Motion
from ..animation import sampling
from ..character.character import Character
from ..common import meshes
from ..common.access import image_size, pose_bones, required
from ..common.selection import only_selected
from ..common.timing import kept_frame
from . import morph_targets
from .clips import Clips, GameOptions, standing_pose

_TEXTURE_SUFFIXES = (".png", ".jpg", ".jpeg", ".tga", ".tif", ".tiff", ".bmp", ".exr")
_FIRST_FRAME = 1_000  # The takes are laid out from here, clear of where the scene stands.


def write(
    scene: Scene,
    character: Character,
    objects: list[Object],
    clips: Clips,
    options: GameOptions,
    path: Path,
) -> int:
    """Write the file, and return how many blend shapes it has."""
    if "fbx" not in dir(bpy.ops.export_scene):
        raise MienError("Blender's FBX add-on is switched off; enable it in the Preferences")
    standing, owners = standing_pose(character), sampling.owners(character)
    with ExitStack() as stack:
        stack.enter_context(kept_frame(scene))
        stack.enter_context(sampling.playing_only(character, dict.fromkeys(owners, (None, None))))
        prepared = stack.enter_context(morph_targets.prepared(character, clips, options))
        motions = [*prepared.face, *prepared.own]
        stack.enter_context(_undriven(objects))
        stack.enter_context(_as_takes(scene, character, motions, standing))
        stack.enter_context(_named_textures(objects))
        stack.enter_context(only_selected(objects))
        try:
            bpy.ops.export_scene.fbx(
                filepath=str(lower_case := path.with_suffix(".fbx")),
                use_selection=True,
                use_mesh_modifiers=False,
                add_leaf_bones=False,
                apply_scale_options="FBX_SCALE_ALL",
                mesh_smooth_type="FACE",
                bake_anim=bool(motions),
                bake_anim_use_all_actions=False,
                bake_anim_simplify_factor=0.1,
                path_mode="STRIP" if options.animation_only else "COPY",
                embed_textures=not options.animation_only,
            )
        except RuntimeError as error:
            raise MienError(f"the FBX exporter failed: {operator_cause(error)}") from error
    lower_case.replace(path)
    return len({name for own in prepared.targets.values() for name in own})


@contextmanager
def _named_textures(objects: list[Object]) -> Iterator[None]:
    """Swap in a PNG for each texture that has no file name, or that engines cannot read."""
    materials = {slot.material for obj in objects for slot in obj.material_slots if slot.material}
    nodes = (node for own in materials if own.node_tree for node in own.node_tree.nodes)
    swapped = {
        node: node.image
        for node in nodes
        if isinstance(node, ShaderNodeTexImage) and node.image and image_size(node.image)[0]
        if Path(node.image.filepath).suffix.lower() not in _TEXTURE_SUFFIXES
    }
    copies: dict[Image, Image] = {}
    with tempfile.TemporaryDirectory() as folder:
        try:
            for number, image in enumerate(dict.fromkeys(swapped.values())):
                copies[image] = _as_png(
                    image, Path(folder, f"{file_safe(image.name)}_{number}.png")
                )
            for node, image in swapped.items():
                node.image = copies[image]
            yield
        finally:
            for node, image in swapped.items():
                node.image = image
            bpy.data.batch_remove(copies.values())


def _as_png(image: Image, path: Path) -> Image:
    pixels: Any = np.empty(4 * np.prod(image_size(image)), np.float32)
    image.pixels.foreach_get(pixels)
    copy = bpy.data.images.new(path.name, *image_size(image), alpha=True)
    copy.pixels.foreach_set(pixels)
    copy.filepath_raw, copy.file_format = str(path), "PNG"
    copy.save()
    return copy


@contextmanager
def _undriven(objects: list[Object]) -> Iterator[None]:
    """Mute whatever would move the bones, since the clips hold its effects already."""
    parts: list[Any] = []
    for obj in objects:
        if animation := obj.animation_data:
            parts += [*animation.nla_tracks, *animation.drivers]
        if obj.type == "ARMATURE":
            parts += [own for bone in pose_bones(obj) for own in bone.constraints]
    muted = [part for part in parts if not part.mute]
    try:
        for part in muted:
            part.mute = True
        yield
    finally:
        for part in muted:
            part.mute = False


@contextmanager
def _as_takes(
    scene: Scene, character: Character, motions: list[Motion], standing: dict[str, Any]
) -> Iterator[None]:
    """Play the clips in turn. The exporter makes a take of the frames under each NLA strip."""
    starts = [
        *accumulate(
            (len(own.times) + 2 for own in motions), initial=scene.frame_current + _FIRST_FRAME
        )
    ]
    blocks = {mesh.name: meshes.key_blocks(mesh) for mesh in character.meshes}
    resting = {key: key.value for own in blocks.values() for key in own.values()}
    bones = list(pose_bones(character.armature)) if character.armature else []

    def show(scene: Scene, *_: object) -> None:
        number = bisect_right(starts, scene.frame_current) - 1
        motion = motions[number] if 0 <= number < len(motions) else Motion(np.zeros(1), {}, {}, {})
        index = min(max(scene.frame_current - starts[number], 0), len(motion.times) - 1)
        for mesh, keys in blocks.items():
            weights = motion.weights.get(mesh, {})
            for name, key in keys.items():
                key.value = weights[name][index] if name in weights else resting[key]
        for bone in bones:
            own = motion.bones.get(bone.name)
            basis = standing.get(bone.name, np.eye(4)) if own is None else own[index]
            bone.matrix_basis = Matrix(basis.tolist())

    for key in resting:
        meshes.widen_slider_range(key, np.array([-10.0, 10.0]))
    had_animation, blank = character.face.animation_data, bpy.data.actions.new("Mien Takes")
    animation = required(character.face.animation_data_create())
    track = animation.nla_tracks.new()
    bpy.app.handlers.frame_change_pre.append(show)
    try:
        for motion, start in zip(motions, starts, strict=False):
            strip = track.strips.new(motion.name, start, blank)
            strip.name, strip.action_frame_end = motion.name, max(len(motion.times) - 1, 1)
        show(scene)
        yield
    finally:
        bpy.app.handlers.frame_change_pre.remove(show)
        animation.nla_tracks.remove(track)
        bpy.data.actions.remove(blank)
        if not had_animation:
            character.face.animation_data_clear()
