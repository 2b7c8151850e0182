"""Cuts out a painted eye, and stitches in folded lids, lashes and an eyeball."""

from collections.abc import Iterable

import numpy as np
from bmesh.types import BMLoop

from ...maths import Floats, Ints, lengths
from ...rigging.completion.eyes import Eye
from ..common.access import required
from . import part_groups
from .added_materials import AddedMaterials
from .mesh_cutting import Cutter

_LID_ROWS, _REACH = 6, 1.6  # A socket ends within so many of the eye's widths.


def cut_eye(cutter: Cutter, eye: Eye, looks: AddedMaterials, name: str) -> list[Ints]:
    """Cut the eye, and return the vertices of the upper and the lower lid's edge."""
    near = cutter.skin[lengths(cutter.places[cutter.skin] - eye.middle) < _REACH * eye.size]
    pairs, sunk = cutter.cut_out(near, lambda at: eye.outside(cutter.places[at]))
    if not pairs:
        return [np.zeros(0, int)]
    cut, twins = np.array([*_twins(cutter, pairs).items()]).T
    start = cutter.places[cut]
    cutter.move(sunk, eye.socket(cutter.places[sunk]))  # The old paint lines the socket.

    lashes = eye.lashes(start)
    reach = eye.shut_shares(lashes[0], 0.0)
    shares = np.linspace(0, 1 if eye.has_lashes else 1 - eye.lash_line, _LID_ROWS + 1).tolist()
    shares += [] if eye.has_lashes else [1.0]
    rows = [cut, *(cutter.add_row(start + by * (lashes[0] - start), cut) for by in shares[1:])]
    lid_uvs, lash_uvs = dict[int, Floats](), dict[int, Floats]()
    for share, row in zip(shares, rows, strict=True):
        cutter.weigh(part_groups.LIDS, row, share * reach)
        lid_uvs.update(zip(row.tolist(), looks.lid_uvs(name, eye.shut(start, share)), strict=True))
    fold = rows[-1]
    rows += [cutter.add_row(places, cut) for places in (*lashes[1:], eye.under_lids(lashes[-1]))]
    for number, row in enumerate([*rows[len(shares) - 1 :], twins]):
        places = lashes[min(number, len(lashes) - 1)]
        lash_uvs.update(zip(row.tolist(), looks.lash_uvs(name, eye.uvs(places)), strict=True))
        if row is not twins:
            inward = min(number / (len(lashes) - 1), 1)
            cutter.weigh(part_groups.LIDS, row, eye.shut_shares(places, inward))

    rim, (x, _, z) = rows[-2], (lashes[-1] @ eye.axes.T).T
    ends = [x.argmin(), x.argmax()]
    is_upper = z > np.interp(x, x[ends], z[ends])
    on_line = set() if eye.has_lashes else set(fold[is_upper].tolist())
    ways = dict(zip(cut.tolist(), np.transpose([*rows[1:], twins]).tolist(), strict=True))
    for face in cutter.strips([outer for outer, _ in pairs], ways):
        corners = {*map(cutter.number, face.loops)}
        line = dict.fromkeys(corners, looks.line_uv(name))
        uvs = lash_uvs if corners <= lash_uvs.keys() else line if corners & on_line else lid_uvs
        cutter.paint(face, looks.slot("Eyes"), uvs)
    ball = eye.eyeball()
    looks.add(cutter, ball._replace(uvs=looks.ball_uvs(name, required(ball.uvs))), pairs[0][0])
    return [np.unique(rim[is_upper]), np.unique(rim[~is_upper])]


def _twins(cutter: Cutter, pairs: Iterable[tuple[BMLoop, BMLoop]]) -> dict[int, int]:
    """Return each vertex on the positive side of a cut, with the one that it was parted from."""
    twins = dict[int, int]()
    for one, other in pairs:
        ends, facing = cutter.ends(one), cutter.ends(other)
        ways = (facing[::-1], facing)  # Its two faces may be wound alike or not.
        facing = min(
            ways, key=lambda way: np.abs(cutter.places[[*ends]] - cutter.places[[*way]]).sum()
        )
        twins |= dict(zip(ends, facing, strict=True))
    return twins
