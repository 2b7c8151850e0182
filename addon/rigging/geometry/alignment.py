"""Bringing two sets of points together: rigidly, and by a smooth warp."""

import numpy as np

from ...maths import Floats, lengths, normalised

_CHUNK = 1024  # Warping this many points at a time bounds the memory used.


def similarity(source: Floats, target: Floats, snap: bool = True) -> Floats:
    """Return the 4 x 4 rotation, scale and shift that takes `source` nearest to `target`.

    With `snap`, a head that is nearly square to the axes, or upright, is taken to be exactly so:
    the difference is in its features, and must not tilt every shape.
    """
    a, b = source - source.mean(axis=0), target - target.mean(axis=0)
    left, _, right = np.linalg.svd(b.T @ a)
    rotation = left @ np.diag([1, 1, np.linalg.det(left @ right)]) @ right
    square = np.round(rotation)
    agreement = (square * rotation).sum(axis=1)
    is_axes = snap and np.allclose(square @ square.T, np.eye(3))
    if (
        is_axes
        and agreement[0] > np.cos(np.radians(2))
        and agreement.min() > np.cos(np.radians(14))
    ):
        rotation = square
    elif (
        snap
        and abs(rotation[0, 2]) < np.sin(np.radians(2))
        and rotation[2, 2] > np.cos(np.radians(14))
    ):
        across = normalised(rotation[0] * [1, 1, 0])
        rotation = np.array([across, np.cross([0, 0, 1], across), [0, 0, 1]])
    matrix = np.eye(4)
    matrix[:3, :3] = rotation * np.sqrt((b**2).sum() / (a**2).sum())
    matrix[:3, 3] = target.mean(axis=0) - matrix[:3, :3] @ source.mean(axis=0)
    return matrix


class Warp:
    """A 3D thin-plate spline. A pair with `slack` (in millimetres) need not meet exactly."""

    def __init__(self, source: Floats, target: Floats, slack: Floats) -> None:
        self._source = source
        # No linear part: the points are aligned already, and far from them nothing should shear.
        system = np.ones((len(source) + 1, len(source) + 1))
        system[:-1, :-1] = self._kernel(source) - np.diag(slack)
        system[-1, -1] = 0.0
        self._weights = np.linalg.solve(system, np.vstack([target - source, np.zeros(3)]))

    def __call__(self, points: Floats) -> Floats:
        chunks = np.array_split(points, len(points) // _CHUNK + 1)
        moves = [self._kernel(chunk) @ self._weights[:-1] for chunk in chunks]
        return points + np.concatenate(moves) + self._weights[-1]

    def _kernel(self, points: Floats) -> Floats:
        squares = points @ (-2 * self._source.T)
        squares += lengths(points)[:, None] ** 2
        squares += lengths(self._source) ** 2
        return np.sqrt(np.abs(squares, out=squares), out=squares)
