"""Finds out whether Workbench and EEVEE can draw here."""

import subprocess
import sys
from functools import cache

import bpy

_PROBE = """
import bpy
scene = bpy.context.scene
scene.render.engine = 'BLENDER_WORKBENCH'
scene.display.render_aa = 'OFF'
scene.render.resolution_x = scene.render.resolution_y = 8
bpy.ops.render.render()
print('drawn', flush=True)
"""


@cache
def has_gl() -> bool:
    """Try a render in another process, because without GL Blender aborts instead of raising."""
    if not bpy.app.background:
        return True
    if bpy.app.binary_path:
        command = [bpy.app.binary_path, "--background", "--factory-startup", "--python-expr"]
    else:
        command = [sys.executable, "-c"]
    try:
        probe = subprocess.run([*command, _PROBE], capture_output=True, timeout=120, check=False)
    except (OSError, subprocess.TimeoutExpired):
        return False
    return b"drawn" in probe.stdout
