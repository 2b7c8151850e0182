"""Works out where teeth and a cavity go in a head that lacks them. All places are in face space."""

from collections.abc import Iterator

import numpy as np

from ...maths import Floats, Ints, lengths
from ...model.feature_points import OPENINGS
from .fit import template_openings
from .head import Head
from .muzzle import is_muzzle

_LIP_DEPTH, _SKIN_DEPTH, _PAINTED_OPEN = 5.0, 2.5, 6.0
_LINING_DEPTH = 4.5  # The lining moves with the lips, and needs more room than teeth do.
# Each loop of the cavity has a half-width, a Y at the middle and the corners, a top and a bottom.
_CAVITY = (
    (23.5, -25.0, -16.0, -61.5, -64.5),
    (28.0, -24.5, -6.0, -47.0, -79.0),
    (34.0, -6.0, 14.0, -36.0, -84.0),
    (32.0, 34.0, 38.0, -38.0, -82.0),
    (20.0, 56.0, 54.0, -50.0, -76.0),
)
_MOUTH_CENTRE, _CLEAR_OF_LIPS = np.array([0.0, 22.0, 1.0]), 12.0
_MIN_SHARE, _MUZZLE_SHARE, _MUZZLE_CAVITY = 0.3, 0.75, np.array([1.0, 0.75, 0.6])
_LIP_LINE, _THROAT = -63.0, np.array([[0.0, 62.0, -63.0]])


def cavity_rings(head: Head, rim: Floats, upper_count: int) -> Iterator[Floats]:
    """Yield the loops behind the lips' rim, whose first points are the upper lip's."""
    across = np.interp(rim[:, 0], [rim[:, 0].min(), rim[:, 0].max()], [-1, 1])
    for half_width, middle, corner, top, bottom in _CAVITY:
        height = np.where(np.arange(len(rim)) < upper_count, top, bottom) - _LIP_LINE
        depths = middle + (corner - middle) * across**2
        heights = _LIP_LINE + height * np.sqrt(1 - across**2)
        ring = placed(head, np.column_stack([half_width * across, depths, heights]))
        # Lips that already turn in need no lining where they are.
        if ring[:, 1].mean() > rim[:, 1].mean():
            yield ring


def throat(head: Head) -> Floats:
    return placed(head, _THROAT)[0]


def placed(head: Head, points: Floats, as_one: bool = False) -> Floats:
    """Take points from the template to this head's mouth, rigidly, since a warp bends teeth.

    What would show through a receding chin goes back: each point by itself, or all `as_one`.
    """
    theirs = template_openings()["mouth"]
    size = np.clip(head.lips.width / theirs.width, 0.6, 1.5) ** 0.7
    ours, usual = (lips.corners[:, 1].mean() - lips.middle[1] for lips in (head.lips, theirs))
    points = (points - theirs.middle) * size
    if is_muzzle(head.lips):  # The lips reach further back, and the rows of teeth go with them.
        points[:, 1] += np.interp(points[:, 1], [0, 3 * usual], [0, max(ours - usual, 0) / 2])
        points *= 1 if as_one else _MUZZLE_CAVITY
    points += _middle(head) + [0, 1, 0]
    bvh, sunk = head.skin.bvh, np.zeros(len(points))
    offsets, depth = points - head.lips.middle, _SKIN_DEPTH if as_one else _LINING_DEPTH
    for index in np.flatnonzero((np.abs(offsets[:, 2]) > 6) & (offsets[:, 1] < 30)):
        if (skin := bvh.place(points[index] - [0, 99, 0], (0, 1, 0))) is not None:
            sunk[index] = np.clip(skin[1] + depth - points[index, 1], 0, 12)
    points[:, 1] += sunk.max() if as_one else sunk
    return _inside(head, points, as_one)


def _middle(head: Head) -> Floats:
    """Return the lips' middle, centred between the corners."""
    # The lips' middle vertex may lie to one side on an uneven mesh, but the teeth must not.
    return np.array([head.lips.corners[:, 0].mean(), *head.lips.middle[1:]])


def _inside(head: Head, points: Floats, as_one: bool) -> Floats:
    """Draw in what would come out under a short chin, or through the sides of a muzzle."""
    is_outside = np.ones(len(head.skin), bool)
    is_outside[old_cavity_vertices(head)] = False
    bvh, centre = head.skin.subset(is_outside).bvh, _middle(head) + _MOUTH_CENTRE
    room = _MUZZLE_SHARE if is_muzzle(head.lips) else 1.0
    spokes, shares = points - centre, np.ones(len(points))
    for index in np.flatnonzero(lengths(points - head.lips.middle) > _CLEAR_OF_LIPS):
        if (skin := bvh.place(centre, spokes[index])) is not None:
            shares[index] = (room * lengths(skin - centre) - _SKIN_DEPTH) / lengths(spokes[index])
    shares = np.clip(shares, _MIN_SHARE, 1)
    return centre + spokes * (np.quantile(shares, 0.01) if as_one else shares[:, None])


def cut_stops(head: Head) -> list[int]:
    """Return the vertices that the cut between the lips runs through.

    A mouth that is painted open is cut across its middle, so that each lip keeps its teeth.
    """
    upper, lower = (
        [head.fit.landmarks[name] for name in OPENINGS["mouth"][side]]
        for side in ("upper", "lower")
    )
    if head.lips.height > _PAINTED_OPEN:
        between = head.skin.points[[upper[1:4], lower[1:4]]].mean(axis=0)
        upper[1:4] = head.skin.bvh.anchors(between).nearest_vertices().tolist()
    return upper


def old_cavity_vertices(head: Head) -> Ints:
    """Return the skin's vertices inside the mouth, which the lips cut off from the nose."""
    beyond = head.lips.distance > _LIP_DEPTH
    # Edges join them, since on a coarse mesh a vertex may have no whole face clear of the lips.
    island = head.skin.islands(among=beyond)
    pieces = head.skin.islands()  # Eyes and brows that are stuck on count as skin too.
    is_inside = beyond & (pieces == pieces[head.lips.upper.vertices[0]])
    is_inside &= island != np.bincount(island[is_inside], minlength=1).argmax()
    return np.flatnonzero(is_inside & (lengths(head.skin.points - head.lips.middle) < 110))
