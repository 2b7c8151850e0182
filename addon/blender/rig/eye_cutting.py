"""Cuts a painted eye into lashes, folded lids and an eyeball. The old paint lines its socket."""

from collections.abc import Iterable

import numpy as np
from bmesh.types import BMLoop

from ...maths import Floats, Ints, Mask
from ...rigging.completion.eyes import Eye
from ..common.access import required
from . import part_groups
from .added_materials import AddedMaterials
from .mesh_cutting import Cutter

_FOLD, _NEAR_CUT = 0.1, 5.0  # These are millimetres in face space.
_LID_ROWS = 6


def cut_eye(cutter: Cutter, eye: Eye, looks: AddedMaterials, name: str) -> list[Ints]:
    """Cut the eye, and return the vertices of the upper and the lower lid's edge."""
    folds, fold_twins, within = _cut_round(cutter, eye, eye.outer)
    first = len(cutter.places)
    edges, edge_twins, sunk = _cut_round(cutter, eye, eye.inner)
    if not edges:
        return [np.zeros(0, int)]
    lashes = np.setdiff1d(np.append(within, np.arange(first, len(cutter.places))), sunk)
    moved = np.append(lashes, sunk)
    shrinking = 1 - 2 * _FOLD / max(eye.width, eye.height)
    cutter.move(moved, eye.middle + (cutter.places[moved] - eye.middle) * shrinking)
    cutter.hide(sunk)

    rim = np.array([*edge_twins])
    turned_in = cutter.add(eye.under_lids(cutter.places[rim]), rim.tolist())
    cutter.move(sunk, eye.socket(cutter.places[sunk]))
    ways = {
        at: [own, edge_twins[at]] for at, own in zip(edge_twins, turned_in.tolist(), strict=True)
    }
    cutter.strips(edges, ways)

    cutter.weigh(part_groups.LIDS, lashes, eye.shut_shares(cutter.places[lashes]))
    cutter.weigh(part_groups.LIDS, turned_in, 1.0)
    x, _, z = (cutter.places @ eye.axes.T).T
    ends = rim[[x[rim].argmin(), x[rim].argmax()]]
    is_upper = z > np.interp(x, x[ends], z[ends])
    _fold_lids(cutter, eye, looks, name, folds, fold_twins, is_upper)
    ball = eye.eyeball()
    looks.add(cutter, ball._replace(uvs=looks.ball_uvs(name, required(ball.uvs))), folds[0])
    return [rim[is_upper[rim]], rim[~is_upper[rim]]]


def _fold_lids(
    cutter: Cutter,
    eye: Eye,
    looks: AddedMaterials,
    name: str,
    folds: list[BMLoop],
    twins: dict[int, int],
    is_upper: Mask,
) -> None:
    """Fill the slit round the lashes with rows of faces, which are the lids once they unfold."""
    outer, inner = np.array([*twins.items()]).T
    start, end = cutter.places[outer], cutter.places[inner]
    reach = eye.shut_shares(end)
    shares = np.linspace(0, 1 if eye.has_lashes else 1 - eye.lash_line, _LID_ROWS + 1).tolist()
    shares += [] if eye.has_lashes else [1.0]
    rows = [cutter.add(start + share * (end - start), outer.tolist()) for share in shares[1:-1]]
    uvs = dict[int, Floats]()
    for share, row in zip(shares, (outer, *rows, inner), strict=True):
        cutter.weigh(part_groups.LIDS, row, share * reach)
        uvs |= dict(zip(row.tolist(), looks.lid_uvs(name, eye.shut(start, share)), strict=True))
    ways = dict(zip(twins, np.transpose([*rows, inner]).tolist(), strict=True))
    on_line = set() if eye.has_lashes else set(inner[is_upper[inner]].tolist())
    for face in cutter.strips(folds, ways):
        corners = [*map(cutter.number, face.loops)]
        line = dict.fromkeys(corners, looks.lash_uv(name))
        cutter.paint(face, looks.slot("Eyes"), line if on_line.intersection(corners) else uvs)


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


def _cut_round(cutter: Cutter, eye: Eye, loop: Floats) -> tuple[list[BMLoop], dict[int, int], Ints]:
    """Return the loops outside a cut, their vertices' twins, and all the vertices inside it."""
    skin = cutter.skin
    apart = eye.outside(loop, cutter.places[skin])
    pairs = cutter.cut(
        skin[np.abs(apart) < _NEAR_CUT], lambda at: eye.outside(loop, cutter.places[at])
    )
    twins = _twins(cutter, pairs)
    inside = np.union1d(cutter.unparted(skin[apart < 0]), np.array([*twins.values()], int))
    return [outer for outer, _ in pairs], twins, inside
