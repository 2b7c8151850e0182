"""Adding the built-in head, and rigging the user's own."""

from bpy.props import BoolProperty, EnumProperty, StringProperty
from bpy.types import Context, Object

from ...formats import landmarks
from .. import rig
from ..character import Character
from .base import MienOperator, path_from
from .properties import ALL_SETS, REGION_COMPONENTS, SET_ITEMS


def face_to_rig(context: Context) -> Object | None:
    """The active mesh, or the face of the rigged character that the active object is part of."""
    active = context.active_object
    if active and (character := Character.around(active, context.scene)):
        return character.face
    return active if active and active.type == "MESH" else None


class ObjectModeOperator(MienOperator):
    @classmethod
    def poll(cls, context: Context) -> bool:
        cls.poll_message_set("Switch to Object Mode")
        return context.mode == "OBJECT"


class MIEN_OT_add_head(ObjectModeOperator):
    """Add Mien's own head at the 3D cursor, rigged and ready to act"""

    bl_idname = "mien.add_head"
    bl_label = "Mien Head"

    sets: EnumProperty(name="Keys", items=SET_ITEMS, default=ALL_SETS, options={"ENUM_FLAG"})

    def run(self, context: Context) -> None:
        rig.add_head(rig.Options(self.sets), self.warn, context.scene.cursor.location)


class MIEN_OT_rig(ObjectModeOperator):
    """Give the active head, and the meshes on it, shape keys and bones"""

    bl_idname = "mien.rig"
    bl_label = "Rig Head"

    landmarks: StringProperty(
        name="Landmarks",
        description="A landmark file; if empty, the landmarks that this head was rigged with",
        subtype="FILE_PATH",
        options={"SKIP_SAVE"},
    )
    sets: EnumProperty(name="Keys", items=SET_ITEMS, default=ALL_SETS, options={"ENUM_FLAG"})
    overwrite: BoolProperty(
        name="Replace My Keys",
        description="Also replace keys with Mien's names that you have made or sculpted",
        options={"SKIP_SAVE"},
    )

    def run(self, context: Context) -> None:
        given = landmarks.read(path_from(self.landmarks, "landmarks")) if self.landmarks else None
        face = face_to_rig(context)
        regions = {
            name: (
                getattr(face.mien_settings, f"size_{name}"),
                getattr(face.mien_settings, f"slope_{name}"),
            )
            for name in REGION_COMPONENTS
            if face is not None
        }
        options = rig.Options(self.sets, regions, self.overwrite)
        face = rig.rig(face, given, options, self.warn, context.selected_objects)
        count = len(Character.find(context.scene, face).binding.keys)
        self.report({"INFO"}, f"Rigged '{face.name}' with {count} keys")


CLASSES = (MIEN_OT_add_head, MIEN_OT_rig)
