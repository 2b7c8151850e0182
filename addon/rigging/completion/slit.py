"""Plans new edges and a new inside for shut lips, whatever lies between and behind them."""

from dataclasses import dataclass

import numpy as np

from ...maths import Floats, Mask
from ..geometry.surface import Surface, connected, spots
from .mouth import Mouth, is_open_at_rest, line_through, on_darkest_way
from .skin import PIXELS, CloseUp, Skin

# These are millimetres. The band that is cut out reaches the first above and below the lips' line.
_BAND, _ROUND_BAND, _LIP, _DEPTH = 1.3, 6.0, 3.0, 22.0
_SMOOTHING, _ROLL, _APART = 1.5, 0.6, 0.02
_INSIDE = np.array([0.7, 1.3, 0.4])  # A mouth's inside reaches so many of its widths.
_CORNERS_BEGIN = 0.93


@dataclass(frozen=True, kw_only=True)
class Slit(Mouth):
    close_up: CloseUp

    @property
    def triangle(self) -> int:
        """A triangle of the skin round the lips, whose material their edges are to have."""
        return int(np.bincount(self.close_up.view.triangles[self.close_up.is_seen]).argmax())

    def outside(self, points: Floats) -> Floats:
        """Return a length that is negative in the band, and out of sight just behind it."""
        aside = (np.abs(self._along(points[:, 0])) - 1) * self._width / 2
        rises = np.abs(self._rises(points))
        outside = np.maximum(rises - _BAND, aside)
        near = np.flatnonzero(np.maximum(rises, aside) < _ROUND_BAND)
        outside[near] = np.minimum(outside[near], _LIP - _sunk(self.skin, self.line, points[near]))
        return np.maximum(outside, points[:, 1] - self.line[:, 1].max() - _DEPTH)

    def is_upper(self, edges: Floats) -> Mask:
        """Mark the upper lip's among the edges of the cut, given their ends."""
        is_inner = (np.abs(self._along(edges[..., 0])) < _CORNERS_BEGIN).all(axis=1)
        links = spots(edges.reshape(-1, 3)).reshape(-1, 2)
        runs = connected(links.size, links[is_inner])[links[:, 0]]
        rises = self._rises(edges).sum(axis=1)
        return np.where(is_inner, np.bincount(runs, rises * is_inner)[runs], rises) > 0

    def edge(self, rim: Floats, sides: Floats) -> Floats:
        """Return the lips' smooth edge, for each place on the cut. `sides` has 1 for the upper."""
        x = rim[:, 0].clip(*self.line[[0, -1], 0])
        weights = np.exp(-(((x[:, None] - x) / _SMOOTHING) ** 2)) * (sides[:, None] * sides >= 0)
        y = weights @ rim[:, 1] / weights.sum(axis=1) + _ROLL
        return np.column_stack([x, y, np.interp(x, *self.line[:, ::2].T) + _APART * sides])

    def _rises(self, points: Floats) -> Floats:
        return points[..., 2] - np.interp(points[..., 0], *self.line[:, ::2].T)


def slit_mouth(skin: Skin, margins: Floats) -> Slit | None:
    """Plan it from the upper and lower landmarks, unless the lips are apart."""
    if (np.diff((stops := margins.mean(axis=0))[:, 0]) <= 0).any() or is_open_at_rest(margins):
        return None
    line, surface = on_darkest_way(skin, line_through(stops)), skin.surface
    fronts = [surface.bvh.cast_back(line - [0, 300, rise])[1][:, 1] for rise in (-_BAND, _BAND)]
    line[:, 1] = np.maximum(*fronts).clip(line[:, 1] - _DEPTH / 2, line[:, 1] + _LIP)
    middles, width = surface.points[surface.triangles].mean(axis=1), np.ptp(line[:, 0])
    is_inside = (np.abs(middles - line.mean(axis=0)) < _INSIDE * width).all(axis=1)
    is_inside[is_inside] = _sunk(surface, line, middles[is_inside]) > _LIP
    close_up = skin.close_up(line[:, ::2].mean(axis=0), width + 4 * _ROUND_BAND, PIXELS)
    outside = Surface(surface.points, surface.triangles[~is_inside])
    return Slit(line, outside, "seal", close_up=close_up)


def _sunk(skin: Surface, line: Floats, points: Floats) -> Floats:
    """Return how far points lie behind the front of the skin, or behind a gap between its lips."""
    depths, heights = (np.interp(points[:, 0], *line[:, [0, axis]].T) for axis in (1, 2))
    triangles, fronts = skin.bvh.cast_back(points - [0, 300, 0])
    deepest = depths + 2 * np.abs(points[:, 2] - heights)
    return points[:, 1] - np.minimum(np.where(triangles >= 0, fronts[:, 1], np.inf), deepest)
