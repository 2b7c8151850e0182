"""Finds where rays along +Y meet triangles, a whole picture at a time, by scan conversion."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...maths import Floats, Ints


class Fragments(NamedTuple):
    """Every meeting of a pixel's ray and a triangle."""

    pixels: Ints  # These count along the rows, from the top left.
    triangles: Ints
    shares: Floats  # Each of the triangle's three corners has this share in the place.
    depths: Floats

    def only(self, chosen: NDArray) -> "Fragments":
        return Fragments(*(part[chosen] for part in self))

    def nearest(self) -> "Fragments":
        """Return the first that each ray meets. Of two at one depth, the later triangle wins."""
        count = self.pixels.max(initial=0) + 1
        np.minimum.at(least := np.full(count, np.inf, self.depths.dtype), self.pixels, self.depths)
        in_front, winners = np.flatnonzero(self.depths == least[self.pixels]), np.full(count, -1)
        np.maximum.at(winners, self.pixels[in_front], in_front)
        return self.only(winners[winners >= 0])


def fragments(points: Floats, triangles: Ints, size: int) -> Fragments:
    """Scan the square of X and Z from -0.5 to 0.5, with so many pixels along a side."""
    # In these coordinates a pixel's centre is a whole number.
    x, y = (0.5 + points[:, 0]) * size - 0.5, (0.5 - points[:, 2]) * size - 0.5
    xs, ys = x[triangles.T], y[triangles.T]
    top, bottom = _whole_span(ys.min(axis=0), ys.max(axis=0), size)
    left, right = _whole_span(xs.min(axis=0), xs.max(axis=0), size)
    shown = np.flatnonzero((top < bottom) & (left < right))
    xs, ys = xs[:, shown], ys[:, shown]
    # A corner's share is slope * x + rise * y + offset.
    slopes = np.roll(ys, -1, 0) - np.roll(ys, 1, 0)
    rises = np.roll(xs, 1, 0) - np.roll(xs, -1, 0)
    areas = (slopes * xs).sum(axis=0)
    is_flat = np.abs(areas) < 1e-12
    slopes, rises = (part / np.where(is_flat, 1.0, areas) for part in (slopes, rises))
    offsets = 1 - slopes * xs - rises * ys
    owners, rows = _spread(top[shown], np.where(is_flat, 0, bottom[shown]))
    slopes, starts = slopes[:, owners], rises[:, owners] * rows + offsets[:, owners] + 1e-9
    with np.errstate(divide="ignore", invalid="ignore"):
        edges = -starts / slopes
    first = np.where(slopes > 0, edges, -1.0).max(axis=0)
    spans, columns = _spread(
        *_whole_span(first, np.where(slopes < 0, edges, size).min(axis=0), size)
    )
    shares = (slopes[:, spans] * columns + starts[:, spans]).T
    met = shown[owners[spans]]
    depths = np.einsum("nk,nk->n", shares, points[:, 1][triangles[met]])
    return Fragments(rows[spans] * size + columns, met, shares, depths)


def _whole_span(low: Floats, high: Floats, size: int) -> tuple[Ints, Ints]:
    """Return the first pixel from `low`, and the one after the last up to `high`."""
    return np.ceil(low.clip(0, size)).astype(int), np.floor(high.clip(-1, size - 1)).astype(int) + 1


def _spread(firsts: Ints, ends: Ints) -> tuple[Ints, Ints]:
    """Return every number of each range, with the index of its range."""
    counts = np.maximum(ends - firsts, 0)
    owners = np.repeat(np.arange(len(counts)), counts)
    return owners, np.arange(len(owners)) + (firsts - np.cumsum(counts) + counts)[owners]
