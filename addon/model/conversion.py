"""Converts between AUs and FAPs, by how far each moves the built-in head's feature points."""

from collections.abc import Iterable, Mapping
from functools import cache, lru_cache

import numpy as np

from ..maths import Floats, lengths, smoothstep
from ..resources import RIGS, table
from .channels import Pose
from .clip import Tracks
from .faps import FAPS, KEYED_FAPS, LIP_TWINS
from .units import ACTION_UNITS, SHAPES

_CHANNELS = [fap.channel for fap in KEYED_FAPS]
_FULL_SCALE = np.array([fap.full_scale for fap in KEYED_FAPS])
# Those that FAPs cannot tell from others: a blink from closed eyes, a bitten lip from a tucked one.
_NOT_INFERRED = {
    channel
    for shape in SHAPES.values()
    if not shape.recipe.get("inferred", True)
    for channel in shape.channels
}
_UNITS = {
    channel: {channel: 1.0}
    for unit in ACTION_UNITS.values()
    for channel in unit.channels
    if channel not in _NOT_INFERRED
}
_LIPS = {*LIP_TWINS, *LIP_TWINS.values()}
# Keys that differ by less than this, as a mouth corner's two do, share their work.
_SIMILAR_KEY_CUTOFF = 0.12
# Other keys must account for this part of a channel's motion to stand in for it.
_MIN_IMITATION = 0.6
_SPARSITY = 0.002  # This favours a few AUs over many that do the same between them.


@cache
def _signature(channel: str) -> Floats:
    """Return the FAP values that one AU, viseme or FAP key at 1 amounts to."""
    measured = table(RIGS / "signatures.json")["signatures"][channel]
    return np.array([measured.get(name, 0.0) for name in _CHANNELS])


def to_faps(shapes: Tracks) -> Tracks:
    """Convert AU and viseme tracks to FAP tracks."""
    if not shapes:
        return {}
    values = np.array([_signature(channel) for channel in shapes]).T @ np.array([*shapes.values()])
    return {channel: row for channel, row in zip(_CHANNELS, values, strict=True) if row.any()}


def fap_weights(faps: Tracks) -> Tracks:
    """Return key weights that take each feature point where its FAP says, despite overlaps."""
    is_spelled_out = len(faps.keys() & _LIPS) > len(_LIPS) / 2
    return _solve_together(faps) if is_spelled_out else _solve_by_shortfall(faps)


def shape_weights(shapes: Tracks, keys: Iterable[str]) -> Tracks:
    """Return weights of these FAP keys that move their feature points as the AUs and visemes do."""
    if not (faps := to_faps(shapes)):
        return {}
    still = np.zeros_like(next(iter(faps.values())))
    weights = _solve_together({channel: faps.get(channel, still) for channel in keys})
    return {channel: track for channel, track in weights.items() if np.abs(track).max() > 1e-6}


def _solve_together(faps: Tracks) -> Tracks:
    """Solve for all keys at once.

    They may oppose each other, as when lips shut over an open jaw.
    """
    weights = _inverse(tuple(faps)) @ np.array([*faps.values()])
    return {
        channel: np.maximum(track, 0.0) if FAPS[channel].one_way else track
        for channel, track in zip(faps, weights, strict=True)
    }


@lru_cache(maxsize=64)
def _inverse(channels: tuple[str, ...]) -> Floats:
    rows = [_CHANNELS.index(channel) for channel in channels]
    full_scale = _FULL_SCALE[rows]
    per_unit = np.array([_signature(channel) for channel in channels]).T[rows] / full_scale
    return (
        np.linalg.pinv(per_unit, _SIMILAR_KEY_CUTOFF / np.linalg.norm(per_unit, 2))
        / full_scale[:, None]
    )


