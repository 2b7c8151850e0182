"""Times today's code beside the last release's, in one run: `python -m tools.benchmark_release`."""

import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from addon.resources import BUILT, ROOT

_RELEASE = "808693b"
_ICT = ROOT.parent / "shared" / "heads" / "ict_facekit" / "generic_neutral_mesh.obj"
# Each tree runs its own benchmarks of baking and of a live tick, whose inner names differ.
_TIMED = f"""
import os, time, addon
from addon import api
from tools import benchmark
api.open_head({str(_ICT)!r})
began = time.perf_counter()
api.rig()
print(f"rigging ICT: {{time.perf_counter() - began:.1f}} s")
benchmark.baking(24)
addon.register()
benchmark.ticking()
os._exit(0)
"""


def _python(tree: Path, *arguments: str) -> list[str]:
    command = [sys.executable, "-u", *arguments]
    done = subprocess.run(command, cwd=tree, check=True, capture_output=True, text=True)
    return done.stdout.splitlines()


def measure(tree: Path, script: Path, scratch: Path) -> list[str]:
    _python(tree, "-c", "from tools.head.build import ensure_built; ensure_built()")
    began = time.perf_counter()
    scratch.mkdir()
    outputs = (f"--output={scratch / 'demo'}{suffix}" for suffix in (".blend", ".glb", ".mp4"))
    _python(tree, "-m", "addon", "bake", str(script), *outputs)
    demo = f"the release's demo: {time.perf_counter() - began:.0f} s"
    printed = _python(tree, "-c", _TIMED)
    return [demo, *(line for line in printed if line.startswith(("rigging", "bake", "a live")))]


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        archive, release = Path(folder, "release.tar"), Path(folder, "main")
        subprocess.run(["git", "archive", _RELEASE, "-o", archive], cwd=ROOT, check=True)
        shutil.unpack_archive(archive, release)
        shutil.copytree(BUILT, release / BUILT.relative_to(ROOT))
        Path(folder, "shared").symlink_to(ROOT.parent / "shared")
        script = release / "presets" / "scripts" / "demo.fml"
        for name, tree in ((_RELEASE, release), ("today", ROOT)):
            print(name, *measure(tree, script, Path(folder, name)), sep="\n  ", flush=True)
