"""From a raw mesh and its landmarks to face space: where the face is, and which part is skin."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from ..errors import MienError
from ..face.feature_points import REQUIRED, TWIN, Landmarks
from ..maths import Floats, Ints, Mask, lengths, transformed
from .alignment import similarity
from .surface import Surface, welded
from .template import template

_WORST_MISFIT = 22.0  # millimetres, root mean square
_HEAD_CENTRE, _HEAD_REACH = np.array([0, 60, -20]), np.array([190, 230, 220])


@dataclass(frozen=True)
class Geometry:
    """All of a character's meshes as one, in world space."""

    points: Floats
    triangles: Ints
    owners: Ints  # per vertex: which mesh it came from


@dataclass(frozen=True)
class Placement:
    to_face: Floats  # 4 x 4, from world space
    surface: Surface  # in face space, with its seams welded
    welded_as: Ints  # each vertex of the geometry in `surface`
    is_skin: Mask
    loose_parts: list[Ints]
    landmarks: dict[str, int]  # among the skin's vertices
    was_mirrored: bool


def place(geometry: Geometry, landmarks: Landmarks) -> Placement:
    """Here a landmark's index and position are those of `geometry`."""
    if missing := [name for name in REQUIRED if name not in landmarks]:
        raise MienError(f"landmarks {', '.join(missing)} are missing")
    positions = {
        name: geometry.points[at] if isinstance(at, int) else np.array(at)
        for name, at in landmarks.items()
        if name in template().landmarks
    }
    swapped = {TWIN.get(name, name): at for name, at in positions.items()}
    (misfit, to_face), (swapped_misfit, swapped_to_face) = _aligned(positions), _aligned(swapped)
    if min(misfit, swapped_misfit) > _WORST_MISFIT:
        raise MienError("the landmarks do not form a face on this mesh; are they for another one?")
    if was_mirrored := swapped_misfit < misfit:
        to_face, positions = swapped_to_face, swapped
        landmarks = {TWIN.get(name, name): at for name, at in landmarks.items()}

    points = transformed(to_face, geometry.points)
    surface, welded_as = welded(points, geometry.triangles, geometry.owners)
    island = surface.islands()
    places = {name: transformed(to_face, at) for name, at in positions.items()}
    vertices = {
        name: int(welded_as[at] if isinstance(at := landmarks[name], int) else _nearest(surface.points, spot))
        for name, spot in places.items()
    }
    skin_island = Counter(island[list(vertices.values())].tolist()).most_common(1)[0][0]
    on_head = (np.abs(surface.points - _HEAD_CENTRE) < _HEAD_REACH).all(axis=1)
    is_skin = (island == skin_island) & on_head
    if is_skin[surface.triangles].all(axis=1).sum() < 50:
        raise MienError("the landmarks are not on a surface with enough faces to rig")
    among_skin = np.cumsum(is_skin) - 1
    on_skin = {
        name: int(among_skin[at] if is_skin[at] else _nearest(surface.points[is_skin], places[name]))
        for name, at in vertices.items()
    }
    order = np.argsort(island, kind="stable")
    parts = np.split(order, np.flatnonzero(np.diff(island[order])) + 1)
    loose = [part for part in parts if island[part[0]] != skin_island and on_head[part].any()]
    return Placement(to_face, surface, welded_as, is_skin, loose, on_skin, was_mirrored)


def _nearest(points: Floats, place: Floats) -> np.integer:
    return lengths(points - place).argmin()


def _aligned(positions: dict[str, Floats]) -> tuple[float, Floats]:
    source = np.array(list(positions.values()))
    target = np.array([template().at(name) for name in positions])
    if not np.ptp(source, axis=0).any():
        return np.inf, np.eye(4)
    matrix = similarity(source, target)
    return float(np.sqrt(np.mean(lengths(transformed(matrix, source) - target) ** 2))), matrix
