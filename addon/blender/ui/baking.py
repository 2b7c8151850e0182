"""What all the operators that bake have in common."""

from collections.abc import Sequence
from pathlib import Path

from bpy.types import Context, Scene

from ...jobs import Job, finish
from ..common.props import BoolProperty, StringProperty
from . import lazy
from .base import JobOperator


class BakeOperator(JobOperator):
    def bake_job(
        self,
        scene: Scene,
        character: "lazy.Character",
        scripts: "Sequence[lazy.Script]",
        options: "lazy.BakeOptions",
    ) -> Job[str]:
        """Bake, and return the action's name."""
        baked = yield from lazy.baking.bake_scripts(scene, character, scripts, options, self.warn)
        for message in (message for script in scripts for message in script.warnings):
            self.warn(message)
        return baked.action.name

    def bake_shot(self, scene: Scene, character: "lazy.Character") -> str:
        """Bake the whole shot at once, after an edit that cannot be stopped any more."""
        return finish(
            self.bake_job(scene, character, [], lazy.BakeOptions(lazy.SHOT, keep_script=True))
        )

    def done(self, context: Context, result: str) -> None:
        self.report({"INFO"}, f"Baked to '{result}'")


class ScriptBakeOperator(BakeOperator):
    action: str = StringProperty(
        "Action", "The action's name; the script's if empty", skip_save=True
    )
    use_constraints: bool = BoolProperty(
        "Constraints", "Scale back action units that no real face could combine", default=True
    )
    at_playhead: bool = BoolProperty(
        "Start at Playhead", "Start on the current frame, not the scene's first"
    )
    set_range: bool = BoolProperty(
        "Set Frame Range", "End the scene where the script ends", default=True
    )

    def bake_options(self, scene: Scene, script_name: str) -> "lazy.BakeOptions":
        is_chosen = self.properties.is_property_set("use_constraints")
        acting = lazy.PerformOptions(
            start=scene.frame_current if self.at_playhead else None,
            use_constraints=self.use_constraints if is_chosen else None,
        )
        return lazy.BakeOptions(self.action or Path(script_name).stem, self.set_range, acting)
