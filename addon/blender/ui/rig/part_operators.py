"""Attaching a part to a character, and saying what its parts and bones are."""

from typing import Any

from bpy.types import Context, Event

from ....errors import MienError
from ....jobs import Job
from ....rigging.choices import PART_ROLES
from ...common.access import armature_data, scene_of
from ...common.props import EnumProperty, StringProperty
from .. import lazy
from ..base import CharacterOperator, JobOperator, Status, character_in
from ..context import window_manager


def _meshes(operator: object, context: Context, typed: str) -> list[str]:
    return [obj.name for obj in scene_of(context).objects if obj.type == "MESH"]


class MIEN_OT_attach_part(JobOperator, CharacterOperator):
    """Make hair, teeth or an accessory follow the animation. Place it on the head at rest"""

    bl_idname = "mien.attach_part"
    bl_label = "Attach Part"

    part: str = StringProperty("Part", "The mesh to attach", search=_meshes, skip_save=True)
    follows: str = EnumProperty(
        "Follows",
        "What it moves with",
        items=(
            ("FACE", "Face", "Also the jaw, lips, lids or skin that it lies by: teeth, a beard"),
            ("HEAD", "Head", "The head alone: glasses, a hat"),
        ),
    )
    replaces: str = StringProperty(
        "Replaces",
        "Optional: a part to hide, whose motion it takes over",
        search=_meshes,
        skip_save=True,
    )

    def invoke(self, context: Context, event: Event) -> Status:
        attached = character_in(context).objects
        loose = (obj for obj in context.selected_objects if obj not in attached)
        self.part = next((obj.name for obj in loose if obj.type == "MESH"), "")
        self.interactive = True
        return window_manager(context).invoke_props_dialog(self, confirm_text="Attach")

    def job(self, context: Context) -> Job[None]:
        objects = scene_of(context).objects
        for name in (self.part, *filter(None, [self.replaces])):
            if name not in objects:
                raise MienError(f"there is no object '{name}'" if name else "choose the part")
        chosen = objects[self.part], self.follows.lower(), objects.get(self.replaces)
        return lazy.parts.attach(character_in(context), *chosen, self.warn)

    def done(self, context: Context, result: None) -> None:
        self.report({"INFO"}, f"Attached '{self.part}'")


def _hidden_text() -> Any:
    return StringProperty(hidden=True, skip_save=True)


class MIEN_OT_set_part(JobOperator, CharacterOperator):
    """Say what this part is, and rebuild the rig"""

    bl_idname = "mien.set_part"
    bl_label = "Set Part"

    part: str = _hidden_text()
    material: str = _hidden_text()
    taken_for: str = _hidden_text()
    role: str = EnumProperty(
        "Role",
        "What the part is",
        items=[(role.upper(), label, "") for role, label in PART_ROLES.items()],
    )

    def job(self, context: Context) -> Job[None]:
        character, part = character_in(context), scene_of(context).objects.get(self.part)
        if part is None or part.type != "MESH":
            raise MienError(
                f"there is no mesh '{self.part}'; rebuild the rig to list the parts anew"
            )
        if self.taken_for in PART_ROLES:
            vertices = lazy.parts.vertices_taken_for(character, part, self.material, self.taken_for)
        else:
            vertices = lazy.part_groups.vertices_with(part, self.material or None)
        return lazy.parts.set_role(character, part, self.role.lower(), vertices, self.warn)

    def done(self, context: Context, result: None) -> None:
        self.report({"INFO"}, f"Set '{self.material or self.part}', and rebuilt the rig")


def _bones(operator: object, context: Context, typed: str) -> list[str]:
    armature = character_in(context).armature
    return armature_data(armature).bones.keys() if armature else []


def _bone_property(name: str) -> Any:
    description = "Leave it empty to let Mien choose"
    return StringProperty(name, description, search=_bones, skip_save=True)


_BONE_ROLES = {role: role for role in ("head", "neck", "jaw")}
_BONE_ROLES |= {"eye_left": "eye.L", "eye_right": "eye.R"}


class MIEN_OT_set_bones(CharacterOperator):
    """Choose which of the armature's bones are the head, neck, jaw and eyes"""

    bl_idname = "mien.set_bones"
    bl_label = "Choose Bones"

    head: str = _bone_property("Head")
    neck: str = _bone_property("Neck")
    jaw: str = _bone_property("Jaw")
    eye_left: str = _bone_property("Left Eye")
    eye_right: str = _bone_property("Right Eye")

    def invoke(self, context: Context, event: Event) -> Status:
        names = lazy.role_bones(character_in(context).face)
        for name, role in _BONE_ROLES.items():
            setattr(self, name, names.get(role, ""))
        return window_manager(context).invoke_props_dialog(self)

    def run(self, context: Context) -> None:
        if (armature := character_in(context).armature) is None:
            raise MienError("this character has no armature")
        given = filter(self.properties.is_property_set, _BONE_ROLES)
        lazy.choose_bones(armature, {_BONE_ROLES[name]: getattr(self, name) for name in given})
        lazy.control_rig.refresh(scene_of(context), armature)


CLASSES = (MIEN_OT_attach_part, MIEN_OT_set_part, MIEN_OT_set_bones)
