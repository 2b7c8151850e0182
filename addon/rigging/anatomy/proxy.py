"""A dense head's stand-in, with even triangles, on which shapes come out smooth and quickly.

The vertices that are joined within one cell of a grid become one. So lips that touch stay apart.
"""

from dataclasses import dataclass, replace

import numpy as np

from ...maths import Floats, Ints, Mask, lengths, transformed
from ...model.feature_points import OPENINGS, Landmarks
from ..geometry.bvh import Anchors
from ..geometry.surface import connected, welded
from .placement import Geometry, is_on_head, locate

DENSE = 40_000  # A head with more vertices than this has a proxy.
_LARGE_PIECE, _NEIGHBOURS = 8000, 8
# These are millimetres: the cells on the lips and lids, on the face, on the head, and elsewhere.
_CELLS, _ON_MARGIN, _ON_FACE = np.array([0.8, 2.2, 5.0, 15.0]), 4.0, 110.0
_BY_VERTEX = ("points", "owners", "roles", "jaw_weights", "lid_shares")
_FACE_CENTRE = np.array([0.0, -20.0, -35.0])


@dataclass(frozen=True)
class Proxy:
    geometry: Geometry
    landmarks: Landmarks
    sources: Ints  # Each of its vertices is this one of the dense geometry's.
    nearest: Ints  # Each dense vertex has become this one of its own,
    anchors: Anchors  # and lies here among them.


def proxy_of(dense: Geometry, landmarks: Landmarks) -> Proxy | None:
    if (dense.owners == 0).sum() <= DENSE:
        return None
    to_face, known, _ = locate(landmarks, dense.points)
    surface, welded_as = welded(transformed(to_face, dense.points), dense.triangles, dense.owners)
    points, own = surface.points, np.unique(welded_as, return_index=True)[1]
    if (is_on_head(points) & (dense.owners[own] == 0)).sum() <= DENSE:
        return None
    island = surface.islands()
    is_free = (np.bincount(island)[island] > _LARGE_PIECE) & (dense.owners[own] == 0)
    is_free[welded_as[[at for at in landmarks.values() if isinstance(at, int)]]] = False
    if dense.lid_shares is not None:
        is_free[surface.triangles[dense.lid_shares[own][surface.triangles].any(axis=1)]] = False
    places = {
        name: transformed(to_face, dense.points[at] if isinstance(at, int) else np.array(at))
        for name, at in known.items()
    }
    levels = 1 + (lengths(points - _FACE_CENTRE) > _ON_FACE) + ~is_on_head(points)
    levels[_is_on_margins(points, places)] = 0
    cells = np.floor(points / _CELLS[levels, None] + 0.5).astype(np.int64) @ [1 << 40, 1 << 20, 1]
    kinds = levels + len(_CELLS) * (0 if dense.roles is None else dense.roles[own])
    a, b = surface.triangles.ravel(), np.roll(surface.triangles, 1, axis=1).ravel()
    is_joined = (cells[a] == cells[b]) & (kinds[a] == kinds[b]) & is_free[a] & is_free[b]
    labels = connected(len(points), np.column_stack([a[is_joined], b[is_joined]]))
    cluster = np.unique(labels, return_inverse=True)[1]
    kept = _most_central(points, cluster)
    triangles = cluster[surface.triangles]
    triangles = triangles[(triangles != np.roll(triangles, 1, axis=1)).all(axis=1)]
    triangles = triangles[np.unique(np.sort(triangles, axis=1), axis=0, return_index=True)[1]]
    anchors, sources = _anchors(points, cluster, points[kept], triangles), own[kept]
    rows = {
        name: row[sources]
        for name, row in vars(dense).items()
        if name in _BY_VERTEX and row is not None
    }
    geometry = replace(dense, triangles=triangles, **rows)
    nearest = cluster[welded_as]
    moved = {
        name: int(nearest[at]) if isinstance(at, int) else at for name, at in landmarks.items()
    }
    anchors = Anchors(
        anchors.vertices[welded_as], anchors.shares[welded_as], anchors.gaps[welded_as]
    )
    return Proxy(geometry, moved, sources, nearest, anchors)


def _is_on_margins(points: Floats, places: dict[str, Floats]) -> Mask:
    is_near = np.zeros(len(points), bool)
    for stops in (own for margins in OPENINGS.values() for own in margins.values()):
        if len(line := np.array([places[stop] for stop in stops if stop in places])) > 1:
            low, high = line.min(axis=0) - _ON_MARGIN, line.max(axis=0) + _ON_MARGIN
            own = np.flatnonzero(((points > low) & (points < high)).all(axis=1))
            heights = np.interp(points[own, 0], *line[np.argsort(line[:, 0]), ::2].T)
            is_near[own[np.abs(points[own, 2] - heights) < _ON_MARGIN]] = True
    return is_near


def _most_central(points: Floats, cluster: Ints) -> Ints:
    means = np.column_stack([np.bincount(cluster, axis) for axis in points.T])
    means = means / np.bincount(cluster)[:, None]
    order = np.lexsort([lengths(points - means[cluster]), cluster])
    return order[np.searchsorted(cluster[order], np.arange(len(means)))]


def _anchors(points: Floats, cluster: Ints, centres: Floats, triangles: Ints) -> Anchors:
    """Put each point on whichever of its cluster's own triangles it is most within."""
    order = np.argsort(triangles.ravel(), kind="stable")
    first = np.searchsorted(triangles.ravel()[order], np.arange(len(centres) + 1))
    edges = centres[triangles[:, 1:]] - centres[triangles[:, :1]]
    grams = edges @ edges.swapaxes(1, 2)
    inverses = np.linalg.solve(grams + 1e-9 * np.eye(2), edges)
    vertices, shares = np.tile(cluster[:, None], 3), np.tile([1.0, 0, 0], (len(points), 1))
    best = np.where((points == centres[cluster]).all(axis=1), 0.0, -0.5)
    for step in range(_NEIGHBOURS):
        own = np.flatnonzero((best < 0) & (first[cluster] + step < first[cluster + 1]))
        tried = order[first[cluster[own]] + step] // 3
        along = np.einsum("nkc,nc->nk", inverses[tried], points[own] - centres[triangles[tried, 0]])
        found = np.column_stack([1 - along.sum(axis=1), along])
        is_better = found.min(axis=1) > best[own]
        own, tried, found = own[is_better], tried[is_better], found[is_better]
        vertices[own], shares[own], best[own] = triangles[tried], found, found.min(axis=1)
    return Anchors(vertices, shares, np.zeros(len(points)))
