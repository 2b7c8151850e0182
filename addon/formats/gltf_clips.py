"""Adds named clips to a glTF file, each with its morph weights and nodes together, and few keys."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from ..maths import Floats, lengths
from ..model.motion import Motion
from ..model.thinning import polyline_corners
from ..rotations import as_quaternions, from_quaternion
from .gltf_document import Document, target_names

_WEIGHT_TOLERANCE, _TOLERANCES = 0.003, {"translation": 2e-5, "rotation": 2e-4, "scale": 2e-4}
_Y_UP = np.array([[1, 0, 0, 0], [0, 0, 1, 0], [0, -1, 0, 0], [0, 0, 0, 1.0]])


def add(document: Document, motions: Sequence[Motion]) -> None:
    """Add clips that go together.

    Each gets every channel that any has, so that none inherits the last one's pose.
    """
    moved = {name for motion in motions for name in (*motion.bones, *motion.objects)}
    for motion in motions:
        channels = []
        samplers: list[dict[str, int]] = []
        for node, path, values, tolerance in _channels(document, motion, moved):
            kept = polyline_corners(values, tolerance)
            channels.append({"sampler": len(samplers), "target": {"node": node, "path": path}})
            rows = values[kept].reshape(-1, 1 if path == "weights" else values.shape[1])
            times = document.add(motion.times[kept, None].astype("<f4"), has_range=True)
            samplers.append({"input": times, "output": document.add(rows.astype("<f4"))})
        if channels:
            clip = {"name": motion.name, "channels": channels, "samplers": samplers}
            document.json.setdefault("animations", []).append(clip)


def pose_joints(document: Document, bases: Mapping[str, Floats]) -> None:
    """Give joints the pose that they keep when no clip moves them. Clips must be added first."""
    for index in _joints(document):
        if (node := document.json["nodes"][index]).get("name") in bases:
            posed = _parts((_matrix(node) @ bases[node["name"]])[None])
            node |= {path: values[0].tolist() for path, values in posed.items()}


def _joints(document: Document) -> set[int]:
    return {joint for skin in document.json.get("skins", ()) for joint in skin["joints"]}


def _channels(
    document: Document, motion: Motion, moved: set[str]
) -> Iterator[tuple[int, str, Floats, float]]:
    joints, still = _joints(document), np.broadcast_to(np.eye(4), (len(motion.times), 4, 4))
    for index, node in enumerate(document.json["nodes"]):
        name = node.get("name", "")
        keys = target_names(document.meshes[node["mesh"]]) if "mesh" in node else []
        if keys and (own := motion.weights.get(name)):
            weights = np.column_stack([own.get(key, 0 * motion.times) for key in keys])
            yield index, "weights", weights, _WEIGHT_TOLERANCE
        if name in moved and "skin" not in node:
            change = (
                motion.bones.get(name, still)
                if index in joints
                else _Y_UP @ motion.objects.get(name, still) @ _Y_UP.T
            )
            for path, values in _parts(_matrix(node) @ change).items():
                yield index, path, values, _TOLERANCES[path]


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
    turns = as_quaternions(linear / np.where(scale == 0, 1, scale)[:, None])
    return {
        "translation": matrices[:, :3, 3],
        "rotation": np.roll(turns, -1, axis=1),
        "scale": scale,
    }
