"""Fits a probe: a network of one hidden layer, on the features of a pretrained model."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from addon.networks import Weights

_HIDDEN, _BATCH, _RATE, _DECAY, _DROPOUT = 256, 1024, 2e-3, 0.3, 0.35


def fitted(
    features: NDArray, biases: NDArray, errors: Callable[[NDArray, NDArray], NDArray], epochs: int
) -> Weights:
    """Return the weights that AdamW finds, from outputs that start as `biases`.

    `errors` takes outputs and the numbers of their rows, and returns the slopes of the loss.
    """
    random, sample = np.random.default_rng(0), features[::50].astype("f")
    mean, deviation = sample.mean(axis=0), sample.std(axis=0)
    weights = [
        random.normal(0, len(mean) ** -0.5, (len(mean), _HIDDEN)).astype("f"),
        np.zeros(_HIDDEN, "f"),
        np.zeros((_HIDDEN, len(biases)), "f"),
        biases.astype("f"),
    ]
    means, squares = [0 * part for part in weights], [0 * part for part in weights]
    count = len(features) // _BATCH
    orders = (random.permutation(len(features))[: count * _BATCH] for _ in range(epochs))
    masks = ((random.random((64, len(mean))) > _DROPOUT) / (1 - _DROPOUT) / deviation).astype("f")
    for step, rows in enumerate((rows for order in orders for rows in order.reshape(count, -1)), 1):
        inputs = features[rows].astype("f") - mean
        inputs *= masks[random.integers(len(masks), size=_BATCH)]
        hidden = np.maximum(inputs @ weights[0] + weights[1], 0)
        misses = errors(hidden @ weights[2] + weights[3], rows)
        back = misses @ weights[2].T * (hidden > 0)
        slopes = inputs.T @ back, back.sum(axis=0), hidden.T @ misses, misses.sum(axis=0)
        rate = _RATE * min(step / 200, 1 - step / (count * epochs))
        for part, slope, first, second in zip(weights, slopes, means, squares, strict=True):
            first += 0.1 * (slope - first)
            second += 0.01 * (slope * slope - second)
            part -= rate * (first / (np.sqrt(second) + 1e-4) + _DECAY * part * (part.ndim > 1))
    weights[0] /= deviation[:, None]
    weights[1] -= mean @ weights[0]
    return dict(zip(("first", "first_bias", "second", "second_bias"), weights, strict=True))


def save(probe: Weights, path: Path) -> None:
    np.savez(path, **{name: part.astype(np.float16) for name, part in probe.items()})
