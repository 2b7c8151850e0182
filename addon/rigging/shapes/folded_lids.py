"""Closes an eye whose lids are folded away behind its lashes: the lashes meet, and unfold them."""

import numpy as np

from ...maths import Floats, Ints, lengths, smoothstep
from ..anatomy.openings import TALL_EYE, Opening, facing, margin_heights
from ..geometry.surface import Surface

_COLUMNS, _SOFTNESS, _OVERLAP = 61, 0.6, 0.7
_LASH_REACH = 15.0
_DRAWN_UPPER_SHARE = 0.7  # A tall eye's lower lid is too round to be the line.


def folds(skin: Surface, shares: Floats) -> Ints:
    """Return for each vertex the one that it moves with: for lashes, the one outside their fold."""
    leaders = np.arange(len(skin))
    outside = np.setdiff1d(
        skin.triangles[(shares[skin.triangles] > 0).any(axis=1)], np.flatnonzero(shares)
    )
    origins = skin.flood(outside, _LASH_REACH)[1]
    return np.where((shares > 0) & (origins >= 0), origins, leaders)


def unfolded(points: Floats, opening: Opening, shares: Floats, upper_share: float) -> Floats:
    """Return the skin's offsets. `shares` says how far each goes to the lids' line."""
    offsets = np.zeros_like(points)
    own = np.flatnonzero((shares > 0) & (points[:, 0] * opening.middle[0] > 0))
    points = points @ (axes := facing(opening.corners)).T
    along = -np.cos(np.linspace(0, np.pi, _COLUMNS))
    x = np.interp(along, [-1, 1], opening.corners @ axes[0])
    top, bottom = (_along(points[margin.vertices], x) for margin in (opening.upper, opening.lower))
    if opening.height > TALL_EYE:
        upper_share = min(upper_share, _DRAWN_UPPER_SHARE)
    line = top + upper_share * (bottom - top)
    line[:, 2] = margin_heights(line, x)
    passing = np.outer(_OVERLAP * smoothstep(1, 0.85, np.abs(along)), [0, -1.2, -1])
    margins = np.vstack([top, bottom])
    apart = lengths(points[own, None, ::2] - margins[:, ::2])
    weights = np.exp((apart.min(axis=1, keepdims=True) - apart) / _SOFTNESS)
    moves = weights @ np.vstack([line + passing, line]) / weights.sum(axis=1)[:, None] - points[own]
    offsets[own] = moves * shares[own, None]
    return offsets @ axes


def _along(margin: Floats, x: Floats) -> Floats:
    margin = margin[np.argsort(margin[:, 0])]
    return np.column_stack([np.interp(x, margin[:, 0], axis) for axis in margin.T])
