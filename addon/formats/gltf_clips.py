"""Adds named clips to a glTF file, each with its morph weights and nodes together, and few keys."""

import json
import struct
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy as np

from ..face.clip import Tracks
from ..face.thinning import corners
from ..maths import Floats, lengths
from ..rotations import as_continuous_quaternions, from_quaternion

_FLOAT = 5126
_KINDS = {1: "SCALAR", 3: "VEC3", 4: "VEC4"}
_WEIGHT_TOLERANCE, _TOLERANCES = 0.003, {"translation": 2e-5, "rotation": 2e-4, "scale": 2e-4}
_Y_UP = np.array([[1, 0, 0, 0], [0, 0, 1, 0], [0, -1, 0, 0], [0, 0, 0, 1.0]])


@dataclass(frozen=True)
class Motion:
    """One clip. Matrices are 4 x 4 at each time, and take a thing from its rest to its pose."""

    name: str
    times: Floats
    weights: dict[str, Tracks]  # by object, and then by key
    bones: dict[str, Floats]  # in the bone's own axes, which the exporter keeps
    objects: dict[str, Floats]  # in Blender's axes


class Document:
    def __init__(self, path: Path) -> None:
        self._path, stored = path, path.read_bytes()
        self._is_binary = stored[:4] == b"glTF"
        if self._is_binary:
            (size,) = struct.unpack_from("<I", stored, 12)
            self._json, self._buffer = (
                json.loads(stored[20 : 20 + size]),
                bytearray(stored[28 + size :]),
            )
        else:
            self._json = json.loads(stored)
            self._buffer = bytearray(self._buffer_file().read_bytes())

    @property
    def targets(self) -> set[str]:
        return {name for mesh in self._json.get("meshes", ()) for name in _target_names(mesh)}

    def add(self, motions: Sequence[Motion]) -> None:
        """Every clip has every channel that any has, so none inherits the last one's pose."""
        moved = {name for motion in motions for name in (*motion.bones, *motion.objects)}
        for motion in motions:
            channels = []
            samplers: list[dict[str, int]] = []
            for node, path, values, tolerance in self._channels(motion, moved):
                kept = corners(values, tolerance)
                channels.append({"sampler": len(samplers), "target": {"node": node, "path": path}})
                width = 1 if path == "weights" else values.shape[1]
                samplers.append(
                    {
                        "input": self._accessor(motion.times[kept], 1),
                        "output": self._accessor(values[kept], width),
                    }
                )
            if channels:
                clip = {"name": motion.name, "channels": channels, "samplers": samplers}
                self._json.setdefault("animations", []).append(clip)

    def save(self) -> None:
        self._json["buffers"][0]["byteLength"] = len(self._buffer)
        text = json.dumps(self._json, separators=(",", ":")).encode()
        if not self._is_binary:
            self._buffer_file().write_bytes(self._buffer)
            self._path.write_bytes(text)
            return
        text += b" " * (-len(text) % 4)
        chunks = struct.pack("<I4s", len(text), b"JSON") + text
        chunks += struct.pack("<I4s", len(self._buffer), b"BIN") + self._buffer
        self._path.write_bytes(struct.pack("<4sII", b"glTF", 2, 12 + len(chunks)) + chunks)

    def _buffer_file(self) -> Path:
        return self._path.with_name(unquote(self._json["buffers"][0]["uri"]))

    def _channels(
        self, motion: Motion, moved: set[str]
    ) -> Iterator[tuple[int, str, Floats, float]]:
        joints = {joint for skin in self._json.get("skins", ()) for joint in skin["joints"]}
        still = np.broadcast_to(np.eye(4), (len(motion.times), 4, 4))
        for index, node in enumerate(self._json["nodes"]):
            name = node.get("name", "")
            if "mesh" in node and (keys := _target_names(self._json["meshes"][node["mesh"]])):
                own = motion.weights.get(name, {})
                yield (
                    index,
                    "weights",
                    np.column_stack([own.get(key, 0 * motion.times) for key in keys]),
                    _WEIGHT_TOLERANCE,
                )
            if name in moved and "skin" not in node:
                change = (
                    motion.bones.get(name, still)
                    if index in joints
                    else _Y_UP @ motion.objects.get(name, still) @ _Y_UP.T
                )
                for path, values in _parts(_matrix(node) @ change).items():
                    yield index, path, values, _TOLERANCES[path]

    def _accessor(self, values: Floats, width: int) -> int:
        flat, views = values.astype("<f4").ravel(), self._json["bufferViews"]
        self._buffer += bytes(-len(self._buffer) % 4)
        views.append({"buffer": 0, "byteOffset": len(self._buffer), "byteLength": flat.nbytes})
        self._buffer += flat.tobytes()
        accessor = {
            "bufferView": len(views) - 1,
            "componentType": _FLOAT,
            "count": len(flat) // width,
            "type": _KINDS[width],
        }
        if values.ndim == 1:  # times, which must state their range
            accessor |= {"min": [float(flat[0])], "max": [float(flat[-1])]}
        self._json["accessors"].append(accessor)
        return len(self._json["accessors"]) - 1


def _target_names(mesh: dict[str, Any]) -> list[str]:
    return mesh.get("extras", {}).get("targetNames", [])


def _matrix(node: dict[str, Any]) -> Floats:
    matrix = np.eye(4)
    matrix[:3, :3] = from_quaternion(np.roll(node.get("rotation", (0, 0, 0, 1)), 1)) * node.get(
        "scale", (1, 1, 1)
    )
    matrix[:3, 3] = node.get("translation", (0, 0, 0))
    return matrix


def _parts(matrices: Floats) -> dict[str, Floats]:
    linear = matrices[:, :3, :3]
    scale = lengths(linear.swapaxes(1, 2)) * np.where(np.linalg.det(linear) < 0, -1, 1)[:, None]
    turns = as_continuous_quaternions(linear / np.where(scale == 0, 1, scale)[:, None])
    return {
        "translation": matrices[:, :3, 3],
        "rotation": np.roll(turns, -1, axis=1),
        "scale": scale,
    }
