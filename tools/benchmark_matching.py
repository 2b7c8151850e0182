"""Recognises ARKit shapes with their names scrambled: `python -m tools.benchmark_matching`."""

import random
import warnings

import bpy
import numpy as np
from bpy.types import Object

from addon import api
from addon.blender.common import meshes, shutdown
from addon.model.units import ARKIT
from addon.resources import ROOT

_HEADS = ROOT.parent / "shared" / "heads"
_NAMES = {name for shape in ARKIT.values() for name in shape.channels}


def vroid() -> Object:
    api.open_head(_HEADS / "vroid" / "vroid.glb")
    face = bpy.data.objects["Face"]
    for name, key in [*meshes.key_blocks(face).items()][1:]:
        if name not in _NAMES or np.abs(meshes.key_offsets(key)).max() < 1e-4:  # Many are empty.
            face.shape_key_remove(key)
    return face


def ict() -> Object:
    """Open ICT's head with ARKit's shapes as keys, adding up those that it has in two halves."""
    api.open_head(_HEADS / "ict_facekit" / "generic_neutral_mesh.obj")
    face, stored = bpy.data.objects[0], np.load(_HEADS / "ict_facekit" / "ict_facekit.npz")
    shapes: dict[str, np.ndarray] = {}
    for name, offsets in zip(stored["expression_names"], stored["expression_deltas"], strict=True):
        spellings = name.replace("_L", "Left").replace("_R", "Right"), name[:-2]
        for spelling in _NAMES.intersection(spellings):
            shapes[spelling] = shapes.get(spelling, 0) + offsets.astype(np.float32)
    face.shape_key_add(name="Basis")
    for name, offsets in shapes.items():
        points = meshes.rest_points(face) + offsets
        face.shape_key_add(name=name, from_mix=False).points.foreach_set("co", points.ravel())
    return face


def score(face: Object) -> str:
    keys, truth = [*meshes.key_blocks(face).values()][1:], {}
    random.Random(0).shuffle(keys)
    for number, key in enumerate(keys):
        truth[f"Key {number}"] = key.name
        key.name, key.value = f"Key {number}", 0.0
    found = api.match_keys(face)
    misses = [
        f"{true} as {found.get(name)} ({found.confidence.get(name, 0):.2f})"
        for name, true in sorted(truth.items(), key=lambda row: row[1])
        if found.get(name) != true
    ]
    return f"{len(truth) - len(misses)} of {len(truth)}; " + ", ".join(misses)


if __name__ == "__main__":
    warnings.simplefilter("ignore", api.MienWarning)
    for head in (ict, vroid):
        print(f"{head.__name__}: {score(head())}", flush=True)
    shutdown.leave(0)
