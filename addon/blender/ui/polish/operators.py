"""Adding and picking the controls, and sculpting shapes and correctives."""

from typing import Any

import bpy
from bpy.types import Context, Object

from ....errors import MienError, first_few, unknown
from ...common.access import scene_of
from ...common.props import BoolProperty, StringProperty
from .. import lazy
from ..base import CharacterOperator, character_in
from ..context import viewport
from ..pose import preview


def _enter(obj: Object, mode: Any) -> None:
    if bpy.context.mode != "OBJECT":
        bpy.ops.object.mode_set(mode="OBJECT")
    obj.hide_set(False)
    lazy.selection.select([obj])
    bpy.ops.object.mode_set(mode=mode)


class MIEN_OT_add_controls(CharacterOperator):
    """Put controls on the face, whose keys add to any bake. Its animation plays on"""

    bl_idname = "mien.add_controls"
    bl_label = "Add Controls"

    def run(self, context: Context) -> None:
        if (character := character_in(context)).controls:
            lazy.control_rig.refresh(scene_of(context), character.face)
        preview.with_controls(scene_of(context), character, self.warn)


class MIEN_OT_remove_controls(CharacterOperator):
    """Turn all that the face plays into plain keys on its shapes and bones, with no drivers"""

    bl_idname = "mien.remove_controls"
    bl_label = "Flatten"

    def run(self, context: Context) -> None:
        if (character := character_in(context)).controls is None:
            raise MienError("this character has no controls")
        _enter(character.face, "OBJECT")
        lazy.flatten.flatten(scene_of(context), character, self.warn)


class MIEN_OT_pose_controls(CharacterOperator):
    """Go into Pose Mode on the controls, to drag and key them"""

    bl_idname = "mien.pose_controls"
    bl_label = "Pose Controls"

    def run(self, context: Context) -> None:
        if (controls := character_in(context).controls) is None:
            raise MienError("this character has no controls; add them first")
        lazy.hand_layer.ensure_action(controls)
        _enter(controls.object, "POSE")
        if view := viewport(context):
            view.overlay.show_overlays, view.overlay.show_relationship_lines = True, False


def _key_names(operator: object, context: Context, typed: str) -> list[str]:
    return lazy.key_names(character_in(context).face)


class MIEN_OT_edit_shape(CharacterOperator):
    """Show one shape key by itself, and go into Sculpt Mode on it"""

    bl_idname = "mien.edit_shape"
    bl_label = "Edit Shape"

    name: str = StringProperty("Shape", "The key; the active one if empty", search=_key_names)

    def run(self, context: Context) -> None:
        character = character_in(context)
        lazy.require_editable(face := character.face)
        name = self.name or getattr(face.active_shape_key, "name", "")
        if name not in lazy.key_names(face):
            raise MienError(unknown("shape key", name, lazy.key_names(face)))
        face.active_shape_key_index = lazy.key_names(face).index(name) + 1
        if pose := character.keys.get(name):  # A corrective is edited on the pose that shows it.
            full = pose | {fap: lazy.FAPS[fap].full_scale for fap in pose if fap in lazy.FAPS}
            lazy.posing.apply_alone(character, lazy.Clip.of_pose(full))
        _enter(face, "SCULPT")


class MIEN_OT_share_shape(CharacterOperator):
    """Copy the active shape key to the keys that are the same shape, such as AU12 and mouthSmile"""

    bl_idname = "mien.share_shape"
    bl_label = "Share Shape"

    mirror: bool = BoolProperty("Mirror", "Replace the other side's shape too", skip_save=True)

    def run(self, context: Context) -> None:
        character = character_in(context)
        _enter(character.face, "OBJECT")  # Leaving Sculpt Mode writes the sculpt into the key.
        changed = lazy.sculpting.share_shape(
            character, getattr(character.face.active_shape_key, "name", ""), self.mirror
        )
        self.report({"INFO"}, f"Changed {first_few(changed)}" if changed else "No key shares it")


class MIEN_OT_add_corrective(CharacterOperator):
    """Make a key that comes in with the present pose: from your active sculpt, or a new one"""

    bl_idname = "mien.add_corrective"
    bl_label = "Add Corrective"

    def run(self, context: Context) -> None:
        character = character_in(context)
        context.evaluated_depsgraph_get()
        key = lazy.correctives.add_for_pose(character, character.face)
        self.report({"INFO"}, f"'{key.name}' now comes in with this pose")
        if viewport(context):
            _enter(character.face, "SCULPT")


CLASSES = (
    MIEN_OT_add_controls, MIEN_OT_remove_controls, MIEN_OT_pose_controls, MIEN_OT_edit_shape,
    MIEN_OT_share_shape, MIEN_OT_add_corrective,
)  # fmt: skip
