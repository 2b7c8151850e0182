"""Fits the probe that finds faces, on all but the frozen heads: `python -m tools.finder.fit`."""

import argparse
import warnings
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from addon.blender.common import shutdown
from addon.networks import Weights
from addon.vision.face_probe import AREAS, PROBE

from .. import probes
from . import examples, heads

_EPOCHS = 8
_POSE_WEIGHT, _POINT_WEIGHT = 3.0, 2.0


def fitted(names: Sequence[str]) -> Weights:
    data = examples.Examples(*map(np.concatenate, zip(*map(_examples, names), strict=True)))
    biases = np.append(np.zeros(7), np.full(data.maps[0].size, -3))
    return probes.fitted(data.features, biases, partial(_errors, data), _EPOCHS)


def _examples(name: str) -> examples.Examples:
    """Where a head's hair is labelled, the rest of its face is known to be bare."""
    own = examples.of(name)
    if heads.HEADS.get(name, {}).get("hair"):
        hair = own.maps[..., AREAS.index("hair")]
        hair[(hair < 0) & (own.maps[..., AREAS.index("face")] == 1)] = 0
    return own


def _errors(data: examples.Examples, outputs: NDArray, rows: NDArray) -> NDArray:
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
    probes.save(fitted([*used, *examples.MADE_UP]), chosen.output)
    shutdown.leave(0)
