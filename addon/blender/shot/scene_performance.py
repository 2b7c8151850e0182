"""Performs scripts as a character in a scene. Every bake and every exported clip starts here."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from bpy.types import Scene

from ...behaviour.actor import Actor
from ...behaviour.performance import Performance, perform
from ...errors import MienError, Warn
from ...jobs import Job
from ...model.events import MAX_SECONDS, Inputs
from ...model.persona import Persona
from ...model.timeline import Script, Timeline
from ..character.character import Character
from ..common.timing import scene_fps
from . import scene_inputs


@dataclass(frozen=True)
class PerformOptions:
    """How to perform. Whatever is left as None is as the scene or the character has it."""

    start: int | None = None
    fps: float | None = None
    use_constraints: bool | None = None
    persona: Persona | None = None
    seed: int | None = None
    inputs: Inputs = field(default_factory=Inputs)

    def start_in(self, scene: Scene) -> int:
        return scene.frame_start if self.start is None else self.start

    def fps_in(self, scene: Scene) -> float:
        return scene_fps(scene) if self.fps is None else self.fps


def actor_for(scene: Scene, character: Character | None, options: PerformOptions) -> Actor:
    """Return the scene's character with the options laid over it, or a default one."""
    start = options.start_in(scene)
    actor = scene_inputs.scene_actor(scene, character, start) if character else Actor()
    return actor.overridden(options.persona, options.seed, options.use_constraints)


def perform_in_scene(
    scene: Scene,
    character: Character,
    scripts: Sequence[Script],
    options: PerformOptions,
    warn: Warn,
) -> Job[Performance]:
    """Perform the scripts with all that the scene adds, or without scripts, the frame range."""
    listened_to = {name for script in scripts for name in script.listens_to}
    marked = Inputs(tuple(scene_inputs.marker_events(scene, options.start_in(scene))))
    events = (*marked.only_named(listened_to).events, *options.inputs.events)
    return perform(
        scripts or [frame_range(scene, scene.frame_start)],
        actor_for(scene, character, options),
        options.fps_in(scene),
        replace(options.inputs, events=events),
        warn,
    )


def frame_range(scene: Scene, start: int) -> Script:
    if (seconds := (scene.frame_end - start) / scene_fps(scene)) > MAX_SECONDS:
        raise MienError("the frame range is longer than the limit of one hour")
    return Script.fixed(Timeline(duration=seconds))
