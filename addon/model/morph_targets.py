"""Chooses the shape keys that become a game file's morph targets, and rewrites weights for them."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ..maths import Floats
from .motion import WEIGHTS, Channel, KeyedClip, Node, Stance

Keys = Mapping[str, Sequence[str]]  # Each mesh's name has those of its keys, less the Basis.
_NEGATIVE = "_neg"
_UNUSED = 1e-4


class MorphTarget(NamedTuple):
    key: str
    # The target's offsets are the key's times this, and its weights divided by it.
    scale: float = 1.0


@dataclass(frozen=True)
class Targets:
    """A mesh's morph targets by name. Its `held` keys are worked into the mesh at these values."""

    keys: list[str]  # These are all its shape keys but the Basis.
    morphs: dict[str, MorphTarget]
    held: dict[str, float]
    is_clamped: bool

    def weights(self, rows: Floats) -> Floats:
        """Turn rows of the keys' values into rows of the targets' weights."""
        columns = [self.keys.index(morph.key) for morph in self.morphs.values()]
        held = [self.held.get(morph.key, 0.0) for morph in self.morphs.values()]
        weights = (rows[..., columns] - held) / [morph.scale for morph in self.morphs.values()]
        return np.clip(weights, 0, 1) if self.is_clamped else weights


class Rules(NamedTuple):
    kept: Collection[str] | None  # None keeps every key.
    facial: Collection[str]  # The other keys are looks, such as a body shape.
    clamp: bool  # No weight may leave 0 to 1.
    # Clips that are to fit another file's targets may neither enlarge one nor add an opposite.
    may_reshape: bool
    holds_look: bool  # The format's readers start every target at 0.
    plain_names: bool  # Godot splits its paths to tracks at colons and slashes.


def used_keys(meshes: Keys, clips: Sequence[KeyedClip], stance: Stance) -> set[str]:
    """Return the keys that are ever away from 0, as the character stands or in a clip."""
    return {
        name
        for mesh, names in meshes.items()
        for name, most in zip(names, np.abs(_rows(mesh, clips, stance)).max(axis=0), strict=True)
        if most > _UNUSED
    }


def choose(
    mesh: str, keys: Mapping[str, bool], clips: Sequence[KeyedClip], stance: Stance, rules: Rules
) -> Targets:
    """Decide which of a mesh's keys become morph targets, and which are held.

    `keys` says of each whether it is muted.
    To clamp, a key that passes 1 is enlarged, and one that goes below 0 gets an opposite.
    """
    rows = _rows(mesh, clips, stance)
    morphs, held = {}, {}
    for key, low, high in zip(keys, rows.min(axis=0), rows.max(axis=0), strict=True):
        if keys[key] or not (rules.kept is None or key in rules.kept):
            continue
        name = re.sub("[:/]", "_", key) if rules.plain_names else key
        is_look = key not in rules.facial and abs(high) > _UNUSED > high - low
        if rules.holds_look and is_look:
            held[key] = float(high)
            if high < 1 - _UNUSED:  # What is left of the key still reaches its full shape at 1.
                morphs[name] = MorphTarget(key, 1 - float(high))
        elif rules.clamp and rules.may_reshape:
            morphs[name] = MorphTarget(key, max(float(high), 1.0))
            if low < -_UNUSED:
                morphs[name + _NEGATIVE] = MorphTarget(key, min(float(low), -1.0))
        else:
            morphs[name] = MorphTarget(key)
    return Targets([*keys], morphs, held, rules.clamp)


def retargeted(clip: KeyedClip, targets: dict[str, Targets], leaders: dict[str, str]) -> KeyedClip:
    """Return the clip with targets' weights for its keys'. A follower takes its leader's."""
    curves = {at: curve for at, curve in clip.curves.items() if at.path != WEIGHTS}
    for mesh, chosen in targets.items():
        if chosen.morphs and (curve := clip.curves.get(weights_of(leaders.get(mesh, mesh)))):
            curves[weights_of(mesh)] = curve._replace(values=chosen.weights(curve.values))
    return replace(clip, curves=curves)


def weights_of(mesh: str) -> Channel:
    return Channel(Node(mesh), WEIGHTS)


def _rows(mesh: str, clips: Sequence[KeyedClip], stance: Stance) -> Floats:
    channel = weights_of(mesh)
    played = (clip.curves[channel].values for clip in clips if channel in clip.curves)
    return np.vstack([stance[channel], *played])
