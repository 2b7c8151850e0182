"""Draws a textured surface from any side, without GL."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...maths import Floats, Ints, Mask, blurred, normalised, sampled, transformed
from .raster import Fragments, fragments
from .surface import Surface

_BACKGROUND, _AMBIENT = np.array([0.35, 0.38, 0.42]), 0.35
_SOLID = 0.5  # A ray passes through whatever is less opaque than this.
_SHADOW, _SHADOW_REACHES = 0.45, (0.01, 0.035)  # The reaches are in widths of the view.
_CLAY = np.array([0.85, 0.72, 0.65])
_LIGHT = normalised(np.array([0.3, -1.0, 0.55]))


@dataclass(frozen=True)
class Appearance:
    """Each triangle has three UVs and a material. A material is an RGBA picture, however small."""

    uvs: Floats
    materials: Ints
    pictures: list[NDArray]
    tints: Floats | None = None  # Vertex colours give each corner an RGB, which multiplies.

    @classmethod
    def plain(cls, count: int) -> "Appearance":
        return cls(np.zeros((count, 3, 2)), np.zeros(count, int), [np.ones((1, 1, 4))])

    def subset(self, keep: Mask) -> "Appearance":
        tints = None if self.tints is None else self.tints[keep]
        return Appearance(self.uvs[keep], self.materials[keep], self.pictures, tints)

    @cached_property
    def may_be_clear(self) -> Mask:
        return np.array([picture[..., 3].min() < _SOLID for picture in self.pictures])[
            self.materials
        ]

    def colours(self, triangles: Ints, shares: Floats) -> Floats:
        uvs = np.einsum("nk,nkc->nc", shares, self.uvs[triangles]) % 1.0
        colours, materials = np.ones((len(triangles), 4)), self.materials[triangles]
        for material in np.unique(materials):
            picture, has_it = self.pictures[material], materials == material
            colours[has_it] = sampled(picture, uvs[has_it] * picture.shape[1::-1])
        if self.tints is not None:
            colours[:, :3] *= np.einsum("nk,nkc->nc", shares, self.tints[triangles])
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
    return view(surface, looks, camera_at(centre, np.eye(3), width), size)


def camera_at(centre: Floats, axes: Floats, width: float) -> Floats:
    """Return the matrix to a view's space, given its right, back and up as rows."""
    matrix = np.eye(4)
    matrix[:3] = np.column_stack([axes, -axes @ centre]) / width
    return matrix


def layers(
    surface: Surface, looks: Appearance, camera: Floats, size: int, near: float = np.inf
) -> Fragments:
    """Return all that the rays meet that is solid, from `near` widths before the centre on."""
    met = fragments(transformed(camera, surface.points), surface.triangles, size)
    is_solid = met.depths > -near
    unsure = np.flatnonzero(looks.may_be_clear[met.triangles] & is_solid)
    is_solid[unsure] = looks.colours(met.triangles[unsure], met.shares[unsure])[:, 3] >= _SOLID
    return met if is_solid.all() else met.only(is_solid)


def view(
    surface: Surface, looks: Appearance, camera: Floats, size: int, near: float = np.inf
) -> View:
    seen = layers(surface, looks, camera, size, near).nearest()
    triangles, places = np.full(size**2, -1), np.full((size**2, 3), np.nan)
    colours, light = np.tile(_BACKGROUND, (size**2, 1)), np.ones(size**2)
    corners = surface.triangles[seen.triangles]
    triangles[seen.pixels] = seen.triangles
    places[seen.pixels] = np.einsum("nk,nkc->nc", seen.shares, surface.points[corners])
    colours[seen.pixels] = looks.colours(seen.triangles, seen.shares)[:, :3]
    normals = np.einsum("nk,nkc->nc", seen.shares, surface.normals[corners])
    normals = normalised(normals @ camera[:3, :3].T)
    facing = np.maximum(normals @ _LIGHT * -np.sign(normals[:, 1]), 0)
    light[seen.pixels] = _AMBIENT + (1 - _AMBIENT) * facing
    arrays: tuple[NDArray, ...] = colours, light, triangles, places
    return View(*(array.reshape(size, size, *array.shape[1:]) for array in arrays))


def with_shadows(seen: View, camera: Floats) -> Floats:
    """Return the picture with its creases and hollows darkened, by unsharp masking of the depth."""
    depths, is_seen = transformed(camera, seen.places)[..., 1], seen.triangles >= 0
    depths, size = np.nan_to_num(depths), len(is_seen)
    shade = np.ones(is_seen.shape)
    for reach in _SHADOW_REACHES:
        around = blurred(depths, reach * size) / (blurred(is_seen * 1.0, reach * size) + 1e-9)
        shade *= 1 - _SHADOW * is_seen * np.clip((depths - around) / reach, 0, 1)
    return np.clip(seen.picture * shade[..., None], 0, 1) ** 0.8
