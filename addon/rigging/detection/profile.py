"""Guesses where a face is, by trying the template's profile all along a mesh's midline."""

from functools import cache

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ...maths import Floats, Ints, lengths, normalised
from ...model import point_names as fp
from ..anatomy.template import template
from ..geometry.surface import Surface
from ..geometry.symmetry import Plane, section

_FACE_HEIGHT = 140.0  # This is the distance from brow to chin, in millimetres.
# The face may be all of the midline's extent, or as little as this part of it.
_MIN_FACE_SHARE = 1 / 16
# The grid's cells are this many millimetres, and a match may be this many cells off.
_CELL, _REACH = 2.5, 3
_TILTS = np.radians([-32, -16, 0, 16, 32])
_GUESSES_PER_SIZE = 4


@cache
def _template_profile() -> tuple[NDArray, NDArray]:
    """Return points from brow to throat and their normals, as forward + up * 1j from the nose's
    tip.
    """
    surface, tip = template().surface, template().position(fp.NOSE_TIP)
    bvh = surface.bvh
    rays: list[tuple[ArrayLike, ArrayLike]] = [
        ((0, -200, z), (0, 1, 0)) for z in np.arange(24, -100, -5.0)
    ]
    rays += [((0, y, -130), (0, 0.01, 1)) for y in (-41, -38, -12, -4, 4)]
    places = np.array([bvh.place(*ray) for ray in rays], dtype=float)
    normals = normalised(bvh.anchors(places).sample(surface.normals))
    return (places - tip) @ [0, -1, 1j], normals @ [0, -1, 1j]


def guesses(surface: Surface, plane: Plane) -> list[tuple[float, Floats]]:
    """Return scores, and 4 x 4 matrices from face space to the surface's."""
    across = normalised(np.cross(plane.normal, np.eye(3)[np.abs(plane.normal).argmin()]))
    axes = across + 1j * np.cross(plane.normal, across)
    starts, ends = (points @ axes for points in section(surface, plane))
    if len(starts) < 8:
        return []
    extent = max(np.ptp(starts.real), np.ptp(starts.imag))
    found = []
    for part in np.geomspace(_MIN_FACE_SHARE, 1.1, 19):
        scale = part * extent / _FACE_HEIGHT
        for score, tip, forward, up in _best_matches(starts / scale, ends / scale):
            back, upward = ((axes.conj() * way).real for way in (-forward, up))
            matrix = np.eye(4)
            matrix[:3, :3] = np.column_stack([np.cross(back, upward), back, upward]) * scale
            nose = (axes.conj() * tip * scale).real + plane.normal * plane.offset
            matrix[:3, 3] = nose - matrix[:3, :3] @ template().position(fp.NOSE_TIP)
            found.append((score, matrix))
    return found


def _columns(*values: NDArray) -> NDArray:
    """Return the real and imaginary parts of each array, side by side."""
    return np.column_stack(values).astype(np.complex64).view(np.float32)


def _best_matches(starts: Floats, ends: Floats) -> list[tuple[float, complex, complex, complex]]:
    """Return the best matches at one size: a score, the nose's tip, and the forward and up
    directions.
    """
    along = np.cumsum(np.abs(ends - starts))
    marks = np.arange(0, along[-1], _CELL / 2)
    line = np.searchsorted(along, marks, side="right")
    headings = (ends - starts)[line] / np.abs(ends - starts)[line]
    points, normals = ends[line] - headings * (along[line] - marks), headings * 1j

    corner = points.real.min() + 1j * points.imag.min() - (_REACH + 1) * _CELL * (1 + 1j)
    on_grid = (points - corner) / _CELL
    cells = np.column_stack([on_grid.real, on_grid.imag]).astype(int)
    nearest = np.full(cells.max(axis=0) + _REACH + 2, -1)
    steps = np.mgrid[-_REACH : _REACH + 1, -_REACH : _REACH + 1].reshape(2, -1).T
    for step in steps[np.argsort(-lengths(steps.astype(float)))]:
        nearest[tuple((cells + step).T)] = np.arange(len(points))
    width, height = nearest.shape
    # The last row is for cells that are near nothing, and its empty normal scores 0.
    outline = np.pad(_columns(on_grid, normals), ((0, 1), (0, 0)))

    tried = np.unique(cells @ [height, 1], return_index=True)[1]
    turns = np.exp(1j * np.concatenate([_TILTS, _TILTS + np.pi]))
    forward = np.repeat((normals[tried, None] * turns).ravel(), 2)
    up = forward * np.tile([1j, -1j], len(forward) // 2)
    tips = np.repeat(points[tried], 2 * len(turns))
    # Scoring takes most of the search's time, and is quicker in single-precision real numbers.
    frames = _columns(forward, up, (tips - corner) / _CELL)

    def scored(guess: Ints | slice, part: slice) -> Floats:
        shape, shape_normals = (values[part] for values in _template_profile())
        axes = frames[guess, 0::2], frames[guess, 1::2]
        x, y = (axis[:, :2] @ _columns(shape / _CELL).T + axis[:, 2:] for axis in axes)
        normal_x, normal_y = (axis[:, :2] @ _columns(shape_normals).T for axis in axes)
        cell = x.clip(0, width - 1).astype(int) * height + y.clip(0, height - 1).astype(int)
        match = np.moveaxis(outline.take(nearest.take(cell), axis=0), -1, 0)
        near = 1 - ((x - match[0]) ** 2 + (y - match[1]) ** 2) / (_REACH + 1) ** 2
        aligned = (normal_x * match[2] + normal_y * match[3]) ** 2
        return np.einsum("ij,ij->i", np.maximum(near, 0), aligned**2) / len(shape)

    # A quarter of the profile's points rule out most guesses.
    likely = np.argsort(-scored(slice(None), slice(None, None, 4)))[: len(tips) // 8 + 1]
    scores = np.zeros(len(tips))
    scores[likely] = scored(likely, slice(None))

    best = []
    for _ in range(_GUESSES_PER_SIZE):
        index = scores.argmax()
        best.append((float(scores[index]), tips[index], forward[index], up[index]))
        scores[(np.abs(tips - tips[index]) < 15) & ((up * up[index].conj()).real > 0.5)] = 0.0
    return best
