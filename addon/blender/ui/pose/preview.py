"""Shows the face that the sidebar's sliders add up to, as they are dragged."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TYPE_CHECKING, Any

from bpy.types import Context, Object, PropertyGroup

from ....model.channels import RANGES, Pose, summed
from ....model.persona import DEFAULT_TRAITS
from ....model.presets import EXPRESSIONS
from ....model.units import SHAPES
from ...common.access import current_scene, of_class
from ...settings import slider_settings
from ...settings.character import MienCharacter, MienCue
from ...settings.sliders import SLIDER_NAMES, MienSliders

if TYPE_CHECKING:
    from ....model.clip import Clip
    from ...character.character import Character

_PAUSED = ContextVar("paused", default=False)


def slider_pose(sliders: MienSliders) -> Pose:
    from ....behaviour.mood_face import blend_emotions

    strengths = {name: value for name in EXPRESSIONS if (value := getattr(sliders, name))}
    channels = {name: value for name in RANGES if (value := getattr(sliders, name))}
    pose = summed(blend_emotions(strengths, EXPRESSIONS), channels)
    return {name: value for name, value in pose.items() if value}


def face_clip(character: "Character") -> "Clip":
    from ....behaviour.shot import mix_still_pose
    from ...animation import scene_inputs

    pose = slider_pose(slider_settings(character.face))
    return mix_still_pose(scene_inputs.still_actor(character), pose)


def show(character: "Character") -> None:
    from ...character import posing

    posing.apply_pose(character, face_clip(character))


@contextmanager
def batch_update(character: "Character") -> Iterator[None]:
    """Let many settings change without each posing the face, and pose it once afterwards."""
    token = _PAUSED.set(True)
    try:
        yield
    finally:
        _PAUSED.reset(token)
    show(character)


def set_sliders(character: "Character", pose: Pose) -> None:
    sliders = slider_settings(character.face)
    with batch_update(character):
        sliders.reset()
        for channel, value in pose.items():
            setattr(sliders, channel, value)


def _on_change(group: PropertyGroup, context: Context) -> None:
    from ...character.character import Character

    owner = of_class(group.id_data, Object)
    if not _PAUSED.get() and (character := Character.from_object_if_rigged(owner, current_scene())):
        show(character)


def _on_sided_change(channel: str, twin: str) -> Any:
    def update(sliders: MienSliders, context: Context) -> None:
        value = getattr(sliders, channel)
        if sliders.use_symmetry and not _PAUSED.get() and getattr(sliders, twin) != value:
            setattr(sliders, twin, value)  # The twin's own update then poses the face.
        else:
            _on_change(sliders, context)

    return update


def _posing(*names: str) -> dict[str, dict[str, Any]]:
    return {name: {"update": _on_change} for name in names}


CALLBACKS = {
    MienCue: _posing("strength"),
    MienCharacter: _posing(*DEFAULT_TRAITS, "use_link", "affect_model", "gaze_target"),
    MienSliders: _posing(*SLIDER_NAMES, "use_constraints")
    | {
        channel: {"update": _on_sided_change(channel, twin)}
        for shape in SHAPES.values()
        if shape.sided and not shape.recipe.get("opposed")
        for channel, twin in zip(shape.channels, shape.channels[::-1], strict=True)
    },
}
