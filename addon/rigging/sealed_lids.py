"""Closes an eye that is carved or painted in the skin, and so has no edge of a lid to move.

The mesh's own edges zigzag there, so the lids follow two smooth curves that are fitted to them.
"""

import numpy as np

from ..maths import Floats, smoothstep
from .openings import Opening

_LINE = 0.06  # A closed eye keeps this share of its height, so that no face turns over.
_REACH = 1.6  # The skin stretches over this many times the eye's height.
_MIN_REACH, _MAX_DEPTH = 10.0, 22.0  # These are millimetres.


def closed(points: Floats, lids: Opening, upper_share: float) -> Floats:
    """Return the offsets of the skin's `points` that shut the eye."""
    (x0, _, z0), (x1, _, z1) = lids.corners
    x, y, z = points.T
    along = np.clip((x - x0) / (x1 - x0), 0, 1)
    chord, arches = (
        z0 + (z1 - z0) * along,
        (along * (1 - along))[:, None] ** 0.7 * np.vander(along, 2),
    )
    top, bottom = (
        chord + arches @ np.linalg.lstsq(arches[own], (z - chord)[own], rcond=1e-3)[0]
        for own in (lids.upper.vertices, lids.lower.vertices)
    )
    height = np.maximum(top - bottom, 0.0)
    reach = max(_REACH * float(height.max()), _MIN_REACH)
    within = np.clip((z - bottom) / (height + 1e-9), 0, 1)
    fade = smoothstep(reach, 0, z - top) * smoothstep(0.6 * reach, 0, bottom - z)
    fade *= smoothstep(2 * _MAX_DEPTH, _MAX_DEPTH, np.abs(y - lids.middle[1])) * (
        lids.distance < 3 * reach
    )
    offsets = np.zeros_like(points)
    offsets[:, 2] = (1 - _LINE) * height * (1 - upper_share - within) * fade
    # The lid bulges a little as it comes down, as it would over a ball.
    offsets[:, 1] = -0.5 * np.abs(offsets[:, 2]) * fade * (1 - fade) * (z > top)
    return offsets
