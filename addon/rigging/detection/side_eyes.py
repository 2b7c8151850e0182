"""Traces an eye that may face any way: an eyeball that shows, or a bulge with a crease round it."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ...maths import Floats, lengths, normalised
from ..geometry.bvh import SurfaceBVH
from ..geometry.surface import Surface

_UP = np.array([0.0, 0.0, 1.0])
_PIXELS, _SAMPLES, _GUESSES = 96, 9, 8
_COMPASS = np.array([[1, 0], [1, 1], [0, 1], [-1, 1], [-1, 0], [-1, -1], [0, -1], [1, -1]])
_ANGLES = np.arange(16) * np.pi / 8
_MIN_CREASE, _MIN_GUESSED_CREASE = np.radians([30, 12])
# These lengths are in radii of the eye.
_REACHES = np.linspace(0, 2.1, 22)
_RELIEF = 0.15, 1.0  # A flatter bulge may be the floor of a pit, and a higher one a horn.
_MAX_JAGGEDNESS, _MAX_WARP = 0.24, 0.15  # An ear or a fold of skin has no clean, flat rim.


class Eye(NamedTuple):
    rim: Floats  # These places run once round the eye.

    @property
    def middle(self) -> Floats:
        return self.rim.mean(axis=0)

    @property
    def radius(self) -> float:
        return float(lengths(self.rim - self.middle).mean())

    @property
    def axis(self) -> Floats:
        """The normal of the rim's plane, which may point in or out."""
        return np.linalg.svd(self.rim - self.middle)[2][2]


def eyeball_opening(skin: SurfaceBVH, ball: Surface) -> Eye | None:
    """Trace the part of a piece that the skin leaves bare."""
    centre = (ball.points.min(axis=0) + ball.points.max(axis=0)) / 2
    places, size = ball.samples(200)[0], float(np.ptp(ball.points, axis=0).max())
    outwards = normalised(places - centre)
    is_bare = np.isinf(skin.distances(places, outwards))
    if is_bare.sum() < 4 or is_bare.mean() > 0.75:  # A bauble or an ear stands clear of the skin.
        return None
    normal = normalised(outwards[is_bare].mean(axis=0))
    origins = _spokes(places[is_bare].mean(axis=0) + size * normal, normal, 0.3 * size)
    depths = ball.bvh.distances(origins, -normal)
    shows = np.logical_and.accumulate(depths < skin.distances(origins, -normal), axis=1)
    if not shows[:, 0].all():
        return None
    last = np.arange(len(_ANGLES)), shows.sum(axis=1) - 1
    return Eye(origins[last] - depths[last][:, None] * normal)


def bulges_in(bvh: SurfaceBVH, middle: Floats, normal: Floats, width: float) -> Iterator[Eye]:
    """Yield the bulges that show in a square view, which looks against `normal`."""
    step = width / _PIXELS
    grid = np.moveaxis(np.indices((_PIXELS, _PIXELS)), 0, -1) - _PIXELS / 2
    origins = middle + width * normal + step * grid @ _axes(normal)
    depths = np.minimum(bvh.distances(origins, -normal), 3 * width)
    for stride in (1, 2):
        reach = stride * _SAMPLES
        shifts = reach + stride * _COMPASS[:, None] * np.arange(_SAMPLES)[:, None]
        squares = np.lib.stride_tricks.sliding_window_view(
            np.pad(depths, reach, constant_values=3 * width), (2 * reach + 1,) * 2
        )
        spokes = squares[:, :, shifts[..., 0], shifts[..., 1]]
        creases = _creases(spokes, stride * step * lengths(1.0 * _COMPASS)[:, None])
        is_convex = np.median(spokes[..., :4, 1] + spokes[..., 4:, 1], axis=-1) > 2 * depths
        scores = np.sort(creases.max(axis=-1))[..., 1] * is_convex
        for _ in range(_GUESSES):
            pixel = np.unravel_index(scores.argmax(), scores.shape)
            if scores[pixel] < _MIN_GUESSED_CREASE:
                break
            radius = stride * step * (2 + np.median(creases[pixel].argmax(axis=-1)))
            scores[lengths(grid - grid[pixel]) < 4 * stride] = 0.0
            place = origins[pixel] - depths[pixel] * normal
            yield from filter(None, (_bulge_at(bvh, place, normal, by * radius) for by in (1, 1.5)))


def _bulge_at(bvh: SurfaceBVH, place: Floats, normal: Floats, radius: float) -> Eye | None:
    """Trace the rim, and look again from straight over its middle, until it has settled."""
    # Of two creases, such as a lid's edge and its fold, the one that goes on round is meant.
    nearness = np.exp(-((np.log(_REACHES[2:-1]) / 0.6) ** 2))
    for _ in range(4):
        origins = _spokes(place + 3 * radius * normal, normal, radius)
        depths = np.minimum(bvh.distances(origins, -normal), 9 * radius)
        creases = _creases(depths, radius * _REACHES[1])
        rows, columns = np.arange(len(_ANGLES)), (creases * nearness).argmax(axis=1)
        places = origins - depths[..., None] * normal
        eye = Eye(places[rows, columns + 2])
        place, normal, radius = eye.middle, eye.axis * np.sign(eye.axis @ normal), eye.radius
    between = (np.roll(eye.rim, 1, axis=0) + np.roll(eye.rim, -1, axis=0)) / 2
    is_eye_like = (
        np.quantile(creases[rows, columns], 0.25) > _MIN_CREASE
        and _RELIEF[0] < (places[0, 0] - place) @ normal / radius < _RELIEF[1]
        and lengths(eye.rim - between).mean() < _MAX_JAGGEDNESS * radius
        and (eye.rim @ normal).std() < _MAX_WARP * radius
    )
    return eye if is_eye_like else None


def _creases(depths: Floats, step: float | Floats) -> Floats:
    """Return the angle by which the surface turns outwards, along each row of depths."""
    slopes = np.arctan(np.diff(depths) / step)
    return slopes[..., :-2] - slopes[..., 2:]


def _spokes(centre: Floats, normal: Floats, radius: float) -> Floats:
    ways = np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)]) @ _axes(normal)
    return centre + radius * ways[:, None] * _REACHES[:, None]


def _axes(normal: Floats) -> Floats:
    across = normalised(np.cross(_UP, normal))
    return np.array([across, np.cross(normal, across)])
