"""Ways of making a glTF file smaller."""

from collections.abc import Mapping

import numpy as np

from ..maths import lengths
from .gltf_document import Document, Json

_SMALL_NORMAL_CHANGE = 0.17  # This is in radians.
_SMALL_TRAVEL, _SMALL_STEP = 0.03, 0.04  # These are in millimetres.
_LOOKS = ("materials", "textures", "images", "samplers", "extensionsUsed", "extensionsRequired")


def _targets(mesh: Json) -> list[Json]:
    return [target for primitive in mesh["primitives"] for target in primitive.get("targets", ())]


def quantise(document: Document, millimetres: Mapping[str, float], keeps_floats: bool) -> None:
    """Store targets as small integers. Each mesh's name has the length of a millimetre in it.

    With `keeps_floats` the targets' moves stay floats.
    """
    for mesh in document.meshes:
        millimetre, most = millimetres.get(mesh["name"], 0.0), np.iinfo("i2").max
        targets = _targets(mesh)
        moves = [document.read(target["POSITION"]) for target in targets]
        fits = all(np.abs(move).max() < 1 for move in moves) and _SMALL_STEP * millimetre > 1 / most
        for target, offsets in zip(targets, moves, strict=True):
            offsets[lengths(offsets) < _SMALL_TRAVEL * millimetre] = 0
            is_quantised = fits and not keeps_floats
            stored = (offsets * most).round().astype("<i2") if is_quantised else offsets
            target["POSITION"] = document.add_sparse(stored, has_range=True)
            if "NORMAL" in target:
                changes = np.clip(document.read(target["NORMAL"]), -1, 1)
                changes[lengths(changes) < _SMALL_NORMAL_CHANGE] = 0
                target["NORMAL"] = document.add_sparse((changes * 127).round().astype("i1"))
        for primitive in mesh["primitives"]:
            _quantise_vertices(document, primitive["attributes"])
    document.use_extension("KHR_mesh_quantization")


def _quantise_vertices(document: Document, attributes: Json) -> None:
    for name, index in attributes.items():
        rows = document.read(index).astype(float)
        if name == "NORMAL":
            attributes[name] = document.add_quantised(rows, "i1")
        elif name.startswith("TEXCOORD") and 0 <= rows.min() <= rows.max() <= 1:
            attributes[name] = document.add_quantised(rows, "<u2")
        elif name == "WEIGHTS_0" and "WEIGHTS_1" not in attributes:
            # Rounding the running total keeps each vertex's weights adding up to exactly 1.
            kind = "u1" if np.isin(rows, (0, 1)).all() else "<u2"
            most = np.iinfo(kind).max
            totals = (rows.cumsum(axis=1) / rows.sum(axis=1, keepdims=True) * most).round()
            attributes[name] = document.add_quantised(np.diff(totals, prepend=0) / most, kind)


def strip_meshes(document: Document) -> None:
    """Leave a speck of each primitive: engines find a clip's targets by a mesh's shape and name."""
    zeros = document.add(np.zeros((3, 3), "<f4"), has_range=True)
    skinning = {
        "JOINTS_0": document.add(np.zeros((3, 4), "u1")),
        "WEIGHTS_0": document.add(np.tile(np.array([1, 0, 0, 0], "<f4"), (3, 1))),
    }
    for mesh in document.meshes:
        for index, primitive in enumerate(mesh["primitives"]):
            speck: Json = {"attributes": {"POSITION": zeros}}
            speck["attributes"] |= skinning if "JOINTS_0" in primitive["attributes"] else {}
            if "targets" in primitive:
                speck["targets"] = [{"POSITION": zeros} for _ in primitive["targets"]]
            mesh["primitives"][index] = speck
    for kind in _LOOKS:
        document.json.pop(kind, None)