def _solve_by_shortfall(faps: Tracks) -> Tracks:
    """Have each key supply only what the others have not, and hold no point back.

    A FAP by itself is simply its value over its full scale, and one at 0 says nothing.
    """
    rows = [_CHANNELS.index(channel) for channel in faps]
    if not rows:
        return {}
    wanted = np.array([*faps.values()]) / _FULL_SCALE[rows, None]
    overlap = np.array([_signature(channel) / _FULL_SCALE for channel in faps]).T[rows]
    np.fill_diagonal(overlap, 0.0)
    low, high = np.minimum(wanted, 0.0), np.maximum(wanted, 0.0)
    weights = wanted.copy()
    coupled = np.flatnonzero(overlap.any(axis=1))
    # A fixed number of sweeps, so that a frame's result does not depend on the other frames.
    for row in np.tile(coupled, 24):
        weights[row] = np.clip(wanted[row] - overlap[row] @ weights, low[row], high[row])
    return dict(zip(faps, weights, strict=True))


def fap_values(supplied: Tracks) -> Tracks:
    """Return where the feature points go, given what each FAP's own key supplies."""
    return supplied | to_faps(
        {name: values / FAPS[name].full_scale for name, values in supplied.items()}
    )


def is_inferred(pose: Pose) -> bool:
    return not pose.keys() <= _NOT_INFERRED


def _basis(poses: Iterable[Pose]) -> Floats:
    """Return a column for each pose: its FAP values, as parts of their full scales."""
    columns = [sum(_signature(name) * by for name, by in pose.items()) for pose in poses]
    return np.array(columns).reshape(-1, len(_CHANNELS)).T / _FULL_SCALE[:, None]


def to_shapes(faps: Tracks, candidates: Mapping[str, Pose] = _UNITS) -> Tracks:
    """Return how much of each candidate, from 0 to 1, comes nearest to these FAP tracks."""
    if not faps or not candidates:
        return {}
    # A feature point that no FAP speaks for goes where its neighbours take it.
    weights = fap_weights(faps)
    target = np.array([_signature(channel) for channel in weights]).T @ np.array(
        [*weights.values()]
    )
    for channel, values in faps.items():
        row = _CHANNELS.index(channel)
        spoken = smoothstep(0.0, 0.03 * FAPS[channel].full_scale, np.abs(values))
        target[row] += (values - target[row]) * spoken
    solved = _bounded_least_squares(_basis(candidates.values()), target / _FULL_SCALE[:, None])
    return {name: row for name, row in zip(candidates, solved, strict=True) if row.max() > 0.005}


def _bounded_least_squares(basis: Floats, targets: Floats) -> Floats:
    """Solve for every column of `targets` at once, by accelerated projected gradient descent."""
    size = lengths(basis.T)[:, None] + 1e-9
    unit = basis / size.T
    gram, pull = unit.T @ unit, unit.T @ targets - _SPARSITY
    step = 1.0 / max(np.linalg.eigvalsh(gram)[-1], 1.0)
    solution = ahead = np.zeros_like(pull)
    for count in range(400):
        previous, solution = solution, np.clip(ahead - step * (gram @ ahead - pull), 0.0, size)
        ahead = solution + count / (count + 3) * (solution - previous)
    return solution / size


def can_imitate(channel: str, poses: Iterable[Pose]) -> bool:
    """Say whether a mix of these poses would show most of what `channel` does."""
    return _can_imitate(channel, tuple(tuple(pose.items()) for pose in poses))


@lru_cache(maxsize=2048)
def _can_imitate(channel: str, poses: tuple[tuple[tuple[str, float], ...], ...]) -> bool:
    basis = _basis(map(dict, poses))
    if channel in FAPS:  # A FAP is one point of many, so it is enough that some key moves it well.
        return bool((np.abs(basis[_CHANNELS.index(channel)]) > 0.15).any())
    wanted = 0.5 * _basis([{channel: 1.0}])
    if not poses or not wanted.any():
        return False
    missed = wanted - basis @ _bounded_least_squares(basis, wanted)
    return bool((missed**2).sum() < (1 - _MIN_IMITATION) * (wanted**2).sum())
