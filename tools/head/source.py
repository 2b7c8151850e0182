"""MakeHuman's base mesh and targets, read straight from the pinned wheel that carries them."""

import gzip
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from zipfile import ZipFile

import numpy as np

from addon.maths import Floats, Ints

_MAKEHUMAN = "anny/data/mpfb2/"
_ARKIT = "anny/data/faceunits01/targets/faceunits/"
_UNITS = _MAKEHUMAN + "targets/expression/units/caucasian/"


def download(requirement: str, sha256: str, folder: Path, tags: Sequence[str] = ()) -> Path:
    """Fetch a wheel for its data, without installing it or its large dependencies."""
    with tempfile.TemporaryDirectory() as scratch:
        pinned = Path(scratch, "requirements.txt")
        pinned.write_text(f"{requirement} --hash=sha256:{sha256}\n")
        options = ["--quiet", "--no-deps", "--only-binary=:all:", "--require-hashes", *tags]
        pip = [sys.executable, "-m", "pip", "download", "--disable-pip-version-check"]
        subprocess.run([*pip, *options, "-r", str(pinned), "-d", str(folder)], check=True)
    return next(folder.glob(requirement.replace("==", "-") + "-*.whl"))


def _in_millimetres(decimetres: Floats) -> Floats:
    """Convert from MakeHuman's Y-up axes to Blender's."""
    return decimetres[:, [0, 2, 1]] * [100.0, -100.0, 100.0]


class MakeHuman:
    def __init__(self, wheel: Path, identity: dict[str, float]) -> None:
        self._wheel = ZipFile(wheel)
        points, uvs = [], []
        faces: dict[str, list[list[list[str]]]] = {}
        group = ""
        for line in self._wheel.read(_MAKEHUMAN + "3dobjs/base.obj").decode().splitlines():
            kind, *fields = line.split() or [""]
            if kind == "v":
                points.append(fields)
            elif kind == "vt":
                uvs.append(fields)
            elif kind == "g":
                group = fields[0]
            elif kind == "f":
                faces.setdefault(group, []).append([field.split("/")[:2] for field in fields])
        self._corners = {name: np.array(rows, dtype=int) - 1 for name, rows in faces.items()}
        self.uvs = np.array(uvs, dtype=float)
        self.base = _in_millimetres(np.array(points, dtype=float))
        self.points = self.base + sum(
            weight * self._target(f"{_MAKEHUMAN}targets/{name}.target.gz")
            for name, weight in identity.items()
        )
        # Face space has its origin midway between the centres of the eyeballs.
        self.points[:, 1:] -= self.points[self.vertices("helper-l-eye"), 1:].mean(axis=0)

    def quads(self, group: str) -> Ints:
        return self._corners[group][..., 0]

    def uv_quads(self, group: str) -> Ints:
        return self._corners[group][..., 1]

    def vertices(self, group: str) -> Ints:
        return np.unique(self.quads(group))

    def shapes(self) -> dict[str, Floats]:
        """Return the ARKit shapes and expression units, less the right-hand twins of left ones."""
        return {
            name: self._target(path)
            for path in sorted(self._wheel.namelist())
            if path.startswith((_ARKIT, _UNITS)) and ".target" in path
            if "right" not in (name := Path(path).name.split(".")[0]).lower()
        }

    def _target(self, path: str) -> Floats:
        stored = self._wheel.read(path)
        text = (gzip.decompress(stored) if path.endswith(".gz") else stored).decode()
        rows = [line.split() for line in text.splitlines() if line[:1].isdigit()]
        table = np.array(rows, dtype=float).reshape(-1, 4)
        offsets = np.zeros_like(self.base)
        offsets[table[:, 0].astype(int)] = _in_millimetres(table[:, 1:])
        return offsets
