"""Builds and validates the zips with Blender's own tool: `python -m tools.extension`."""

import argparse
import json
import re
import shutil
import subprocess
import sys
import tempfile
import tomllib
from collections.abc import Sequence
from pathlib import Path

import bpy

from addon.blender.render import thumbnails
from addon.resources import ROOT

from .head.build import ensure_built

# Each of Blender's platform names has the wheel tags that run there.
PLATFORMS = {
    "linux-x64": ("manylinux_2_28_x86_64", "manylinux_2_27_x86_64", "manylinux_2_17_x86_64"),
    "windows-x64": ("win_amd64",),
    "macos-arm64": ("macosx_13_0_arm64",),
    "macos-x64": ("macosx_13_0_x86_64",),
}
PLAIN = "plain"  # This zip has no wheels, and so suits any platform.
_LIBRARIES = (
    "opencv-python-headless==4.11.0.86",  # This one suits both NumPy 1 and 2.
    "av>=15.1,<19",  # Each platform takes the newest that it has for both Pythons.
    "pocketsphinx==5.1.1",
    "espeakng-loader==0.2.4",
    "pykakasi==2.3.0",
    "jaconv==0.5.0",
    "deprecated==1.2.18",
    "wrapt==1.17.3",
    "pysdl2==0.9.17",
    "pysdl2-dll==2.32.10",
)
# The first keeps Linux's zip under 200 MB, and the second is the last for Intel Macs.
_LINUX_ONNX, _ONNX = "onnxruntime==1.20.1", "onnxruntime==1.23.2"
_CHARDET = "chardet==7.8.0"
_PYTHONS = ("3.11", "3.13")


def build(folder: Path, platforms: Sequence[str] = (PLAIN, *PLATFORMS)) -> list[Path]:
    ensure_built()
    manifest = (ROOT / "blender_manifest.toml").read_text(encoding="utf-8")
    stem = "{id}-{version}".format(**tomllib.loads(manifest))
    folder.mkdir(parents=True, exist_ok=True)
    archives = []
    with tempfile.TemporaryDirectory() as scratch:
        _gather(package := Path(scratch, "mien"))
        _vendor_chardet(package, Path(scratch, "chardet"))
        for platform in platforms:
            shutil.rmtree(package / "wheels", ignore_errors=True)
            extra = "" if platform == PLAIN else _add_wheels(package, platform)
            # Keys of the manifest's own must come before its first table.
            whole = manifest.replace("[permissions]", f"{extra}[permissions]")
            (package / "blender_manifest.toml").write_text(whole, encoding="utf-8")
            archives.append(
                folder / (f"{stem}.zip" if platform == PLAIN else f"{stem}-{platform}.zip")
            )
            _extension_tool("build", "--source-dir", package, "--output-filepath", archives[-1])
            _extension_tool("validate", archives[-1])
    return archives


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


def _vendor_chardet(package: Path, scratch: Path) -> None:
    """Put chardet inside the package, and make its imports relative.

    As a wheel it would lose to the older chardet that a Linux distribution's Blender has loaded.
    """
    _download(scratch, "--platform=any", _CHARDET)
    shutil.unpack_archive(next(scratch.glob("*.whl")), scratch, "zip")
    left_out = shutil.ignore_patterns("cli.py", "__main__.py")
    vendored = shutil.copytree(scratch / "chardet", package / "chardet", ignore=left_out)
    shutil.copy(next(scratch.glob("*.dist-info/**/LICENSE")), vendored)
    for module in package.rglob("*.py"):
        dots = "." * len(module.relative_to(package).parts)
        source = re.sub(r"(?m)^(\s*from )(chardet\b)", rf"\1{dots}\2", module.read_text("utf-8"))
        own_models = 'files(__package__.rpartition(".chardet")[0] + ".chardet.models")'
        module.write_text(source.replace('files("chardet.models")', own_models), "utf-8")


def _add_wheels(package: Path, platform: str) -> str:
    """Download a platform's wheels into the package, and return the manifest's lines for them."""
    onnx = _LINUX_ONNX if platform.startswith("linux") else _ONNX
    for python in _PYTHONS:
        tags = [f"--platform={tag}" for tag in PLATFORMS[platform]]
        _download(package / "wheels", f"--python-version={python}", *tags, *_LIBRARIES, onnx)
    for wheel in list((package / "wheels").iterdir()):
        wheel.rename(wheel.with_name(name_for_blender(wheel.name, platform)))
    wheels = sorted(f"./wheels/{wheel.name}" for wheel in (package / "wheels").iterdir())
    return f'platforms = ["{platform}"]\nwheels = {json.dumps(wheels, indent=2)}\n\n'


def name_for_blender(name: str, platform: str) -> str:
    """Rename a wheel so that Blender 4.2.0, which reads only part of its tags, picks rightly."""
    library, version, python, abi, system = name.removesuffix(".whl").split("-")
    # It ignores the Python version, and of two wheels takes the one whose name sorts last. A build
    # number, which changes nothing else, puts the one for a later Python first.
    build = ["1"] if python.startswith("cp") and python != "cp311" and abi != "abi3" else []
    if system.endswith("universal2"):
        system = system.replace("universal2", "arm64" if "arm64" in platform else "x86_64")
    return "-".join([library, version, *build, python, abi, system]) + ".whl"


def _download(folder: Path, *arguments: str) -> None:
    options = ["--quiet", "--no-deps", "--only-binary=:all:", "-d", str(folder)]
    subprocess.run([sys.executable, "-m", "pip", "download", *options, *arguments], check=True)


def _extension_tool(*arguments: str | Path) -> None:
    tool = next(Path(bpy.utils.resource_path("LOCAL")).rglob("bl_pkg/cli/blender_ext.py"))
    subprocess.run([sys.executable, tool, *arguments], check=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("-o", "--output", type=Path, default=ROOT / "dist", metavar="DIR")
    parser.add_argument(
        "--platform", action="append", choices=(PLAIN, *PLATFORMS), help="default: all"
    )
    chosen = parser.parse_args()
    print(*build(chosen.output.absolute(), chosen.platform or (PLAIN, *PLATFORMS)), sep="\n")
