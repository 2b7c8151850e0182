"""Neural networks in plain NumPy: the transformer that sees and hears, and the probes on it."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

Weights = dict[str, NDArray]
HEAD_WIDTH, _MANY_TOKENS = 64, 300


@cache
def weights(path: Path) -> Weights:
    """Return stored weights. A matrix of 8 bits that has a scale for each column is scaled."""
    with np.load(path) as stored:
        return {
            name: array * stored[scale] if scale in stored else _widened(array)
            for name, array in stored.items()
            for scale in [f"{name}.scale"]
        }


def _widened(array: NDArray) -> NDArray:
    return array.astype(np.float32) if array.dtype == np.float16 else array


def transformed(tokens: NDArray, model: Weights, taps: Sequence[int]) -> NDArray:
    """Run the blocks as `tools/pretrained.py` has folded them, and join the outputs of some."""
    outputs = []
    for block in range(max(taps) + 1):
        joined = linear(standardised(tokens), model, f"{block}.qkv")
        tokens = tokens + linear(attention(*heads(joined, 3)), model, f"{block}.out")
        tokens += fed_forward(tokens, model, block)
        if block in taps:
            outputs.append(standardised(tokens))
    return np.hstack(outputs)


def fed_forward(tokens: NDArray, model: Weights, block: int) -> NDArray:
    wide = gelu(linear(standardised(tokens), model, f"{block}.up"))
    return linear(wide, model, f"{block}.down")


def probed(features: NDArray, probe: Weights) -> NDArray:
    """Return the outputs of a network of one hidden layer."""
    hidden = np.maximum(features @ probe["first"] + probe["first_bias"], 0)
    return hidden @ probe["second"] + probe["second_bias"]


def softmax(scores: NDArray) -> NDArray:
    odds = np.exp(scores - scores.max(axis=-1, keepdims=True))
    return odds / odds.sum(axis=-1, keepdims=True)


def linear(rows: NDArray, model: Weights, name: str) -> NDArray:
    result = rows @ model[name]
    result += model[f"{name}.bias"]
    return result


def gelu(rows: NDArray) -> NDArray:
    gate = rows * rows
    gate *= 0.0356774
    gate += 0.7978846
    gate *= rows
    np.tanh(gate, out=gate)
    gate += 1
    gate *= rows
    gate *= 0.5
    return gate


def standardised(rows: NDArray) -> NDArray:
    centred = rows - rows.mean(axis=1, keepdims=True)
    return (
        centred / np.sqrt(np.einsum("nc,nc->n", centred, centred) / rows.shape[1] + 1e-6)[:, None]
    )


def heads(joined: NDArray, parts: int) -> NDArray:
    """Split rows into so many parts, such as queries, keys and values, and each into its heads."""
    return joined.reshape(len(joined), parts, -1, HEAD_WIDTH).transpose(1, 2, 0, 3)


def attention(queries: NDArray, keys: NDArray, values: NDArray) -> NDArray:
    if queries.shape[1] > _MANY_TOKENS and len(queries) > 1:  # One head at a time saves memory.
        each = (part[:, None] for part in (queries, keys, values))
        return np.hstack([*map(attention, *each)])
    scores = queries @ keys.swapaxes(1, 2)
    scores -= scores.max(axis=2, keepdims=True)
    np.exp(np.maximum(scores, -50, out=scores), out=scores)  # Tinier numbers are very slow.
    mixed = scores @ values / scores.sum(axis=2, keepdims=True)
    return mixed.swapaxes(0, 1).reshape(queries.shape[1], -1)
