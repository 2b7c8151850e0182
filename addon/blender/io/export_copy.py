"""Makes the temporary copy of a character that every exporter is fed from.

The copy is alone in a scene. It has plain meshes, keys, bones and materials, no driver or
constraint, and nothing that was not meant for the file.
"""

import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import bpy
from bpy.types import ID, ArmatureModifier, Mesh, Object, Scene
from mathutils import Matrix

from ...errors import Warn
from ...model.channels import scaled
from ...model.key_names import recognised
from ...model.morph_targets import weights_of
from ...model.motion import TRANSFORM_PATHS, Channel, Node
from ..character import key_discovery
from ..character.skeleton import chosen_bones
from ..common import compat, meshes, scenes, stored
from ..common.access import (
    all_changed,
    armature_data,
    current_scene,
    mesh_of,
    pose_bones,
    required,
    view_layer,
)
from . import export_materials, export_meshes
from .game_content import Content

_Block = TypeVar("_Block", bound=ID)
_MAX_AMOUNT = 4.0  # A mapping can say no more of a key than this.


@dataclass(frozen=True)
class CopyOptions:
    custom_properties: bool = False
    looks: export_materials.Looks | None = None  # Without these, the copy has no materials.
    tags: tuple[str, ...] = ()  # These of Mien's own properties stay, for the writer to read.
    scale: float = 1.0


class Scratch:
    """Keeps the data-blocks and files of one export, until they are removed again."""

    def __init__(self, stack: ExitStack, options: CopyOptions) -> None:
        self.folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        self._options = options
        self._blocks: list[ID] = []
        self._lent: dict[ID, str] = {}
        stack.callback(self._clear)

    def add(self, block: _Block) -> _Block:
        self._blocks.append(block)
        return block

    def copy(self, original: _Block) -> _Block:
        copy: Any = self.add(required(original.copy()))
        copy.animation_data_clear()
        self.strip(copy)
        return copy

    def name(self, copy: ID, name: str, others: Any) -> None:
        """Name a copy. Whichever of `others` has that name lends it for the time."""
        if (holder := others.get((name, None))) and holder != copy:
            if holder not in self._blocks:
                self._lent[holder] = name
            holder.name = f"~{holder.session_uid}"
        copy.name = name

    def strip(self, holder: Any) -> None:
        """Take off the custom properties that were neither asked for nor came with the file."""
        kept = {*stored.IMPORTED.load(holder).get("properties", ()), *self._options.tags}
        for name in [*holder.keys()]:
            is_mien = name.startswith(("mien", "Mien wrinkles"))
            if name not in kept and (is_mien or not self._options.custom_properties):
                del holder[name]
        compat.clear_addon_settings(holder)

    def _clear(self) -> None:
        keys = (block.shape_keys for block in self._blocks if isinstance(block, Mesh))
        bpy.data.batch_remove([*self._blocks, *filter(None, keys)])
        for holder, name in self._lent.items():
            holder.name = name


@dataclass(frozen=True)
class ExportCopy:
    scene: Scene
    objects: dict[str, Object]  # Each has the name of its original.
    scratch: Scratch


@contextmanager
def made(content: Content, options: CopyOptions, warn: Warn) -> Iterator[ExportCopy]:
    """Give the copy, with its scene in the window."""
    with ExitStack() as stack:
        scratch, source = Scratch(stack, options), current_scene()
        scene = scratch.add(bpy.data.scenes.new("Mien Export"))
        scene.render.fps, scene.render.fps_base = source.render.fps, source.render.fps_base
        scene.unit_settings.system = source.unit_settings.system
        scene.unit_settings.scale_length = source.unit_settings.scale_length
        scene.frame_current = 0
        # A modifier may follow a mesh that an armature moves.
        armatures = (obj.data for obj in content.objects if obj.type == "ARMATURE")
        with all_changed(armatures, pose_position="REST"):
            copies = {obj: _copy(obj, content, scratch, options) for obj in content.objects}
        for original, copy in copies.items():
            _link(original, copy, copies)
            _describe(content, original, copy)
        # From here on the originals go by other names.
        objects = {original.name: copy for original, copy in copies.items()}
        for name, copy in objects.items():
            scratch.name(copy, name, bpy.data.objects)
            if copy.type == "MESH":
                scratch.name(mesh_of(copy), name, bpy.data.meshes)
        stack.enter_context(scenes.shown(scene))
        export_materials.replace([*objects.values()], options.looks, scratch, warn)
        for copy in objects.values():
            required(scene.collection).objects.link(copy)
        view_layer().update()
        for name, copy in objects.items():
            _stand(content, name, copy, scratch, options.scale)
        view_layer().update()
        for copy in objects.values():
            export_meshes.suit_skin(copy)
        yield ExportCopy(scene, objects, scratch)


