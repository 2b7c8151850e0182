"""Array types and the few formulas that every layer uses."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.integer]
Mask = NDArray[np.bool_]


def smoothstep(start: float | Floats, end: float | Floats, x: ArrayLike) -> Floats:
    """Ease from 0 at `start` to 1 at `end`, which may be the smaller."""
    t = np.minimum(np.maximum((np.asarray(x) - start) / (end - start), 0.0), 1.0)
    return t * t * (3.0 - 2.0 * t)


def lengths(vectors: Floats) -> Floats:
    squares = np.square(vectors)
    return np.sqrt(squares @ np.ones(squares.shape[-1], squares.dtype))  # This beats a sum by far.


def normalised(vectors: Floats) -> Floats:
    return vectors / np.maximum(lengths(vectors), 1e-12)[..., None]


def transformed(matrix: Floats, points: Floats) -> Floats:
    """Apply a 4 x 4 matrix to points."""
    return points @ matrix[:3, :3].T + matrix[:3, 3]


def pitched_down(offsets: Floats, angle: float | Floats) -> Floats:
    """Rotate about +X, which lowers whatever is in front (-Y) of the axis."""
    x, y, z = np.moveaxis(offsets, -1, 0)
    cos, sin = np.cos(angle), np.sin(angle)
    return np.stack([x, y * cos - z * sin, y * sin + z * cos], axis=-1)


def blurred(picture: NDArray, sigma: float, sigma_down: float | None = None) -> Floats:
    """Blur rows and columns with a Gaussian of so many pixels. Edges do not fade."""
    for axis, spread in enumerate((sigma if sigma_down is None else sigma_down, sigma)):
        places = np.arange(picture.shape[axis])
        weights = np.exp(-0.5 * np.minimum((places[:, None] - places) / spread, 12) ** 2)
        weights /= weights.sum(axis=1, keepdims=True)
        picture = np.moveaxis(np.tensordot(weights, picture, (1, axis)), 0, axis)
    return picture


def sampled(picture: NDArray, places: Floats) -> Floats:
    """Interpolate a picture at places of column and row, with the first pixel's centre at 0.5."""
    height, width = picture.shape[:2]
    x, y = (np.clip(places[..., at] - 0.5, 0, side - 1) for at, side in enumerate((width, height)))
    left, top, flat = x.astype(int), y.astype(int), picture.reshape(height * width, -1)
    across, down = ((at - whole).astype("f")[..., None] for at, whole in ((x, left), (y, top)))
    first, step = top * width + left, left < width - 1
    upper, lower = (
        flat.take(row, axis=0) * (1 - across) + flat.take(row + step, axis=0) * across
        for row in (first, first + width * (top < height - 1))
    )
    return (upper + (lower - upper) * down).reshape(*x.shape, *picture.shape[2:])


def rows(table: NDArray) -> list[tuple]:
    """Return an array's rows as tuples, which the garbage collector passes over, unlike lists."""
    return list(zip(*table.T.tolist(), strict=True))
