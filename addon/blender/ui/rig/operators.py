"""Adding the built-in head, and rigging, adjusting and checking the user's own."""

from collections import Counter
from typing import Annotated, Any

import bpy
from bpy.props import BoolProperty, IntProperty, StringProperty
from bpy.types import Context, Object

from ....errors import MienError
from ....jobs import Job
from ...common.access import scene_of
from ...settings import rig_settings
from ...settings.rig import add_geometry_property, sets_property
from ..base import (
    CharacterOperator,
    ExportHelper,
    JobOperator,
    MienOperator,
    Status,
    character_in,
    file_filter,
    path_from,
    sentence,
)
from ..context import viewport


def face_to_rig(context: Context) -> Object | None:
    """Return the face of the rigged character that the active object is part of, or else that
    object.
    """
    from ...character.character import Character

    active = context.active_object
    if active and (character := Character.from_object_if_rigged(active, scene_of(context))):
        return character.face
    return active if active and active.type in ("MESH", "ARMATURE") else None


def controls_property() -> Any:
    description = "Also add controls to pose and key the face with"
    return BoolProperty(
        name="Controls", description=description, default=True, options={"SKIP_SAVE"}
    )


def face_property() -> Any:
    description = "Which face in a picture, counted from the left; 0 is the largest"
    return IntProperty(name="Face", description=description, min=0, options={"SKIP_SAVE"})


class RigOperator(MienOperator):
    """This operator works only on a rig that Mien generated."""

    @classmethod
    def poll(cls, context: Context) -> bool:
        from ...character.rig_data import RigData

        try:
            face = face_to_rig(context)
        except MienError as error:
            cls.poll_message_set(sentence(error))
            return False
        cls.poll_message_set("Select a head that Mien has rigged, and leave Edit Mode")
        return face is not None and RigData.is_on(face) and "EDIT" not in context.mode


class MIEN_OT_add_head(MienOperator):
    """Add Mien's own head at the 3D cursor, rigged and ready to act"""

    bl_idname = "mien.add_head"
    bl_label = "Mien Head"

    sets: Annotated[set[str], sets_property()]
    controls: Annotated[bool, controls_property()]

    @classmethod
    def poll(cls, context: Context) -> bool:
        cls.poll_message_set("Switch to Object Mode")
        return context.mode == "OBJECT"

    def run(self, context: Context) -> None:
        from ...rig import build

        options = build.RigOptions(self.sets, controls=self.controls)
        build.add_head(options, self.warn, scene_of(context).cursor.location[:])


class MIEN_OT_rig(JobOperator):
    """Find the face of the active character, and give it shape keys and bones"""

    bl_idname = "mien.rig"
    bl_label = "Rig Head"

    landmarks: Annotated[
        str,
        StringProperty(
            name="Landmarks",
            description="A landmark file; if empty, the rig's own points are used or found",
            subtype="FILE_PATH",
            options={"SKIP_SAVE"},
        ),
    ]
    sets: Annotated[set[str], sets_property("SKIP_SAVE")]
    add_geometry: Annotated[bool, add_geometry_property("SKIP_SAVE")]
    controls: Annotated[bool, controls_property()]
    face: Annotated[int, face_property()]
    only_missing: Annotated[
        bool,
        BoolProperty(
            name="Only Missing Shapes",
            description="Use the head's own keys, and generate only the shapes that it lacks",
            options={"SKIP_SAVE"},
        ),
    ]
    overwrite: Annotated[
        bool,
        BoolProperty(
            name="Replace My Keys",
            description="Also replace keys with Mien's names that you have made or sculpted",
            options={"SKIP_SAVE"},
        ),
    ]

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
        from ....formats import landmarks
        from ....rigging.detection import NoFaceError
        from ...rig import build, portrait_rig

        given = landmarks.read(path_from(self.landmarks, "landmarks")) if self.landmarks else None
        options = build.RigOptions(
            self.sets,
            overwrite=self.overwrite,
            add_geometry=self.add_geometry,
            face=self.face or None,
            only_missing=self.only_missing,
            controls=self.controls,
        )
        chosen, selected = face_to_rig(context), context.selected_objects
        # Whatever happens to be active may be a belt, or the default cube.
        try:
            return (yield from portrait_rig.rig(chosen, given, options, self.warn, selected))
        except NoFaceError:
            if chosen is None or chosen in selected:
                raise
            return (yield from portrait_rig.rig(None, given, options, self.warn, selected))

    def done(self, context: Context, face: Object) -> None:
        from ...character.character import Character
        from ...common import selection

        if context.mode == "OBJECT" and face_to_rig(context) != face:
            selection.select([face])
        # It has done its work, and a later rebuild must keep any landmarks that are dragged.
        rig_settings(face).add_geometry = False
        count = len(Character.from_object(face, scene_of(context)).keys)
        self.report({"INFO"}, f"Rigged '{face.name}' with {count} keys")

    def refuse(self, error: MienError) -> Status:
        from ....rigging.detection import NoFaceError

        if not isinstance(error, NoFaceError):
            return super().refuse(error)
        place_points = bpy.ops.mien.place_points  # type: ignore[attr-defined]
        if self.interactive and place_points.poll():
            self.warn(f"{error}; click its points, or press Esc")
            place_points("INVOKE_DEFAULT", sets=self.sets, controls=self.controls)
            return {"CANCELLED"}
        return super().refuse(MienError(f"{error}; use Place by Hand"))


