"""Chooses the shape keys that become glTF morph targets, and converts motion to them."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import NamedTuple

import bpy
import numpy as np
from bpy.types import Mesh, Object

from ...errors import MienError, unknown
from ...model.binding import Binding
from ...model.clip import Clip, Tracks
from ...model.faps import FAPS
from ...model.motion import Motion
from ...model.units import ACTION_UNITS, ARKIT, VISEMES
from ..character.character import Character
from ..common import meshes, modifiers
from ..common.access import mesh_of
from .clips import Clips, GameOptions, resting_weights

_CHANNELS = {
    "arkit": {name for shape in (ARKIT | VISEMES).values() for name in shape.channels},
    "facs": {name for shape in ACTION_UNITS.values() for name in shape.channels},
    "fap": set(FAPS),
}
PROFILES = ("used", "all", *_CHANNELS)
_NEGATIVE = "_neg"


class MorphTarget(NamedTuple):
    key: str
    # The target's offsets are the key's times this, and its weights divided by it.
    scale: float = 1.0


def in_profile(
    character: Character, motions: Sequence[Motion], profile: str
) -> tuple[list[Motion], set[str]]:
    """Return the motions converted to a profile, and the keys that it leaves out."""
    if profile not in PROFILES:
        raise MienError(unknown("profile", profile, PROFILES))
    if profile == "all" or (profile == "used" and not motions):
        return list(motions), set()
    tracks = (own for motion in motions for own in motion.weights.values())
    used = {name for own in tracks for name, values in own.items() if np.abs(values).max() > 1e-4}
    blocks = [row for mesh in character.meshes for row in meshes.key_blocks(mesh).items()]
    unused = (
        {name for name, _ in blocks}
        - used
        - {name for name, key in blocks if key.value and not (motions and name in character.keys)}
    )
    if profile == "used":
        return list(motions), unused
    kept = {
        name: pose for name, pose in character.keys.items() if pose.keys() <= _CHANNELS[profile]
    }
    if all(pose.keys() <= VISEMES.keys() for pose in kept.values()):
        raise MienError(f"this character has no {profile.upper()} keys; rig it with those first")
    binding = character.binding_to(kept)
    converted = [_converted(character, motion, binding) for motion in motions]
    return converted, (unused | character.keys.keys()) - kept.keys()


def _converted(character: Character, motion: Motion, binding: Binding) -> Motion:
    """Convert the weights of keys outside the profile, and add them to those of the keys in it."""
    others = {
        name: values
        for own in motion.weights.values()
        for name, values in own.items()
        if name in character.keys and name not in binding.keys and values.any()
    }
    channels = character.binding.channels(others)
    extra = binding.weights(Clip(motion.times, channels))
    weights = {
        mesh: own
        | {name: _capped(name, binding, own[name] + extra[name]) for name in extra if name in own}
        for mesh, own in motion.weights.items()
    }
    return replace(motion, weights=weights)


def _capped(name: str, binding: Binding, values: np.ndarray) -> np.ndarray:
    return values if binding.keys[name].keys() <= FAPS.keys() else np.minimum(values, 1.0)


def chosen(
    mesh: Object, motions: Sequence[Motion], left_out: set[str], clamp: bool
) -> dict[str, MorphTarget]:
    """Return a mesh's targets.

    With `clamp`, a key that passes 1 is enlarged, and one that goes below 0 gets an opposite.
    """
    targets = {}
    tracks = [motion.weights[mesh.name] for motion in motions if mesh.name in motion.weights]
    for name, key in list(meshes.key_blocks(mesh).items())[1:]:
        if name not in left_out and not key.mute:
            values = np.concatenate(
                [[0.0], *(own[name] for own in tracks)] if motions else [[0.0, key.value]]
            )
            targets[name] = MorphTarget(name, max(float(values.max()), 1.0) if clamp else 1.0)
            if clamp and values.min() < -1e-4:
                targets[name + _NEGATIVE] = MorphTarget(name, min(float(values.min()), -1.0))
    return targets


def retargeted(
    motion: Motion, chosen_for: dict[Object, dict[str, MorphTarget]], clamp: bool
) -> Motion:
    weights = {
        mesh.name: _weights(targets, motion.weights[mesh.name], clamp)
        for mesh, targets in chosen_for.items()
        if mesh.name in motion.weights
    }
    return replace(motion, weights=weights)


def _weights(targets: dict[str, MorphTarget], keys: Tracks, clamp: bool) -> Tracks:
    weights = {name: keys[target.key] / target.scale for name, target in targets.items()}
    return {name: np.clip(values, 0, 1) for name, values in weights.items()} if clamp else weights


@contextmanager
def swapped_in(
    chosen_for: dict[Object, dict[str, MorphTarget]],
    resting: Mapping[Object, Mapping[str, float]] | None,
    clamp: bool,
) -> Iterator[None]:
    """Swap in meshes that have just the chosen keys.

    What glTF would ignore is worked into them: modifiers, each key's vertex group, and the key that
    it is relative to. Keys have their `resting` values, or without those, their present ones.
    """
    originals: dict[Object, Mesh] = {}
    try:
        for obj, targets in chosen_for.items():
            blocks, rest = meshes.key_blocks(obj), meshes.rest_points(obj)
            shapes = {
                name: rest + target.scale * _offsets(obj, blocks[target.key])
                for name, target in targets.items()
            }
            values = {
                name: np.array([key.value if resting is None else resting[obj].get(name, 0.0)])
                for name, key in blocks.items()
            }
            names = [
                mod.name for mod in obj.modifiers if mod.show_render and mod.type != "ARMATURE"
            ]
            originals[obj], obj.data = mesh_of(obj), modifiers.with_shapes(obj, names, shapes)
            for name, (value,) in _weights(targets, values, clamp).items():
                meshes.widen_slider_range(key := meshes.key_blocks(obj)[name], np.array([value]))
                key.value = value
        yield
    finally:
        for obj, original in originals.items():
            stand_in, obj.data = mesh_of(obj), original
            bpy.data.meshes.remove(stand_in)


class Prepared(NamedTuple):
    """The targets of each mesh, and the clips as weights of those."""

    targets: dict[Object, dict[str, MorphTarget]]
    face: list[Motion]
    own: list[Motion]


@contextmanager
def prepared(character: Character, clips: Clips, options: GameOptions) -> Iterator[Prepared]:
    """Swap in the meshes that a game file is to have."""
    # Clips without meshes must fit those of a character that was exported with no clips.
    profile = "all" if options.animation_only and options.profile == "used" else options.profile
    clamp, count = options.clamp or options.engine == "unity", len(clips.face)
    motions, left_out = in_profile(character, [*clips.face, *clips.own], profile)
    if not clips.face or options.animation_only:
        left_out = in_profile(character, [], profile)[1]
    seen = [] if options.animation_only else motions
    targets = {mesh: chosen(mesh, seen, left_out, clamp) for mesh in character.meshes}
    resting = {mesh: resting_weights(character, mesh) for mesh in targets} if motions else None
    motions = [retargeted(motion, targets, clamp) for motion in motions]
    with swapped_in(targets, resting, clamp):
        yield Prepared(targets, motions[:count], motions[count:])


def _offsets(obj: Object, key: bpy.types.ShapeKey) -> np.ndarray:
    return meshes.key_offsets(key) * meshes.key_weights(obj, key)
