"""Fetches DINOv2-small and Whisper-tiny from their makers, and stores what Mien runs of them."""

import json
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from addon.audio import hub
from addon.audio.speech import encoder
from addon.jobs import finish
from addon.networks import HEAD_WIDTH, Weights
from addon.vision import dino

# Each has its repository, its commit, and the size and SHA-256 of its weights.
_DINO = (
    "facebook/dinov2-small",
    "ed25f3a31f01632728cabb09d1542f84ab7b0056",
    88_249_960,
    "ae1e99fcefd534ed978cdeb8326f08030c96e28b7a81ffcbc98a857c84d14be1",
)
_WHISPER = (
    "openai/whisper-tiny",
    "169d4a4341b33bc18d8881c4b69c2e104e1cc0af",
    151_061_672,
    "7ebd0e69e78190ffe1438491fa05cc1f5c1aa3a4c4db3bc1723adbb551ea2395",
)
# Whisper's name for each part of a block has DINOv2's.
_RENAMED = {
    "self_attn_layer_norm": "norm1",
    "final_layer_norm": "norm2",
    "self_attn.q_proj": "attention.attention.query",
    "self_attn.k_proj": "attention.attention.key",
    "self_attn.v_proj": "attention.attention.value",
    "self_attn.out_proj": "attention.output.dense",
    "fc1": "mlp.fc1",
    "fc2": "mlp.fc2",
}


def build(scratch: Path) -> None:
    tensors = _fetched(*_DINO, scratch)
    stored = {"places": _places(tensors)}
    stored |= _layer("patch", _under("embeddings.patch_embeddings.projection", tensors))
    for block in range(max(dino.TAPS) + 1):
        stored |= _block(block, _under(f"encoder.layer.{block}", tensors))
    np.savez(dino.WEIGHTS, **stored)

    tensors = _under("model.encoder", _fetched(*_WHISPER, scratch))
    stored = _layer("first", _under("conv1", tensors)) | _layer("second", _under("conv2", tensors))
    for block in range(max(encoder.TAPS) + 1):
        parts = {
            f"{ours}.{kind}": tensor
            for theirs, ours in _RENAMED.items()
            for kind, tensor in _under(f"layers.{block}.{theirs}", tensors).items()
        }
        stored |= _block(block, parts | {"attention.attention.key.bias": 0 * parts["norm1.bias"]})
    np.savez(encoder.WEIGHTS, **stored)


def _fetched(repository: str, revision: str, size: int, digest: str, scratch: Path) -> Weights:
    file = hub.File("model.safetensors", size, digest)
    finish(hub.download(repository, revision, file, path := scratch / digest))
    content = path.read_bytes()
    start = 8 + int.from_bytes(content[:8], "little")
    return {
        name: np.frombuffer(content[start + first : start + end], "<f4").reshape(about["shape"])
        for name, about in json.loads(content[8:start]).items()
        if "shape" in about
        for first, end in [about["data_offsets"]]
    }


def _under(prefix: str, tensors: Weights) -> Weights:
    start = f"{prefix}."
    return {name.removeprefix(start): tensors[name] for name in tensors if name.startswith(start)}


def _layer(name: str, layer: Weights) -> Weights:
    """Return a layer with its matrix in 8 bits."""
    matrix = layer["weight"].reshape(len(layer["bias"]), -1)
    scale = np.abs(matrix).max(axis=1) / 127 + 1e-30
    rounded = np.round(matrix.T / scale).astype(np.int8, order="C")
    return {name: rounded, f"{name}.scale": scale, f"{name}.bias": layer["bias"]}


def _block(block: int, parts: Weights) -> Weights:
    """Fold each norm's gain into the next matrix, and each layer scale into the last."""
    # Attention divides its scores by the root of a head's width.
    gains = {"query": HEAD_WIDTH**-0.5, "key": 1, "value": 1}
    joined = {
        kind: np.concatenate(
            [parts[f"attention.attention.{name}.{kind}"] * gain for name, gain in gains.items()]
        )
        for kind in ("weight", "bias")
    }
    stored: Weights = {}
    for name, layer, norm in (("qkv", joined, "norm1"), ("up", _under("mlp.fc1", parts), "norm2")):
        bias = layer["bias"] + layer["weight"] @ parts[f"{norm}.bias"]
        folded = {"weight": layer["weight"] * parts[f"{norm}.weight"], "bias": bias}
        stored |= _layer(f"{block}.{name}", folded)
    for name, prefix, number in (("out", "attention.output.dense", 1), ("down", "mlp.fc2", 2)):
        gain = parts.get(f"layer_scale{number}.lambda1", 1)
        scaled = {kind: (tensor.T * gain).T for kind, tensor in _under(prefix, parts).items()}
        stored |= _layer(f"{block}.{name}", scaled)
    return stored


def _places(tensors: Weights) -> NDArray:
    """Return the class token, and the position of each patch in a picture of Mien's size."""
    places = tensors["embeddings.position_embeddings"][0]
    side = round((len(places) - 1) ** 0.5)
    grids = [
        Image.fromarray(grid.copy()).transform(
            (dino.GRID,) * 2, Image.Transform.EXTENT, (0, 0, side, side), Image.Resampling.BICUBIC
        )
        for grid in places[1:].T.reshape(-1, side, side)
    ]
    first = places[0] + tensors["embeddings.cls_token"][0, 0]
    return np.vstack([first, np.reshape(np.array(grids), (len(grids), -1)).T])
