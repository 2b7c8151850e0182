"""Run through pytest-blender, in a real Blender; see docs/development.md."""

import os
import subprocess
import sys
from pathlib import Path

import bpy
import pytest


def test_a_new_user_meets_no_error(tmp_path):
    if not bpy.app.binary_path or "MIEN_ZIPS" not in os.environ:
        pytest.skip("needs pytest-blender, and the built zips in MIEN_ZIPS")
    (archive,) = Path(os.environ["MIEN_ZIPS"]).glob(f"*linux*python3.{sys.version_info.minor}.zip")
    script = Path(__file__).parents[2] / "tools" / "walkthrough.py"
    window = ["--factory-startup", "--enable-event-simulate", "-p", "0", "0", "1600", "1200"]
    done = subprocess.run(
        [bpy.app.binary_path, *window, "--python", script, "--", archive],
        env={**os.environ, "BLENDER_USER_RESOURCES": str(tmp_path), "MIEN_LIBRARY": ""},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=1800,
    )
    assert "walked" in done.stdout, done.stdout[-4000:]
    assert "Traceback" not in done.stdout, done.stdout[-4000:]
    assert done.returncode == 0
    has_samples = os.path.lexists(script.parents[2] / "shared")
    assert ("screenshot portrait" in done.stdout) == has_samples, "Blender sees the samples too"
    assert len(list(tmp_path.rglob("takes/*.csv"))) == 2, "loading and quitting each keep a take"
