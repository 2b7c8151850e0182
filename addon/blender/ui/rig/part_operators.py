"""Attaching a part to a character."""

from typing import Annotated

from bpy.props import EnumProperty, StringProperty
from bpy.types import Context, Event

from ....errors import MienError
from ....jobs import Job
from ...common.access import scene_of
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
        own = character_in(context).objects
        loose = (obj for obj in context.selected_objects if obj.type == "MESH" and obj not in own)
        self.part = next((obj.name for obj in loose), "")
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


CLASSES = (MIEN_OT_attach_part,)
