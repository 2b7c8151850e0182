"""Shows the face that the sidebar's sliders add up to, as they are dragged."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import partial
from typing import Any

from bpy.types import Context, Object, PropertyGroup, Scene

from ....errors import Warn
from ....model.channels import RANGES, Pose, summed
from ....model.persona import DEFAULT_TRAITS
from ....model.presets import EXPRESSIONS
from ....model.units import SHAPES
from ...common.access import current_scene, of_class, required
from ...common.compat import layered_property
from ...settings import slider_settings
from ...settings.character import MienCharacter, MienCue
from ...settings.sliders import SLIDER_NAMES, MienSliders
from .. import lazy

_PAUSED = ContextVar("paused", default=False)


def slider_pose(character: "lazy.Character") -> Pose:
    """Return what has been posed by hand, as channels."""
    if character.controls:
        values = lazy.hand_layer.read_pose(character, character.controls)
    else:
        values = {name: getattr(slider_settings(character.face), name) for name in SLIDER_NAMES}
    strengths = {name: value for name in EXPRESSIONS if (value := values.get(name))}
    channels = {name: value for name in RANGES if (value := values.get(name))}
    pose = summed(lazy.blend_emotions(strengths, EXPRESSIONS), channels)
    return {name: value for name, value in pose.items() if value}


def face_clip(character: "lazy.Character") -> "lazy.Clip":
    # On a control rig the sliders are the hand layer, which the drivers add.
    pose = {} if character.controls else slider_pose(character)
    return lazy.mix_still_pose(lazy.scene_inputs.still_actor(character), pose)


def show(character: "lazy.Character") -> None:
    character = lazy.following_keys.add(character, print)
    if not character.controls:
        lazy.overrides.make_keys_editable(character.keyed, character.objects)
    lazy.posing.show(character, face_clip(character))


def with_controls(scene: Scene, character: "lazy.Character", warn: Warn) -> "lazy.Character":
    """Return the character with controls, on which the sliders' pose is now the hand layer."""
    if character.controls:
        return character
    if pose := slider_pose(character):
        set_sliders(character, {})
    character = lazy.control_rig.with_controls(scene, character, warn, corrects=not pose)
    if pose:
        set_sliders(character, pose)
    return character


@contextmanager
def batch_update(character: "lazy.Character") -> Iterator[None]:
    """Let many settings change without each posing the face, and pose it once afterwards."""
    token = _PAUSED.set(True)
    try:
        yield
    finally:
        _PAUSED.reset(token)
    show(character)


def set_sliders(character: "lazy.Character", pose: Pose) -> None:
    if character.controls:
        lazy.hand_layer.replace(character, character.controls, pose)
        return
    sliders = slider_settings(character.face)
    with batch_update(character):
        sliders.reset()
        for channel, value in pose.items():
            setattr(sliders, channel, value)


def _on_change(group: PropertyGroup, context: Context) -> None:
    owner = of_class(group.id_data, Object)
    lazy.copies.separate(current_scene(), owner)
    if not _PAUSED.get() and (
        character := lazy.Character.from_object_if_rigged(owner, current_scene())
    ):
        show(character)


def _controls_of(sliders: MienSliders) -> "lazy.Controls | None":
    # Blender also reads the sliders of an override's linked original, which is in no scene.
    owner = of_class(sliders.id_data, Object)
    return None if owner.library else lazy.Controls.of([owner])


def _character_of(sliders: MienSliders) -> "lazy.Character":
    owner = of_class(sliders.id_data, Object)
    return lazy.Character.from_object(owner, next(iter(owner.users_scene), current_scene()))


def _read_layers(sliders: MienSliders, name: str) -> float | None:
    if (controls := _controls_of(sliders)) is None:
        return None
    return sum(lazy.hand_layer.layers(controls, partial(_character_of, sliders), name))


def _write_hand_layer(sliders: MienSliders, name: str, value: float) -> bool:
    if _controls_of(sliders):
        lazy.copies.separate(current_scene(), of_class(sliders.id_data, Object))
    if controls := _controls_of(sliders):
        scene, character = current_scene(), _character_of(sliders)
        changed = lazy.hand_layer.nudge(character, controls, name, value)
        if scene.tool_settings.use_keyframe_insert_auto:
            lazy.hand_layer.insert_keyframes(
                required(character.controls), changed, scene.frame_current
            )
    return controls is not None


def _on_slider(sliders: MienSliders, context: Context) -> None:
    if not _controls_of(sliders):
        _on_change(sliders, context)


def _on_sided_change(channel: str, twin: str) -> Any:
    def update(sliders: MienSliders, context: Context) -> None:
        if sliders.use_symmetry and not _PAUSED.get():
            token = _PAUSED.set(True)
            try:
                setattr(sliders, twin, getattr(sliders, channel))
            finally:
                _PAUSED.reset(token)
        _on_slider(sliders, context)

    return update


def _posing(*names: str) -> dict[str, dict[str, Any]]:
    return {name: {"update": _on_change} for name in names}


_UPDATES = dict.fromkeys(SLIDER_NAMES, _on_slider) | {
    channel: _on_sided_change(channel, twin)
    for shape in SHAPES.values()
    if shape.sided and not shape.recipe.get("opposed")
    for channel, twin in zip(shape.channels, shape.channels[::-1], strict=True)
}
CALLBACKS = {
    MienCue: _posing("strength"),
    MienCharacter: _posing(*DEFAULT_TRAITS, "use_link", "affect_model")
    | {"use_eyes_only": {"update": _on_change}}
    | {"gaze_target": {"update": _on_change, "poll": lambda group, obj: obj != group.id_data}},
    MienSliders: {"use_constraints": {"update": _on_slider}}
    | {
        name: {"update": update, **layered_property(_read_layers, _write_hand_layer, name)}
        for name, update in _UPDATES.items()
    },
}
