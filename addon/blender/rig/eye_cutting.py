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

    # Each row has its places at rest, its share of the way to the lids' line, and its UVs.
    lashes, steps = eye.lashes(start), np.linspace(0, 1, _LID_ROWS + 1)[:, None]
    shares = eye.shut_shares(lashes)
    places = [*start + steps[..., None] * (lashes[0] - start), *lashes[1:], eye.edge(lashes[-1])]
    places.append(eye.under_lids(places[-1]))
    rows = [cut, *(cutter.add_row(own, cut) for own in places[1:])]
    for row, share in zip(rows, [*steps * shares[0], *shares[1:], 1.0, 1.0], strict=True):
        cutter.weigh(part_groups.LIDS, row, share)
    lid_uvs = _by_vertex(rows, [looks.lid_uvs(name, eye.shut(start, by)) for by in steps[:, 0]])
    painted = [looks.lash_uvs(name, eye.uvs(own)) for own in lashes]
    lash_uvs = _by_vertex(rows[_LID_ROWS:], painted)
    inner_uvs = _by_vertex([*rows[-2:], twins], painted[-1:] * 3)

    ways = dict(zip(cut.tolist(), np.transpose([*rows[1:], twins]).tolist(), strict=True))
    for face in cutter.strips([outer for outer, _ in pairs], ways):
        corners = {*map(cutter.number, face.loops)}
        line = dict.fromkeys(corners, looks.line_uv(name))
        uvs = next(own for own in (lid_uvs, lash_uvs, inner_uvs, line) if corners <= own.keys())
        cutter.paint(face, looks.slot("Eyes"), uvs)
        face.smooth = uvs is lid_uvs or uvs is lash_uvs
    rim, (x, _, z) = rows[-2], (lashes[-1] @ eye.axes.T).T
    ends = [x.argmin(), x.argmax()]
    is_upper = z > np.interp(x, x[ends], z[ends])
    ball = eye.eyeball()
    looks.add(cutter, ball._replace(uvs=looks.ball_uvs(name, required(ball.uvs))), pairs[0][0])
    return [np.unique(rim[is_upper]), np.unique(rim[~is_upper])]


def _by_vertex(rows: list[Ints], uvs: list[Floats]) -> dict[int, Floats]:
    """Pair the first rows' vertices with these rows of UVs."""
    return dict(zip(np.concatenate(rows).tolist(), np.concatenate(uvs), strict=False))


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
