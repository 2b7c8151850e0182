"""Finds a face among meshes of any size and direction, and places its landmarks."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ...errors import MienError
from ...maths import Floats, Ints, Mask, transformed
from ..placement import Geometry, is_on_head
from ..surface import Surface, welded
from . import profile
from .features import find_landmarks
from .fitting import refine_alignment
from .symmetry import Plane, symmetry_planes

MIN_CONFIDENCE = 0.5  # A landmark with less confidence is reported as doubtful.
_MIN_LIKENESS, _CLEAR_LIKENESS = 0.5, 0.68
_MIN_MEAN_CONFIDENCE = 0.62
_HEAD_SHARE = 0.14  # A head is about this part of a body's length.
_MAX_ISLANDS = 24


class NoFaceError(MienError):
    """There is no face, or none that can be trusted; its points must be placed by hand."""


@dataclass(frozen=True)
class Detection:
    vertices: dict[str, int]  # These index the geometry, and are all in one mesh.
    confidence: dict[str, float]


@dataclass(frozen=True)
class _Candidate:
    likeness: float
    from_face: Floats
    is_skin: Mask
    plane: Plane


def detect(geometry: Geometry, may_be_skin: Mask | None = None) -> Detection:
    """Find the face and its landmarks. `may_be_skin` marks the vertices to look among."""
    surface, welded_as = welded(geometry.points, geometry.triangles, geometry.owners)
    island = surface.islands()
    searched = island if may_be_skin is None else island[np.unique(welded_as[may_be_skin])]
    best = None
    for candidate in _candidates(surface, island, searched):
        best = max(best or candidate, candidate, key=lambda found: found.likeness)
        if best.likeness > _CLEAR_LIKENESS:
            break
    if best is None or best.likeness < _MIN_LIKENESS:
        raise NoFaceError("no face could be found")

    whole = Surface(transformed(np.linalg.inv(best.from_face), surface.points), surface.triangles)
    is_skin = best.is_skin & is_on_head(whole.points)
    scale = np.linalg.norm(best.from_face[:3, 0])
    normal = best.plane.normal @ best.from_face[:3, :3] / scale
    plane = Plane(normal, float(-best.plane.heights(best.from_face[:3, 3]) / scale))
    vertices, confidence = find_landmarks(whole, is_skin, island, plane)
    if np.mean(list(confidence.values())) < _MIN_MEAN_CONFIDENCE:
        raise NoFaceError("this face is too unlike a human one to be sure of its features")
    among_all = np.unique(welded_as, return_index=True)[1][is_skin]
    return Detection(
        {name: int(among_all[vertex]) for name, vertex in vertices.items()}, confidence
    )


def _candidates(surface: Surface, island: Ints, searched: Ints) -> Iterator[_Candidate]:
    """Yield the best face on each large island, where no hair or clothes are in the way."""
    labels, sizes = np.unique(searched, return_counts=True)
    skins = [
        island == labels[index] for index in np.argsort(-sizes)[:_MAX_ISLANDS] if sizes[index] >= 80
    ]
    for is_skin in skins:
        yield from _along_midlines(surface.subset(is_skin), is_skin)
    # A head that is turned on its body is off the body's midline, but is still at one end of it.
    for is_skin in skins[:2]:
        skin = surface.subset(is_skin)
        for axis in np.linalg.eigh(np.cov(skin.points.T))[1].T[:0:-1]:
            along = skin.points @ axis
            for depth in (along.max() - along, along - along.min()):
                yield from _along_midlines(skin.subset(depth < _HEAD_SHARE * depth.max()), is_skin)


def _along_midlines(skin: Surface, is_skin: Mask) -> Iterator[_Candidate]:
    if len(skin.triangles) < 80 or not skin.areas.any():
        return
    bvh = skin.bvh
    for plane in symmetry_planes(skin, bvh):
        guesses = sorted(profile.guesses(skin, plane), key=lambda guess: -guess[0])[:24]
        tried = [refine_alignment(matrix, skin, bvh, 1) for _, matrix in guesses]
        for _, matrix in sorted(tried, key=lambda fit: -fit[0])[:3]:
            yield _Candidate(*refine_alignment(matrix, skin, bvh, 8), is_skin, plane)
