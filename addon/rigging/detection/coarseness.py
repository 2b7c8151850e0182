"""Tells whether a mesh has edges along eyes and lips that are only painted or carved on it."""

from collections.abc import Mapping

import numpy as np

from ...maths import Floats, lengths, transformed
from ...model.feature_points import OPENINGS, Landmarks
from ..anatomy.openings import is_sealed
from ..anatomy.placement import Geometry, place
from ..geometry.surface import Surface
from .clues import Tracing

# These are millimetres in face space.
_HOLE_DEPTH, _TOUCHING, _MAX_MISS, _MAX_EDGE = 15.0, 0.1, 1.5, 11.0
_NEEDED = [stop for margins in OPENINGS.values() for own in margins.values() for stop in own[::2]]


def solid_openings(whole: Surface, skin: Surface, vertices: Mapping[str, int]) -> list[str]:
    """Return the eyes and the mouth that have no hole or slit in the skin."""
    solid = []
    for name, margins in OPENINGS.items():
        upper, lower = (
            [vertices[stop] for stop in own if stop in vertices] for own in margins.values()
        )
        middle = skin.points[[*upper[1:-1], *lower[1:-1]]].mean(axis=0)
        if is_sealed(skin, upper, lower) and _shows_skin(whole, skin, middle):
            solid.append(name)
    return solid


def _shows_skin(whole: Surface, skin: Surface, middle: Floats) -> bool:
    """The way round a small hole is short too, but an eyeball or a hollow shows in its middle."""
    start = middle - [0, _HOLE_DEPTH / 2, 0]
    seen, first = (own.bvh.place(start, (0, 1, 0)) for own in (skin, whole))
    if seen is None or first is None:
        return False
    return bool(seen[1] < min(middle[1] + _HOLE_DEPTH, first[1] + _TOUCHING))


def tracing_of(
    from_face: Floats,
    skin: Surface,
    vertices: Mapping[str, int],
    places: Mapping[str, Floats],
    solid: list[str],
) -> Tracing:
    """Compare the vertices of the `solid` openings with the places where they belong."""
    stops = {
        name: [stop for own in margins.values() for stop in own if stop in places]
        for name, margins in OPENINGS.items()
    }
    misses = (
        np.mean(
            [lengths((skin.points[vertices[stop]] - places[stop])[::2]) for stop in stops[name]]
        )
        for name in solid
    )
    ways = (skin.path([vertices[stop] for stop in own[: len(own) // 2]]) for own in stops.values())
    edges = (lengths(np.diff(skin.points[way], axis=0)).mean() for way in ways if len(way) > 1)
    is_coarse = max(misses, default=0.0) >= _MAX_MISS or max(edges, default=0.0) >= _MAX_EDGE
    on_edges = {stop for name in OPENINGS.keys() - solid for stop in stops[name]}
    loose = {name: places[name] for name in places if name not in on_edges}
    return Tracing(from_face, loose, bool(is_coarse))


def given_tracing(face: Geometry, landmarks: Landmarks) -> Tracing:
    """Do the same for landmarks that the user has placed."""
    placed = place(face, landmarks)
    skin, vertices = placed.surface.subset(placed.is_skin), placed.landmarks
    if placed.was_mirrored or any(stop not in vertices for stop in _NEEDED):
        return Tracing(np.linalg.inv(placed.to_face), {}, False)
    places = {
        name: skin.points[vertex]
        if isinstance(given := landmarks[name], int)
        else transformed(placed.to_face, np.array(given))
        for name, vertex in vertices.items()
    }
    solid = solid_openings(placed.surface, skin, vertices)
    return tracing_of(np.linalg.inv(placed.to_face), skin, vertices, places, solid)
