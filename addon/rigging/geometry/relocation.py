"""Finds remembered vertices again, after a mesh has been transformed, renumbered or edited."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ...maths import Floats, Ints, lengths, transformed
from .alignment import similarity

# These distances are shares of the anchors' extent.
_EXACT, _REMESHED, _SCULPTED = 1e-4, 0.02, 0.05
_FLAT = 1e-3
_SEARCHED = 24  # This many anchors are enough to tell what has become of a mesh.


class Anchors(NamedTuple):
    """Some of a mesh's vertices, and where they were."""

    vertices: Ints
    places: Floats

    @property
    def extent(self) -> float:
        return float(np.ptp(self.places, axis=0).max())


def find_transform(points: Floats, anchors: Anchors) -> Floats | None:
    """Return the matrix that has been applied to the mesh, or None if there is no telling."""
    if not len(points) or not len(anchors.vertices):
        return None
    size, identity = anchors.extent, np.eye(4)
    if np.median(_strayed(points, anchors)) <= _EXACT * size:
        return identity
    fitted, misfit = None, np.inf
    if size and anchors.vertices.max() < len(points):
        now = points[anchors.vertices].astype(float)
        for fit in (_affine, _similarity):
            fitted = _fit_to_most(fit, anchors.places, now)
            spread = float(np.ptp(now, axis=0).max()) or np.nan
            misfit = float(np.median(lengths(transformed(fitted, anchors.places) - now))) / spread
            if misfit <= _EXACT:
                return fitted
    few = anchors.places[:: -(-len(anchors.places) // _SEARCHED)]
    gap = np.median(_nearest(points, few)[1]) / (size or np.nan)
    if gap <= _EXACT:
        return identity
    return fitted if misfit <= _SCULPTED else identity if gap <= _REMESHED else None


def find_vertices(points: Floats, anchors: Anchors, count_changed: bool) -> Ints:
    """Return each anchor's vertex now. `anchors` must have been through the mesh's transform."""
    is_lost = _strayed(points, anchors) > _EXACT * anchors.extent
    vertices = anchors.vertices.copy()
    nearest, gaps = _nearest(points, anchors.places[is_lost])
    # A vertex that has left its place was renumbered if another is there, and sculpted if not.
    if count_changed or 2 * np.count_nonzero(gaps <= _EXACT * anchors.extent) > len(gaps):
        vertices[is_lost] = nearest
    return vertices


def _strayed(points: Floats, anchors: Anchors) -> Floats:
    gaps = lengths(points.take(anchors.vertices, axis=0, mode="clip") - anchors.places)
    return np.where(anchors.vertices < len(points), gaps, np.inf)


def _nearest(points: Floats, places: Floats) -> tuple[Ints, Floats]:
    found = np.array(
        [lengths(points - place).argmin() for place in places.astype(points.dtype)], int
    )
    return found, lengths(points[found] - places)


def _fit_to_most(fit: Callable[[Floats, Floats], Floats], source: Floats, target: Floats) -> Floats:
    """Fit again and again to the points that agree best, so that sculpted ones have no say."""
    matrix = fit(source, target)
    for _ in range(6):
        misfits = lengths(transformed(matrix, source) - target)
        best = misfits <= np.quantile(misfits, 0.6)
        matrix = fit(source[best], target[best])
    return matrix


def _affine(source: Floats, target: Floats) -> Floats:
    centred = source - source.mean(axis=0)
    spreads = np.linalg.svd(centred, compute_uv=False)
    if len(source) < 8 or spreads[-1] <= _FLAT * spreads[0]:
        return _similarity(source, target)
    matrix = np.eye(4)
    matrix[:3, :3] = np.linalg.lstsq(centred, target - target.mean(axis=0), rcond=None)[0].T
    matrix[:3, 3] = target.mean(axis=0) - matrix[:3, :3] @ source.mean(axis=0)
    return matrix


def _similarity(source: Floats, target: Floats) -> Floats:
    return similarity(source, target, snap=False) if np.ptp(source, axis=0).any() else np.eye(4)
