"""The libraries in each zip: which wheels, and a check that none lacks what it depends on."""

import subprocess
import sys
from collections.abc import Iterator, Sequence
from importlib.metadata import PathDistribution
from pathlib import Path
from typing import NamedTuple
from zipfile import Path as ZipPath

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

PLAIN = "plain"  # This zip has only what reads text, and so suits any platform and Python.
PYTHONS = ("3.11", "3.13")
# Each of Blender's platform names has Python's name for it, and the wheel tags that run there.
PLATFORMS = {
    "linux-x64": ("linux", [f"manylinux{age}_x86_64" for age in ("2014", "_2_27", "_2_28")]),
    "windows-x64": ("win32", ["win_amd64"]),
    "macos-arm64": ("darwin", ["macosx_13_0_arm64"]),
    "macos-x64": ("darwin", ["macosx_13_0_x86_64"]),
}
_CHARDET = "chardet==7.8.0"
# A zip's size is limited, so where a newer version is much larger, an older one is kept.
# On Windows, ONNX Runtime after 1.20.1 needs a newer C++ runtime than Blender 4.2 to 5.0 loads.
# Newer PyAV needs macOS 14, and ONNX Runtime 1.23.2 is the last for Intel Macs.
_LIBRARIES = """
    tflite==2.18.0
    av==15.1.0; sys_platform == 'darwin'
    av==17.1.0; sys_platform != 'darwin' and python_version == '3.11'
    av==19.1.0; sys_platform != 'darwin' and python_version == '3.13'
    pillow==11.1.0
    meshopt==0.1.0
    pysdl2==0.9.17
    pysdl2-dll==2.32.10
    pocketsphinx==5.1.1
    sounddevice==0.5.6
    cffi==2.0.0
    pycparser==2.23
    haqumei==0.12.3; platform_machine != 'x86_64' or sys_platform != 'darwin'
    piper-tts==1.5.0
    pathvalidate==3.3.1
    onnx==1.24.0
    ml-dtypes==0.6.0
    protobuf==6.33.0
    onnxruntime==1.18.1; sys_platform == 'linux' and python_version == '3.11'
    onnxruntime==1.25.0; sys_platform == 'linux' and python_version == '3.13'
    onnxruntime==1.20.1; sys_platform == 'win32'
    onnxruntime==1.23.2; sys_platform == 'darwin'
    flatbuffers==25.9.23
    packaging==25.0
    sympy==1.12; sys_platform != 'linux' or python_version == '3.11'
    mpmath==1.3.0; sys_platform != 'linux' or python_version == '3.11'
    coloredlogs==15.0.1; sys_platform != 'linux' or python_version == '3.11'
    humanfriendly==10.0; sys_platform != 'linux' or python_version == '3.11'
    pyreadline3==3.5.4; sys_platform == 'win32'
"""
# Blender has its own. ml-dtypes asks for NumPy 2 but runs on 1.26, and its older wheel has 5 MB.
_IN_BLENDER = {"numpy"}


class Target(NamedTuple):
    platform: str
    python: str

    def needs(self, requirement: Requirement) -> bool:
        system = PLATFORMS[self.platform][0]
        markers = {
            "sys_platform": system,
            "platform_system": {"win32": "Windows"}.get(system, system.capitalize()),
            "platform_machine": "arm64" if self.platform.endswith("arm64") else "x86_64",
            "python_version": self.python,
            "python_full_version": f"{self.python}.0",
            "extra": "",
        }
        return requirement.marker is None or requirement.marker.evaluate(markers)


def targets(platforms: Sequence[str], pythons: Sequence[str]) -> Iterator[Target]:
    for platform in platforms:
        if platform == PLAIN:
            yield Target(PLAIN, PYTHONS[0])
            continue
        for python in pythons:
            if platform != "macos-x64" or python == "3.11":  # Blender left Intel Macs at 5.0.
                yield Target(platform, python)


def download(target: Target, folder: Path) -> list[Path]:
    """Fetch a zip's wheels, which stay as their makers published them."""
    _download([_CHARDET], ["any"], target.python, folder)
    if target.platform != PLAIN:
        listed = map(Requirement, _LIBRARIES.strip().splitlines())
        pins = [f"{pin.name}{pin.specifier}" for pin in listed if target.needs(pin)]
        _download(pins, PLATFORMS[target.platform][1], target.python, folder)
    wheels = sorted(folder.glob("*.whl"))
    if target.platform != PLAIN and (lacking := unmet_requirements(wheels, target)):
        raise SystemExit(f"the zip for {' '.join(target)} lacks {', '.join(lacking)}")
    return wheels


def _download(pins: list[str], tags: list[str], python: str, folder: Path) -> None:
    # pip would choose dependencies for this machine, and not for the target.
    options = ["--quiet", "--no-deps", "--only-binary=:all:", f"--python-version={python}"]
    options += [f"--platform={tag}" for tag in tags]
    pip = [sys.executable, "-m", "pip", "download", "-d", str(folder)]
    subprocess.run([*pip, *options, *pins], check=True)


def unmet_requirements(wheels: Sequence[Path], target: Target) -> list[str]:
    libraries = [
        PathDistribution(part)
        for wheel in wheels
        for part in ZipPath(wheel).iterdir()
        if part.name.endswith(".dist-info")
    ]
    versions = {str(canonicalize_name(library.name)): library.version for library in libraries}
    return [
        f"{need.name}{need.specifier} for {library.name}"
        for library in libraries
        for need in map(Requirement, library.requires or ())
        if target.needs(need) and (name := canonicalize_name(need.name)) not in _IN_BLENDER
        if name not in versions or versions[name] not in need.specifier
    ]
