"""Finds a portrait's landmarks: roughly by a learned model, and then by the picture's own lines."""

import numpy as np
from numpy.typing import NDArray

from ..audio.acoustics import runs
from ..errors import MienError
from ..maths import Floats, lengths
from ..model.feature_points import IBUG, OPENINGS
from ..rigging.detection import NoFaceError
from ..rigging.geometry.masks import grown, patches
from ..vision import marking
from . import pictures
from .face_plane import FacePlane, Pixels, grid

_OUTER_LIPS = IBUG[48:60]
# Lengths are millimetres in the face's plane, and colours are bytes.
_SHUT_LIPS, _LIP_SEARCH, _DRAWN_LIP_SEARCH = 2.5, 2.0, 9.0
_NOT_SKIN, _PIXEL, _THIN_GAP, _THIN_LINE = 34.0, 0.5, 1.5, 3.5
# These are shares of a mouth's width, and of the height of a feature with the line round it.
_OPEN_MOUTH, _ASIDE, _OUTLINE = 0.38, 0.2, 0.12


def faces(picture: NDArray) -> list[Floats]:
    """Return the model's points for each face, from left to right."""
    colours = pictures.on_white(picture)
    found = [marking.with_eyes(colours, points) for points in marking.faces_in(colours)]
    return sorted(found, key=lambda points: points[:, 0].mean())


def chosen_face(found: list[Floats], number: int | None) -> int:
    """Return a face's number, from 1. If none is asked for it is the largest's."""
    if not found:
        raise NoFaceError("no face was found in this picture")
    if number is None:
        return int(np.argmax([np.ptp(points, axis=0).max() for points in found])) + 1
    if not 1 <= number <= len(found):
        raise MienError(f"there is no face {number}; {len(found)} can be seen in this picture")
    return number


def refined(picture: NDArray, points: Floats) -> Pixels:
    plane = FacePlane(picture, {name: points[index, :2] for name, index in marking.NAMED.items()})
    lips = _traced(plane, "mouth")
    # A drawn mouth that is open has no lips to speak of.
    places = {
        name: place for name, place in plane.points.items() if not (lips and name in _OUTER_LIPS)
    }
    places |= _traced(plane, "eye.L") | _traced(plane, "eye.R") | (lips or _lip_line(plane))
    return {name: plane.to_pixels(place) for name, place in places.items()}


def traced(picture: NDArray, known: Pixels) -> Pixels:
    """Return these landmarks, with a drawing's eyes and mouth traced along its own lines."""
    plane = FacePlane(picture, known)
    if lips := _traced(plane, "mouth"):
        known = {name: pixel for name, pixel in known.items() if name not in _OUTER_LIPS}
    traced = lips | _traced(plane, "eye.L") | _traced(plane, "eye.R")
    return {**known, **{name: plane.to_pixels(place) for name, place in traced.items()}}


def _lip_line(plane: FacePlane) -> dict[str, Floats]:
    """Move shut lips onto the darkest arc near them, so that they part where the picture's do."""
    upper, lower = plane.margins("mouth")
    if not plane.is_drawn and (upper - lower)[:, 1].max() > _SHUT_LIPS:
        return {}
    line, reach = (upper + lower) / 2, _DRAWN_LIP_SEARCH if plane.is_drawn else _LIP_SEARCH
    line = marking.darkest_arc(line, lambda places: plane.colours(places).mean(axis=2), reach)
    stops = line[:: len(line) // 4]
    moved = {
        name: place
        for names in OPENINGS["mouth"].values()
        for name, place in zip(names, stops, strict=True)
    }
    # The outer lips go along, or they might end up on the wrong side of the line.
    rise = stops[2] - (upper + lower)[len(line) // 2] / 2
    return {name: plane.points[name] + rise for name in _OUTER_LIPS} | moved


def _traced(plane: FacePlane, opening: str) -> dict[str, Floats]:
    """Return an opening's landmarks as traced on a drawn face, or none if it cannot be traced.

    The model knows only human features. A drawn one is a patch that is not skin-coloured.
    """
    if not plane.is_drawn:
        return {}
    margins = plane.margins(opening)
    width = float(np.ptp(margins[..., 0]))
    steps = np.arange(-1.3 * width, 1.3 * width, _PIXEL)
    places = margins.mean(axis=(0, 1)) + grid(steps, steps)
    solid = lengths(plane.colours(places) - plane.skin_colour) > _NOT_SKIN
    gap = max(_THIN_GAP, 2.5 / plane.pixels_per_mm)  # Blur between two colours may look like skin.
    closing, opening_up = (int(size / _PIXEL) // 2 for size in (gap, _THIN_LINE))
    solid = grown(~grown(grown(~grown(solid, closing), closing), opening_up), opening_up)
    labels = patches(~solid)
    is_speck = np.bincount(labels.ravel())[labels] < (0.4 * width / _PIXEL) ** 2
    if (columns := _columns(solid | is_speck)) is None:
        return {}
    x, bottom, top = (steps[indices] for indices in columns.T)
    # A patch that is low, or lies to one side, is a part of the lips.
    is_aside = abs(x.mean()) > _ASIDE * np.ptp(x)
    if opening == "mouth" and (is_aside or (top - bottom).max() < _OPEN_MOUTH * np.ptp(x)):
        return {}
    across = np.interp([0.01, 0.22, 0.5, 0.78, 0.99], [0, 1], x[[0, -1]])
    heights = np.array([np.interp(across, x, edge) for edge in (top, bottom)])
    heights += np.outer([-1, opening == "mouth"], _OUTLINE * (heights[0] - heights[1]))
    heights[:, [0, -1]] = heights[:, [0, -1]].mean(axis=0)
    return {
        name: margins.mean(axis=(0, 1)) + [stop_x, height]
        for names, row in zip(OPENINGS[opening].values(), heights, strict=True)
        for name, stop_x, height in zip(names, across, row, strict=True)
    }


def _columns(solid: NDArray) -> NDArray | None:
    """Return each column of the patch in the middle, with its first and last row."""
    middle, found = len(solid) // 2, {}
    for way in (-1, 1):
        row, tallest, last = middle, 0, 0
        for column in range(middle, len(solid) if way > 0 else -1, way):
            first, end = next(((a, b) for a, b in runs(solid[:, column]) if a <= row < b), (0, 0))
            # A patch that widens again, or suddenly, has run into hair or glasses.
            has_leaked = last and end - first > (last + 2 if last < 0.8 * tallest else 1.3 * last)
            if not first or end == len(solid) or has_leaked:
                break
            found[column], row, last = (column, first, end - 1), (first + end) // 2, end - first
            tallest = max(tallest, last)
    return np.array(sorted(found.values())) if len(found) > len(solid) / 8 else None
