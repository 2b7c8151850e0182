"""How many basic emotions a classifier names on textured heads.

npm install --no-save @vladmandic/face-api @tensorflow/tfjs @tensorflow/tfjs-backend-wasm pngjs
python -m tools.benchmark_emotions
"""

import argparse
import json
import subprocess
import warnings
from pathlib import Path
from typing import Any

import bpy
from bpy.types import Object

from addon import api
from addon.blender.common import shutdown
from addon.blender.io import open_save
from addon.resources import ROOT

from .finder.heads import open_head

_HEADS = ("built-in", "valid_black_f1", "lee_perry_smith")
LABELS = {
    "joy": "happy",
    "sadness": "sad",
    "anger": "angry",
    "fear": "fearful",
    "disgust": "disgusted",
    "surprise": "surprised",
}


def classify(pictures: list[Path]) -> list[dict[str, float]]:
    command = ["node", *map(str, [ROOT / "tools" / "classify_emotions.cjs", *pictures])]
    printed = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    return [json.loads(line) for line in printed.splitlines()]


def rigged(head: str) -> Object:
    if head == "built-in":
        open_save.new_scene()
        return api.add_head(["facs"])
    open_head(head)
    face = api.rig(sets=["facs"], overwrite=True)
    if head == "lee_perry_smith":
        _paint(face, ROOT.parent / "shared" / "heads" / head / "Map-COL.jpg")
    return face


def _paint(face: Any, picture: Path) -> None:
    """Give a scan its texture, which is a file of its own and is upside down to Blender."""
    tree = face.active_material.node_tree
    (texture := tree.nodes.new("ShaderNodeTexImage")).image = bpy.data.images.load(str(picture))
    tree.links.new(texture.outputs[0], tree.nodes["Principled BSDF"].inputs[0])
    for corner in face.data.uv_layers[0].data:
        corner.uv.y = 1 - corner.uv.y


def named_rightly(head: str, folder: Path) -> int:
    face, right = rigged(head), 0
    pictures = [folder / f"{head}_{emotion}_1.png" for emotion in LABELS]
    for emotion, picture in zip(LABELS, pictures, strict=True):
        picture.unlink(missing_ok=True)
        api.pose(api.expression(emotion), face)
        api.render_frames(folder / f"{head}_{emotion}_#.png", face, frames=[1], size=360)
    for emotion, odds in zip(LABELS, classify(pictures), strict=True):
        right += (best := max(odds, key=lambda label: odds[label])) == LABELS[emotion]
        print(f"  {head} {emotion}: {best} {odds[best]:.0%}", flush=True)
    return right


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=_HEADS)
    parser.add_argument("-o", "--output", type=Path, default=ROOT / "dist" / "emotions")
    chosen = parser.parse_args()
    chosen.output.mkdir(parents=True, exist_ok=True)
    warnings.simplefilter("ignore", api.MienWarning)
    total = sum(named_rightly(head, chosen.output) for head in chosen.names)
    print(f"{total} of {len(LABELS) * len(chosen.names)}", flush=True)
    shutdown.leave(0)