class MIEN_OT_remove_rig(RigOperator):
    """Take away the keys, bones and weights that Mien added"""

    bl_idname = "mien.remove_rig"
    bl_label = "Remove Rig"

    sculpted_too: Annotated[
        bool,
        BoolProperty(
            name="Sculpted Keys Too",
            description="Also remove keys that you have sculpted",
            options={"SKIP_SAVE"},
        ),
    ]

    def run(self, context: Context) -> None:
        from ...common import selection
        from ...rig import remove

        character = character_in(context)
        face = character.face
        if context.mode == "POSE":
            bpy.ops.object.mode_set(mode="OBJECT")
        remove.remove_rig(character, self.sculpted_too, self.warn)
        selection.select([face])


class MIEN_OT_show_points(RigOperator):
    """Show or hide the landmarks. Drag any that is out of place, and rebuild the rig"""

    bl_idname = "mien.show_points"
    bl_label = "Show Points"

    def run(self, context: Context) -> None:
        from ...character.character import require_editable
        from ...common import selection
        from ...rig import landmark_empties

        require_editable(face := character_in(context).face)
        if not landmark_empties.shown(face):
            landmark_empties.show(face)
            if view := viewport(context):
                # Each point would draw a line to the face.
                view.overlay.show_relationship_lines = False
        elif landmark_empties.dragged(face):
            raise MienError("points have been moved; rebuild the rig first, or undo")
        else:
            landmark_empties.hide(face)
            selection.select([face])


class MIEN_OT_save_landmarks(RigOperator, ExportHelper):
    """Save the landmarks, as they have been dragged, to a JSON file"""

    bl_idname = "mien.save_landmarks"
    bl_label = "Save Landmarks"
    bl_options = set()

    filename_ext = ".json"
    filter_glob: Annotated[str, file_filter(".json")]

    def run(self, context: Context) -> None:
        from ....formats.json_documents import write_document
        from ...rig import landmark_empties

        write_document(
            path_from(self.filepath, "a file"),
            landmark_empties.landmark_document(character_in(context)),
        )


class MIEN_OT_paint_region(RigOperator):
    """Show the chosen region as weights to paint. Rebuild the rig to use what you paint"""

    bl_idname = "mien.paint_region"
    bl_label = "Paint"

    reset: Annotated[
        bool,
        BoolProperty(name="Reset", description="Throw away any painting", options={"SKIP_SAVE"}),
    ]

    def run(self, context: Context) -> None:
        from ...character.character import require_editable
        from ...common import selection
        from ...rig import region_groups
        from ...rig.head_finding import find_head

        require_editable(face := character_in(context).face)
        group = region_groups.show(find_head(face, None), rig_settings(face).region, self.reset)
        face.vertex_groups.active = group
        if context.mode != "PAINT_WEIGHT":
            bpy.ops.object.mode_set(mode="OBJECT")
            selection.select([face])
            bpy.ops.object.mode_set(mode="WEIGHT_PAINT")


class MIEN_OT_fix_mouth(JobOperator, RigOperator):
    """Cut sealed lips, and add a cavity, teeth and a tongue. This changes the mesh"""

    bl_idname = "mien.fix_mouth"
    bl_label = "Fix Mouth"

    def job(self, context: Context) -> Job[list[str]]:
        from ...rig import mouth_repair

        return mouth_repair.fix_mouth(character_in(context), self.warn)

    def done(self, context: Context, added: list[str]) -> None:
        self.report({"INFO"}, f"Added: {', '.join(added)}")


class MIEN_OT_check_rig(CharacterOperator):
    """Measure the blink, the lip seal, poke-through, flipped faces and symmetry"""

    bl_idname = "mien.check_rig"
    bl_label = "Check Rig"

    def run(self, context: Context) -> None:
        from ...rig import check

        character = character_in(context)
        findings = check.check_rig(character)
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
    MIEN_OT_fix_mouth,
    MIEN_OT_check_rig,
)
