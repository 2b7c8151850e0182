"""Run by a second Blender, on a copy of the scene: renders the frames that a JSON file lists."""

import json
import sys
from pathlib import Path

import bpy

if __name__ == "__main__":
    scene = bpy.context.scene
    for frame, path in json.loads(Path(sys.argv[-1]).read_text()):
        scene.frame_set(frame)
        bpy.ops.render.render()
        result = next(image for image in bpy.data.images if image.type == "RENDER_RESULT")
        result.save_render(path, scene=scene)
