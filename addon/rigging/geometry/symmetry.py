"""A surface's planes of mirror symmetry, and its outline on such a plane."""

from typing import NamedTuple

import numpy as np

from ...maths import Floats, lengths, normalised
from .bvh import SurfaceBVH
from .surface import Surface

_WORLD_AXES = np.eye(3)


class Plane(NamedTuple):
    normal: Floats
    offset: float

    def heights(self, points: Floats) -> Floats:
        return points @ self.normal - self.offset

    def mirrored(self, points: Floats) -> Floats:
        return points - 2 * self.heights(points)[..., None] * self.normal


def symmetry_planes(surface: Surface, bvh: SurfaceBVH, axes: Floats = _WORLD_AXES) -> list[Plane]:
    """Return the likeliest few planes, best first, refined from the principal axes and `axes`."""
    points, _ = surface.samples(4000)
    centre = points.mean(axis=0)
    size = float(lengths(points - centre).mean())
    found = [
        refined_plane(
            Plane(axis, float(axis @ centre)), points[:: len(points) // 120], surface, bvh
        )
        for axis in (*np.linalg.eigh(np.cov(points.T))[1].T, *axes)
    ]
    found.sort(key=lambda fit: fit[0])
    planes: list[Plane] = []
    for misfit, plane in found:
        is_new = all(abs(plane.normal @ other.normal) < 0.99 for other in planes)
        if is_new and misfit < max(3 * found[0][0], 0.005 * size):
            planes.append(plane)
    return planes[:3]


def refined_plane(
    plane: Plane, points: Floats, surface: Surface, bvh: SurfaceBVH
) -> tuple[float, Plane]:
    """Refine a plane by Gauss-Newton on the gaps to the mirror image, distrusting large gaps."""
    centre = points.mean(axis=0)
    for _ in range(6):
        image = plane.mirrored(points)
        found = bvh.anchors(image)
        normals = normalised(found.sample(surface.normals))
        gaps = ((image - found.sample(surface.points)) * normals).sum(axis=1)
        facing = (normals @ plane.normal)[:, None]
        tilts = facing * (points - centre) + plane.heights(points)[:, None] * normals
        tilts -= np.outer(tilts @ plane.normal, plane.normal)
        trust = 1 / (1 + (found.gaps / (2 * np.median(found.gaps) + 1e-12)) ** 2)
        system = np.column_stack([tilts, -facing]) * trust[:, None]
        step = np.linalg.lstsq(system, gaps * trust / 2, rcond=1e-6)[0]
        normal = normalised(plane.normal + step[:3])
        plane = Plane(normal, float(normal @ centre - plane.heights(centre) + step[3]))
    return float(np.quantile(found.gaps, 0.7)), plane


def section(surface: Surface, plane: Plane) -> tuple[Floats, Floats]:
    """Return the two ends of every line in which a triangle meets the plane."""
    # Nudged, because a symmetric mesh has a row of vertices exactly on it.
    heights = plane.heights(surface.points)
    heights = heights - 1e-4 * np.abs(heights).max()
    above = heights[surface.triangles] > 0
    cut = surface.triangles[above.any(axis=1) & ~above.all(axis=1)]
    sides = np.stack([cut, np.roll(cut, 1, axis=1)], axis=-1).reshape(-1, 2)
    a, b = sides[(heights[sides[:, 0]] > 0) != (heights[sides[:, 1]] > 0)].T
    share = (heights[a] / (heights[a] - heights[b]))[:, None]
    crossings = surface.points[a] + share * (surface.points[b] - surface.points[a])
    return crossings[::2], crossings[1::2]
