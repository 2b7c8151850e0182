"""Cuts the picture into a sheet of triangles, with holes for the eyes and the mouth."""

from typing import NamedTuple

import numpy as np
from mathutils import Vector
from mathutils.geometry import delaunay_2d_cdt

from ..errors import MienError
from ..maths import Floats, Ints, lengths, normalised, smoothstep
from ..model.feature_points import OPENINGS
from ..rigging.anatomy.part_roles import HEAD, LASHES, SKIN
from . import eyes, mouth
from .face_plane import STEPS, FacePlane, grid, is_between, outline_of
from .pieces import Piece
from .relief import Relief

# Lengths are millimetres. Each row is a spacing of vertices, and how far from a hole it is used.
_SPACINGS = ((2.2, 3.2, 14.0), (3.6, 15.5, 62.0), (9.0, 66.0, 130.0), (24.0, 140.0, 260.0))
_RINGS, _BORDER_STEP, _MIN_INSET = (1.0, 2.1), 10.0, 6.0
_EYES, _LID_THICKNESS, _LID_REACH = ("eye.L", "eye.R"), 1.0, 12.0
_SLIT = 0.2  # Margins that touch are this far apart, while they are cut and then in depth.


class Portrait(NamedTuple):
    pieces: list[Piece]  # The sheet comes first.
    landmarks: dict[str, int]
    relief: Relief


def portrait(plane: FacePlane) -> Portrait:
    margins = {name: plane.margins(name) for name in OPENINGS}
    if plane.from_border(np.vstack([*map(outline_of, margins.values())])).min() < _MIN_INSET:
        raise MienError("the eyes and the mouth must be inside the picture")
    # Each lid is folded away in a slit above its lashes.
    slits = {name: np.array([eyes.over_lashes(margins[name])] * 2) for name in _EYES}
    outlines = np.array([*map(outline_of, [*margins.values(), *slits.values()])])
    every = np.arange(outlines.size // 2).reshape(outlines.shape[:2])
    loops, folds = dict(zip(margins, every, strict=False)), every[len(margins) :]
    border, half = _border(plane), every.shape[1] // 2
    places = np.vstack([*outlines, _scattered(plane, margins, slits), border])
    is_lower = np.isin(np.arange(len(places)), every[:, half + 1 :])
    triangles = _triangles(places - _SLIT * is_lower[:, None] * [0, 1], every)

    relief, roles = Relief(plane), np.full(len(places), SKIN)
    depths, balls = relief.depths(places), [eyes.ball_behind(margins[eye], relief) for eye in _EYES]
    for name, fold, ball in zip(_EYES, folds, balls, strict=True):
        # The lids lie flat before the ball, so that they can close in a straight line.
        near = smoothstep(ball.radius + _LID_REACH, ball.radius, lengths(places - ball.centre))
        depths += near * (ball.depth - ball.radius - _LID_THICKNESS - depths)
        roles[np.append(loops[name][1:half], fold[half + 1 :])] = LASHES
    depths += _SLIT * np.where(roles == LASHES, -1, is_lower)
    roles[-len(border) :] = HEAD

    landmarks = {
        name: int(lengths(places - point).argmin()) for name, point in plane.points.items()
    }
    for name, loop in loops.items():
        for stops, way in zip(OPENINGS[name].values(), (1, -1), strict=True):
            landmarks |= {stop: int(loop[way * STEPS * place]) for place, stop in enumerate(stops)}
    pieces = [Piece("picture", places, depths, triangles, roles)]
    for name, fold, ball in zip(_EYES, folds, balls, strict=True):
        pieces += [eyes.lid(plane, places[fold], depths[fold], roles[fold])]
        pieces += [eyes.eyeball(plane, name, ball)]
    return Portrait([*pieces, *mouth.pieces(plane, depths[loops["mouth"]])], landmarks, relief)


def _scattered(plane: FacePlane, margins: dict[str, Floats], slits: dict[str, Floats]) -> Floats:
    """Return rings round each hole, and then rows that grow sparser away from the holes."""
    holes = [np.array([slits.get(name, pair)[0], pair[1]]) for name, pair in margins.items()]
    outlines, found = [outline_of(hole) for hole in holes], []
    for outline in outlines:
        along = np.roll(outline, -1, axis=0) - np.roll(outline, 1, axis=0)
        out = normalised(along[:, ::-1] * [-1, 1])
        out[[0, len(out) // 2]] = [[-1, 0], [1, 0]]
        found += [outline + out * distance for distance in _RINGS]
    for step, nearest, farthest in _SPACINGS:
        steps = np.arange(-(count := (farthest + 90) // step), count + 1) * step
        rows = grid(steps, steps * np.sqrt(0.75))
        rows[::2, :, 0] += step / 2
        gaps = _distances(places := rows.reshape(-1, 2), np.vstack(outlines))
        found.append(places[(gaps > nearest) & (gaps < farthest)])
    places = np.vstack(found)
    is_free = ~np.any([is_between(hole, places) for hole in holes], axis=0)
    is_free &= _distances(places, np.vstack(outlines)) > _RINGS[0] / 2
    return places[is_free & (plane.from_border(places) > _MIN_INSET / 4)]


def _border(plane: FacePlane) -> Floats:
    corners = plane.from_pixels(plane.size * np.array([[0, 0], [1, 0], [1, 1], [0, 1], [0, 0]]))
    counts = np.clip(lengths(np.diff(corners, axis=0)) // _BORDER_STEP, 2, 60).astype(int)
    sides = zip(corners, corners[1:], counts, strict=False)
    return np.vstack([np.linspace(*side, endpoint=False) for side in sides])


def _triangles(places: Floats, loops: Ints) -> Ints:
    edges = [
        (int(a), int(b)) for ring in loops for a, b in zip(ring, np.roll(ring, 1), strict=True)
    ]
    _, _, faces, sources, _, _ = delaunay_2d_cdt([*map(Vector, places)], edges, [], 0, 1e-4)
    if not all(sources):
        raise MienError("the outlines of the eyes and the mouth cross; move their points apart")
    triangles = np.array([min(merged) for merged in sources])[np.array(faces)]
    a, b = (places[triangles[:, side]] - places[triangles[:, 0]] for side in (1, 2))
    is_kept = a[:, 0] * b[:, 1] - a[:, 1] * b[:, 0] > 1e-2  # Slivers lie along the border.
    for loop in loops:
        is_kept &= ~np.isin(triangles, loop).all(axis=1)
    return triangles[is_kept]


def _distances(places: Floats, others: Floats) -> Floats:
    return lengths(places[:, None] - others).min(axis=1)
