"""What each loose piece of a head is, where its place and shape say so and the user has not."""

import numpy as np

from ...maths import Floats
from ..choices import PART_ROLES
from ..geometry.bvh import SurfaceBVH
from .openings import Opening

# An array of roles holds their places in `PART_ROLES`.
AUTO, SKIN, HEAD, EYE, LASHES, UPPER_TEETH, LOWER_TEETH, TONGUE = range(len(PART_ROLES))
IN_MOUTH = (UPPER_TEETH, LOWER_TEETH, TONGUE)

# All lengths are millimetres in face space.
_MAX_SIZE, _HAIRLINE = 170.0, 62.0
_EYE_LEVEL, _PAST_THE_PUPIL, _OFF_THE_SKIN = 12.0, 35.0, 4.0
_NOSE_PROTRUSION, _NOSE_ASPECT = 8.0, 0.6


def is_rigid(points: Floats, skin: SurfaceBVH, lips: Opening, chin: Floats) -> bool:
    """Say whether a piece is hair, a collar, glasses or a stuck-on nose, which must not bend."""
    low, high = points.min(axis=0), points.max(axis=0)
    if (high - low).max() > _MAX_SIZE or not chin[2] < high[2] < _HAIRLINE:
        return True
    crosses_midline = low[0] < 0 < high[0]
    if low[2] < _EYE_LEVEL and high[2] > -_EYE_LEVEL:
        spans_both_eyes = min(-low[0], high[0]) > _PAST_THE_PUPIL
        if (
            spans_both_eyes
            or skin.anchors(points[:: len(points) // 200 + 1]).gaps.min() > _OFF_THE_SKIN
        ):
            return True
    width, depth, height = high - low
    is_over_mouth = low[2] > lips.middle[2] and high[2] < _EYE_LEVEL + _NOSE_PROTRUSION
    return bool(
        crosses_midline
        and is_over_mouth
        and depth > _NOSE_PROTRUSION
        and height > _NOSE_ASPECT * width
    )


def commonest(roles: np.ndarray) -> int:
    return int(np.bincount(roles).argmax())
