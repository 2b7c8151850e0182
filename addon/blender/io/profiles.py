"""Converts motion to the keys of one profile, such as ARKit's, and measures what that costs."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from ...errors import MienError
from ...maths import Floats, lengths
from ...model.binding import Binding
from ...model.clip import Clip
from ...model.faps import FAPS
from ...model.key_names import KeyMap
from ...model.motion import Motion
from ...model.units import ACTION_UNITS, ARKIT, VISEMES
from ..character.character import Character
from ..common import meshes

_CHANNELS = {
    "arkit": {name for shape in (ARKIT | VISEMES).values() for name in shape.channels},
    "facs": {name for shape in ACTION_UNITS.values() for name in shape.channels},
    "fap": set(FAPS),
}
_MEASURED_FRAMES = 40


def keys_in(character: Character, profile: str) -> KeyMap | None:
    """Return the character's keys that belong to a profile, or None if it is no set of shapes."""
    if profile not in _CHANNELS:
        return None
    kept = {
        name: pose for name, pose in character.keys.items() if pose.keys() <= _CHANNELS[profile]
    }
    if all(pose.keys() <= VISEMES.keys() for pose in kept.values()):
        raise MienError(f"this character has no {profile.upper()} keys; rig it with those first")
    return kept


def converted(character: Character, motion: Motion, kept: KeyMap) -> Motion:
    """Move the weights of the face's other keys onto the kept ones."""
    binding = character.binding_to(kept)
    others = {
        name: values
        for tracks in motion.weights.values()
        for name, values in tracks.items()
        if name in character.keys and name not in binding.keys and values.any()
    }
    extra = binding.weights(Clip(motion.times, character.binding.channels(others)))
    weights = {
        mesh: tracks
        | {name: 0 * tracks[name] for name in others if name in tracks}
        | {
            name: _capped(name, binding, tracks[name] + extra[name])
            for name in extra
            if name in tracks
        }
        for mesh, tracks in motion.weights.items()
    }
    return replace(motion, weights=weights)


def _capped(name: str, binding: Binding, values: Floats) -> Floats:
    return values if binding.keys[name].keys() <= FAPS.keys() else np.minimum(values, 1.0)


def millimetres_apart(character: Character, pairs: Iterable[tuple[Motion, Motion]]) -> float:
    """Return how far conversion moves the face, on the frames whose weights it changes most."""
    face, blocks = character.face, meshes.key_blocks(character.face)
    changes = np.vstack(
        [
            np.column_stack([*after.weights[face.name].values()])
            - np.column_stack([*before.weights[face.name].values()])
            for before, after in pairs
        ]
    )
    is_changed = changes.any(axis=0)
    if not is_changed.any():
        return 0.0
    keys = [key for key, changed in zip([*blocks.values()][1:], is_changed, strict=True) if changed]
    offsets = np.array([meshes.key_moves(face, key) for key in keys])
    offsets = offsets @ (character.to_face @ np.array(face.matrix_world))[:3, :3].T.astype("f")
    flat, changes = offsets.reshape(len(keys), -1), changes[:, is_changed]
    squares = np.einsum("fk,kl,fl->f", changes, flat @ flat.T, changes, optimize=True)
    worst = changes[np.argsort(squares)[-_MEASURED_FRAMES:]].astype("f")
    return float(lengths((worst @ flat).reshape(-1, 3)).max())
