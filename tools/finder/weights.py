"""Fetches DINOv2-small from its maker, and stores what `addon/vision/dino.py` needs of it."""

import json
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from addon.audio import hub
from addon.jobs import finish
from addon.vision import dino

_REPOSITORY, _REVISION = "facebook/dinov2-small", "ed25f3a31f01632728cabb09d1542f84ab7b0056"
_FILE = hub.File(
    "model.safetensors",
    88_249_960,
    "ae1e99fcefd534ed978cdeb8326f08030c96e28b7a81ffcbc98a857c84d14be1",
)


def build(scratch: Path) -> None:
    finish(hub.download(_REPOSITORY, _REVISION, _FILE, path := scratch / _FILE.name))
    tensors = _read(path.read_bytes())
    stored = {"places": _places(tensors)}

    def store(name: str, matrix: NDArray, bias: NDArray) -> None:
        scale = np.abs(matrix).max(axis=1) / 127 + 1e-30
        stored[name] = np.round(matrix.T / scale).astype(np.int8, order="C")
        stored.update({f"{name}.scale": scale, f"{name}.bias": bias})

    patch = "embeddings.patch_embeddings.projection"
    store("patch", tensors[f"{patch}.weight"].reshape(384, -1), tensors[f"{patch}.bias"])
    for block in range(max(dino.TAPS) + 1):
        start = f"encoder.layer.{block}."
        part = {name.removeprefix(start): tensor for name, tensor in tensors.items()}
        part["qkv.weight"], part["qkv.bias"] = (
            # Attention divides its scores by the root of a head's width.
            np.concatenate(
                [
                    part[f"attention.attention.{name}.{kind}"] / (8 if name == "query" else 1)
                    for name in ("query", "key", "value")
                ]
            )
            for kind in ("weight", "bias")
        )
        # Each norm's gain is folded into the next matrix, and each layer scale into the last.
        for name, layer, norm in (("qkv", "qkv", "norm1"), ("up", "mlp.fc1", "norm2")):
            matrix = part[f"{layer}.weight"]
            bias = part[f"{layer}.bias"] + matrix @ part[f"{norm}.bias"]
            store(f"{block}.{name}", matrix * part[f"{norm}.weight"], bias)
        for name, layer, number in (("out", "attention.output.dense", 1), ("down", "mlp.fc2", 2)):
            gain = part[f"layer_scale{number}.lambda1"]
            matrix, bias = part[f"{layer}.weight"], part[f"{layer}.bias"]
            store(f"{block}.{name}", matrix * gain[:, None], bias * gain)
    np.savez(dino.WEIGHTS, **stored)


def _read(content: bytes) -> dict[str, NDArray]:
    start = 8 + int.from_bytes(content[:8], "little")
    return {
        name: np.frombuffer(content[start + first : start + end], "<f4").reshape(about["shape"])
        for name, about in json.loads(content[8:start]).items()
        if "shape" in about
        for first, end in [about["data_offsets"]]
    }


def _places(tensors: dict[str, NDArray]) -> NDArray:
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
