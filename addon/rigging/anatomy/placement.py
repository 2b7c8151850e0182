"""Brings a mesh into face space by its landmarks, and works out which part of it is skin."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ...errors import MienError
from ...maths import Floats, Ints, Mask, lengths, normalised, transformed
from ...model import point_names as fp
from ...model.feature_points import REQUIRED, TWIN, Landmarks
from ..geometry.alignment import similarity
from ..geometry.surface import Surface, welded
from .template import template

_HUMAN_MISFIT, _MAX_MISFIT = 9.0, 26.0  # These are root mean squares, in millimetres.
_LEVEL, _MUZZLE_TIP, _EYE_HEIGHT = np.sin(np.radians(4)), np.sin(np.radians([12, 55])), 10.0
_EVEN = 0.08  # This is a share of how far apart the outer corners of the eyes are.
_STRAYED, _BULK_REACH = 6.0, 150.0
_AMBIGUOUS = 0.6  # Two misfits in at least this ratio do not say which way a face looks.
# A piece that has all the landmarks of one of these sets is that feature, and no stray.
_WHOLE_FEATURES = (
    {fp.LEFT_MOUTH_CORNER, fp.RIGHT_MOUTH_CORNER},
    {fp.LEFT_EYE_INNER, fp.LEFT_EYE_OUTER, fp.LEFT_UPPER_LID},
    {fp.RIGHT_EYE_INNER, fp.RIGHT_EYE_OUTER, fp.RIGHT_UPPER_LID},
    {fp.LEFT_BROW_INNER, fp.LEFT_BROW_MIDDLE, fp.LEFT_BROW_OUTER},
    {fp.RIGHT_BROW_INNER, fp.RIGHT_BROW_MIDDLE, fp.RIGHT_BROW_OUTER},
)
_HEAD_CENTRE, _HEAD_REACH = np.array([0, 60, -20]), np.array([190, 230, 220])


@dataclass(frozen=True)
class Geometry:
    """All of a character's meshes as one, in world space."""

    points: Floats
    triangles: Ints
    owners: Ints  # Each vertex has the index of the mesh that it came from.
    roles: Ints | None = None  # The user has given some vertices one of `part_roles`.
    jaw_weights: Floats | None = None  # These come from a jaw bone that the user has chosen.
    lid_shares: Floats | None = None  # Folded lids have these, as `folded_lids` takes them.
    is_portrait: bool = False
    style: str = "auto"  # The user has chosen this one of `STYLES`.


@dataclass(frozen=True)
class Placement:
    to_face: Floats  # This 4 x 4 matrix comes from world space.
    surface: Surface  # This is in face space, with its seams welded.
    welded_as: Ints  # Each vertex of the geometry has its index in `surface`.
    is_skin: Mask
    loose_parts: list[Ints]
    landmarks: dict[str, int]  # These index the skin's vertices.
    was_mirrored: bool


class Location(NamedTuple):
    to_face: Floats
    landmarks: Landmarks  # Only those that the template has are kept, each on its proper side.
    was_mirrored: bool


def locate(landmarks: Landmarks, points: Floats) -> Location:
    """Find face space from landmarks, each an index into `points` or a position among them."""
    if missing := [name for name in REQUIRED if name not in landmarks]:
        raise MienError(f"landmarks {', '.join(missing)} are missing")
    known = {name: place for name, place in landmarks.items() if name in template().landmarks}
    swapped = {TWIN.get(name, name): place for name, place in known.items()}
    misfit, to_face = _aligned(_positions(known, points))
    swapped_misfit, swapped_to_face = _aligned(_positions(swapped, points))
    if min(misfit, swapped_misfit) > _MAX_MISFIT and not _is_even(_positions(known, points)):
        raise MienError("the landmarks do not form a face on this mesh; are they for another one?")
    is_swapped = swapped_misfit < misfit
    # Flat landmarks fit as well from behind, but the bulk of a head lies behind its face.
    if min(misfit, swapped_misfit) > _AMBIGUOUS * max(misfit, swapped_misfit):
        is_swapped = _bulk_depth(to_face, points) < 0
    if is_swapped:
        known, misfit, to_face = swapped, swapped_misfit, swapped_to_face
    left, back, _ = normalised(to_face[:3, :3])
    # A muzzle fits best as a face that is tipped back, whose jaw would then open forwards.
    is_tipped = _MUZZLE_TIP[0] < -back[2] < _MUZZLE_TIP[1] and to_face[2, 2] > 0
    if misfit > _HUMAN_MISFIT and is_tipped and abs(left[2]) < _LEVEL:
        to_face = _upright(_positions(known, points), normalised(left * [1, 1, 0]))
    return Location(to_face, known, is_swapped)


