"""One-click rigging's accuracy and cost: `python -m tools.benchmark_rigging`.

It reads the ICT head in `../shared`, and downloads the template's source for more identities.
"""

import json
import re
import subprocess
import sys
import tempfile
import time
import tracemalloc
import warnings
from functools import partial
from pathlib import Path

import bpy
import numpy as np
from bpy.types import Object

from addon import api
from addon.blender.common import meshes
from addon.blender.common.access import current_scene, mesh_of, view_layer
from addon.maths import Floats, lengths, normalised
from addon.model.feature_points import IBUG
from addon.resources import RIGS, ROOT, table
from addon.rigging.anatomy.placement import Geometry
from addon.rigging.detection import NoFaceError, detect
from addon.rigging.detection.clues import Clues
from addon.rigging.geometry.bvh import SurfaceBVH
from addon.rigging.geometry.surface import triangulated
from addon.rigging.shapes.generate import SETS
from addon.rotations import about_axis

from .benchmark import best_time
from .head.source import MakeHuman, download

_ICT = ROOT.parent / "shared" / "heads" / "ict_facekit"
_IDENTITIES = {
    "baby": {"macrodetails/african-male-baby": 1.0},
    "child": {"macrodetails/asian-female-child": 1.0},
    "old": {"macrodetails/caucasian-male-old": 1.0, "head/head-age-incr": 1.0},
    "fat": {"macrodetails/african-female-young": 1.0, "head/head-fat-incr": 1.5},
    "exaggerated": {
        "nose/nose-scale-depth-incr": 1.5, "nose/nose-scale-vert-incr": 1.2,
        "chin/chin-height-incr": 1.5, "mouth/mouth-scale-horiz-incr": 1.5,
        "eyes/l-eye-scale-incr": 1.5, "eyes/r-eye-scale-incr": 1.5,
    },
}  # fmt: skip


def open_ict() -> Object:
    api.open_head(_ICT / "generic_neutral_mesh.obj")
    return current_scene().objects[0]


def landmark_error(points: Floats, triangles: np.ndarray, truth: list[int]) -> float:
    """Return the error on the eyes and lips, as a part of the distance between the eyes."""
    geometry = Geometry(points, triangles, np.zeros(len(points), int))
    found = detect(Clues(geometry, geometry.owners == 0)).vertices
    true = points[truth]
    errors = lengths(points[[found[name] for name in IBUG]] - true)[36:]
    return float(
        errors.mean() / np.linalg.norm(true[36:42].mean(axis=0) - true[42:48].mean(axis=0))
    )


def ict_landmarks() -> None:
    triangles = meshes.geometry([open_ict()]).triangles
    stored, random = np.load(_ICT / "ict_facekit.npz"), np.random.default_rng(0)
    heads = [stored["neutral"].astype(float) + change for change in (0, *stored["identity_deltas"])]
    truth = json.loads((_ICT / "landmarks68.json").read_text())
    for label in ("as they are", "turned and rescaled"):
        errors = [landmark_error(points, triangles, truth) for points in heads]
        summary = f"mean {np.mean(errors):.2%}, worst {max(errors):.2%}"
        print(f"landmarks on 11 ICT heads, {label}: {summary}")
        turns = [about_axis(axis, random.uniform(-np.pi, np.pi, len(heads))) for axis in range(3)]
        turned = zip(heads, turns[0] @ turns[1] @ turns[2], strict=True)
        heads = [points @ turn * 10 ** random.uniform(-2, 2) for points, turn in turned]


def template_landmarks() -> None:
    """Measure whole unsubdivided bodies, where the right answer is known."""
    recipe, twins = table(RIGS / "head.json"), table(RIGS / "feature_points.json")["right_of"]
    with tempfile.TemporaryDirectory() as scratch:
        wheel = download(**recipe["source"], folder=Path(scratch))
        for label, identity in _IDENTITIES.items():
            human = MakeHuman(wheel, identity)
            landmarks = dict(recipe["landmarks"])
            for left in twins.keys() & landmarks.keys():
                landmarks[twins[left]] = int(
                    lengths(human.base - human.base[landmarks[left]] * [-1, 1, 1]).argmin()
                )
            quads = np.vstack(
                [human.quads(part) for part in ("body", "helper-l-eye", "helper-r-eye")]
            )
            try:
                error = landmark_error(
                    human.points, triangulated(quads), [landmarks[name] for name in IBUG]
                )
                print(f"landmarks on a whole body, {label}: {error:.2%}")
            except NoFaceError as failure:
                print(f"landmarks on a whole body, {label}: {failure}")


