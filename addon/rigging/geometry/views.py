"""Draws a textured surface from the front by casting rays, which needs no GL."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...maths import Floats, Ints, Mask, normalised
from .surface import Surface

_MAX_LAYERS = 4  # A ray passes through this many see-through cards at most.
_BACKGROUND, _AMBIENT = np.array([0.35, 0.38, 0.42]), 0.35
_CLAY = np.array([0.85, 0.72, 0.65])
_LIGHT = normalised(np.array([0.3, -1.0, 0.55]))


@dataclass(frozen=True)
class Appearance:
    """Each triangle has three UVs and a material. A material is an RGBA picture, however small."""

    uvs: Floats
    materials: Ints
    pictures: list[NDArray]

    @classmethod
    def plain(cls, count: int) -> "Appearance":
        return cls(np.zeros((count, 3, 2)), np.zeros(count, int), [np.ones((1, 1, 4))])

    def subset(self, keep: Mask) -> "Appearance":
        return Appearance(self.uvs[keep], self.materials[keep], self.pictures)

    def colours(self, triangles: Ints, shares: Floats) -> Floats:
        uvs = np.einsum("nk,nkc->nc", shares, self.uvs[triangles]) % 1.0
        colours = np.ones((len(triangles), 4))
        for material in np.unique(own := self.materials[triangles]):
            picture = self.pictures[material]
            across, up = (uvs[own == material] * picture.shape[1::-1]).astype(int).T
            colours[own == material] = picture[up % len(picture), across % picture.shape[1]]
        return colours


class View(NamedTuple):
    """Rows run from the top. Where nothing is seen, a triangle is -1 and a place is NaN."""

    colours: Floats
    light: Floats
    triangles: Ints
    places: Floats

    @property
    def is_plain(self) -> bool:
        """Whether all that is seen has one colour, which may well be black."""
        seen = self.colours[self.triangles >= 0]
        return bool(len(seen) and np.ptp(seen, axis=0).max() <= 0.05)

    @property
    def picture(self) -> Floats:
        """The view in its light, and in clay if it is plain."""
        is_clay = self.is_plain & (self.triangles >= 0)
        return np.where(is_clay[..., None], _CLAY, self.colours) * self.light[..., None]


def front_view(
    surface: Surface, looks: Appearance, centre: Floats, width: float, size: int
) -> View:
    """Look along +Y at a square of this width, round the X and Z of `centre`."""
    steps = ((np.arange(size) + 0.5) / size - 0.5) * width
    x, z = np.meshgrid(centre[0] + steps, centre[2] - steps)
    origins = np.column_stack(
        [x.ravel(), np.full(x.size, surface.points[:, 1].min() - width), z.ravel()]
    )
    triangles, places = np.full(x.size, -1), np.full((x.size, 3), np.nan)
    colours, light = np.tile(_BACKGROUND, (x.size, 1)), np.ones(x.size)
    rays = np.arange(x.size)
    for _ in range(_MAX_LAYERS):
        found, hits = surface.bvh.cast_back(origins[rays])
        rays, hits, found = rays[found >= 0], hits[found >= 0], found[found >= 0]
        anchors = surface.bvh.anchors_on(found, hits)
        seen = looks.colours(found, anchors.shares)
        is_solid = seen[:, 3] >= 0.5
        solid = rays[is_solid]
        triangles[solid], places[solid], colours[solid] = (
            found[is_solid],
            hits[is_solid],
            seen[is_solid, :3],
        )
        normals = normalised(anchors.sample(surface.normals))[is_solid]
        light[solid] = _AMBIENT + (1 - _AMBIENT) * np.maximum(
            normals @ _LIGHT * -np.sign(normals[:, 1]), 0
        )
        rays = rays[~is_solid]
        origins[rays, 1] = hits[~is_solid, 1] + 2e-4 * width
    arrays: tuple[NDArray, ...] = colours, light, triangles, places
    return View(*(array.reshape(size, size, *array.shape[1:]) for array in arrays))
