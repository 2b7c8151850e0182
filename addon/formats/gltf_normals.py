"""Gives morph targets their normals, and joins the vertices that rounded normals have parted.

Blender's exporter can write morph normals, but takes several times as long as all else together.
"""

import numpy as np
from numpy.typing import NDArray

from ..maths import lengths, normalised
from .gltf_document import Document, Json

VERTEX_NUMBER = "_VERTEX"  # This attribute keeps vertices that were apart in Blender apart.
_SAME_NORMAL = np.cos(np.radians(5))
_MIN_CHANGE = 0.012  # A normal that turns by fewer radians than this does not show it.


def rejoin_vertices(document: Document, mesh: Json, however_unlike: bool) -> None:
    """Merge the copies of a vertex that differ only in their normals.

    Blender stores a custom normal for each corner, and a vertex's come back a little unlike.
    Normals that differ by more than that are merged only with `however_unlike`.
    """
    for primitive in (part for part in mesh["primitives"] if "NORMAL" in part["attributes"]):
        holders = [primitive["attributes"], *primitive.get("targets", ())]
        normals = document.read(primitive["attributes"]["NORMAL"])
        places = [(holder, name) for holder in holders for name in holder]
        # The exporter lists a vertex's copies side by side.
        is_copy = np.einsum("vc,vc->v", normals[1:], normals[:-1]) > _SAME_NORMAL
        is_copy |= however_unlike
        for holder, name in (row for row in places if row[1] != "NORMAL"):
            if is_copy.any():
                rows = document.read(holder[name])
                is_copy &= (rows[1:] == rows[:-1]).all(axis=1)
        if not is_copy.any():
            continue
        is_kept = np.concatenate([[True], ~is_copy])
        for holder, name in places:
            holder[name] = document.add_some(holder[name], is_kept)
        sums = np.add.reduceat(normals, np.flatnonzero(is_kept))
        means = np.where(lengths(sums)[:, None] > 0.1, normalised(sums), normals[is_kept])
        primitive["attributes"]["NORMAL"] = document.add_attribute(means.astype("<f4"))
        corners = document.read(primitive["indices"])
        primitive["indices"] = document.add_indices(
            (is_kept.cumsum() - 1)[corners].astype(corners.dtype)
        )


def add_to_targets(document: Document, mesh: Json) -> None:
    """Turn each normal as far as the faces round its vertex turn."""
    primitives = [
        primitive
        for primitive in mesh["primitives"]
        if "targets" in primitive and "NORMAL" in primitive["attributes"]
    ]
    if not primitives:
        return
    points, normals = (
        np.vstack([document.read(primitive["attributes"][name]) for primitive in primitives])
        for name in ("POSITION", "NORMAL")
    )
    ends = np.cumsum(
        [
            document.json["accessors"][primitive["attributes"]["POSITION"]]["count"]
            for primitive in primitives
        ]
    )
    corners = (
        document.read(primitive["indices"]).astype(int) + start
        for primitive, start in zip(primitives, [0, *ends], strict=False)
    )
    triangles = np.vstack([*corners]).reshape(-1, 3)
    # Vertices along a seam of UVs or materials are one to the shading, unless the edge is sharp.
    shared = np.unique(np.hstack([points, normals.round(1) + 0]), axis=0, return_inverse=True)[
        1
    ].ravel()
    resting = _corner_normals(points[triangles])
    sums = _summed(shared[triangles], resting, len(points))
    before = normalised(sums)[shared]
    for targets in zip(*(primitive["targets"] for primitive in primitives), strict=True):
        moves = np.vstack([document.read(target["POSITION"]) for target in targets])
        is_bent = moves.any(axis=1)[triangles].any(axis=1)
        bent = triangles[is_bent]
        changed = _summed(
            shared[bent], _corner_normals((points + moves)[bent]) - resting[is_bent], len(points)
        )
        turned = np.flatnonzero(changed.any(axis=1)[shared])
        after = normalised(sums[shared[turned]] + changed[shared[turned]])
        changes = np.zeros(points.shape, "<f4")
        changes[turned] = normalised(normals[turned] + after - before[turned]) - normals[turned]
        changes[turned[lengths(changes[turned]) < _MIN_CHANGE]] = 0
        for target, part in zip(targets, np.split(changes, ends[:-1]), strict=True):
            target["NORMAL"] = document.add_sparse(part)


def _corner_normals(corners: NDArray) -> NDArray:
    """Return for each triangle's corner the triangle's normal, times the corner's angle."""
    edges = np.roll(corners, -1, axis=1) - corners
    areas = np.cross(edges[:, 0], edges[:, 1])
    sizes = lengths(areas)[:, None]
    angles = np.arctan2(sizes, -np.einsum("tkc,tkc->tk", edges, np.roll(edges, 1, axis=1)))
    return (areas / np.maximum(sizes, 1e-30))[:, None] * angles[..., None]


def _summed(vertices: NDArray, values: NDArray, count: int) -> NDArray:
    return np.column_stack(
        [np.bincount(vertices.ravel(), axis, count) for axis in values.reshape(-1, 3).T]
    )