def _is_even(places: dict[str, Floats]) -> bool:
    """Tell whether the left mirrors the right, as on a cartoon's face of any proportions."""
    own = np.array([*places.values()])
    twins = np.array([places.get(TWIN.get(name, name), place) for name, place in places.items()])
    across = places[fp.LEFT_EYE_OUTER] - places[fp.RIGHT_EYE_OUTER]
    off_middle = ((own + twins) / 2 - own.mean(axis=0)) @ across
    askew = lengths(np.cross(own - twins, across))
    return bool(np.hypot(off_middle, askew).mean() < _EVEN * (across @ across))


def _bulk_depth(to_face: Floats, points: Floats) -> float:
    """Return a number that is positive if most of what is near the face lies behind it."""
    local = transformed(to_face, points) - template().position(fp.UNDER_NOSE) * [0, 0.7, 1]
    return float(local[lengths(local) < _BULK_REACH, 1].sum())


def is_on_head(points: Floats) -> Mask:
    """Mark the points in face space that are near enough to be part of the head."""
    return (np.abs(points - _HEAD_CENTRE) < _HEAD_REACH).all(axis=1)


def _positions(landmarks: Landmarks, points: Floats) -> dict[str, Floats]:
    return {
        name: points[place] if isinstance(place, int) else np.array(place)
        for name, place in landmarks.items()
    }


def place(geometry: Geometry, given: Landmarks) -> Placement:
    to_face, landmarks, was_mirrored = locate(given, geometry.points)
    positions = _positions(landmarks, geometry.points)
    points = transformed(to_face, geometry.points)
    surface, welded_as = welded(points, geometry.triangles, geometry.owners)
    island = surface.islands()
    places = {name: transformed(to_face, position) for name, position in positions.items()}
    vertices = {
        name: int(
            welded_as[landmark]
            if isinstance(landmark := landmarks[name], int)
            else _nearest(surface.points, spot)
        )
        for name, spot in places.items()
    }
    on_head = is_on_head(surface.points)
    in_skin = np.isin(island, _skin_islands(surface, island, vertices, places))
    is_skin = in_skin & on_head
    if is_skin[surface.triangles].all(axis=1).sum() < 50:
        raise MienError("the landmarks are not on a surface with enough faces to rig")
    among_skin = np.cumsum(is_skin) - 1
    on_skin = {
        name: int(
            among_skin[vertex]
            if is_skin[vertex]
            else _nearest(surface.points[is_skin], places[name])
        )
        for name, vertex in vertices.items()
    }
    order = np.argsort(island, kind="stable")
    parts = np.split(order, np.flatnonzero(np.diff(island[order])) + 1)
    loose: list[Ints] = [part for part in parts if not in_skin[part[0]] and on_head[part].any()]
    return Placement(to_face, surface, welded_as, is_skin, loose, on_skin, was_mirrored)


def _skin_islands(
    surface: Surface, island: Ints, vertices: dict[str, int], places: dict[str, Floats]
) -> list[int]:
    """Return the largest island that landmarks are on, and a cartoon's features that are stuck on
    it.

    A landmark that has merely strayed onto an eyeball or a lash has a vertex of the skin nearby.
    """
    marked: dict[int, list[str]] = {}
    for name, vertex in vertices.items():
        marked.setdefault(int(island[vertex]), []).append(name)
    on_head = is_on_head(surface.points)[surface.triangles[:, 0]]
    areas = np.bincount(island[surface.triangles[:, 0]], surface.areas * on_head, len(surface))
    main = max(marked, key=lambda label: areas[label] * len(marked[label]))
    own = surface.points[island == main]
    return [
        label
        for label, names in marked.items()
        if label == main
        or any(points <= set(names) for points in _WHOLE_FEATURES)
        or np.median([lengths(own - places[name]).min() for name in names]) > _STRAYED
    ]


def _nearest(points: Floats, place: Floats) -> np.integer:
    return lengths(points - place).argmin()


def _aligned(positions: dict[str, Floats]) -> tuple[float, Floats]:
    source = np.array(list(positions.values()))
    target = np.array([template().position(name) for name in positions])
    if not np.ptp(source, axis=0).any():
        return np.inf, np.eye(4)
    matrix = similarity(source, target)
    return float(np.sqrt(np.mean(lengths(transformed(matrix, source) - target) ** 2))), matrix


def _upright(positions: dict[str, Floats], left: Floats) -> Floats:
    """Fit the face as it is seen from the front, and put its eyes at the template's depth."""
    source = np.array(list(positions.values()))
    target = np.array([template().position(name) for name in positions])
    rotation = np.array([left, np.cross([0, 0, 1], left), [0, 0, 1]])
    turned = source @ rotation.T
    scale = np.sqrt(target[:, ::2].var(axis=0).sum() / turned[:, ::2].var(axis=0).sum())
    shifts, matrix = target - scale * turned, np.eye(4)
    matrix[:3, :3], matrix[:3, 3] = scale * rotation, shifts.mean(axis=0)
    matrix[1, 3] = shifts[np.abs(target[:, 2]) < _EYE_HEIGHT, 1].mean()
    return matrix
