"""What all the operators that bake have in common."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from bpy.props import BoolProperty, StringProperty
from bpy.types import Context, Scene

from ...jobs import Job
from .base import JobOperator
from .pose import preview

if TYPE_CHECKING:
    from ...model.timeline import Timeline
    from ..animation import bake
    from ..character.character import Character


class BakeOperator(JobOperator):
    def baking(
        self,
        scene: Scene,
        character: "Character",
        timelines: "list[Timeline]",
        options: "bake.BakeOptions",
    ) -> Job[str]:
        """Returns the action's name."""
        from ..animation import bake

        face = character.face
        constraints = options.constraints if timelines else face.mien_sliders.use_constraints
        options = replace(options, constraints=constraints, nla=face.mien_character.use_nla)
        baked = yield from bake.bake_scripts(scene, character, timelines, options, self.warn)
        preview.reset(face.mien_sliders)  # the face no longer shows them
        for message in (message for timeline in timelines for message in timeline.warnings):
            self.warn(message)
        return baked.action.name

    def done(self, context: Context, result: str) -> None:
        self.report({"INFO"}, f"Baked to '{result}'")


class BakeProperties:
    action: StringProperty(
        name="Action", description="The action's name; the script's if empty", options={"SKIP_SAVE"}
    )
    use_constraints: BoolProperty(
        name="Constraints",
        description="Scale back action units that no real face could combine",
        default=True,
    )
    at_playhead: BoolProperty(
        name="Start at Playhead", description="Start on the current frame, not the scene's first"
    )
    set_range: BoolProperty(
        name="Set Frame Range", description="End the scene where the script ends", default=True
    )

    def bake_options(self, scene: Scene, script_name: str) -> "bake.BakeOptions":
        from ..animation import bake

        start = scene.frame_current if self.at_playhead else None
        name = self.action or Path(script_name).stem
        return bake.BakeOptions(name, start, self.use_constraints, self.set_range)
