"""Closes an eye whose lids are folded away behind its lashes: the lashes meet, and unfold them."""

from collections.abc import Iterable

import numpy as np

from ...maths import Floats, Mask, lengths, smoothstep
from ..anatomy.eyeballs import Eyeball
from ..anatomy.openings import TALL_EYE, Opening, facing, margin_heights
from ..geometry.surface import Surface

_COLUMNS, _SOFTNESS, _OVERLAP = 61, 0.6, 0.7
_FOLD, _EASING, _OVER_BALL, _WAVES = 0.2, 5.0, 0.3, 2
_LASH_TOPS = 0.76
_SAG = 0.07  # A shut eye curves down by at least this share of its width.
_DRAWN_UPPER_SHARE = 0.7  # A tall eye's lower lid is too round to be the line.


class Folds:
    """Moves each eye's lids and lashes with the skin round them, so that they stay folded."""

    def __init__(self, skin: Surface, shares: Floats, eyes: Iterable[Opening]) -> None:
        is_folded = shares > 0
        from_folds = skin.distance(np.flatnonzero(is_folded), _FOLD)
        self.cut = np.flatnonzero(np.isfinite(from_folds) & ~is_folded)
        from_cut = np.where(is_folded, 0, skin.distance(self.cut, _EASING))
        is_near = np.isfinite(from_cut)
        self._eyes = []
        for lids in eyes:
            own = np.flatnonzero(is_near & (skin.points[:, 0] * lids.middle[0] > 0))
            if not (is_cut := np.isin(own, self.cut)).any():
                continue
            flat = skin.points[own] @ facing(lids.corners)[::2].T
            spokes = flat - (lids.middle @ facing(lids.corners)[::2].T)
            turns = np.arctan2(*(spokes / np.ptp(spokes[is_cut], axis=0).clip(1)).T)
            angles = turns[:, None] * np.arange(1, _WAVES + 1)
            waves = np.column_stack([np.ones(len(own)), np.cos(angles), np.sin(angles)])
            pull = smoothstep(_EASING, 0, from_cut[own, None])
            self._eyes.append((own, own[is_cut], waves, np.linalg.pinv(waves[is_cut], 1e-3), pull))

    def kept(self, offsets: Floats) -> Floats:
        """Return the skin's offsets, as one smooth wave round each eye."""
        offsets = offsets.copy()
        for own, cut, waves, fit, pull in self._eyes:
            offsets[own] += pull * (waves @ (fit @ offsets[cut]) - offsets[own])
        return offsets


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
    if opening.height > TALL_EYE and shares[opening.lower.vertices[1:-1]].any():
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


def lash_shares(is_lashes: Mask, lids: Opening) -> Floats:
    """Return the shares that bring a picture's lashes down, and unfold the lid behind them."""
    return is_lashes * np.where(lids.upper.distance > 0, _LASH_TOPS, 1.0)


def _along(margin: Floats, x: Floats) -> Floats:
    margin = margin[np.argsort(margin[:, 0])]
    return np.column_stack([np.interp(x, margin[:, 0], axis) for axis in margin.T])
