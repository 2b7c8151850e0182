"""Sets and keys what an animator adds to the performance. No bake touches it."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager

import bpy
import numpy as np

from ...model import control_layout as layout
from ...model.channels import GAZE, HEAD, Pose
from ...model.clip import Clip
from ...model.faps import RADIANS_PER_UNIT
from ...model.presets import EXPRESSIONS
from ..common import compat
from ..common.access import required
from . import channel_gains, control_drivers
from .character import Character
from .control_drivers import EULER
from .controls import Controls, Property, angle_name
from .overrides import make_editable

# Each of these FAPs is the same turn as a channel that counts in degrees, or the opposite one.
_TURNS_OF_FAPS = {
    "FAP49": ("head_yaw", 1), "FAP48": ("head_pitch", -1), "FAP50": ("head_roll", -1),
    "FAP23": ("gaze_yaw", 1), "FAP24": ("gaze_yaw", 1),
    "FAP25": ("gaze_pitch", -1), "FAP26": ("gaze_pitch", -1),
}  # fmt: skip
_UNCHANGED = 1e-5


def values_for(character: Character, controls: Controls, pose: Pose) -> dict[Property, float]:
    """Return the properties that add a pose, which may name basic emotions, and their values."""
    values: dict[Property, float] = {}
    shapes = {name: value for name, value in pose.items() if not is_turn(name)}
    shapes = {name: value for name, value in shapes.items() if name not in EXPRESSIONS}
    rows = [
        channel_gains.per_unit(controls, lambda: character, name, -1 if value < 0 else 1)
        for name, value in shapes.items()
    ]
    control_drivers.ensure_driven(character, controls, [name for row in rows for name in row])
    for value, row in zip(shapes.values(), rows, strict=True):
        for output, gain in row.items():
            hand = controls.hand(output)
            values[hand] = values.get(hand, 0.0) + gain * value
    values |= {controls.emotion(name): pose[name] for name in EXPRESSIONS if name in pose}
    return values | dict(_turned(controls, name, pose[name]) for name in filter(is_turn, pose))


def is_turn(channel: str) -> bool:
    return channel in (*HEAD, *GAZE, *_TURNS_OF_FAPS)


def _in_degrees(channel: str) -> tuple[str, float]:
    """Return the channel in degrees for a turn, and how many of them are one of its units."""
    name, sign = _TURNS_OF_FAPS.get(channel, (channel, 0))
    return name, sign * math.degrees(RADIANS_PER_UNIT) or 1.0


def _turned(controls: Controls, channel: str, value: float) -> tuple[Property, float]:
    name, per_unit = _in_degrees(channel)
    angle = math.radians(value * per_unit)
    if name in GAZE:
        place = Property(controls.bones[layout.EYE_TARGET], "location", GAZE.index(name))
        return place, layout.EYE_TARGET_DISTANCE * math.tan(angle)
    index, sign = next((i, s) for i, (axis, s) in enumerate(EULER) if axis == HEAD.index(name))
    return Property(controls.bones[layout.HEAD], "rotation_euler", index), sign * angle


def layers(
    controls: Controls, character: Callable[[], Character], channel: str
) -> tuple[float, float]:
    """Return how much of a channel or a basic emotion is performed now, and how much is by hand."""
    if channel in EXPRESSIONS:
        return 0.0, controls.emotion(channel).get()
    if is_turn(channel):
        return _turn_layers(controls, channel)
    raising, lowering = (
        channel_gains.per_unit(controls, character, channel, sign) for sign in (1, -1)
    )
    amounts = np.array(_shape_layers(controls, raising))
    if raising.keys() != lowering.keys():
        amounts = np.maximum(amounts, 0) + np.minimum(_shape_layers(controls, lowering), 0)
    return float(amounts[0]), float(amounts[1])


def _performed(controls: Controls, output: str, region: str) -> float:
    if output not in controls.document["performed"]:
        return 0.0
    return controls.performed(output).get() * controls.influence(region).get()


def _turn_layers(controls: Controls, channel: str) -> tuple[float, float]:
    name, per_unit = _in_degrees(channel)
    control, one_degree = _turned(controls, name, 1.0)
    if name in GAZE:
        performed = _performed(controls, angle_name("eye.L", GAZE.index(name)), "Gaze")
        hand = math.degrees(math.atan2(control.get(), layout.EYE_TARGET_DISTANCE))
    else:
        performed = _performed(controls, angle_name("head", HEAD.index(name)), "Head")
        hand = control.get() / one_degree
    return performed / per_unit, hand / per_unit


def _shape_layers(controls: Controls, gains: Pose) -> tuple[float, float]:
    """Return how much of a mix of outputs each layer holds.

    By hand that is as much as all of them have, since other sliders may share some.
    """
    document = controls.document
    if not gains or not gains.keys() <= document["hand"].keys():
        return 0.0, 0.0
    main = max(gains, key=lambda output: abs(gains[output]))
    performed = _performed(controls, main, document["regions"].get(main, "Mouth")) / gains[main]
    shares = [controls.hand(output).get() / gain for output, gain in gains.items()]
    return performed, min(shares, key=abs) if min(shares) * max(shares) > 0 else 0.0


def nudge(character: Character, controls: Controls, channel: str, wanted: float) -> list[Property]:
    """Change the hand layer so that the two layers add up to `wanted`. Returns what changed."""
    performed, hand = layers(controls, lambda: character, channel)
    values = values_for(character, controls, {channel: wanted - performed})
    if not (is_turn(channel) or channel in EXPRESSIONS):
        before = values_for(character, controls, {channel: hand})
        values = {
            held: held.get() + values.get(held, 0.0) - before.get(held, 0.0)
            for held in (*values, *(before if hand else ()))
        }
    for held, value in values.items():
        held.set(value)
    return [*values]


def properties(controls: Controls) -> list[Property]:
    """Return everything in the hand layer that rests at 0."""
    moved = [*(control.name for control in layout.CONTROLS), layout.EYE_TARGET]
    return [
        *map(controls.hand, controls.document["hand"]),
        *map(controls.extra, controls.document.get("extra", ())),
        *map(controls.emotion, EXPRESSIONS),
        *(Property(controls.bones[name], "location", axis) for name in moved for axis in range(3)),
        *(Property(controls.bones[layout.HEAD], "rotation_euler", axis) for axis in range(3)),
    ]


def settable(controls: Controls) -> list[Property]:
    """Return all that an animator can set."""
    return [*properties(controls), *map(controls.influence, layout.INFLUENCES)]


def read_pose(character: Character, controls: Controls) -> Pose:
    """Return the hand layer as channels and emotions, apart from the controls on the face."""
    weights = {key: np.array([controls.hand(key).get()]) for key in controls.document["hand"]}
    pose = Clip(np.zeros(1), character.binding.channels(weights)).pose(0)
    pose |= {name: controls.emotion(name).get() for name in EXPRESSIONS}
    pose |= {name: _turn_layers(controls, name)[1] for name in (*HEAD, *GAZE)}
    return {name: value for name, value in pose.items() if value}


def replace(character: Character, controls: Controls, pose: Pose) -> None:
    values = values_for(character, controls, pose)
    for prop, value in (dict.fromkeys(properties(controls), 0.0) | values).items():
        prop.set(value)


@contextmanager
def kept(controls: Controls) -> Iterator[None]:
    performed = map(controls.performed, controls.document["performed"])
    every = (*settable(controls), *performed)
    before = {prop: prop.get() for prop in every}
    try:
        yield
    finally:
        for prop, value in before.items():
            prop.set(value)


def changed(controls: Controls, frame: float) -> list[Property]:
    """Return the properties that differ from what their keyframes, or their rest, would give."""
    played = compat.played_curves(controls.object.animation_data)
    curves = {(curve.data_path, curve.array_index): curve for curve in played}
    rests = dict.fromkeys(properties(controls), 0.0)
    rests |= dict.fromkeys(map(controls.influence, layout.INFLUENCES), 1.0)
    found = []
    for prop, rest in rests.items():
        curve = curves.get((prop.curve_path, max(prop.axis, 0)))
        if abs(prop.get() - (curve.evaluate(frame) if curve else rest)) > _UNCHANGED:
            found.append(prop)
    return found


def insert_keyframes(controls: Controls, chosen: Iterable[Property], frame: float) -> int:
    """Key these properties at their present values. Returns how many."""
    if not (values := {prop: prop.get() for prop in chosen}):
        return 0
    ensure_action(controls)
    return sum(
        prop.bone.keyframe_insert(
            prop.relative_path, index=prop.axis, frame=frame, group=prop.bone.name
        )
        for prop in values
    )


def key_pose(controls: Controls, frame: float) -> int:
    """Key what has been changed. Returns how many properties that is.

    A curve with one key holds it everywhere, so a new one is at rest on the poses either side.
    """
    played = compat.played_curves(controls.object.animation_data)
    frames = {key.co.x for curve in played for key in curve.keyframe_points}
    before = max((other for other in frames if other < frame), default=None)
    after = min((other for other in frames if other > frame), default=None)
    keyed = {(curve.data_path, curve.array_index) for curve in played}
    values = {held: held.get() for held in changed(controls, frame)}
    new = [held for held in values if (held.curve_path, max(held.axis, 0)) not in keyed]
    rests = {held: float(held.bone.name == layout.INFLUENCE) for held in new}
    for neighbour in (other for other in (before, after) if other is not None):
        set_and_key(controls, rests, neighbour)
    return set_and_key(controls, values, frame)


def set_and_key(controls: Controls, values: Mapping[Property, float], frame: float) -> int:
    for prop, value in values.items():
        prop.set(value)
    return insert_keyframes(controls, values, frame)


def ensure_action(controls: Controls) -> None:
    make_editable([controls.object])
    animation = required(controls.object.animation_data_create())
    if animation.use_tweak_mode:  # The active action would be the bake.
        animation.use_tweak_mode = False
    if animation.action is None:
        action = bpy.data.actions.new(f"{controls.character_name} Polish")
        compat.assign_new_curves(action, controls.object)
    elif animation.action.library:
        compat.assign(animation, animation.action.copy(), None)
