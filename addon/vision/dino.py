"""DINOv2-small (Oquab et al. 2023) in NumPy: a picture in, a vector for each patch of it out."""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from ..maths import Floats
from ..resources import BUILT

SIZE, PATCH, GRID = 224, 14, 16
TAPS = (3, 8, 11)  # The outputs of these blocks are joined. Early ones place edges better.
WEIGHTS = BUILT / "dinov2.npz"
_HEADS, _WIDTH = 6, 384
_MEAN, _DEVIATION = np.array([0.485, 0.456, 0.406]), np.array([0.229, 0.224, 0.225])


@cache
def _weights() -> dict[str, NDArray]:
    """Return the weights as `tools/finder/weights.py` has folded them. Matrices have 8 bits."""
    with np.load(WEIGHTS) as stored:
        return {
            name: array * stored[f"{name}.scale"] if array.dtype == np.int8 else array
            for name, array in stored.items()
        }


def features(picture: Floats) -> NDArray:
    """Return GRID by GRID vectors for an RGB picture of SIZE by SIZE, with values from 0 to 1."""
    pixels = ((picture - _MEAN) / _DEVIATION).astype(np.float32)
    patches = pixels.reshape(GRID, PATCH, GRID, PATCH, 3).transpose(0, 2, 4, 1, 3)
    tokens, taps = _weights()["places"].copy(), []
    tokens[1:] += _linear(patches.reshape(GRID**2, -1), "patch")
    for block in range(max(TAPS) + 1):
        tokens += _linear(_attention(_linear(standardised(tokens), f"{block}.qkv")), f"{block}.out")
        tokens += _linear(_gelu(_linear(standardised(tokens), f"{block}.up")), f"{block}.down")
        if block in TAPS:
            taps.append(standardised(tokens[1:]))
    return np.hstack(taps).reshape(GRID, GRID, -1)


def standardised(rows: NDArray) -> NDArray:
    centred = rows - rows.mean(axis=1, keepdims=True)
    return centred / np.sqrt(np.einsum("nc,nc->n", centred, centred) / _WIDTH + 1e-6)[:, None]


def _linear(rows: NDArray, name: str) -> NDArray:
    result = rows @ _weights()[name]
    result += _weights()[f"{name}.bias"]
    return result


def _attention(joined: NDArray) -> NDArray:
    queries, keys, values = joined.reshape(len(joined), 3, _HEADS, -1).transpose(1, 2, 0, 3)
    scores = queries @ keys.swapaxes(1, 2)
    scores -= scores.max(axis=2, keepdims=True)
    np.exp(np.maximum(scores, -50, out=scores), out=scores)  # Tinier numbers are very slow.
    mixed = scores @ values / scores.sum(axis=2, keepdims=True)
    return mixed.swapaxes(0, 1).reshape(len(joined), _WIDTH)


def _gelu(rows: NDArray) -> NDArray:
    gate = rows * rows
    gate *= 0.0356774
    gate += 0.7978846
    gate *= rows
    np.tanh(gate, out=gate)
    gate += 1
    gate *= rows
    gate *= 0.5
    return gate
