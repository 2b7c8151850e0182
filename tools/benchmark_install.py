"""What enabling the extension costs: `python -m tools.benchmark_install BLENDER ZIP`."""

import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

_INSTALL = "bpy.ops.extensions.package_install_files(filepath={!r}, repo='user_default')"
_ENABLE = """
import addon_utils, time
began = time.perf_counter()
assert addon_utils.enable("bl_ext.user_default.mien")
print("took", time.perf_counter() - began, time.process_time())
"""


def run(blender: str, home: str, code: str) -> str:
    environment = {**os.environ, "BLENDER_USER_RESOURCES": home, "PYTHONDONTWRITEBYTECODE": ""}
    command = [blender, "-b", "--python-expr", f"import bpy\n{code}"]
    return subprocess.run(command, env=environment, capture_output=True, text=True).stdout


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home:
        run(sys.argv[1], home, _INSTALL.format(os.path.abspath(sys.argv[2])))
        for compiled in Path(home).rglob("*.pyc"):
            compiled.unlink()
        rows = [run(sys.argv[1], home, _ENABLE).partition("took")[2].split()[:2] for _ in range(6)]
    first, *later = ((float(ours), float(whole)) for ours, whole in rows)
    ours, whole = map(statistics.median, zip(*later, strict=True))
    print(f"enabling: {ours * 1e3:.0f} ms, {ours / whole:.2f} of Blender's start")
    print(f"the first time, while Python compiles it: {first[0] * 1e3:.0f} ms")
