"""Rigs sealed copies of modelled heads, against the truth: `python -m tools.benchmark_sealed`.

A copy is one closed surface with a soft picture painted on, as a generator gives.
"""

import argparse
import warnings
from functools import partial
from pathlib import Path

import numpy as np
from bpy.types import Object

from addon import api
from addon.blender.character.character import Character
from addon.blender.common import meshes, shutdown
from addon.blender.common.access import current_scene, required
from addon.maths import Floats, lengths, normalised, transformed
from addon.rigging.geometry.surface import Surface

from .benchmark_heads import sheet
from .finder.heads import open_head
from .finder.labels import Subject, camera_of
from .finder.outfits import with_glasses, with_hat, with_moustache
from .sealing import sealed_copy

_HEADS = ("built_in", "valid_black_f1", "rocketbox", "ubc_male", "mblab_old", "sintel", "vroid")
_TRIANGLES = (500, 4000, 20000)
_SHAPES = ("viseme_aa", "viseme_O", "AU12_L", "AU04_L", "AU01_L")
_POINTS = ("3.1", "3.3", "3.7", "3.11", "3.2", "3.4", "3.8", "3.12", "2.2", "2.4", "2.5")
_OUTFITS: dict[str, tuple] = {
    "bare": (),
    "hat": (with_hat, with_moustache),
    "glasses": (partial(with_glasses, is_dark=False),),
}
_GRID = np.linspace(-50, 50, 40), np.linspace(-100, 40, 56)


class Truth:
    """A modelled head's landmarks and shapes, and the head itself in face space."""

    def __init__(self, name: str) -> None:
        self._bare = Subject.shared(name)
        open_head(name)
        character = Character.require(current_scene(), face := api.rig(overwrite=True))
        self._to_face = character.to_face @ np.linalg.inv(camera_of(self._bare.label))
        self.points, self.shapes = _measured(face, character.to_face)

    def sealed(self, triangles: int, outfit: str) -> Object:
        """Open a scene with a sealed copy of so many triangles."""
        random, subject = np.random.default_rng(triangles), self._bare
        for dress in _OUTFITS[outfit]:
            subject = dress(subject, self._bare, random)
        points = transformed(self._to_face, subject.surface.points)
        return sealed_copy(Surface(points, subject.surface.triangles), subject.looks, triangles)


def _measured(face: Object, to_face: Floats) -> tuple[Floats, Floats]:
    """Return a rig's landmarks, and its shapes on a grid over the front of the face."""
    found, to_own = api.feature_points(face), to_face @ np.array(face.matrix_world)
    surface = Surface(transformed(to_own, meshes.rest_points(face)), meshes.triangles(face))
    hits = surface.bvh.from_the_front(*_GRID).reshape(-1, 3)
    grid, keys = surface.bvh.anchors(np.nan_to_num(hits)), meshes.key_blocks(face)
    shapes = [grid.sample(meshes.key_offsets(keys[name]) @ to_own[:3, :3].T) for name in _SHAPES]
    points = surface.points[[required(found[name].vertex) for name in _POINTS]]
    return points[:, ::2], normalised(
        (np.array(shapes) * ~np.isnan(hits)).reshape(len(_SHAPES), -1)
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=_HEADS)
    parser.add_argument("-o", "--output", type=Path, metavar="DIR", help="render sheets to it")
    parser.add_argument("--outfit", choices=_OUTFITS, default="bare", help="fuse this to it")
    chosen = parser.parse_args()
    warnings.simplefilter("ignore", api.MienWarning)
    for head in chosen.names:
        truth = Truth(head)
        for count in _TRIANGLES:
            try:
                copy = api.rig(truth.sealed(count, chosen.outfit))
            except api.MienError as error:
                print(f"| {head} | {count} | refused: {error} |", flush=True)
                continue
            points, shapes = _measured(copy, np.eye(4))
            miss, cosine = (
                lengths(points - truth.points).mean(),
                (shapes * truth.shapes).sum(1).mean(),
            )
            failed = ", ".join(own.check for own in api.check_rig(copy) if own.passed is False)
            print(f"| {head} | {count} | {miss:.1f} mm | {cosine:.2f} | {failed} |", flush=True)
            if chosen.output:
                sheet(copy, 200).save(chosen.output / f"{head} {count}.png")
    shutdown.leave(0)
