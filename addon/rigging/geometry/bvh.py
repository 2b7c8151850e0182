"""Nearest points and rays on a surface, through Blender's BVH tree."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ...maths import Floats, Ints, lengths, rows


@dataclass(frozen=True)
class Anchors:
    """Places on a surface, each a blend of three vertices, and how far off their owners are."""

    vertices: Ints
    shares: Floats
    gaps: Floats

    def sample(self, values: Floats) -> Floats:
        return np.einsum("nk,nk...->n...", self.shares, values.take(self.vertices, axis=0))

    def nearest_vertices(self) -> Ints:
        return self.vertices[np.arange(len(self.vertices)), self.shares.argmax(axis=1)]


class SurfaceBVH:
    def __init__(self, points: Floats, triangles: Ints) -> None:
        # The bpy wheel has mathutils only once bpy itself is imported.
        from mathutils.bvhtree import BVHTree

        self._points, self._triangles = points, triangles
        # Making Python's lists takes longer than building the tree, so unused points are left out.
        is_used = np.bincount(triangles.ravel(), minlength=len(points)) > 0
        corners = (np.cumsum(is_used) - 1)[triangles]
        self._tree = BVHTree.FromPolygons(rows(points[is_used]), rows(corners), all_triangles=True)

    def anchors(self, queries: Floats) -> Anchors:
        hits: list[Any] = [self._tree.find_nearest(query) for query in queries.tolist()]
        places = np.array([hit[0][:] for hit in hits]).reshape(-1, 3)
        found = self.anchors_on(np.array([hit[2] for hit in hits], dtype=int), places)
        return Anchors(found.vertices, found.shares, lengths(places - queries))

    def anchors_on(self, triangles: Ints, places: Floats) -> Anchors:
        """Return anchors for places that lie on these triangles."""
        vertices = self._triangles[triangles]
        # A corner's share is the area of the triangle that the place makes with the other two.
        spokes = self._points[vertices] - places[:, None]
        areas = lengths(np.cross(np.roll(spokes, 1, axis=1), np.roll(spokes, 2, axis=1))) + 1e-12
        return Anchors(vertices, areas / areas.sum(axis=1)[:, None], np.zeros(len(places)))

    def cast_back(self, origins: Floats) -> tuple[Ints, Floats]:
        """Return the triangle that each ray along +Y meets, or -1, and the place."""
        cast = self._tree.ray_cast
        hits: list[Any] = [cast(origin, (0, 1, 0)) for origin in origins.tolist()]
        triangles = np.array([-1 if hit[2] is None else hit[2] for hit in hits], int)
        return triangles, origins + np.outer([hit[3] or 0.0 for hit in hits], [0, 1, 0])

    def distances(self, origins: Floats, directions: Floats) -> Floats:
        """Return how far each ray goes before it meets the surface, which may be infinitely far."""
        rays = (own.reshape(-1, 3).tolist() for own in np.broadcast_arrays(origins, directions))
        found = [hit[3] for hit in map(self._tree.ray_cast, *rays)]
        return np.nan_to_num(np.array(found, float), nan=np.inf).reshape(origins.shape[:-1])

    def place(self, origin: ArrayLike, direction: ArrayLike) -> Floats | None:
        """Return where the ray first meets the surface."""
        place = self._tree.ray_cast(*np.array([origin, direction], dtype=float).tolist())[0]
        return None if place is None else np.array(place)

    def from_the_front(self, x: Floats, z: Floats) -> Floats:
        """Return what a ray along +Y meets at each X and Z of a grid, or NaN for nothing."""
        cast, nothing = self._tree.ray_cast, (np.nan,) * 3
        hits = (
            cast((across, -300, up), (0, 1, 0))[0] for across in x.tolist() for up in z.tolist()
        )
        return np.array([nothing if hit is None else hit[:] for hit in hits]).reshape(len(x), -1, 3)

    def hit(self, origin: ArrayLike, direction: ArrayLike) -> int | None:
        """Return a vertex of the first triangle that the ray meets."""
        ray = np.array([origin, direction], dtype=float).tolist()
        triangle = self._tree.ray_cast(*ray)[2]
        return None if triangle is None else int(self._triangles[triangle, 0])
