"""Carries the animation on a character's keys over to the controls that take those keys' place."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from bpy.types import FCurve, Scene

from ...jobs import finish
from ...maths import Floats
from ...model.control_layout import group_of
from ...model.thinning import thin
from ..character import hand_layer
from ..character.character import Character
from ..character.controls import Controls, Property
from ..common import compat, fcurves, stored
from ..common.access import required, shape_keys_of
from ..common.drivers import Source
from ..common.meshes import key_blocks
from ..common.timing import scene_fps
from ..common.usage import actions_of
from . import bake_records, baked_actions, sampling

_TOLERANCE = 0.002


class Played(NamedTuple):
    """What a key does: its baked curve, and what is added to that on each frame from `start`."""

    baked: FCurve | None
    by_hand: FCurve | None  # This is the user's own curve, if it alone makes up what is added.
    added: Floats
    start: int


def sample_keys(scene: Scene, character: Character) -> dict[str, Played]:
    """Return how each animated key plays, on the first mesh that has it."""
    owners = [required(shape_keys_of(mesh)) for mesh in (character.face, *character.keyed)]
    actions = [action for keys in owners for action in actions_of(keys.animation_data)]
    if not actions:
        return {}
    ends = [
        scene.frame_start,
        scene.frame_end,
        *(end for own in actions for end in own.frame_range[:]),
    ]
    frames = range(int(min(ends)), int(max(ends)) + 1)
    has_own = not all(map(stored.BAKE.is_on, actions))
    motion = finish(sampling.scene_motion(scene, character.objects, frames)) if has_own else None
    animated = {curve.data_path for action in actions for curve in compat.curves_of(action)}
    found: dict[str, Played] = {}
    for mesh in (character.face, *character.keyed):
        keys = required(shape_keys_of(mesh))
        baked = {curve.data_path: curve for curve in baked_actions.assigned_bake_curves(keys)}
        own = {curve.data_path: curve for curve in compat.played_curves(keys.animation_data)}
        for name, key in key_blocks(mesh).items():
            if (
                name in found
                or name not in character.keys
                or (path := Source.of(key).path) not in animated
            ):
                continue
            added, by_hand = np.zeros(1), None
            if motion:
                added = motion.weights[mesh.name][name] - _evaluated(baked.get(path), frames)
                is_all = np.allclose(added, _evaluated(own.get(path), frames), atol=_TOLERANCE)
                by_hand = own.get(path) if is_all else None
            found[name] = Played(baked.get(path), by_hand, added, frames.start)
    return found


def _evaluated(curve: FCurve | None, frames: range) -> Floats:
    return np.array([*map(curve.evaluate, frames)]) if curve else np.zeros(len(frames))


def carry_over(
    scene: Scene, character: Character, controls: Controls, played: dict[str, Played]
) -> None:
    """Make the bake the performance, and the rest the hand layer. The old actions stay."""
    old = baked_actions.assigned_bake(required(shape_keys_of(character.face)))
    if old and (record := bake_records.record_of(old)):
        action = compat.action_for(
            controls.object, f"{controls.character_name} {record.name}", None
        )
        curves = compat.assign_new_curves(action, controls.object)
        for name, own in played.items():
            if own.baked:
                path, group = controls.performed(name).curve_path, group_of(character.keys[name])
                fcurves.copy(own.baked, fcurves.new(curves, path, 0, group))
        baked_actions.push_bake_to_nla(controls.object, (None, None))
        for kept in (stored.MOOD_CURVES, stored.SCRIPT_TAKE):
            if kept.is_on(old):
                kept.save(action, kept.load(old))
        about = replace(
            record, id=f"{record.id} controls", face=character.face.name, is_layered=True
        )
        bake_records.mark(action, replace(about, fps=record.fps or scene_fps(scene)), None)
    for name, own in played.items():
        if np.abs(own.added).max() > _TOLERANCE:
            _add_hand_curve(controls, controls.hand(name), own)


def _add_hand_curve(controls: Controls, target: Property, played: Played) -> None:
    hand_layer.insert_keyframes(controls, [target], played.start)
    every = compat.played_curves(controls.object.animation_data)
    curve = next(curve for curve in every if curve.data_path == target.curve_path)
    curve.keyframe_points.clear()
    if played.by_hand:
        fcurves.copy(played.by_hand, curve)
    else:
        fcurves.fill(curve, thin(played.added[None], np.array([_TOLERANCE]))[0], played.start)
