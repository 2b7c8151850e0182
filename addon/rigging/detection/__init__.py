"""Finds a face among meshes of any size and direction, and places its landmarks."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

import numpy as np

from ...errors import MienError
from ...face.feature_points import IBUG, OPENINGS
from ...maths import Floats, Ints, Mask, lengths, transformed
from ..eyeballs import find_eyeball
from ..fit import template_openings
from ..nearest import Finder
from ..placement import Geometry, is_on_head
from ..surface import Surface, welded
from ..template import built_arrays, template
from . import profile
from .apertures import Contour, eye_contour, lip_contour
from .fitting import FreeFit, settled
from .symmetry import symmetry_planes

SURE = 0.5  # the least confidence that goes without a second look
_LEAST_LIKENESS, _CLEAR_LIKENESS = 0.42, 0.62
_MOST_ISLANDS = 8
_NAMES = [*IBUG, "3.1", "3.2", "3.3", "3.4"]


class NoFaceError(MienError):
    """There is no face, or none that can be trusted; its points must be placed by hand."""


@dataclass(frozen=True)
class Detection:
    vertices: dict[str, int]  # of the geometry, all in one mesh
    confidence: dict[str, float]


@dataclass(frozen=True)
class _Candidate:
    likeness: float
    from_face: Floats
    is_skin: Mask


def detect(geometry: Geometry) -> Detection:
    surface, welded_as = welded(geometry.points, geometry.triangles, geometry.owners)
    island = surface.islands()
    best = None
    for candidate in _candidates(surface, island):
        best = max(best or candidate, candidate, key=lambda found: found.likeness)
        if best.likeness > _CLEAR_LIKENESS:
            break
    if best is None or best.likeness < _LEAST_LIKENESS:
        raise NoFaceError("no face could be found")

    whole = Surface(transformed(np.linalg.inv(best.from_face), surface.points), surface.triangles)
    is_skin = best.is_skin & is_on_head(whole.points)
    vertices, confidence = _landmarks(whole, is_skin, island)
    if np.mean(list(confidence.values())) < SURE:
        raise NoFaceError("this face is too unlike a human one to be sure of its features")
    original = np.empty(len(surface), dtype=int)
    original[welded_as] = np.arange(len(welded_as))
    among_all = original[is_skin]
    return Detection({name: int(among_all[at]) for name, at in vertices.items()}, confidence)


def _candidates(surface: Surface, island: Ints) -> Iterator[_Candidate]:
    """The best face on each large island. Alone, the skin has no hair or clothes in the way."""
    labels, sizes = np.unique(island, return_counts=True)
    for at in np.argsort(-sizes)[:_MOST_ISLANDS]:
        if sizes[at] < 80:
            break
        skin = surface.subset(island == labels[at])
        if not skin.areas.any():
            continue
        finder = Finder(skin.points, skin.triangles)
        for plane in symmetry_planes(skin, finder):
            guesses = sorted(profile.guesses(skin, plane), key=lambda guess: -guess[0])[:24]
            tried = sorted((settled(matrix, skin, finder, 1) for _, matrix in guesses), key=lambda fit: -fit[0])
            for _, matrix in tried[:3]:
                yield _Candidate(*settled(matrix, skin, finder, 8), island == labels[at])


@cache
def _template_contours() -> dict[str, Contour | None]:
    """Traced just as a head's are, so that the tracing's own bias cancels."""
    skin, stored = template().surface, built_arrays()
    finder = Finder(skin.points, skin.triangles)
    quads = stored["face_quads"][np.isin(stored["face_materials"], ["Sclera", "Iris", "Pupil"])]
    eyeballs = Finder(stored["face_points"], np.concatenate([quads[:, :3], quads[:, [0, 2, 3]]]))
    return {
        name: lip_contour(skin, finder, opening.middle)
        if name == "mouth"
        else eye_contour(finder, eyeballs, opening.middle)
        for name, opening in template_openings().items()
    }


def _eyeball_finder(whole: Surface, parts: list[Ints], middle: Floats) -> Finder | None:
    ball = find_eyeball(whole.points, parts, middle, template_openings()["eye.L"].width)
    triangles = whole.triangles[np.isin(whole.triangles[:, 0], ball.vertices)]
    return Finder(whole.points, triangles) if len(triangles) else None


def _landmarks(whole: Surface, is_skin: Mask, island: Ints) -> tuple[dict[str, int], dict[str, float]]:
    skin = whole.subset(is_skin)
    finder = Finder(skin.points, skin.triangles)
    fit = FreeFit(skin, finder)
    near_eyes = (np.abs(whole.points - [0, 0, 0]) < [70, 40, 30]).all(axis=1) & ~is_skin
    parts: list[Ints] = [np.flatnonzero(island == label) for label in _largest(island[near_eyes], 40)]
    contours = {}
    for name, opening in template_openings().items():
        middle = fit.warp(opening.middle[None])[0]
        if name == "mouth":
            contours[name] = lip_contour(skin, finder, middle)
        else:
            contours[name] = eye_contour(finder, _eyeball_finder(whole, parts, middle), middle)
    pairs = [
        (theirs.points(), ours.points())
        for name, ours in contours.items()
        if ours and (theirs := _template_contours()[name])
    ]
    if pairs:
        fit.pin(*np.concatenate(pairs, axis=1))

    on_template = np.array([template().at(name) for name in _NAMES])
    places = fit.warp(on_template)
    vertices = dict(zip(_NAMES, finder.anchors(places).nearest_vertices().tolist(), strict=True))
    if lips := contours["mouth"]:
        vertices |= inner_lips(skin, finder, lips)
    confidence = fit.agreement_near(on_template)
    for name, contour in contours.items():
        at_opening = lengths(on_template - template_openings()[name].middle) < 0.6 * template_openings()[name].width
        confidence[at_opening] = (1 + confidence[at_opening]) / 2 if contour else confidence[at_opening] * 0.6
    return vertices, dict(zip(_NAMES, confidence.round(2).tolist(), strict=True))


def _largest(labels: Ints, count: int) -> Ints:
    found, sizes = np.unique(labels, return_counts=True)
    return found[np.argsort(-sizes)[:count]]


def inner_lips(skin: Surface, finder: Finder, lips: Contour) -> dict[str, int]:
    """The inner lip points. The nearest vertex to where lips touch may be on either of them."""
    vertices = {}
    for lip, margin in zip(("upper", "lower"), lips, strict=True):
        found = finder.anchors(margin[2:5]).nearest_vertices().tolist()
        vertices |= dict(zip(OPENINGS["mouth"][lip][1:4], found, strict=True))
    return vertices
