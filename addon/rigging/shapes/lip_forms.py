"""Gives the lips the form that a shape asks for, however they rest: round, level or smiling."""

from functools import cached_property

import numpy as np

from ...maths import Floats, lengths, smoothstep
from ...model import point_names as fp
from ...model.units import Shape
from ..anatomy.head import Head
from ..anatomy.openings import PARTED, Opening
from .drawn import MouthForm

_PASSES, _TALLEST = 10, 1.25
_PURSED = 0.3  # Lips that are pursed are narrower by this share.
_NARROWEST, _ROUNDING_REACH, _MOST_ROUNDING = 0.8, 0.55, 9.0  # The last is in millimetres.
_CORNER_LIFT = 0.9
_DRAWN_ARC = 1.4  # A drawn line runs on past the corners, and has to go on rising there.
_SMILING = (0.03, 0.15), (1.0, 0.5)  # The corners are so many widths up, and this much is left.


class LipForms:
    def __init__(self, head: Head) -> None:
        self._head, self._straightening = head, _straightening(head)

    @cached_property
    def face(self) -> MouthForm:
        return MouthForm(self._head.skin, self._head.lips)

    def formed(self, shape: Shape, skin: Floats, side: str) -> Floats:
        """Return the skin's offsets, with the lips as the shape's recipe has them."""
        head, skin = self._head, skin.copy()
        if shape.component != "Eyes" and "arc" not in shape.recipe:
            skin[:, 2] += self._straightening * _narrowing(head, skin)
        if (share := shape.recipe.get("unsmiles")) and _lift(head.lips) > 0:
            aside = (head.skin.points[:, 0] - head.lips.middle[0]) / head.lips.width
            half = smoothstep(-0.3, 0.3, aside if side == "L" else -aside)
            skin[:, 2] += share * half * self._straightening
        if (ratio := shape.recipe.get("round")) and not head.is_stuck_on("mouth"):
            rounding = head.fit.unlikeness * _rounding(head, skin, ratio)
            rounding[:, 1] = self.face.slid(rounding)
            skin += rounding
        if reach := shape.recipe.get("arc"):
            skin[:, 2] = _lifted_in_an_arc(head, skin, side, reach)
            skin *= _smile_left(head)
        return skin


def _lift(lips: Opening) -> float:
    return float(lips.corners[:, 2].mean() - lips.middle[2])


def _rounding(head: Head, skin: Floats, ratio: float) -> Floats:
    """Return what to add for the lips to make an ellipse, about so many times as wide as tall."""
    lips, x = head.lips, head.skin.points[:, 0]
    along = np.interp(x, lips.corners[:, 0], [-1, 1])
    upper, lower = (own.sample(head.skin.points + skin, x) for own in (lips.upper, lips.lower))
    middle = np.abs(along).argmin()
    height, now = max(float((upper - lower)[middle, 2]), 0), float(np.ptp(upper[:, 0]))
    width = min(max(ratio * height, _NARROWEST * now), now)
    height = min(max(height, width / ratio), _TALLEST * height)
    # It grows downwards, or it would bare the upper teeth.
    centre, rise = upper[middle] - [0, 0, height / 2], np.sqrt(1 - along**2) * height / 2
    moves = [
        centre + np.column_stack([along * width / 2, 0 * x, sign * rise]) - own
        for sign, own in ((1, upper), (-1, lower))
    ]
    share = smoothstep(0.3, 0.7, lips.upperness)[:, None]
    near = smoothstep(_ROUNDING_REACH * lips.width, 0, lips.distance)[:, None]
    rounding = (share * moves[0] + (1 - share) * moves[1]) * near * [1, 0, 1]
    rounding *= min(_MOST_ROUNDING / (lengths(rounding).max() + 1e-9), 1.0)
    return head.skin.smoothed(rounding, _PASSES, 0.8 * smoothstep(1, 4, lips.distance))


def _straightening(head: Head) -> Floats:
    """Return the Z offsets that would take a mouth's smile or frown away, as far as is unusual."""
    lips, x = head.lips, head.skin.points[:, 0]
    lift = _lift(lips)
    lift *= float(smoothstep(*_SMILING[0], abs(lift) / lips.width)) * (lips.height < PARTED)
    along = (x - lips.corners[:, 0].mean()) / (np.ptp(lips.corners[:, 0]) / 2)
    return lift * (0.3 - np.minimum(along**2, 1)) * smoothstep(0.5 * lips.width, 2, lips.distance)


def _narrowing(head: Head, skin: Floats) -> float:
    """Return how fully a shape purses the lips, which are then round however they rest."""
    right, left = skin[head.lips.upper.vertices[[0, -1]], 0]
    return float(np.clip((right - left) / (_PURSED * head.lips.width), 0, 1))


def _smile_left(head: Head) -> float:
    """Return the share of a smile that is still to come, on a face that smiles at rest."""
    lips, top = head.lips, head.feature_points[fp.UPPER_LIP_INNER][2]
    lift = lips.corners[:, 2].mean() - (top + lips.middle[2]) / 2
    return float(np.interp(lift / lips.width, *_SMILING))


def _lifted_in_an_arc(head: Head, skin: Floats, side: str, reach: float) -> Floats:
    """Return Z offsets by which the lips curve evenly once both sides are used, and make no V."""
    corner = head.fit.landmarks[fp.LEFT_MOUTH_CORNER if side == "L" else fp.RIGHT_MOUTH_CORNER]
    centre, lips = head.lips.middle[0], head.lips
    along = (head.skin.points[:, 0] - centre) / (head.skin.points[corner, 0] - centre)
    middle = 2 * lips.upper.sample(skin, lips.middle[:1])[0, 2]
    most = _DRAWN_ARC if head.style.is_drawn else 1.0
    arc = middle + (_CORNER_LIFT * skin[corner, 2] - middle) * np.minimum(along**2, most)
    near = smoothstep(reach * lips.width, 0.06 * lips.width, lips.distance)
    near *= smoothstep(1.7, 1.0, np.abs(along))
    return skin[:, 2] + near * (arc * smoothstep(-0.7, 0.7, along) - skin[:, 2])
