"""Finds a face by looking at textured views of the character with a learned model."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ...maths import Floats, transformed
from ...rotations import about_axis
from ...vision import face_models
from ..anatomy.template import template
from ..geometry.alignment import similarity
from ..geometry.surface import Surface
from ..geometry.views import front_view
from .clues import Clues, Detection
from .face_view import Seed
from .seeds import from_seed, upright

# With no head bone to go by, these shares of the character's height are looked at, from the top.
_HEIGHT_SHARES = (1.0, 0.5, 0.22)
_MIN_FOUND, _MIN_MARKED, _SURELY_MARKED = 0.0, -4.0, 5.0  # These are log odds.
_MARGIN = 1.5  # The marking model was trained on pictures this many times as wide as the face.
_FACE_CENTRE, _FACE_WIDTH = np.array([0.0, 0.0, -32.0]), 215.0
_TRIES, _PASSES = 3, 2


class _Sighting(NamedTuple):
    score: float
    to_view: Floats
    centre: Floats
    width: float


def by_picture(clues: Clues) -> Detection | None:
    if not face_models.is_available():
        return None
    sightings = sorted(_sightings(clues), key=lambda sighting: -sighting.score)
    for sighting in (own for own in sightings[:_TRIES] if own.score > _MIN_FOUND):
        if (seed := _marked(clues, sighting)) and (detection := from_seed(clues, seed)):
            return detection
    return None


def _sightings(clues: Clues) -> Iterator[_Sighting]:
    """Look from four sides, taking +Z for up."""
    geometry, on_head = clues.geometry, clues.rig.on_head
    for turn in about_axis(2, np.arange(4) * np.pi / 2):
        (to_view := np.eye(4))[:3, :3] = turn
        surface = Surface(transformed(to_view, geometry.points), geometry.triangles)
        own = surface.points[clues.may_be_skin]
        top, height = own[:, 2].max(), np.ptp(own[:, 2])
        groups = [own[own[:, 2] >= top - share * height] for share in _HEIGHT_SHARES]
        for points in groups if on_head is None else [surface.points[on_head]]:
            centre = (points.min(axis=0) + points.max(axis=0)) / 2
            if not (width := 1.15 * float(np.ptp(points[:, 2]))):
                continue
            view = front_view(surface, clues.looks, centre, width, face_models.FINDER_SIZE)
            score, (across, down), size = face_models.find_face(view.picture)
            middle = centre + width * np.array([across - 0.5, 0, 0.5 - down])
            yield _Sighting(score, to_view, middle, _MARGIN * size * width)


def _marked(clues: Clues, sighting: _Sighting) -> Seed | None:
    """Mark the face's points, look again from straight in front of them, and mark them again."""
    geometry, (_, to_view, centre, width) = clues.geometry, sighting
    for remaining in range(_PASSES, -1, -1):
        surface = Surface(transformed(to_view, geometry.points), geometry.triangles)
        view = front_view(surface, clues.looks, centre, width, face_models.MARKER_SIZE)
        presence, marks = face_models.mark_face(view.picture)
        across, down, back = np.array([*marks.values()]).T
        rows, columns = (
            np.clip(own * len(view.places), 0, len(view.places) - 1).astype(int)
            for own in (down, across)
        )
        if np.isnan(depths := view.places[rows, columns, 1] - back * width).all():
            return None
        places = np.column_stack(
            [
                centre[0] + (across - 0.5) * width,
                back * width + np.nanmedian(depths),
                centre[2] + (0.5 - down) * width,
            ]
        )
        if not remaining:
            break
        on_template = np.array([template().position(name) for name in marks])
        from_face = np.linalg.inv(to_view) @ similarity(on_template, places, snap=False)
        to_view, centre, width = np.linalg.inv(upright(clues, from_face)), _FACE_CENTRE, _FACE_WIDTH
    if presence < _MIN_MARKED:
        return None
    return Seed(
        np.linalg.inv(to_view), dict(zip(marks, places, strict=True)), presence > _SURELY_MARKED
    )
