"""A surface's planes of mirror symmetry."""

from typing import NamedTuple

import numpy as np

from ..maths import Floats, lengths, normalised
from .bvh import SurfaceBVH
from .surface import Surface


class Plane(NamedTuple):
    normal: Floats
    offset: float

    def heights(self, points: Floats) -> Floats:
        return points @ self.normal - self.offset

    def mirrored(self, points: Floats) -> Floats:
        return points - 2 * self.heights(points)[..., None] * self.normal


def symmetry_planes(surface: Surface, bvh: SurfaceBVH) -> list[Plane]:
    """Return the likeliest few planes, best first, refined from the principal and world axes."""
    points, _ = surface.samples(4000)
    centre = points.mean(axis=0)
    size = float(lengths(points - centre).mean())
    found = [
        refined_plane(
            Plane(axis, float(axis @ centre)), points[:: len(points) // 120], surface, bvh
        )
        for axis in (*np.linalg.eigh(np.cov(points.T))[1].T, *np.eye(3))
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
