"""Adding the built-in head, and rigging, adjusting and checking the user's own."""

from collections import Counter
from typing import Any

import bpy
from bpy.types import Context, Object

from ....errors import MienError
from ....jobs import Job
from ....rigging.choices import CLICKS
from ...common.access import scene_of
from ...common.props import BoolProperty, IntProperty, StringProperty
from ...settings import rig_settings
from ...settings.rig import keep_mesh_property, sets_property, style_property
from .. import lazy
from ..base import (
    CharacterOperator,
    ExportHelper,
    JobOperator,
    MienOperator,
    ObjectModeOperator,
    Status,
    character_in,
    file_filter,
    path_from,
    sentence,
)
from ..context import viewport


def face_to_rig(context: Context) -> Object | None:
    """Return the face of the active object's character, or else that object."""
    active = context.active_object
    if active and (character := lazy.Character.from_object_if_rigged(active, scene_of(context))):
        return character.face
    return active if active and active.type in ("MESH", "ARMATURE") else None


def controls_property() -> Any:
    description = "Also add controls to pose and key the face with"
    return BoolProperty("Controls", description, default=True, skip_save=True)


def face_property() -> Any:
    description = "Which face in a picture, counted from the left; 0 is the largest"
    return IntProperty("Face", description, min=0, skip_save=True)


class RigOperator(MienOperator):
    """This operator works only on a rig that Mien generated."""

    @classmethod
    def poll(cls, context: Context) -> bool:
        try:
            face = face_to_rig(context)
        except MienError as error:
            cls.poll_message_set(sentence(error))
            return False
        cls.poll_message_set("Select a head that Mien has rigged, and leave Edit Mode")
        return face is not None and lazy.RigData.is_on(face) and "EDIT" not in context.mode


class MIEN_OT_add_head(ObjectModeOperator):
    """Add Mien's own head at the 3D cursor, rigged and ready to act"""

    bl_idname = "mien.add_head"
    bl_label = "Mien Head"

    sets: set[str] = sets_property()
    controls: bool = controls_property()

    def run(self, context: Context) -> None:
        options = lazy.build.RigOptions(self.sets, controls=self.controls)
        lazy.build.add_head(options, self.warn, scene_of(context).cursor.location[:])


class MIEN_OT_rig(JobOperator):
    """Find the face of the active character, and give it shape keys and bones"""

    bl_idname = "mien.rig"
    bl_label = "Rig Head"

    landmarks: str = StringProperty(
        "Landmarks",
        "A landmark file; if empty, the rig's own points are used or found",
        subtype="FILE_PATH",
        skip_save=True,
    )
    sets: set[str] = sets_property(skip_save=True)
    keep_mesh: bool = keep_mesh_property(skip_save=True)
    style: str = style_property()
    controls: bool = controls_property()
    face: int = face_property()
    only_missing: bool = BoolProperty(
        "Only Missing Shapes",
        "Use the head's own keys, and generate only the shapes that it lacks",
        skip_save=True,
    )
    overwrite: bool = BoolProperty(
        "Replace My Keys",
        "Also replace keys with Mien's names that you have made or sculpted",
        skip_save=True,
    )

    @classmethod
    def poll(cls, context: Context) -> bool:
        cls.poll_message_set("Switch to Object Mode")
        return context.mode in ("OBJECT", "PAINT_WEIGHT")

    @classmethod
    def description(cls, context: Context, properties: Any) -> str:
        if properties.overwrite:
            return "Rebuild, and also replace the keys that you have made or sculpted"
        if properties.only_missing:
            return "Use the head's own keys, and generate only the shapes that it lacks"
        return str(cls.__doc__)

    def job(self, context: Context) -> Job[Object]:
        given = (
            lazy.landmarks.read(path_from(self.landmarks, "landmarks")) if self.landmarks else None
        )
        options = lazy.build.RigOptions(
            self.sets,
            overwrite=self.overwrite,
            keep_mesh=self.keep_mesh,
            face=self.face or None,
            only_missing=self.only_missing,
            controls=self.controls,
            style=self.style.lower() if self.properties.is_property_set("style") else None,
        )
        chosen, selected = face_to_rig(context), context.selected_objects
        # Whatever happens to be active may be a belt, or the default cube.
        try:
            return (yield from lazy.portrait_rig.rig(chosen, given, options, self.warn, selected))
        except lazy.NoFaceError:
            if chosen is None or chosen in selected:
                raise
            return (yield from lazy.portrait_rig.rig(None, given, options, self.warn, selected))

    def done(self, context: Context, face: Object) -> None:
        if context.mode == "OBJECT" and face_to_rig(context) != face:
            lazy.selection.select([face])
        count = len(lazy.Character.from_object(face, scene_of(context)).keys)
        self.report({"INFO"}, f"Rigged '{face.name}' with {count} keys")

    def refuse(self, error: MienError) -> Status:
        if not isinstance(error, lazy.NoFaceError):
            return super().refuse(error)
        place_points = bpy.ops.mien.place_points  # type: ignore[attr-defined]
        if self.interactive and place_points.poll():
            options = {name: getattr(self, name) for name in ("sets", "controls", "keep_mesh")}
            if error.guess:
                options["guess"] = [number for name in CLICKS for number in error.guess[name]]
            self.warn(f"{error}; show where its eyes and mouth are, or press Esc")
            place_points("INVOKE_DEFAULT", **options)
            return {"CANCELLED"}
        return super().refuse(MienError(f"{error}; use Place by Hand"))


