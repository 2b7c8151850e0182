"""Drawing without GL, against Blender's own ray casting."""

import bpy  # noqa: F401  This provides mathutils.
import numpy as np
import pytest
from mathutils.bvhtree import BVHTree

from addon.rigging.geometry.masks import patches
from addon.rigging.geometry.raster import fragments


@pytest.mark.parametrize("seed", range(5))
def test_each_pixel_shows_what_a_ray_meets_first(seed):
    random, size = np.random.default_rng(seed), 24
    spreads = random.choice([0.02, 0.1, 1.0], (40, 1, 1))
    points = (
        random.uniform(-0.6, 0.6, (40, 1, 3)) + random.normal(0, spreads, (40, 3, 3))
    ).reshape(-1, 3)
    triangles, shown = np.arange(120).reshape(-1, 3), np.full(size**2, -1)
    seen = fragments(points, triangles, size).nearest()
    shown[seen.pixels] = seen.triangles
    tree = BVHTree.FromPolygons(points.tolist(), triangles.tolist())
    steps = (np.arange(size) + 0.5) / size - 0.5
    met = [tree.ray_cast((x, -9, -z), (0, 1, 0))[2] for z in steps for x in steps]
    assert shown.tolist() == [-1 if index is None else index for index in met]


def test_a_patch_is_one_however_it_winds():
    pixels = np.zeros((9, 9), bool)
    pixels[::2, :7] = pixels[1::4, 6] = pixels[3::4, 0] = pixels[4, 8] = True
    assert sorted(np.unique(patches(pixels)[pixels], return_counts=True)[1]) == [1, 39]
