"""Closes an eye whose lids are folded away behind its lashes: the lashes meet, and unfold them."""

import numpy as np

from ...maths import Floats, Ints, lengths, smoothstep
from ..anatomy.eyeballs import Eyeball
from ..anatomy.openings import TALL_EYE, Opening, facing, margin_heights
from ..geometry.surface import Surface

_COLUMNS, _SOFTNESS, _OVERLAP = 61, 0.6, 0.7
_LASH_REACH, _OVER_BALL = 15.0, 0.3
_SAG = 0.07  # A shut eye curves down by at least this share of its width.
_DRAWN_UPPER_SHARE = 0.7  # A tall eye's lower lid is too round to be the line.


def folds(skin: Surface, shares: Floats) -> Ints:
    """Return for each vertex the one that it moves with: for lashes, the one outside their fold."""
    leaders = np.arange(len(skin))
    outside = np.setdiff1d(
        skin.triangles[(shares[skin.triangles] > 0).any(axis=1)], np.flatnonzero(shares)
    )
    origins = skin.flood(outside, _LASH_REACH)[1]
    return np.where((shares > 0) & (origins >= 0), origins, leaders)


def unfolded(
    points: Floats, opening: Opening, ball: Eyeball, shares: Floats, upper_share: float
) -> Floats:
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
    chord = np.interp(along, [-1, 1], line[[0, -1], 2])
    line[:, 2] = np.minimum(margin_heights(line, x), chord - _SAG * np.ptp(x) * (1 - along**2))
    margins = np.vstack([top, bottom])
    apart = lengths(points[own, None, ::2] - margins[:, ::2])
    weights = np.exp((apart.min(axis=1, keepdims=True) - apart) / _SOFTNESS)
    weights /= weights.sum(axis=1, keepdims=True)
    shut = points[own] + (weights @ np.vstack([line, line]) - points[own]) * shares[own, None]
    # The lids lie on the eyeball, and the upper one then passes in front of the lower.
    spokes = shut - ball.centre @ axes.T
    room = (ball.radius + _OVER_BALL) ** 2 - lengths(spokes[:, ::2]) ** 2
    sunk = np.maximum(spokes[:, 1] + np.sqrt(np.abs(room)), 0) * (room > 0)
    shut[:, 1] -= sunk * smoothstep(0, 0.3, shares[own]) * smoothstep(0, 0.2, room / ball.radius**2)
    passing = weights[:, :_COLUMNS] @ smoothstep(1, 0.85, np.abs(along)) * shares[own]
    offsets[own] = shut + np.outer(_OVERLAP * passing, [0, -1.2, -1]) - points[own]
    return offsets @ axes


def _along(margin: Floats, x: Floats) -> Floats:
    margin = margin[np.argsort(margin[:, 0])]
    return np.column_stack([np.interp(x, margin[:, 0], axis) for axis in margin.T])
