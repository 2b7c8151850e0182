"""A surface's plane of mirror symmetry."""

from typing import NamedTuple

import numpy as np

from ...maths import Floats, normalised
from .bvh import SurfaceBVH
from .surface import Surface


class Plane(NamedTuple):
    normal: Floats
    offset: float

    def heights(self, points: Floats) -> Floats:
        return points @ self.normal - self.offset

    def mirrored(self, points: Floats) -> Floats:
        return points - 2 * self.heights(points)[..., None] * self.normal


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
