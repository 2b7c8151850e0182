"""Attaching a part to a character, and saying what its parts and bones are."""

from typing import Annotated, Any

from bpy.props import EnumProperty, StringProperty
from bpy.types import Context, Event

from ....errors import MienError
from ....jobs import Job
from ....rigging.choices import PART_ROLES
from ...common.access import armature_data, scene_of
from ..base import CharacterOperator, JobOperator, Status, character_in
from ..context import window_manager


def _meshes(operator: object, context: Context, typed: str) -> list[str]:
    return [obj.name for obj in scene_of(context).objects if obj.type == "MESH"]


class MIEN_OT_attach_part(JobOperator, CharacterOperator):
    """Make hair, teeth or an accessory follow the animation. Place it on the head at rest"""

    bl_idname = "mien.attach_part"
    bl_label = "Attach Part"

    part: Annotated[
        str,
        StringProperty(
            name="Part", description="The mesh to attach", search=_meshes, options={"SKIP_SAVE"}
        ),
    ]
    follows: Annotated[
        str,
        EnumProperty(
            name="Follows",
            description="What it moves with",
            items=(
                (
                    "FACE",
                    "Face",
                    "Also the jaw, lips, lids or skin that it lies by: teeth, a beard",
                ),
                ("HEAD", "Head", "The head alone: glasses, a hat"),
            ),
        ),
    ]
    replaces: Annotated[
        str,
        StringProperty(
            name="Replaces",
            description="Optional: a part to hide, whose motion it takes over",
            search=_meshes,
            options={"SKIP_SAVE"},
        ),
    ]

    def invoke(self, context: Context, event: Event) -> Status:
        attached = character_in(context).objects
        loose = (obj for obj in context.selected_objects if obj not in attached)
        self.part = next((obj.name for obj in loose if obj.type == "MESH"), "")
        self.interactive = True
        return window_manager(context).invoke_props_dialog(self, confirm_text="Attach")

    def job(self, context: Context) -> Job[None]:
        from ...rig import parts

        objects = scene_of(context).objects
        for name in (self.part, *filter(None, [self.replaces])):
            if name not in objects:
                raise MienError(f"there is no object '{name}'" if name else "choose the part")
        chosen = objects[self.part], self.follows.lower(), objects.get(self.replaces)
        return parts.attach(character_in(context), *chosen, self.warn)

    def done(self, context: Context, result: None) -> None:
        self.report({"INFO"}, f"Attached '{self.part}'")


def _hidden_text() -> Any:
    return StringProperty(options={"HIDDEN", "SKIP_SAVE"})


class MIEN_OT_set_part(JobOperator, CharacterOperator):
    """Say what this part is, and rebuild the rig"""

    bl_idname = "mien.set_part"
    bl_label = "Set Part"

    part: Annotated[str, _hidden_text()]
    material: Annotated[str, _hidden_text()]
    taken_for: Annotated[str, _hidden_text()]
    role: Annotated[
        str,
        EnumProperty(
            name="Role",
            description="What the part is",
            items=[(role.upper(), label, "") for role, label in PART_ROLES.items()],
        ),
    ]

    def job(self, context: Context) -> Job[None]:
        from ...rig import part_groups, parts

        character, part = character_in(context), scene_of(context).objects.get(self.part)
        if part is None or part.type != "MESH":
            raise MienError(
                f"there is no mesh '{self.part}'; rebuild the rig to list the parts anew"
            )
        if self.taken_for in PART_ROLES:
            vertices = parts.vertices_taken_for(character, part, self.material, self.taken_for)
        else:
            vertices = part_groups.vertices_with(part, self.material or None)
        return parts.set_role(character, part, self.role.lower(), vertices, self.warn)

    def done(self, context: Context, result: None) -> None:
        self.report({"INFO"}, f"Set '{self.material or self.part}', and rebuilt the rig")


def _bones(operator: object, context: Context, typed: str) -> list[str]:
    armature = character_in(context).armature
    return armature_data(armature).bones.keys() if armature else []


def _bone_property(name: str) -> Any:
    description = "Leave it empty to let Mien choose"
    return StringProperty(name=name, description=description, search=_bones, options={"SKIP_SAVE"})


_BONE_ROLES = {
    "head": "head",
    "neck": "neck",
    "jaw": "jaw",
    "eye_left": "eye.L",
    "eye_right": "eye.R",
}


class MIEN_OT_set_bones(CharacterOperator):
    """Choose which of the armature's bones are the head, neck, jaw and eyes"""

    bl_idname = "mien.set_bones"
    bl_label = "Choose Bones"

    head: Annotated[str, _bone_property("Head")]
    neck: Annotated[str, _bone_property("Neck")]
    jaw: Annotated[str, _bone_property("Jaw")]
    eye_left: Annotated[str, _bone_property("Left Eye")]
    eye_right: Annotated[str, _bone_property("Right Eye")]

    def invoke(self, context: Context, event: Event) -> Status:
        from ...character.skeleton import role_bones

        names = role_bones(character_in(context).face)
        for name, role in _BONE_ROLES.items():
            setattr(self, name, names.get(role, ""))
        return window_manager(context).invoke_props_dialog(self)

    def run(self, context: Context) -> None:
        from ...character.skeleton import choose_bones
        from ...rig import control_rig

        if (armature := character_in(context).armature) is None:
            raise MienError("this character has no armature")
        given = filter(self.properties.is_property_set, _BONE_ROLES)
        choose_bones(armature, {_BONE_ROLES[name]: getattr(self, name) for name in given})
        control_rig.refresh(scene_of(context), armature)


CLASSES = (MIEN_OT_attach_part, MIEN_OT_set_part, MIEN_OT_set_bones)
