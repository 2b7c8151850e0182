"""A quad mesh with UVs and materials, and ways to make and join them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from addon.maths import Floats, Ints, lengths
from addon.rigging.geometry.surface import Surface, triangulated


@dataclass(frozen=True)
class Piece:
    points: Floats
    quads: Ints
    uvs: Floats  # There is one for each corner of each quad.
    materials: NDArray[np.str_]  # There is one for each quad.

    def surface(self) -> Surface:
        return Surface(self.points, triangulated(self.quads))

    def flipped(self) -> "Piece":
        return replace(self, quads=self.quads[:, ::-1], uvs=self.uvs[:, ::-1])

    def outward(self) -> "Piece":
        """Return this closed piece with its faces pointing out."""
        corners = (self.points - self.points.mean(axis=0))[triangulated(self.quads)]
        return self if np.linalg.det(corners).sum() > 0 else self.flipped()

    def with_mirror_image(self) -> "Piece":
        return joined([self, replace(self.flipped(), points=self.points * [-1, 1, 1])])


def joined(pieces: Sequence[Piece]) -> Piece:
    starts = np.cumsum([0, *(len(piece.points) for piece in pieces[:-1])])
    return Piece(
        np.concatenate([piece.points for piece in pieces]),
        np.concatenate([piece.quads + start for piece, start in zip(pieces, starts, strict=True)]),
        np.concatenate([piece.uvs for piece in pieces]),
        np.concatenate([piece.materials for piece in pieces]),
    )


def mirror_map(points: Floats) -> Ints:
    """Return each vertex's twin across X = 0."""
    order = np.argsort(points[:, 2])
    window = np.clip(np.arange(len(points))[:, None] + np.arange(-150, 151), 0, len(points) - 1)
    apart = lengths(points[order[window]] - (points[order] * [-1, 1, 1])[:, None])
    mirror = np.empty_like(order)
    mirror[order] = order[window[np.arange(len(points)), apart.argmin(axis=1)]]
    if apart.min(axis=1).max() > 0.2:
        raise ValueError("the head's identity must be symmetric")
    return mirror


def grid_quads(index: Ints) -> Ints:
    corners = index[:-1, :-1], index[:-1, 1:], index[1:, 1:], index[1:, :-1]
    return np.stack(corners, axis=-1).reshape(-1, 4)


def fan_quads(ring: Ints, centre: int) -> Ints:
    """Close a ring of even length with quads that meet at `centre`."""
    around = ring[::2], ring[1::2], np.roll(ring, -2)[::2]
    return np.column_stack([*around, np.full(len(ring) // 2, centre)])


def lofted(rings: Floats, uvs: Floats, material: str) -> Piece:
    """Return a closed solid through `rings` (ring, vertex, xyz), which have one UV a vertex."""
    count, size = rings.shape[:2]
    index = np.arange(count * size).reshape(count, size)
    quads = np.concatenate(
        [
            grid_quads(np.column_stack([index, index[:, 0]])),
            fan_quads(index[0, ::-1], index.size),
            fan_quads(index[-1], index.size + 1),
        ]
    )

    def with_poles(values: Floats) -> Floats:
        return np.concatenate([values.reshape(index.size, -1), values[[0, -1]].mean(axis=1)])

    materials = np.full(len(quads), material, dtype="U16")
    return Piece(with_poles(rings), quads, with_poles(uvs)[quads], materials).outward()


def ribbons(spines: Floats, half_widths: Floats, material: str) -> Piece:
    """Return one tapering strip along each of `spines` (strand, step, xyz)."""
    count, steps = spines.shape[:2]
    across = half_widths[:, None] * np.linspace(1.0, 0.15, steps)[:, None]
    points = np.stack([spines - across, spines + across], axis=2).reshape(-1, 3)
    strip = grid_quads(np.arange(2 * steps).reshape(steps, 2))
    quads = (strip + 2 * steps * np.arange(count)[:, None, None]).reshape(-1, 4)
    uvs = np.stack([quads % 2, quads // 2 % steps / (steps - 1)], axis=-1)
    return Piece(points, quads, uvs, np.full(len(quads), material, dtype="U16"))
