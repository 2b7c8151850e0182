"""A second Blender runs this on a copy of the scene, to render what a JSON file asks for."""

import json
import sys
from pathlib import Path

import bpy


def _render(frames: list[tuple[int, str]] | None) -> None:
    if frames is None or (scene := bpy.context.scene) is None:
        bpy.ops.render.render(animation=True)
        return
    for frame, path in frames:
        scene.frame_set(frame)
        bpy.ops.render.render()
        result = next(image for image in bpy.data.images if image.type == "RENDER_RESULT")
        result.save_render(path, scene=scene)


if __name__ == "__main__":
    task = json.loads(Path(sys.argv[-1]).read_text())
    try:
        _render(task["frames"])
    except RuntimeError as error:
        Path(task["report"]).write_text(str(error).strip(), encoding="utf-8")
        raise
