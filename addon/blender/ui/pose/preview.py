"""The face that the sidebar's controls add up to, shown as they are dragged."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TYPE_CHECKING, Any

from bpy.types import Context

from ....model.channels import RANGES, Pose, summed
from ....model.presets import EXPRESSIONS

if TYPE_CHECKING:
    from ....model.clip import Clip
    from ...character.character import Character

_SLIDERS = [*EXPRESSIONS, *RANGES]
_PAUSED = ContextVar("paused", default=False)


def slider_pose(sliders: Any) -> Pose:
    from ....behaviour.mood_face import blend_emotions

    pose = summed(
        blend_emotions(
            {name: by for name in EXPRESSIONS if (by := getattr(sliders, name))}, EXPRESSIONS
        ),
        {name: value for name in RANGES if (value := getattr(sliders, name))},
    )
    return {name: value for name, value in pose.items() if value}


def face_clip(character: "Character") -> "Clip":
    from ....behaviour.performance import Actor, mix_still_pose
    from ...animation import scene_inputs

    sliders = character.face.mien_sliders
    actor = Actor(
        scene_inputs.own_persona(character.face), gaze_targets=scene_inputs.sight_now(character)
    )
    return mix_still_pose(actor, slider_pose(sliders), sliders.use_constraints)


def show(character: "Character") -> None:
    from ...character import posing

    posing.apply_pose(character, face_clip(character))


def show_face(settings: Any, context: Context) -> None:
    """As a property's update."""
    from ...character.character import Character

    if not is_paused() and (
        character := Character.from_object_if_rigged(settings.id_data, context.scene)
    ):
        show(character)


def is_paused() -> bool:
    return _PAUSED.get()


@contextmanager
def batch_update(character: "Character") -> Iterator[None]:
    """Within it, controls are set without following each other; then the face is shown once."""
    token = _PAUSED.set(True)
    try:
        yield
    finally:
        _PAUSED.reset(token)
    show(character)


def reset(sliders: Any) -> None:
    for name in _SLIDERS:
        sliders.property_unset(name)


def set_sliders(character: "Character", pose: Pose) -> None:
    with batch_update(character):
        reset(character.face.mien_sliders)
        for channel, value in pose.items():
            setattr(character.face.mien_sliders, channel, value)
