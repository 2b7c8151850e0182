"""Between AUs and FAPs, by how far each moves the feature points of the built-in head."""

from collections.abc import Iterable, Sequence
from functools import cache

import numpy as np

from ..maths import Floats, lengths, smoothstep
from ..resources import RIGS, table
from .clip import Tracks
from .faps import FAPS, KEYED_FAPS
from .units import ACTION_UNITS

_CHANNELS = [fap.channel for fap in KEYED_FAPS]
_FULL_SCALE = np.array([fap.full_scale for fap in KEYED_FAPS])
# Those that FAPs can tell apart: not a blink from closed eyes, nor a bitten lip from a tucked one.
INFERRED_UNITS = [
    channel
    for unit in ACTION_UNITS.values()
    if unit.recipe.get("inferred", True)
    for channel in unit.channels
]
_SPARSITY = 0.002  # favours a few AUs over many that do the same between them


@cache
def _signature(channel: str) -> Floats:
    """The FAP values that one AU, viseme or FAP key at 1 amounts to."""
    measured = table(RIGS / "signatures.json")["signatures"][channel]
    return np.array([measured.get(name, 0.0) for name in _CHANNELS])


def to_faps(shapes: Tracks) -> Tracks:
    """AU and viseme tracks as FAP tracks."""
    if not shapes:
        return {}
    values = np.array([_signature(channel) for channel in shapes]).T @ np.array([*shapes.values()])
    return {channel: row for channel, row in zip(_CHANNELS, values, strict=True) if row.any()}


def fap_weights(faps: Tracks) -> Tracks:
    """Key weights that take each feature point where its FAP says.

    Regions overlap, so each key supplies only what the others have not supplied already. A FAP
    by itself is simply its value over its full scale.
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


def to_shapes(faps: Tracks, candidates: Iterable[str] = INFERRED_UNITS) -> Tracks:
    """The AUs, each in 0..1, that come nearest to the face that these FAP tracks give."""
    names = [name for name in candidates if _signature(name).any()]
    if not faps or not names:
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
    basis = np.array([_signature(name) for name in names]).T
    solved = _bounded_least_squares(basis / _FULL_SCALE[:, None], target / _FULL_SCALE[:, None])
    return {name: row for name, row in zip(names, solved, strict=True) if row.max() > 0.005}


def _bounded_least_squares(basis: Floats, targets: Floats) -> Floats:
    """For every column of `targets` at once, by accelerated projected gradient descent."""
    size = lengths(basis.T)[:, None]
    unit = basis / size.T
    gram, pull = unit.T @ unit, unit.T @ targets - _SPARSITY
    step = 1.0 / np.linalg.eigvalsh(gram)[-1]
    solution = ahead = np.zeros_like(pull)
    for count in range(400):
        previous, solution = solution, np.clip(ahead - step * (gram @ ahead - pull), 0.0, size)
        ahead = solution + count / (count + 3) * (solution - previous)
    return solution / size


def can_convert(channel: str, keys: Sequence[str]) -> bool:
    """Whether any of these channels' keys moves a feature point that `channel` moves."""
    moved = _signature(channel) != 0
    return any((_signature(key)[moved] != 0).any() for key in keys)
