"""Rigs the shared heads, and renders their shapes: `python -m tools.benchmark_heads`."""

import argparse
import tempfile
import time
import warnings
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from bpy.types import Object
from mathutils import Matrix
from PIL import Image, ImageDraw

from addon import api
from addon.blender.character.character import Character
from addon.blender.common import compat, shutdown
from addon.blender.common.access import current_scene
from addon.maths import Floats, lengths, transformed
from addon.resources import PRESETS, ROOT, table
from addon.rotations import about_axis

from .finder.heads import FROZEN, THAWED, WORKING, open_head

_EMOTIONS = table(PRESETS / "expressions.json")["expressions"]
POSES: dict[str, dict[str, float]] = {
    "rest": {},
    "blink": {"AU45": 1.0},
    "aa": {"viseme_aa": 1.0},
    "joy": _EMOTIONS["joy"],
    "gaze": {"gaze_yaw": 25.0},
    "O": {"viseme_O": 1.0},
    "p": {"viseme_PP": 1.0},
    "anger": _EMOTIONS["anger"],
    "half blink": {"AU45": 0.5},
    "turned, aa and blink": {"viseme_aa": 1.0, "AU45": 1.0},
}
# These heads' licences allow the README to show them.
_GALLERY = ("valid_black_f1", "godette", "crimsom", "bunny", "kaykit_rogue", "kenney_zombie")
_CENTRE, _WIDTH, _COLUMNS = np.array([0.0, 0.0, -35.0]), 170.0, 5


def sheet(face: Object, size: int) -> Image.Image:
    """Render the poses in Cycles, in two rows."""
    camera, tiles = _studio(size), []
    with tempfile.TemporaryDirectory() as folder:
        current_scene().render.filepath = path = str(Path(folder) / "pose.png")
        for label, pose in POSES.items():
            api.pose(pose, face)
            to_world = Character.require(current_scene(), face).to_world
            _aim(camera, to_world, 35.0 * label.startswith("turned"))
            bpy.ops.render.render(write_still=True)
            ImageDraw.Draw(tile := Image.open(path).convert("RGB")).text((3, 2), label)
            tiles.append(np.array(tile))
    return Image.fromarray(np.vstack([np.hstack(tiles[:_COLUMNS]), np.hstack(tiles[_COLUMNS:])]))


def _studio(size: int) -> Object:
    """Light the scene by a soft sun that goes with a new camera, and return that."""
    scene: Any = current_scene()
    bpy.data.batch_remove([obj for obj in scene.objects if obj.type == "LIGHT"])
    light: Any = bpy.data.lights.new("Sun", "SUN")
    light.energy, light.angle = 2.2, 0.6
    sun, camera = (bpy.data.objects.new("", own) for own in (light, bpy.data.cameras.new("")))
    for obj in (sun, camera):
        scene.collection.objects.link(obj)
    sun.parent, sun.rotation_euler, scene.camera = camera, (-0.45, 0.35, 0), camera
    scene.world = bpy.data.worlds.new("")
    tree: Any = compat.node_tree(scene.world)
    tree.nodes["Background"].inputs[0].default_value = (0.35, 0.35, 0.37, 1)
    scene.render.engine, scene.cycles.samples, scene.cycles.max_bounces = "CYCLES", 8, 1
    scene.render.resolution_x = scene.render.resolution_y = size
    scene.render.resolution_percentage, scene.render.use_persistent_data = 100, True
    scene.view_settings.view_transform, scene.render.image_settings.file_format = "Standard", "PNG"
    return camera


def _aim(camera: Any, to_world: Floats, degrees: float) -> None:
    mm, matrix = float(lengths(to_world[:3, 0])), np.eye(4)
    right, back, up = (to_world[:3, :3] / mm @ about_axis(2, np.radians([degrees]))[0]).T
    matrix[:3] = np.column_stack(
        [right, up, -back, transformed(to_world, _CENTRE) - 300 * mm * back]
    )
    camera.matrix_world, camera.data.type = Matrix(matrix.tolist()), "ORTHO"
    camera.data.ortho_scale = _WIDTH * mm
    camera.data.clip_start, camera.data.clip_end = 10 * mm, 2000 * mm


def measure(name: str, options: argparse.Namespace) -> tuple[float, str]:
    """Return how many seconds of CPU rigging took, and what came of it."""
    open_head(name)
    began = time.process_time()
    try:
        face = api.rig(overwrite=True, keep_mesh=options.keep_mesh)
    except api.MienError as error:
        return time.process_time() - began, f"refused: {error}"
    took = time.process_time() - began
    failed = [own.check for own in api.check_rig(face) if own.passed is False]
    sheet(face, options.size).save(options.output / f"{name}.png")
    return took, f"fails {', '.join(failed)}" if failed else "passes every check"


def _gallery(folder: Path, path: Path) -> None:
    """Put the first four pictures of some heads' sheets side by side, in two columns."""
    sheets = [np.array(Image.open(folder / f"{name}.png")) for name in _GALLERY]
    rows = [picture[: len(picture) // 2, : 2 * len(picture)] for picture in sheets]
    Image.fromarray(np.hstack([np.vstack(rows[::2]), np.vstack(rows[1::2])])).save(path, quality=85)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="default: the working and thawed heads")
    parser.add_argument("--frozen", action="store_true", help="take the frozen heads instead")
    parser.add_argument("-o", "--output", type=Path, default=ROOT / "dist" / "heads", metavar="DIR")
    parser.add_argument("--size", type=int, default=260, help="of each picture, in pixels")
    parser.add_argument("--keep-mesh", action="store_true")
    parser.add_argument("--gallery", type=Path, metavar="FILE", help="write the README's picture")
    chosen, first = parser.parse_args(), 0.0
    chosen.output.mkdir(parents=True, exist_ok=True)
    warnings.simplefilter("ignore", api.MienWarning)
    for head in FROZEN if chosen.frozen else chosen.names or WORKING + THAWED:
        seconds, result = measure(head, chosen)
        first = first or seconds
        print(
            f"| {head} | {seconds:.1f} s, {seconds / first:.1f} times the first | {result} |",
            flush=True,
        )
    if chosen.gallery:
        _gallery(chosen.output, chosen.gallery)
    shutdown.leave(0)
