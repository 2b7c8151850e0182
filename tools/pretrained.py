"""Fetches DINOv2-small and Whisper-tiny from their makers, and stores what Mien runs of them."""

import json
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from addon.audio import hub
from addon.audio.speech import decoder, encoder
from addon.jobs import finish
from addon.model.sound import RATE
from addon.networks import HEAD_WIDTH, Weights
from addon.vision import dino

# Each has its repository and its commit.
_DINO = "facebook/dinov2-small", "ed25f3a31f01632728cabb09d1542f84ab7b0056"
_WHISPER = "openai/whisper-tiny", "169d4a4341b33bc18d8881c4b69c2e104e1cc0af"
_DINO_WEIGHTS, _WHISPER_WEIGHTS, _VOCABULARY, _GENERATION = map(
    hub.File,
    ("model.safetensors", "model.safetensors", "vocab.json", "generation_config.json"),
    (88_249_960, 151_061_672, 835_550, 3747),
    (
        "ae1e99fcefd534ed978cdeb8326f08030c96e28b7a81ffcbc98a857c84d14be1",
        "7ebd0e69e78190ffe1438491fa05cc1f5c1aa3a4c4db3bc1723adbb551ea2395",
        "8f680bba319e01a653d2e8a5dbc17a9157179e0576e6ce74ce0c06356c6e24f9",
        "a5d5325911f16e74001a72fa13d6e208eee51548f994646de1f4b4cc8b35b512",
    ),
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
_QUERY_GAIN = HEAD_WIDTH**-0.5  # Attention divides its scores by the root of a head's width.
# A matrix is rounded to so many steps each way. With more, the decoder would not fit in the zips.
_STEPS, _DECODER_STEPS = 127, 31


def build(scratch: Path) -> None:
    tensors = _tensors(_fetched(*_DINO, _DINO_WEIGHTS, scratch))
    layers = {"patch": _under("embeddings.patch_embeddings.projection", tensors)}
    for block in range(max(dino.TAPS) + 1):
        layers |= _block(block, _under(f"encoder.layer.{block}", tensors))
    np.savez(dino.WEIGHTS, places=_places(tensors), **_rounded(layers, _STEPS))

    tensors = _under("model", _tensors(_fetched(*_WHISPER, _WHISPER_WEIGHTS, scratch)))
    np.savez(encoder.WEIGHTS, **_encoder(_under("encoder", tensors)))
    np.savez(decoder.WEIGHTS, **_decoder(_under("decoder", tensors), _under("encoder", tensors)))
    tables = (json.loads(_fetched(*_WHISPER, file, scratch)) for file in (_VOCABULARY, _GENERATION))
    decoder.TOKENS.write_text(json.dumps(_tokens(*tables), separators=(",", ":")))


def _encoder(tensors: Weights) -> Weights:
    layers = {"first": _under("conv1", tensors), "second": _under("conv2", tensors)}
    for block in range(max(encoder.TAPS) + 1):
        layers |= _block(block, _renamed(_under(f"layers.{block}", tensors)))
    return _rounded(layers, _STEPS)


def _decoder(tensors: Weights, of_encoder: Weights) -> Weights:
    layers: dict[str, Weights] = {}
    for block in range(decoder.BLOCKS):
        parts = _under(f"layers.{block}", tensors)
        query, *heard, out = (
            _under(f"encoder_attn.{name}_proj", parts) for name in ("q", "k", "v", "out")
        )
        layers |= _block(block, _renamed(parts)) | {
            f"{block}.query": _after(
                _under("encoder_attn_layer_norm", parts), _scaled(query, _QUERY_GAIN)
            ),
            f"{block}.heard": _after(_under("layer_norm", of_encoder), *heard),
            f"{block}.listened": out,
        }
    norm, places = _under("layer_norm", tensors), tensors["embed_positions.weight"]
    # A short sound in the first second gives the silence after it its level.
    click = np.zeros(decoder.SECONDS * RATE - 1, "f")
    click[:RATE] = np.random.default_rng(0).normal(size=RATE)
    layers["silence"] = {"weight": encoder.features(click)[:, -places.shape[1] :].T}
    plain = {"gain": norm["weight"], "shift": norm["bias"], "places": places.astype(np.float16)}
    words, sizes = _rounded({"words": _under("embed_tokens", tensors)}, _DECODER_STEPS).values()
    return _rounded(layers, _DECODER_STEPS) | plain | {"words": words.T.copy(), "sizes": sizes}


def _tokens(vocabulary: dict[str, int], generation: dict[str, Any]) -> dict[str, Any]:
    # The vocabulary spells a byte that cannot be printed as a letter from 256 on.
    printable = [*range(33, 127), *range(161, 173), *range(174, 256)]
    letters = dict(enumerate(sorted(set(range(256)) - set(printable)), 256))
    end, no_times = generation["eos_token_id"], generation["no_timestamps_token_id"]
    spellings = sorted(vocabulary, key=vocabulary.__getitem__)[:end]
    return {
        "pieces": [spelling.translate(letters) for spelling in spellings],
        "languages": {name[2:-2]: token for name, token in generation["lang_to_id"].items()},
        "suppressed": [token for token in generation["suppress_tokens"] if token < end],
        "start": generation["decoder_start_token_id"],
        "task": [generation["task_to_id"]["transcribe"], no_times],
        "no_speech": no_times - 1,
    }


def _fetched(repository: str, revision: str, file: hub.File, scratch: Path) -> bytes:
    finish(hub.download(repository, revision, file, path := scratch / file.hash))
    return path.read_bytes()


def _tensors(content: bytes) -> Weights:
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


def _renamed(parts: Weights) -> Weights:
    return {
        f"{ours}.{kind}": tensor
        for theirs, ours in _RENAMED.items()
        for kind, tensor in _under(theirs, parts).items()
    }


def _scaled(layer: Weights, gain: NDArray | float) -> Weights:
    return {kind: (tensor.T * gain).T for kind, tensor in layer.items()}


def _after(norm: Weights, *layers: Weights) -> Weights:
    """Join layers side by side, with the gain and the bias of the norm before them folded in."""
    matrix = np.vstack([layer["weight"] for layer in layers])
    bias = np.hstack([layer.get("bias", 0 * layer["weight"][:, 0]) for layer in layers])
    return {"weight": matrix * norm["weight"], "bias": bias + matrix @ norm["bias"]}


def _block(block: int, parts: Weights) -> dict[str, Weights]:
    query, key, value = (
        _under(f"attention.attention.{name}", parts) for name in ("query", "key", "value")
    )
    first, second = (parts.get(f"layer_scale{number}.lambda1", 1.0) for number in (1, 2))
    return {
        f"{block}.qkv": _after(_under("norm1", parts), _scaled(query, _QUERY_GAIN), key, value),
        f"{block}.out": _scaled(_under("attention.output.dense", parts), first),
        f"{block}.up": _after(_under("norm2", parts), _under("mlp.fc1", parts)),
        f"{block}.down": _scaled(_under("mlp.fc2", parts), second),
    }


def _rounded(layers: dict[str, Weights], steps: int) -> Weights:
    stored: Weights = {}
    for name, layer in layers.items():
        matrix = layer["weight"].reshape(len(layer["weight"]), -1)
        scale = np.abs(matrix).max(axis=1) / steps + 1e-30
        stored |= {
            name: np.round(matrix.T / scale).astype(np.int8, order="C"),
            f"{name}.scale": scale,
        }
        stored |= {f"{name}.bias": layer["bias"]} if "bias" in layer else {}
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