def agreement() -> None:
    """Print the cosine between our shapes and ICT's own, on a grid over the front of the face."""
    face, stored = open_ict(), np.load(_ICT / "ict_facekit.npz")
    api.rig(face, sets=["arkit"])
    geometry, keys = meshes.geometry([face]), meshes.key_blocks(face)
    is_face = (stored["vertex_part"] == 0)[geometry.triangles].all(axis=1)
    bvh = SurfaceBVH(geometry.points, geometry.triangles[is_face])
    outline = geometry.points[stored["landmarks68"]]
    low, high = outline.min(axis=0), outline.max(axis=0) + [0, 0, 0.25 * np.ptp(outline[:, 2])]
    hits = bvh.from_the_front(*np.linspace(low, high, 80).T[::2]).reshape(-1, 3)
    grid = bvh.anchors(hits[~np.isnan(hits[:, 0])])

    theirs = dict(
        zip(stored["expression_names"], stored["expression_deltas"].astype(float), strict=True)
    )
    cosines = {}
    for name in SETS["arkit"]:
        spelled = (name, re.sub("(L)eft$|(R)ight$", r"_\1\2", name), f"{name}_L", f"{name}_R")
        parts = [theirs[one] for one in dict.fromkeys(spelled) if one in theirs]
        if parts and not name.startswith(("eyeLook", "mouthClose")):
            pair = (
                grid.sample(one).ravel()
                for one in (np.sum(parts, axis=0), meshes.key_offsets(keys[name]))
            )
            cosines[name] = float(np.dot(*map(normalised, pair)))
    _print_agreement("ICT", cosines)


def anime_agreement() -> None:
    """Do the same for a VRoid head, whose ARKit keys an artist has made. Some are left empty."""
    api.open_head(_ICT.parent / "vroid" / "vroid.glb")
    face = bpy.data.objects["Face"]
    keys = meshes.key_blocks(face)
    names = (name for name in SETS["arkit"] if not name.startswith(("eyeLook", "mouthClose")))
    theirs = {name: meshes.key_offsets(keys[name]) for name in names if name in keys}
    meshes.clear_keys(face)
    api.rig(face, sets=["arkit"])
    geometry, keys = meshes.geometry([face]), meshes.key_blocks(face)
    bvh = SurfaceBVH(geometry.points, geometry.triangles)
    corners = geometry.points.min(axis=0), geometry.points.max(axis=0)
    hits = bvh.from_the_front(*np.linspace(*corners, 80).T[::2]).reshape(-1, 3)
    grid = bvh.anchors(hits[~np.isnan(hits[:, 0])])
    cosines = {
        name: float(
            np.dot(
                *(
                    normalised(grid.sample(one).ravel())
                    for one in (reference, meshes.key_offsets(keys[name]))
                )
            )
        )
        for name, reference in theirs.items()
        if grid.sample(reference).any() and name in keys
    }
    _print_agreement("VRoid", cosines)


def _print_agreement(head: str, cosines: dict[str, float]) -> None:
    least = min(cosines, key=lambda name: cosines[name])
    summary = f"mean {np.mean([*cosines.values()]):.3f}, least {cosines[least]:.2f} ({least})"
    print(f"{head}'s agreement on {len(cosines)} shapes: {summary}")


_OURS = """
import bpy, sys, time
began = time.perf_counter()
from addon import api
api.open_head(sys.argv[1])
print(len(api.rig().data.shape_keys.key_blocks), time.perf_counter() - began)
"""
_PLAIN = """
import bpy, sys, time
began = time.perf_counter()
bpy.ops.wm.read_homefile(use_empty=True)
bpy.ops.wm.obj_import(filepath=sys.argv[1])
for _ in range(int(sys.argv[2])):
    bpy.context.object.shape_key_add()
bpy.context.view_layer.update()
print(sys.argv[2], time.perf_counter() - began)
"""


def speed() -> None:
    """Time each in a process of its own, so that none of Mien's tables is loaded beforehand."""

    def timed(script: str, count: int) -> tuple[float, float, int]:
        command = [sys.executable, "-c", script, str(_ICT / "generic_neutral_mesh.obj"), str(count)]
        began = time.perf_counter()
        output = subprocess.check_output(command, cwd=ROOT, text=True)
        keys, seconds = re.findall(r"(?m)^(\d+) ([\d.]+)$", output)[-1]
        return time.perf_counter() - began, float(seconds), int(keys)

    ours = min(timed(_OURS, 0) for _ in range(3))
    plain = min(timed(_PLAIN, ours[2]) for _ in range(3))
    for index, label in enumerate(("with", "without")):
        times = (
            f"{ours[index] / plain[index]:.1f} times ({ours[index]:.1f} s, {plain[index]:.2f} s)"
        )
        print(
            f"ICT with {ours[2] - 1} keys against empty ones, {label} Blender's start-up: {times}"
        )


def growth() -> None:
    costs = []
    for cuts in (0, 2):
        seconds = []
        for is_traced in (False, True):  # Tracing memory slows it down.
            face = view_layer().objects.active = open_ict()
            if cuts:
                bpy.ops.object.mode_set(mode="EDIT")
                bpy.ops.mesh.select_all(action="SELECT")
                bpy.ops.mesh.subdivide(number_cuts=cuts)
                bpy.ops.object.mode_set(mode="OBJECT")
            if is_traced:
                tracemalloc.start()
            seconds.append(best_time(partial(api.rig, face, sets=SETS), runs=1))
        costs.append([len(mesh_of(face).vertices), seconds[0], tracemalloc.get_traced_memory()[1]])
        tracemalloc.stop()
    size, seconds_more, memory = np.divide(costs[1], costs[0])
    print(f"vertices x {size:.1f}: time x {seconds_more:.1f}, memory x {memory:.1f}")


if __name__ == "__main__":
    warnings.simplefilter("ignore", api.MienWarning)
    print(f"Blender {bpy.app.version_string}")
    for measure in (speed, agreement, anime_agreement, ict_landmarks, template_landmarks, growth):
        measure()
