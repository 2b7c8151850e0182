"""Fits the probe that finds faces, on all but the frozen heads: `python -m tools.finder.fit`."""

import argparse
import warnings
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from addon.blender.common import shutdown
from addon.vision.face_probe import AREAS, PROBE

from . import examples, heads

_HIDDEN, _EPOCHS, _BATCH, _RATE, _DECAY, _DROPOUT = 256, 8, 1024, 2e-3, 0.3, 0.35
_POSE_WEIGHT, _POINT_WEIGHT = 3.0, 2.0


def fitted(names: Sequence[str]) -> dict[str, NDArray]:
    """Return the weights that AdamW finds for a network of one hidden layer."""
    data = examples.Examples(*map(np.concatenate, zip(*map(_examples, names), strict=True)))
    random, sample = np.random.default_rng(0), data.features[::50].astype("f")
    mean, deviation, outputs = sample.mean(axis=0), sample.std(axis=0), 7 + data.maps[0].size
    weights = [
        random.normal(0, len(mean) ** -0.5, (len(mean), _HIDDEN)).astype("f"),
        np.zeros(_HIDDEN, "f"),
        np.zeros((_HIDDEN, outputs), "f"),
        np.full(outputs, -3, "f") * (np.arange(outputs) >= 7),
    ]
    means, squares = [0 * part for part in weights], [0 * part for part in weights]
    count = len(data.features) // _BATCH
    orders = (random.permutation(len(data.features))[: count * _BATCH] for _ in range(_EPOCHS))
    masks = (random.random((64, len(mean))) > _DROPOUT) / (1 - _DROPOUT) / deviation
    for step, rows in enumerate((rows for order in orders for rows in order.reshape(count, -1)), 1):
        inputs = data.features[rows].astype("f") - mean
        inputs *= masks.astype("f")[random.integers(len(masks), size=_BATCH)]
        hidden = np.maximum(inputs @ weights[0] + weights[1], 0)
        errors = _errors(hidden @ weights[2] + weights[3], data, rows)
        back = errors @ weights[2].T * (hidden > 0)
        slopes = inputs.T @ back, back.sum(axis=0), hidden.T @ errors, errors.sum(axis=0)
        rate = _RATE * min(step / 200, 1 - step / (count * _EPOCHS))
        for part, slope, first, second in zip(weights, slopes, means, squares, strict=True):
            first += 0.1 * (slope - first)
            second += 0.01 * (slope * slope - second)
            part -= rate * (first / (np.sqrt(second) + 1e-4) + _DECAY * part * (part.ndim > 1))
    weights[0] /= deviation[:, None]
    weights[1] -= mean @ weights[0]
    return dict(zip(("first", "first_bias", "second", "second_bias"), weights, strict=True))


def _examples(name: str) -> examples.Examples:
    """Where a head's hair is labelled, the rest of its face is known to be bare."""
    own = examples.of(name)
    if heads.HEADS.get(name, {}).get("hair"):
        hair = own.maps[..., AREAS.index("hair")]
        hair[(hair < 0) & (own.maps[..., AREAS.index("face")] == 1)] = 0
    return own


def _errors(outputs: NDArray, data: examples.Examples, rows: NDArray) -> NDArray:
    """Return the slopes of a cross-entropy for the maps, and of a Huber loss for the pose."""
    maps = data.maps[rows].astype("f")
    chances = (1 + np.tanh(outputs[:, 7:].reshape(maps.shape) / 2)) / 2
    misses = (chances - maps) * (maps >= 0)
    misses[..., len(AREAS) :] *= _POINT_WEIGHT
    on_face = maps[..., AREAS.index("face")].max(axis=1, keepdims=True)
    turns = np.clip(outputs[:, :7] - data.poses[rows], -0.3, 0.3) * on_face * _POSE_WEIGHT
    return np.hstack([turns, misses.reshape(len(rows), -1)]) * data.weights[rows, None]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--without", nargs="*", default=(), help="sources to leave out")
    parser.add_argument("-o", "--output", type=Path, default=PROBE)
    chosen = parser.parse_args()
    warnings.simplefilter("ignore")
    used = [name for name in heads.WORKING if heads.HEADS[name]["source"] not in chosen.without]
    probe = fitted([*used, *examples.MADE_UP])
    np.savez(chosen.output, **{name: part.astype(np.float16) for name, part in probe.items()})
    shutdown.leave(0)
