"""What all the operators that bake have in common."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from bpy.props import BoolProperty, StringProperty
from bpy.types import Context, Scene

from ...jobs import Job, finish
from .base import JobOperator

if TYPE_CHECKING:
    from ...model.timeline import Script
    from ..bake.baking import BakeOptions
    from ..character.character import Character


class BakeOperator(JobOperator):
    def bake_job(
        self,
        scene: Scene,
        character: "Character",
        scripts: "Sequence[Script]",
        options: "BakeOptions",
    ) -> Job[str]:
        """Bake, and return the action's name."""
        from ..bake import baking

        baked = yield from baking.bake_scripts(scene, character, scripts, options, self.warn)
        for message in (message for script in scripts for message in script.warnings):
            self.warn(message)
        return baked.action.name

    def bake_shot(self, scene: Scene, character: "Character") -> str:
        """Bake the whole shot at once, after an edit that cannot be stopped any more."""
        from ..bake.baking import SHOT, BakeOptions

        return finish(self.bake_job(scene, character, [], BakeOptions(SHOT, keep_script=True)))

    def done(self, context: Context, result: str) -> None:
        self.report({"INFO"}, f"Baked to '{result}'")


class ScriptBakeOperator(BakeOperator):
    action: Annotated[
        str,
        StringProperty(
            name="Action",
            description="The action's name; the script's if empty",
            options={"SKIP_SAVE"},
        ),
    ]
    use_constraints: Annotated[
        bool,
        BoolProperty(
            name="Constraints",
            description="Scale back action units that no real face could combine",
            default=True,
        ),
    ]
    at_playhead: Annotated[
        bool,
        BoolProperty(
            name="Start at Playhead",
            description="Start on the current frame, not the scene's first",
        ),
    ]
    set_range: Annotated[
        bool,
        BoolProperty(
            name="Set Frame Range", description="End the scene where the script ends", default=True
        ),
    ]

    def bake_options(self, scene: Scene, script_name: str) -> "BakeOptions":
        from ..bake.baking import BakeOptions
        from ..shot.scene_performance import PerformOptions

        is_chosen = self.properties.is_property_set("use_constraints")
        acting = PerformOptions(
            start=scene.frame_current if self.at_playhead else None,
            use_constraints=self.use_constraints if is_chosen else None,
        )
        return BakeOptions(self.action or Path(script_name).stem, self.set_range, acting)
