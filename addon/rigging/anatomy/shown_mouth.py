"""The skin between lips that are painted or modelled open, and how it goes with them."""

import numpy as np

from ...maths import Floats, smoothstep
from ..geometry.surface import Surface
from .openings import Opening

SHALLOW = 10.0  # An inside that lies fewer millimetres behind the lips is only painted on.
SLIT = 0.3  # A picture shows something between lips that are this far apart.
_LEVEL, _MOST_SQUASHED = 0.5, 0.6
_PARTS = 0.46, 0.39  # It parts within the first of the width from its middle, fully in the second.


class ShownMouth:
    """It is squashed as the lips shut. As they open it stretches, or parts where it is cut."""

    def __init__(self, skin: Surface, lips: Opening, stretches: bool) -> None:
        self._lips, (x, y, z) = lips, skin.points.T
        top, bottom = (own.sample(skin.points, x) for own in (lips.upper, lips.lower))
        aside = np.abs(x - lips.corners[:, 0].mean()) / np.ptp(lips.corners[:, 0])
        # A margin may run along the cut, and the cut's other side is then level with it.
        is_inside = (z < top[:, 2] + _LEVEL) & (z > bottom[:, 2] - _LEVEL) & (aside < 0.5)
        is_inside &= (lips.distance > 0) & (lips.distance < lips.width)
        is_shallow = is_inside & (y < np.maximum(top, bottom)[:, 1] + SHALLOW)
        is_clear = aside < _PARTS[1]
        island = skin.islands(among=is_clear & (is_shallow | (lips.distance == 0)))
        upper, lower = (np.isin(island, island[own.vertices]) for own in (lips.upper, lips.lower))
        is_cut = not (upper & lower & is_clear).any() and _is_covered(skin, lips)
        self._own = own = np.flatnonzero(is_shallow if is_cut else is_inside & stretches)
        origins = skin.flood(np.flatnonzero((upper | lower) & is_clear), SHALLOW)[1][own]
        self._sides = (upper[origins] * 1 - lower[origins]) * (origins >= 0) * is_cut
        self._x, self._freedom = x[own], smoothstep(*_PARTS, aside[own, None])
        heights = np.maximum((top - bottom)[own, 2], SLIT)
        self._drops = np.maximum((top[:, 2] - z)[own], 0)
        self._shares = ((z - bottom[:, 2])[own] / heights).clip(0, 1)[:, None]

    def carried(self, offsets: Floats) -> Floats:
        """Return the skin's offsets, with its own taken from those of the lips."""
        if not len(self._own):
            return offsets
        margins, offsets = (self._lips.upper, self._lips.lower), offsets.copy()
        upper, lower = (own.sample(offsets, self._x) for own in margins)
        moves = lower + (upper - lower) * self._shares
        # Teeth that went with the corners would droop into fangs.
        inward = (self._x + self._lips.middle[0]) / 2
        for side, margin, own in zip((1, -1), margins, (upper, lower), strict=True):
            parting = own - moves
            further = (margin.sample(offsets, inward) - own)[:, 2] * (side == 1)
            parting[:, 2] += np.minimum(further, _MOST_SQUASHED * self._drops)
            is_parted = (self._sides == side) & (side * parting[:, 2] > 0)
            moves[is_parted, 1:] += (parting * self._freedom)[is_parted, 1:]
        offsets[self._own] = moves
        return offsets


def _is_covered(skin: Surface, lips: Opening) -> bool:
    """Tell whether skin runs across the opening, where a modelled mouth would show its depths."""
    heights = lips.middle[2] + lips.height * np.linspace(-0.4, 0.4, 9)
    depths = skin.bvh.from_the_front(lips.middle[:1], heights)[0, :, 1] - lips.middle[1]
    return bool((depths < SHALLOW / 2).sum() >= len(heights) - 1)