class MIEN_OT_remove_rig(RigOperator):
    """Take away the keys, bones and weights that Mien added"""

    bl_idname = "mien.remove_rig"
    bl_label = "Remove Rig"

    sculpted_too: bool = BoolProperty(
        "Sculpted Keys Too", "Also remove keys that you have sculpted", skip_save=True
    )

    def run(self, context: Context) -> None:
        character = character_in(context)
        face = character.face
        if context.mode == "POSE":
            bpy.ops.object.mode_set(mode="OBJECT")
        lazy.remove.remove_rig(character, self.sculpted_too, self.warn)
        lazy.selection.select([face])


class MIEN_OT_show_points(RigOperator):
    """Show or hide the landmarks. Drag any that is out of place, and rebuild the rig"""

    bl_idname = "mien.show_points"
    bl_label = "Show Points"

    def run(self, context: Context) -> None:
        lazy.require_editable(face := character_in(context).face)
        if not lazy.landmark_empties.shown(face):
            lazy.landmark_empties.show(face)
            if view := viewport(context):
                # Each point would draw a line to the face.
                view.overlay.show_relationship_lines = False
        elif lazy.landmark_empties.dragged(face):
            raise MienError("points have been moved; rebuild the rig first, or undo")
        else:
            lazy.landmark_empties.hide(face)
            lazy.selection.select([face])


class MIEN_OT_save_landmarks(RigOperator, ExportHelper):
    """Save the landmarks, as they have been dragged, to a JSON file"""

    bl_idname = "mien.save_landmarks"
    bl_label = "Save Landmarks"
    bl_options = set()

    filename_ext = ".json"
    filter_glob: str = file_filter(".json")

    def run(self, context: Context) -> None:
        lazy.write_document(
            path_from(self.filepath, "a file"),
            lazy.landmark_empties.landmark_document(character_in(context)),
        )


class MIEN_OT_paint_region(RigOperator):
    """Show the chosen region as weights to paint. Rebuild the rig to use what you paint"""

    bl_idname = "mien.paint_region"
    bl_label = "Paint"

    reset: bool = BoolProperty("Reset", "Throw away any painting", skip_save=True)

    def run(self, context: Context) -> None:
        lazy.require_editable(face := character_in(context).face)
        group = lazy.region_groups.show(
            lazy.find_head(face, None), rig_settings(face).region, self.reset
        )
        face.vertex_groups.active = group
        if context.mode != "PAINT_WEIGHT":
            bpy.ops.object.mode_set(mode="OBJECT")
            lazy.selection.select([face])
            bpy.ops.object.mode_set(mode="WEIGHT_PAINT")


class MIEN_OT_wrinkles(CharacterOperator):
    """Add or take off the lines of the forehead, the frown, the eyes and the nose"""

    bl_idname = "mien.wrinkles"
    bl_label = "Wrinkles"

    def run(self, context: Context) -> None:
        if lazy.wrinkles.are_on((character := character_in(context)).face):
            character.require_editable()
            lazy.wrinkles.remove(character.face)
        else:
            lazy.wrinkles.add(character)


class MIEN_OT_check_rig(CharacterOperator):
    """Look for faults in the rest pose, the blink, the gaze, the mouth and every shape"""

    bl_idname = "mien.check_rig"
    bl_label = "Check Rig"

    def run(self, context: Context) -> None:
        character = character_in(context)
        findings = lazy.check.check_rig(character)
        marks = {"passed": "+", "failed": "-", "not measured": "?"}
        rig_settings(character.face).report = "\n".join(
            f"{marks[finding.outcome]}{finding.check.capitalize()}: {finding.summary}"
            for finding in findings
        )
        counts = Counter[str](finding.outcome for finding in findings)
        tallies = (f"{counts[outcome]} {outcome}" for outcome in marks if counts[outcome])
        self.report({"INFO"}, ", ".join(tallies))


CLASSES = (
    MIEN_OT_add_head,
    MIEN_OT_rig,
    MIEN_OT_remove_rig,
    MIEN_OT_show_points,
    MIEN_OT_save_landmarks,
    MIEN_OT_paint_region,
    MIEN_OT_wrinkles,
    MIEN_OT_check_rig,
)
