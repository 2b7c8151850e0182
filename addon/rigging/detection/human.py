"""Finds a realistic face by the shape of its surface alone, and fits the template to it."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain

import numpy as np

from ...maths import Floats, Mask, transformed
from ..anatomy.placement import is_on_head
from ..geometry.surface import Surface
from ..geometry.symmetry import Plane, symmetry_planes
from . import profile
from .clues import Clues, Detection
from .coarseness import coarseness, solid_openings
from .features import find_landmarks
from .fitting import refine_alignment
from .painted import nearest_vertices, painted_places, with_like_eyes

_MIN_LIKENESS, _HUMAN_LIKENESS, _CLEAR_LIKENESS = 0.5, 0.62, 0.68
_MIN_MEAN_CONFIDENCE, _PAINTED_CONFIDENCE = 0.62, 0.7
_HEAD_SHARE = 0.14  # A head is about this part of a body's length.
_FIRST_ISLANDS, _MAX_ISLANDS = 2, 8


@dataclass(frozen=True)
class _Candidate:
    likeness: float
    from_face: Floats
    is_skin: Mask
    plane: Plane


def by_profile(clues: Clues) -> Detection | None:
    """Look along the largest surfaces' midlines, and take only a face that is plainly human."""
    return _best_of(clues, _on_islands(clues, slice(_FIRST_ISLANDS)), _HUMAN_LIKENESS)


def by_any_profile(clues: Clues) -> Detection | None:
    """Look on every surface, and at the ends of a body. This is slow, and so comes late."""
    return _best_of(
        clues, chain(_on_islands(clues, slice(_MAX_ISLANDS)), _at_ends(clues)), _MIN_LIKENESS
    )


def _best_of(clues: Clues, candidates: Iterator[_Candidate], least: float) -> Detection | None:
    best = None
    for candidate in candidates:
        best = max(best or candidate, candidate, key=lambda found: found.likeness)
        if best.likeness > _CLEAR_LIKENESS:
            break
    return _fitted(clues, best) if best and best.likeness >= least else None


def near(clues: Clues, from_face: Floats, is_skin: Mask) -> Detection | None:
    """Fit the template to a face that another detector has found, if it is human enough."""
    local = transformed(np.linalg.inv(from_face), clues.surface.points)
    skin = clues.surface.subset(is_skin & is_on_head(local))
    likeness, matrix = refine_alignment(from_face, skin, skin.bvh, 8)
    normal = matrix[:3, 0] / np.linalg.norm(matrix[:3, 0])
    plane = Plane(normal, float(normal @ matrix[:3, 3]))
    return _best_of(clues, iter([_Candidate(likeness, matrix, is_skin, plane)]), _HUMAN_LIKENESS)


def _fitted(clues: Clues, best: _Candidate) -> Detection | None:
    surface = clues.surface
    whole = Surface(transformed(np.linalg.inv(best.from_face), surface.points), surface.triangles)
    is_skin = best.is_skin & is_on_head(whole.points)
    scale = np.linalg.norm(best.from_face[:3, 0])
    normal = best.plane.normal @ best.from_face[:3, :3] / scale
    plane = Plane(normal, float(-best.plane.heights(best.from_face[:3, 3]) / scale))
    skin = whole.subset(is_skin)
    vertices, places, confidence = find_landmarks(whole, skin, is_skin, clues.island, plane)
    if np.mean(list(confidence.values())) < _MIN_MEAN_CONFIDENCE:
        return None
    sealed = solid_openings(whole, skin, vertices)
    painted = painted_places(clues, whole.points, is_skin, places, sealed)
    moved = painted | (with_like_eyes(places | painted) if {"eye.L", "eye.R"} <= {*sealed} else {})
    vertices |= nearest_vertices(skin, moved)
    among_all = clues.sources[is_skin]
    return Detection(
        {name: int(among_all[vertex]) for name, vertex in vertices.items()},
        confidence | {name: max(confidence[name], _PAINTED_CONFIDENCE) for name in painted},
        coarseness(best.from_face, skin, vertices, places | moved, sealed),
    )


def _skins(clues: Clues) -> list[Mask]:
    """Return the islands that may be the skin, the largest first."""
    searched = clues.island[np.unique(clues.welded_as[clues.may_be_skin])]
    labels, sizes = np.unique(searched, return_counts=True)
    largest = np.argsort(-sizes)[:_MAX_ISLANDS]
    return [clues.island == labels[index] for index in largest if sizes[index] >= 80]


def _on_islands(clues: Clues, ranks: slice) -> Iterator[_Candidate]:
    """Yield the best face on each island by itself, where no hair or clothes are in the way."""
    for is_skin in _skins(clues)[ranks]:
        yield from _along_midlines(clues.surface.subset(is_skin), is_skin)


def _at_ends(clues: Clues) -> Iterator[_Candidate]:
    """A head that is turned on its body is off its midline, but is still at one end of it."""
    for is_skin in _skins(clues)[:2]:
        skin = clues.surface.subset(is_skin)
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
