"""The second step of a shape: makes its lids or lips meet, and its tongue reach."""

from typing import Any

import numpy as np

from ...maths import Floats, lengths, smoothstep
from ...model import point_names as fp
from ...model.units import Shape
from ..anatomy.head import Head
from ..anatomy.openings import PARTED
from ..anatomy.part_roles import LASHES
from .folded_lids import lash_shares, unfolded

# Lengths are millimetres in face space.
_TONGUE_LENGTH, _TONGUE_ARCH_DEPTH, _TONGUE_ARCH_WIDTH = 55.0, 28.0, 16.0
_LIP_OVERLAP = 0.8  # Shut lips pass each other, so that no gap shows between their vertices.
_LIP_REACH, _CORRECTIVE_REACH, _CORRECTIVE_UPPER_SHARE = 18.0, 25.0, 0.3
_BROW_MIDDLES = {"L": fp.LEFT_BROW_MIDDLE, "R": fp.RIGHT_BROW_MIDDLE}
_CARVED_PASSES = 6


def in_contact(head: Head, shape: Shape, skin: Floats, side: str) -> Floats:
    """Return the skin's offsets, with the lids or the lips shut if the shape asks for that."""
    if closure := shape.recipe.get("close lids"):
        skin = _with_closed_lids(head, skin, side, closure["upper"])
    if closure := shape.recipe.get("close lips"):
        how = closure["upper"], _LIP_REACH, _LIP_OVERLAP
        skin = skin + head.lips.closing(skin, *how)
        if shape.sided and head.lips.height > PARTED:
            # A smile keeps shut lips shut, but must not shut a mouth that is modelled open.
            skin -= head.lips.closing(0 * skin, *how)
    return skin


def shut_over(head: Head, skin: Floats, under: Floats) -> Floats:
    """Return a corrective's offsets, with which the lips meet when it is added to `under`."""
    how = _CORRECTIVE_UPPER_SHARE, _CORRECTIVE_REACH, _LIP_OVERLAP
    return skin + head.lips.closing(skin + under, *how)


def with_tongue(head: Head, goal: dict[str, Any] | None, mouth: Floats) -> Floats:
    """Return the offsets of the mouth's parts, with the tongue's tip at its goal."""
    if not goal or (tip := head.mouth.tongue_tip) is None:
        return mouth
    points = head.mouth.points
    way = head.lips.middle + goal["tip"] - points[tip] - mouth[tip]
    behind = points[:, 1] - points[tip, 1]
    # It reaches with its whole length, but bends up or down near the tip.
    along = np.stack([smoothstep(_TONGUE_LENGTH * part, 0, behind) for part in (0.7, 1, 0.6)], 1)
    hump = np.exp(-(((behind - _TONGUE_ARCH_DEPTH) / _TONGUE_ARCH_WIDTH) ** 2))
    arch = np.outer(goal.get("arch", 0) * hump, [0, 0, 1])
    return mouth + head.mouth.tongue[:, None] * (along * way + arch)


def _with_closed_lids(head: Head, skin: Floats, side: str, upper_share: float) -> Floats:
    if head.is_stuck_on(f"eye.{side}"):
        return 0 * skin
    opening, ball, points = head.lids[side], head.eyeballs[side], head.skin.points
    if head.style.is_flat:  # The lower lid has nothing folded away, and so stays.
        shares = lash_shares(head.roles[head.placement.is_skin] == LASHES, opening)
        return unfolded(points, opening, ball, shares, 1.0)
    if head.has_folded_lids(side):
        return unfolded(points, opening, ball, head.lid_shares, upper_share)
    lids = head.lid_motions[side]
    brow = points[head.fit.landmarks[_BROW_MIDDLES[side]]]
    closed = lids.closing(upper_share, brow) + skin * (1 - lids.share(points))[:, None]
    if not ball.vertices.size and not head.style.is_coarse:
        # The rims of a carved eye would be pressed into ridges.
        amount = 0.6 * smoothstep(0.3, 2.0, lengths(closed)) * lids.share(points)
        depths = points[:, 1] + closed[:, 1]
        closed[:, 1] += head.skin.smoothed(depths, _CARVED_PASSES, amount) - depths
    return closed
