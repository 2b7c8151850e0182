"""Resetting and keying the pose on the sliders."""

from bpy.types import Context

from ...common.access import required, scene_of
from .. import lazy
from ..base import CharacterOperator, character_in
from . import preview


class MIEN_OT_reset_pose(CharacterOperator):
    """Put every pose slider back to zero. The mood stays"""

    bl_idname = "mien.reset_pose"
    bl_label = "Reset"

    def run(self, context: Context) -> None:
        preview.set_sliders(character_in(context), {})


class MIEN_OT_key_pose(CharacterOperator):
    """Keyframe the sliders and controls that you have changed"""

    bl_idname = "mien.key_pose"
    bl_label = "Key Pose"

    def run(self, context: Context) -> None:
        frame = (scene := scene_of(context)).frame_current
        controls = required(preview.with_controls(scene, character_in(context), self.warn).controls)
        count = lazy.hand_layer.key_pose(controls, frame)
        self.report({"INFO"}, f"Keyed {count} properties on frame {frame}")


CLASSES = (MIEN_OT_reset_pose, MIEN_OT_key_pose)
