"""Searches a character from coarse to fine for its two eyes and its mouth."""

import logging
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ...maths import Floats, lengths
from ...rotations import about_axis
from ..geometry.symmetry import Plane, refined_plane
from .clues import Clues
from .looks import Face, Guess, Look, squared

_log = logging.getLogger(__name__)

SURE, _LIKELY = 0.5, 0.15  # A face with a score between these is only offered to the user.
_WORTH_A_LOOK = 0.15  # A view in which nothing is this likely to be a face is not followed up.
_MAX_VIEWS, _MAX_STEADY_LOOKS = 24, 2  # The first is for the whole search, the second for a guess.
_SETTLED = 0.2  # A face has not moved between two looks if it is within so many of its sizes.
_SYMMETRIC, _MAX_LOPSIDED = 0.01, 0.5  # A mirror image is so many face sizes from the face.
_SNAP = np.cos(np.radians(30))  # An up that is this near to one of the world's axes is that axis.
_LEVEL = np.sin(np.radians(3))
_STRAYS = 0.5  # This percentage of the vertices, such as a floor's, may lie outside a whole view.
UP, _AROUND = np.array([0.0, 0.0, 1.0]), about_axis(2, np.radians([0, 180, 90, -90]))


def faces(clues: Clues) -> Iterator[Face]:
    """Yield each face that is likely, as the search comes to it."""
    tried, spent = list[Guess](), 0
    for source, guess, cost in _guesses(clues):
        face, spent = None, spent + cost
        if guess and not any(_is_same(guess, other) for other in tried):
            face, cost = _from_close_up(clues, guess)
            tried, spent = [*tried, guess, *([face.guess] if face else ())], spent + cost
        _log.debug("%s gives a face that scores %.2f", source, face.score if face else 0)
        if face and face.score >= _LIKELY:
            yield face
        if spent >= _MAX_VIEWS:
            return


def _is_same(one: Guess, other: Guess) -> bool:
    is_near = (
        lengths(one.centre - other.centre) < one.size and 2 / 3 < one.size / other.size < 3 / 2
    )
    return bool(is_near and (one.axes * other.axes).sum(axis=1).min() > _SNAP)


def _guesses(clues: Clues) -> Iterator[tuple[str, Guess | None, int]]:
    """Yield where each guess came from, the guess, and how many views it took."""
    points, places = clues.geometry.points[clues.may_be_skin], clues.rig.places
    if {"eye.L", "eye.R"} <= places.keys() and (across := places["eye.L"] - places["eye.R"]).any():
        axes, eyes = squared(across, UP), (places["eye.L"] + places["eye.R"]) / 2
        apart = float(lengths(across))
        yield "its bones and keys", Guess(eyes - axes[2] * apart / 3, axes, apart), 0
    for source, part, sides in _parts(clues, points):
        for axes in sides:
            low, high = np.percentile(part @ axes.T, [_STRAYS, 100 - _STRAYS], axis=0)
            if width := 1.15 * (high - low)[::2].max():
                near = (high - low)[1] / 2 + width / 4
                look = Look(clues, (low + high) / 2 @ axes, axes, width, near)
                yield f"a view of {source}", _seen(look)[0], 1


def _parts(clues: Clues, points: Floats) -> Iterator[tuple[str, Floats, Floats]]:
    """Yield the parts to look at, and from which sides: first as if it stands, and then lying."""
    yield "all", points, _AROUND
    on_head = clues.rig.on_head
    yield (
        "the top",
        _end(points, UP) if on_head is None else clues.geometry.points[on_head],
        _AROUND,
    )
    yield "all", points, about_axis(0, np.radians([90, -90]))
    spread = clues.surface.samples(500)[0]
    thin, *long = np.linalg.eigh(np.cov(spread.T))[1].T
    for up in (sign * axis for axis in long[::-1] for sign in (1, -1)):
        if up @ UP < _SNAP:
            yield "one end", _end(points, up), _AROUND[:2] @ squared(np.cross(thin, up), up)


def _end(points: Floats, up: Floats) -> Floats:
    """Return the quarter of a character that is furthest this way, where a head would be."""
    low, high = np.percentile(heights := points @ up, [_STRAYS, 100 - _STRAYS])
    return points[heights >= high - (high - low) / 4]


def _seen(look: Look) -> tuple[Guess | None, Face | None]:
    """Return where to look next, and the face if one is likely."""
    chance, rough = look.guess()
    if rough is None or chance < _WORTH_A_LOOK:
        return None, None
    face = look.face(rough)
    return (face.guess, face) if face and face.score >= _LIKELY else (rough, None)


def _from_close_up(clues: Clues, guess: Guess) -> tuple[Face | None, int]:
    """Look from in front of a guess, and then of what that shows. Also returns the views taken.

    Only a face that is where the look before had put it gets its whole score.
    """
    before = _seen(Look.at(clues, guess))[1]
    for count in range(_MAX_STEADY_LOOKS):
        if before is None:
            return None, 1 + 3 * count
        face = _seen(Look.steady(clues, straightened(clues, before).guess))[1]
        if (
            face
            and lengths((face.middles - before.middles) @ face.axes[::2].T).max()
            < _SETTLED * face.size
        ):
            return straightened(clues, face), 4 + 3 * count
        before = face
    unsettled = before and replace(straightened(clues, before), score=before.score * SURE)
    return unsettled, 1 + 3 * _MAX_STEADY_LOOKS


def straightened(clues: Clues, face: Face) -> Face:
    """Square a face with its head's own plane of symmetry, and with the world if it is level."""
    (left, _, up), middle = face.axes, face.middles.mean(axis=0)
    head, middles, is_symmetric = clues.near(middle, 2 * face.size), face.middles, False
    if len(head.triangles) and head.areas.any():
        rough = Plane(left, float(left @ middle))
        gap, plane = refined_plane(rough, head.samples(200)[0], head, head.bvh)
        mirrored = plane.mirrored(middles[[1, 0, 2]])
        if lengths(mirrored - middles).max() < _MAX_LOPSIDED * face.size:
            left, is_symmetric = plane.normal, gap < _SYMMETRIC * face.size
            middles = (middles + mirrored) / 2 if is_symmetric else middles
    # A scan's head may be thrown back, but a level one is taken to look straight ahead.
    nearest = np.eye(3)[axis := np.abs(up).argmax()] * np.sign(up[axis])
    is_level = abs(left @ nearest) < _LEVEL and up @ nearest > _SNAP
    return Face(middles, squared(left, nearest if is_level else up), face.score, is_symmetric)
