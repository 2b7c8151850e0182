"""Rigs every shared head in one click, and draws its shapes: `python -m tools.benchmark_heads`."""

import argparse
import time
import warnings
from pathlib import Path

import numpy as np
from bpy.types import Object
from PIL import Image, ImageDraw

from addon import api
from addon.blender.character.character import Character
from addon.blender.common import materials, meshes, shutdown
from addon.blender.common.access import current_scene
from addon.maths import Floats, transformed
from addon.model.clip import Clip
from addon.resources import ROOT
from addon.rigging.geometry import views
from addon.rigging.geometry.surface import Surface
from addon.rotations import about_axis

from .finder.heads import HEADS, open_head

_BLINK, _JAW = {"AU45_L": 1.0, "AU45_R": 1.0}, {"viseme_aa": 1.0}


def _both(**units: float) -> dict[str, float]:
    return {f"{unit}_{side}": value for unit, value in units.items() for side in "LR"}


POSES = {
    "rest": {},
    "blink": _BLINK,
    "aa": _JAW,
    "joy": _both(AU06=0.8, AU12=1.0) | {"AU25": 0.6},
    "half blink": _both(AU45=0.5),
    "gaze": {"eyeLookOutLeft": 1.0, "eyeLookInRight": 1.0},
    "O": {"viseme_O": 1.0},
    "p": {"viseme_PP": 1.0},
    "anger": _both(AU04=1.0, AU05=0.6, AU07=0.7) | {"AU23": 0.7},
    "turned": _JAW | _BLINK,
}
# These heads' licences allow the README to show them.
_GALLERY = ("valid_black_f1", "godette", "crimsom", "bunny", "kaykit_rogue", "suzanne")
_CENTRE, _WIDTH = np.array([0.0, 0.0, -35.0]), 160.0


def sheet(face: Object, size: int, with_points: bool = False) -> Image.Image:
    """Draw the poses side by side. Rays are cast in Python, which needs no GL."""
    character = Character.require(current_scene(), face)
    objects = [obj for obj in character.meshes if meshes.is_surface(obj) and obj.visible_get()]
    geometry, looks = meshes.geometry(objects), materials.appearance(objects)
    rest = transformed(character.to_face, geometry.points)
    is_near = (
        (np.abs(rest - _CENTRE)[:, ::2] < 0.8 * _WIDTH).all(axis=1)[geometry.triangles].any(axis=1)
    )
    tiles = []
    for label, pose in POSES.items():
        weights = character.binding.weights(Clip.of_pose(pose))
        moves = np.vstack([_offsets(obj, weights) for obj in objects])
        posed = Surface(rest + moves @ character.to_face[:3, :3].T, geometry.triangles[is_near])
        axes = about_axis(2, np.radians([-35.0 * (label == "turned")]))[0]
        camera = views.camera_at(_CENTRE, axes, _WIDTH)
        view = views.view(posed, looks.subset(is_near), camera, size)
        colours = view.colours
        if not np.median(colours[view.triangles >= 0]):  # A black material would hide the shape.
            colours = np.where(colours.any(axis=-1, keepdims=True), colours, 0.6)
        tiles.append((255 * np.clip(colours * view.light[..., None], 0, 1)).astype(np.uint8))
        ImageDraw.Draw(tile := Image.fromarray(tiles[-1])).text((3, 2), label)
        tiles[-1] = np.array(tile)
    picture = Image.fromarray(np.hstack(tiles))
    landmarks = character.required_rig_data().landmarks["points"] if with_points else {}
    for place in landmarks.values():
        local = meshes.rest_points(face)[place] if isinstance(place, int) else np.array(place)
        x, _, z = (
            (transformed(character.to_face @ np.array(face.matrix_world), local) - _CENTRE)
            / _WIDTH
            * size
        )
        ImageDraw.Draw(picture).circle((size / 2 + x, size / 2 - z), 1, "lime")
    return picture


def _offsets(obj: Object, weights: dict[str, Floats]) -> Floats:
    moves = np.zeros_like(meshes.rest_points(obj), float)
    for name, key in meshes.key_blocks(obj).items():
        moves += weights[name][0] * meshes.key_offsets(key) if name in weights else 0
    return moves @ np.array(obj.matrix_world)[:3, :3].T


def measure(name: str, options: argparse.Namespace) -> tuple[float, str]:
    """Return how long rigging took, and what came of it."""
    open_head(name)
    began = time.perf_counter()
    try:
        face = api.rig(sets=options.sets.split(","), overwrite=True, keep_mesh=options.keep_mesh)
    except api.MienError as error:
        return time.perf_counter() - began, f"refused: {error}"
    took = time.perf_counter() - began
    sheet(face, options.size, options.points).save(options.output / f"{name}.png")
    failed = [
        f"{finding.check} ({finding.summary[:160]})"
        for finding in api.check_rig(face)
        if finding.passed is False
    ]
    return took, f"fails {'; '.join(failed)}" if failed else "passes every check"


def _gallery(folder: Path, path: Path) -> None:
    """Put the first four pictures of some heads' sheets side by side, in two columns."""
    sheets = [np.array(Image.open(folder / f"{name}.png")) for name in _GALLERY]
    rows = [picture[:, : 4 * len(picture)] for picture in sheets]
    Image.fromarray(np.hstack([np.vstack(rows[::2]), np.vstack(rows[1::2])])).save(path, quality=85)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=list(HEADS), help="default: all")
    parser.add_argument("-o", "--output", type=Path, default=ROOT / "dist" / "heads", metavar="DIR")
    parser.add_argument("--sets", default="facs,fap,visemes,arkit")
    parser.add_argument("--size", type=int, default=200, help="of each picture, in pixels")
    parser.add_argument("--keep-mesh", action="store_true")
    parser.add_argument("--points", action="store_true", help="mark the landmarks")
    parser.add_argument("--gallery", type=Path, metavar="FILE", help="write the README's picture")
    chosen, first = parser.parse_args(), 0.0
    chosen.output.mkdir(parents=True, exist_ok=True)
    warnings.simplefilter("ignore", api.MienWarning)
    for head in chosen.names:
        seconds, result = measure(head, chosen)
        first = first or seconds
        print(
            f"| {head} | {seconds:.1f} s, {seconds / first:.1f} times the first | {result} |",
            flush=True,
        )
    if chosen.gallery:
        _gallery(chosen.output, chosen.gallery)
    shutdown.leave(0)
