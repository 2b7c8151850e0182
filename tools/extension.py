"""Builds and validates the zips with Blender's own tool: `python -m tools.extension`."""

import argparse
import json
import shutil
import subprocess
import sys
import tempfile
import tomllib
from collections.abc import Sequence
from pathlib import Path

import bpy

from addon.audio.speech import decoder
from addon.blender.render import thumbnails
from addon.resources import ROOT

from . import wheels
from .head.build import ensure_built
from .wheels import PLAIN, PLATFORMS, PYTHONS, Target

_MAX_BYTES = 200_000_000  # This is the limit of extensions.blender.org.
_OLDEST_MAC_BLENDER = "4.2.13"  # Earlier ones pass over a wheel that is for both kinds of Mac.
_OLDEST_CHECKING_BLENDER = "4.3.0"  # An early 4.2 would install wheels for another Python.


def build(
    folder: Path, platforms: Sequence[str] = (PLAIN, *PLATFORMS), pythons: Sequence[str] = PYTHONS
) -> list[Path]:
    ensure_built()
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        _gather(package := Path(scratch, "mien"))
        return [
            _build_zip(package, target, folder) for target in wheels.targets(platforms, pythons)
        ]


def _build_zip(package: Path, target: Target, folder: Path) -> Path:
    shutil.rmtree(package / "wheels", ignore_errors=True)
    names = [f"./wheels/{wheel.name}" for wheel in wheels.download(target, package / "wheels")]
    manifest = (ROOT / "blender_manifest.toml").read_text(encoding="utf-8")
    fields = tomllib.loads(manifest)
    stem, extra = "{id}-{version}".format(**fields), f"wheels = {json.dumps(names, indent=2)}\n"
    if target.platform != PLAIN:
        stem += f"-{target.platform}-python{target.python}"
        extra += f'platforms = ["{target.platform}"]\n'
    else:  # Words are of no use without the libraries that pronounce them.
        unused = json.dumps([path.name for path in (decoder.WEIGHTS, decoder.TOKENS)])
        manifest += f"\n[build]\npaths_exclude_pattern = {unused}\n"
    if target.python != PYTHONS[0]:
        manifest = manifest.replace(fields["blender_version_min"], _OLDEST_CHECKING_BLENDER)
    elif target.platform.startswith("macos"):
        manifest = manifest.replace(fields["blender_version_min"], _OLDEST_MAC_BLENDER)
    # Keys of the manifest's own must come before its first table.
    manifest = manifest.replace("[permissions]", f"{extra}\n[permissions]")
    (package / "blender_manifest.toml").write_text(manifest, encoding="utf-8")
    archive = folder / f"{stem}.zip"
    _extension_tool("build", "--source-dir", package, "--output-filepath", archive)
    _extension_tool("validate", archive)
    if (size := archive.stat().st_size) > _MAX_BYTES:
        raise SystemExit(f"{archive.name} has {size:,} bytes, and the limit is {_MAX_BYTES:,}")
    return archive


def _gather(package: Path) -> None:
    # The command line is for the pip package alone.
    left_out = shutil.ignore_patterns("__pycache__", "cli", "__main__.py", "stamp.txt")
    shutil.copytree(ROOT / "addon", package, ignore=left_out)
    for name in ("rigs", "presets"):
        shutil.copytree(ROOT / name, package / name, ignore=left_out)
    for name in ("LICENSE", "README.md"):
        shutil.copy(ROOT / name, package)
    drawing: list[str | Path] = [
        sys.executable,
        "-m",
        "tools.thumbnails",
        package / thumbnails.SHIPPED.relative_to(ROOT),
    ]
    subprocess.run(drawing, cwd=ROOT, check=True, capture_output=True)


def _extension_tool(*arguments: str | Path) -> None:
    tool = next(Path(bpy.utils.resource_path("LOCAL")).rglob("bl_pkg/cli/blender_ext.py"))
    subprocess.run([sys.executable, tool, *arguments], check=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("-o", "--output", type=Path, default=ROOT / "dist", metavar="DIR")
    parser.add_argument(
        "--platform", action="append", choices=(PLAIN, *PLATFORMS), help="default: all"
    )
    parser.add_argument("--python", action="append", choices=PYTHONS, help="default: all")
    chosen = parser.parse_args()
    platforms, pythons = chosen.platform or (PLAIN, *PLATFORMS), chosen.python or PYTHONS
    print(*build(chosen.output.absolute(), platforms, pythons), sep="\n")