def _copy(obj: Object, content: Content, scratch: Scratch, options: CopyOptions) -> Object:
    if obj.type in export_meshes.CONVERTED:
        copy = scratch.add(bpy.data.objects.new(obj.name, scratch.add(export_meshes.as_mesh(obj))))
    else:
        copy = scratch.copy(obj)
    if obj.type == "MESH":
        leader = content.leaders.get(obj)
        export_meshes.give_plain_mesh(copy, obj, content.targets.get(obj.name), leader)
        scratch.strip(scratch.add(mesh_of(copy)))
    elif obj.data and obj.type not in export_meshes.CONVERTED:
        copy.data = scratch.copy(obj.data)
    if copy.type == "MESH":
        mesh_of(copy).transform(Matrix.Scale(options.scale, 4), shape_keys=True)
    elif copy.type == "ARMATURE":
        armature_data(copy).pose_position = "POSE"
        if options.scale != 1:
            armature_data(copy).transform(Matrix.Scale(options.scale, 4))
    copy.constraints.clear()
    copy.hide_viewport = copy.hide_render = copy.hide_select = copy.show_only_shape_key = False
    return copy


def _link(original: Object, copy: Object, copies: dict[Object, Object]) -> None:
    """Tie a copy to the copies of its parent and its armature, and to nothing else."""
    copy.parent = copies.get(original.parent) if original.parent else None
    if copy.parent:
        copy.parent_type = "BONE" if original.parent_type == "BONE" else "OBJECT"
        copy.parent_bone = original.parent_bone
    copy.matrix_parent_inverse.identity()
    skin = next(
        (candidate for candidate in copy.modifiers if export_meshes.is_skin(candidate)), None
    )
    for modifier in [other for other in copy.modifiers if other != skin]:
        copy.modifiers.remove(modifier)
    if isinstance(skin, ArmatureModifier) and skin.object:
        skin.object, skin.show_viewport = copies.get(skin.object), True


def _describe(content: Content, original: Object, copy: Object) -> None:
    """Note what the names do not tell Mien, for when it opens the file again."""
    if bones := original.type == "ARMATURE" and chosen_bones(original):
        stored.BONES.save(copy, {"bones": bones})
    if chosen := content.targets.get(original.name):
        keys, known = content.character.keys, recognised(chosen.morphs)
        shown = {
            name: scaled(keys[morph.key], min(morph.scale, _MAX_AMOUNT))
            for name, morph in chosen.morphs.items()
            if morph.key in keys and morph.scale > 0
        }
        if mapping := {name: pose for name, pose in shown.items() if known.get(name) != pose}:
            key_discovery.store_mapping(copy, mapping)


def _stand(content: Content, name: str, copy: Object, scratch: Scratch, scale: float) -> None:
    """Put a copy, its bones and its keys in the character's stance."""
    copy.delta_location = copy.delta_rotation_euler = (0, 0, 0)
    copy.delta_rotation_quaternion, copy.delta_scale = (1, 0, 0, 0), (1, 1, 1)
    holders: dict[Node, Any] = {Node(name): copy}
    for bone in pose_bones(copy) if copy.type == "ARMATURE" else ():
        holders[Node(name, bone.name)] = bone
        for constraint in [*bone.constraints]:
            bone.constraints.remove(constraint)
        bone.bone.use_inherit_rotation = bone.bone.use_local_location = True
        bone.bone.inherit_scale = "FULL"
        scratch.strip(bone)
        scratch.strip(bone.bone)
    for node, holder in holders.items():
        holder.rotation_mode = "QUATERNION"
        for path in TRANSFORM_PATHS:
            row = content.stance[Channel(node, path)]
            setattr(holder, path, (row * scale if path == "location" else row).tolist())
    keys = [*meshes.key_blocks(copy).values()][1:]
    for key, value in zip(keys, content.stance.get(weights_of(name), ()), strict=True):
        key.value = value
