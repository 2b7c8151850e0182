"""Adding a picture of a face as a character."""

import bpy
from bpy.types import Context, Event, Object

from ....formats import suffixes
from ....jobs import Job
from ...common.access import scene_of
from ...common.props import BoolProperty, StringProperty
from .. import lazy
from ..base import ImportHelper, JobOperator, ObjectModeOperator, Status, file_filter, path_from
from ..context import viewport
from .operators import face_property


class MIEN_OT_add_portrait(JobOperator, ObjectModeOperator, ImportHelper):
    """Add a photograph, painting or drawing of a face at the 3D cursor, rigged and ready to act"""

    bl_idname = "mien.add_portrait"
    bl_label = "Add Portrait"

    filepath: str = StringProperty(subtype="FILE_PATH", hidden=True, skip_save=True)
    filter_glob: str = file_filter(*suffixes.PICTURES)
    face: int = face_property()
    controls: bool = BoolProperty("Controls", "Also add controls", default=True)

    def invoke(self, context: Context, event: Event) -> Status:
        self.interactive = not bpy.app.background
        return self.execute(context) if self.filepath else ImportHelper.invoke(self, context, event)

    def job(self, context: Context) -> Job[Object]:
        scene = scene_of(context)
        picture = lazy.portrait_mesh.add_picture(path_from(self.filepath, "a picture"))
        picture.location = scene.cursor.location
        try:
            options = lazy.build.RigOptions(face=self.face or None, controls=self.controls)
            return (yield from lazy.portrait_rig.rig(picture, None, options, self.warn))
        except BaseException as error:
            if isinstance(error, lazy.NoFaceError) and self.interactive:
                self.warn(f"{error}; use Place by Hand to click its points")
                return picture
            mesh = lazy.mesh_of(picture)
            bpy.data.objects.remove(picture)
            lazy.materials.discard(mesh)
            raise

    def done(self, context: Context, picture: Object) -> None:
        scene = scene_of(context)
        lazy.selection.select([picture])
        if view := viewport(context):
            view.shading.color_type = "TEXTURE"
            view.shading.light = lazy.solid_textures.solid_lighting(scene)
        if scene.camera is None and (
            character := lazy.Character.from_object_if_rigged(picture, scene)
        ):
            lazy.camera_lights.add_camera(scene, character)


CLASSES = (MIEN_OT_add_portrait,)
