"""Builds and validates the extension's zip with Blender's own tool: `python -m tools.extension`."""

import argparse
import shutil
import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path

import bpy

from addon.blender import thumbnails
from addon.resources import ROOT

from .head.build import ensure_built


def build(folder: Path) -> Path:
    ensure_built()
    manifest = tomllib.loads((ROOT / "blender_manifest.toml").read_text(encoding="utf-8"))
    archive = folder / f"{manifest['id']}-{manifest['version']}.zip"
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        package = Path(scratch, "mien")
        # The command line is for the pip package alone.
        left_out = shutil.ignore_patterns("__pycache__", "cli", "__main__.py", "stamp.txt")
        shutil.copytree(ROOT / "addon", package, ignore=left_out)
        for name in ("rigs", "presets"):
            shutil.copytree(ROOT / name, package / name, ignore=left_out)
        pictures = package / thumbnails.SHIPPED.relative_to(ROOT)
        subprocess.run(
            [sys.executable, "-m", "tools.thumbnails", pictures],
            cwd=ROOT,
            check=True,
            stdout=subprocess.DEVNULL,
        )
        for name in ("blender_manifest.toml", "LICENSE", "README.md"):
            shutil.copy(ROOT / name, package)
        _extension_tool("build", "--source-dir", package, "--output-filepath", archive)
    _extension_tool("validate", archive)
    return archive


def _extension_tool(*arguments: str | Path) -> None:
    tool = next(Path(bpy.utils.resource_path("LOCAL")).rglob("bl_pkg/cli/blender_ext.py"))
    subprocess.run([sys.executable, tool, *arguments], check=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("-o", "--output", type=Path, default=ROOT / "dist", metavar="DIR")
    print(build(parser.parse_args().output.absolute()))
