"""Finds the face of each shared head, against its labels: `python -m tools.benchmark_finding`."""

import argparse
import time
import warnings
from collections import Counter
from pathlib import Path
from typing import NamedTuple

import bpy
import numpy as np
from mathutils import Matrix

from addon import api
from addon.blender.common import shutdown
from addon.blender.rig.head_finding import HeadSelection, find_head
from addon.maths import Floats, lengths, transformed
from addon.rigging.detection.looks import MIDDLES
from addon.rotations import about_axis
from addon.vision import face_probe

from .finder import heads
from .finder.labels import Subject, camera_of

_MISPLACED = 0.25  # An eye or a mouth is wrong if it is so many face sizes from its label.


class Result(NamedTuple):
    outcome: str
    seconds: float
    miss: float = np.nan


def middles(found: HeadSelection) -> Floats:
    """Return the middles of the right eye, the left eye and the mouth, in the world."""
    if found.tracing and found.tracing.is_unusable:  # It must first be completed.
        to_local = np.linalg.inv(np.array(found.face.matrix_world)) @ found.tracing.from_face
        for name, place in found.tracing.places.items():
            found.landmarks[name] = tuple(transformed(to_local, place))
    return np.array([*map(found.middles.get, MIDDLES)])


def measure(name: str, turn: Floats, by_clicks: bool) -> Result:
    label, subject = heads.HEADS[name], Subject.shared(name)
    heads.open_head(name)
    for obj in bpy.data.objects:
        if obj.parent is None:
            obj.matrix_world = Matrix(turn.tolist()).to_4x4() @ obj.matrix_world
    clicks = None
    if by_clicks and "view" in label:
        places = transformed(np.linalg.inv(camera_of(label)), subject.middles) @ turn.T
        clicks = dict(zip(MIDDLES, places, strict=True))
    began = time.process_time()
    try:
        found = find_head(None, clicks)
    except api.MienError as error:
        outcome = "asked" if getattr(error, "guess", None) else "refused"
        return Result(
            outcome if "view" in label else f"faceless, {outcome}", time.process_time() - began
        )
    took = time.process_time() - began
    if "view" not in label:
        return Result("faceless, found", took)
    seen = transformed(camera_of(label), middles(found) @ turn)
    miss = float(lengths((seen - subject.middles)[:, ::2]).max() / subject.size)
    return Result("found" if miss < _MISPLACED else "misplaced", took, miss)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="heads or sources (default: all)")
    parser.add_argument("--probe", type=Path, help="one that was fitted without these sources")
    parser.add_argument(
        "--lying", action="store_true", help="lay each head on its back or its side"
    )
    parser.add_argument("--clicks", action="store_true", help="click on the labels")
    chosen, random = parser.parse_args(), np.random.default_rng(0)
    warnings.simplefilter("ignore")
    face_probe.PROBE = chosen.probe or face_probe.PROBE
    parts = {"working": heads.WORKING, "thawed": heads.THAWED, "frozen": heads.FROZEN}
    for part, names in parts.items():
        results = []
        for head in names:
            if not chosen.names or {part, head, heads.HEADS[head]["source"]} & {*chosen.names}:
                laid = about_axis(2, random.uniform(0, 7, 1)) @ about_axis(
                    random.integers(2), np.radians([-90])
                )
                results.append(
                    last := measure(head, laid[0] if chosen.lying else np.eye(3), chosen.clicks)
                )
                print(
                    f"| {head} | {last.outcome} | {last.seconds:.1f} s | {last.miss:.2f} |",
                    flush=True,
                )
        for outcome, count in Counter(result.outcome for result in results).items():
            times = [result.seconds for result in results if result.outcome == outcome]
            print(
                f"{part}: {count} {outcome}, in {np.median(times):.1f} s and up to {max(times):.1f}"
            )
    shutdown.leave(0)
