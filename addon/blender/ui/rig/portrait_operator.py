"""Adding a picture of a face as a character."""

from typing import Annotated

import bpy
from bpy.props import BoolProperty, StringProperty
from bpy.types import Context, Event, Object

from ....formats import suffixes
from ....jobs import Job
from ...common.access import scene_of
from ..base import ImportHelper, JobOperator, Status, file_filter, path_from
from ..context import viewport
from .operators import face_property


class MIEN_OT_add_portrait(JobOperator, ImportHelper):
    """Add a photograph, painting or drawing of a face at the 3D cursor, rigged and ready to act"""

    bl_idname = "mien.add_portrait"
    bl_label = "Add Portrait"

    filepath: Annotated[str, StringProperty(subtype="FILE_PATH", options={"SKIP_SAVE", "HIDDEN"})]
    filter_glob: Annotated[str, file_filter(*suffixes.PICTURES)]
    face: Annotated[int, face_property()]
    controls: Annotated[
        bool, BoolProperty(name="Controls", description="Also add controls", default=True)
    ]

    @classmethod
    def poll(cls, context: Context) -> bool:
        cls.poll_message_set("Switch to Object Mode")
        return context.mode == "OBJECT"

    def invoke(self, context: Context, event: Event) -> Status:
        self.interactive = not bpy.app.background
        return self.execute(context) if self.filepath else ImportHelper.invoke(self, context, event)

    def job(self, context: Context) -> Job[Object]:
        from ....rigging.detection import NoFaceError
        from ...common.access import mesh_of
        from ...rig import build, portrait_mesh, portrait_rig

        scene = scene_of(context)
        picture = portrait_mesh.add_picture(path_from(self.filepath, "a picture"))
        picture.location = scene.cursor.location
        try:
            options = build.RigOptions(face=self.face or None, controls=self.controls)
            return (yield from portrait_rig.rig(picture, None, options, self.warn))
        except BaseException as error:
            if isinstance(error, NoFaceError) and self.interactive:
                self.warn(f"{error}; use Place by Hand to click its points")
                return picture
            mesh = mesh_of(picture)
            bpy.data.objects.remove(picture)
            portrait_mesh.discard(mesh)
            raise

    def done(self, context: Context, picture: Object) -> None:
        from ...character.character import Character
        from ...common import selection
        from ...render import camera_lights, solid_textures

        scene = scene_of(context)
        selection.select([picture])
        if view := viewport(context):
            view.shading.color_type = "TEXTURE"
            view.shading.light = solid_textures.solid_lighting(scene)
        if scene.camera is None and (character := Character.from_object_if_rigged(picture, scene)):
            camera_lights.add_camera(scene, character)


CLASSES = (MIEN_OT_add_portrait,)
