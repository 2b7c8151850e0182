"""Painting with NumPy: colours, noise, and the map from texels to places on a mesh."""

import numpy as np
from numpy.typing import ArrayLike
from PIL import Image, ImageColor, ImageDraw

from addon.maths import Floats, lengths, smoothstep
from addon.rigging.geometry.surface import triangulated

from .piece import Piece

_BLEED = 8  # This many texels are painted past an island's edge, so that filtering finds no seam.


def colour(code: str) -> Floats:
    return np.array(ImageColor.getrgb(code), dtype=float)


def over(below: Floats, code: str, opacity: ArrayLike) -> Floats:
    return below + (colour(code) - below) * np.clip(opacity, 0, 1)[..., None]


def spot(points: Floats, centre: tuple[float, ...], radii: tuple[float, ...]) -> Floats:
    """Return a soft blob, and its mirror image."""
    folded = np.column_stack([np.abs(points[:, 0]), points[:, 1:]])
    return np.exp(-(lengths((folded - centre) / radii) ** 2))


def noise(places: Floats, seed: int) -> Floats:
    """Return smooth values in -1..1 that change over about one unit, in two or three dimensions."""
    size, dimensions = 64, places.shape[-1]
    lattice = np.random.default_rng(seed).uniform(-1, 1, (size,) * dimensions)
    cell = np.floor(places).astype(int)
    blend = smoothstep(0, 1, places - cell)
    total = np.zeros(places.shape[:-1])
    for corner in np.ndindex((2,) * dimensions):
        share = np.where(corner, blend, 1 - blend).prod(axis=-1)
        total += share * lattice[tuple(np.moveaxis((cell + corner) % size, -1, 0))]
    return total


def texel_uvs(width: int, height: int) -> tuple[Floats, Floats]:
    u, v = np.meshgrid((np.arange(width) + 0.5) / width, 1 - (np.arange(height) + 0.5) / height)
    return u, v


def picture(pixels: Floats) -> Image.Image:
    return Image.fromarray(np.clip(pixels, 0, 255).astype(np.uint8))


class Canvas:
    """The texels that a piece's UVs cover, as one flat list."""

    def __init__(self, piece: Piece, width: int, height: int) -> None:
        uvs = triangulated(piece.uvs)
        owners = Image.new("I", (width, height), -1)
        pen = ImageDraw.Draw(owners)
        for number, corners in enumerate(
            np.round(([0, 1] + uvs * [1, -1]) * [width, height] - 0.5)
        ):
            pen.polygon(corners.ravel().tolist(), fill=number)
        owner = np.array(owners)
        for step, axis in [(1, 0), (-1, 0), (1, 1), (-1, 1)] * _BLEED:
            owner = np.where(owner < 0, np.roll(owner, step, axis), owner)
        self._covered = owner >= 0
        triangle = owner[self._covered]
        self._vertices = triangulated(piece.quads)[triangle]
        frames = np.concatenate([uvs, np.ones((len(uvs), 3, 1))], axis=2)
        u, v = (axis[self._covered] for axis in texel_uvs(width, height))
        texels = np.column_stack([u, v, np.ones_like(u)])
        shares = np.einsum("ni,nij->nj", texels, np.linalg.pinv(frames)[triangle]).clip(-0.5, 1.5)
        self._shares = shares / shares.sum(axis=1, keepdims=True)

    def spread(self, per_vertex: Floats) -> Floats:
        return np.einsum("nk,nk...->n...", self._shares, per_vertex[self._vertices])

    def picture(self, colours: Floats) -> Image.Image:
        pixels = np.tile(np.median(colours, axis=0), (*self._covered.shape, 1))
        pixels[self._covered] = colours
        return picture(pixels)
