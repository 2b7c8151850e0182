"""Landmark files: Mien's own JSON, or a JSON list of 68 vertex indices in iBUG order."""

import json
import math
import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ..errors import BadEntry, MienError, quoted, unknown
from ..migrations import LANDMARKS
from ..model.feature_points import FEATURE_POINTS, IBUG, Landmarks
from .json_documents import read_document, upgraded

_NAMES = {name: name for name in FEATURE_POINTS} | {
    f"ibug.{n}": name for n, name in enumerate(IBUG)
}


@dataclass(frozen=True)
class LandmarkFile:
    points: Landmarks
    mesh: str | None = None  # This names the object that they are on.
    source: Path | None = None


def read(path: Path) -> LandmarkFile:
    return replace(read_document(path, parse), source=path)


def parse(document: Any) -> LandmarkFile:
    """Check what a landmark file holds once decoded, or what a script passes in its place."""
    document = upgraded(document, LANDMARKS)
    if isinstance(document, list | tuple):
        if len(document) != len(IBUG):
            raise MienError(f"a list of landmarks needs {len(IBUG)} entries, not {len(document)}")
        return LandmarkFile(
            {name: _place(name, place) for name, place in zip(IBUG, document, strict=True)}
        )
    if not isinstance(document, dict) or not isinstance(document.get("points"), dict):
        raise MienError('expected a list of 68 vertex indices, or an object with "points"')
    points: Landmarks = {}
    for written, place in document["points"].items():
        if (name := _NAMES.get(str(written).strip().lower())) is None:
            raise BadEntry(unknown("landmark", str(written), _NAMES), f'"{written}"')
        points[name] = _place(name, place)
    mesh = document.get("mesh")
    return LandmarkFile(points, None if mesh is None else str(mesh))


def as_document(landmarks: LandmarkFile) -> dict[str, Any]:
    return {**LANDMARKS.header, "mesh": landmarks.mesh, "points": landmarks.points}


def _is_number(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool) and abs(value) < 1e12


def _place(name: str, place: Any) -> int | tuple[float, float, float]:
    if isinstance(place, str) and re.fullmatch(r"[0-9]{1,12}", place.strip()):
        return int(place)
    if _is_number(place) and place >= 0 and place == math.floor(place):
        return int(place)
    if isinstance(place, list | tuple) and len(place) == 3 and all(map(_is_number, place)):
        return float(place[0]), float(place[1]), float(place[2])
    cause = f"landmark {name} must be a vertex index or [x, y, z], not {quoted(place)}"
    raise BadEntry(cause, json.dumps(place, default=str))
