"""Fits the template to a head's skin, so that each vertex knows its place on the template."""

from collections.abc import Mapping
from functools import cache

import numpy as np

from ...errors import MienError
from ...maths import Floats, Ints, Mask, lengths, normalised, smoothstep
from ...model import point_names as fp
from ...model.feature_points import OPENINGS, TWIN
from ..geometry.alignment import Warp
from ..geometry.bvh import Anchors, SurfaceBVH
from ..geometry.surface import Surface
from .openings import Opening, find_openings
from .template import template

# People place the brows and the jaw line differently, and nothing on the surface marks them.
_VAGUE = {
    fp.CHIN,
    fp.LEFT_CHIN_CORNER,
    fp.RIGHT_CHIN_CORNER,
    fp.LEFT_JAW_CORNER,
    fp.RIGHT_JAW_CORNER,
    *(f"4.{n}" for n in range(1, 7)),
}
_VAGUE |= {f"ibug.{number}" for number in range(27)}
_ON_MARGINS = {stop for margins in OPENINGS.values() for own in margins.values() for stop in own}
_SAMPLE_SPACING, _LIP_REACH, _UNDER_A_LIP, _ASTRAY = 13.0, 45.0, 3.0, 0.5
_FLATTENED = np.array([1.0, 0.2, 1.0])
_SEARCH_RADII = (30.0, 12.0)


@cache
def template_openings() -> dict[str, Opening]:
    return find_openings(template().surface, template().landmarks)


class Fit:
    def __init__(self, skin: Surface, given: Mapping[str, int]) -> None:
        self._skin = skin
        self._bvh = skin.bvh
        self.warp = self._fitted_warp(given)
        self._warped = self.warp(template().surface.points)
        self.landmarks = self._completed(given)
        self.openings = find_openings(skin, self.landmarks)
        for name, opening in self.openings.items():
            if opening.corners[1, 0] - opening.corners[0, 0] < 3:
                part = name.partition(".")[0]
                raise MienError(
                    f"the corners of the {part} fall together; the mesh is too coarse there"
                )
        self.sides = _sides(self.openings, clearly=0.05)
        self._anchors = self._anchored()
        self.misfits = self._anchors.gaps
        is_lip = template_openings()["mouth"].distance < 5
        moves = (self._warped - template().surface.points)[is_lip]
        # This is 0 for lips that are the template's own, and 1 for any others.
        self.unlikeness = float(smoothstep(0.1, 0.5, lengths(moves).mean()))
        self._grip = smoothstep(45, 20, self.misfits)[:, None]
        self._unevenness = 0.6 * smoothstep(0.05, 1.0, self.misfits)

    def carry(self, values: Floats) -> Floats:
        """Return a value for each of the template's vertices, as one for each of the skin's."""
        return self._anchors.sample(values)

    def carry_motion(self, offsets: Floats) -> Floats:
        """Carry offsets to the skin, smoothed where the two surfaces differ and faded far from the
        template.
        """
        carried = self.carry(offsets) * self._grip
        # Most of the head is still in any one shape, and needs no smoothing.
        return self._skin.smoothed(carried, 2, self._unevenness * (lengths(carried) > 0.002))

    def carry_jaw_shares(self, shares: Floats) -> Floats:
        """Carry the jaw's shares, smoothing them at the mouth's corners, where a mismatch crumples
        skin.
        """
        corners = self._skin.distance(
            [self.landmarks[fp.LEFT_INNER_LIP_CORNER], self.landmarks[fp.RIGHT_INNER_LIP_CORNER]],
            12,
        )
        amount = smoothstep(11, 4, corners) * self._unevenness
        return self._skin.smoothed(self.carry_motion(shares[:, None])[:, 0], 8, amount)

    def _fitted_warp(self, given: Mapping[str, int]) -> Warp:
        """Pin the landmarks, then draw the skin between them onto the head in a few passes."""
        source = np.array([template().position(name) for name in given])
        target = self._evened(given)
        slack = np.array([40.0 if name in _VAGUE else 0.3 for name in given])
        warp = Warp(source, target, slack)
        samples = _outer_samples()
        points, normals = template().surface.points[samples], template().surface.normals[samples]
        for radius in _SEARCH_RADII:
            found = self._bvh.anchors(warp(points))
            # Absolute, because a mirrored or badly wound mesh has its normals pointing in.
            facing = np.abs((normalised(found.sample(self._skin.normals)) * normals).sum(axis=1))
            good = (found.gaps < radius) & (facing > 0.75)
            warp = Warp(
                np.vstack([source, points[good]]),
                np.vstack([target, found.sample(self._skin.points)[good]]),
                np.concatenate([slack, np.full(good.sum(), 8.0)]),
            )
        return warp

    def _evened(self, given: Mapping[str, int]) -> Floats:
        """Return the landmarks' places, with each pair made alike if it differs by under an edge.

        So small a difference comes from snapping to vertices, and would skew every shape.
        """
        vertices, points = list(given.values()), self._skin.points
        places = points[vertices]
        twins = points[[given.get(TWIN.get(name, name), given[name]) for name in given]]
        images = twins * [-1, 1, 1]
        is_free = np.array([name not in _ON_MARGINS for name in given])
        is_free &= lengths(images - places) < self._skin.edge_lengths(np.array(vertices))
        return places + is_free[:, None] * (images - places) / 2

    def _completed(self, given: Mapping[str, int]) -> dict[str, int]:
        missing = {
            name: vertex for name, vertex in template().landmarks.items() if name not in given
        }
        found = self._bvh.anchors(self._warped[list(missing.values())]).nearest_vertices()
        landmarks = dict(zip(missing, found.tolist(), strict=True)) | dict(given)
        # Lips touch, so the nearest vertex may be on the wrong one. Walk along the right one.
        for stops in OPENINGS["mouth"].values():
            for corner, between in ((stops[0], stops[1]), (stops[4], stops[3])):
                if between in missing:
                    way = self._skin.path([landmarks[stops[2]], landmarks[corner]])
                    apart = lengths(self._skin.points[way] - self._warped[missing[between]])
                    landmarks[between] = int(way[apart.argmin()])
        return landmarks

    def _anchored(self) -> Anchors:
        """Return each vertex's nearest place on the template, never on the facing lip or lid."""
        size = len(self._skin)
        vertices, shares, gaps = np.zeros((size, 3), int), np.zeros((size, 3)), np.zeros(size)
        triangles = template().surface.triangles
        theirs = _sides(template_openings(), clearly=0.3)[triangles]
        is_lip = self.openings["mouth"].distance < _LIP_REACH
        is_lip[is_lip] = _is_in_front(self._skin, self._skin.points[is_lip], _UNDER_A_LIP)
        for side in (-1, 0, 1):
            allowed: Mask = (theirs * side >= 0).all(axis=1)
            ours = self.sides == side
            found = SurfaceBVH(self._warped, triangles[allowed]).anchors(self._skin.points[ours])
            vertices[ours], shares[ours], gaps[ours] = found.vertices, found.shares, found.gaps
            # Lips of another relief would else take the motion of the template's lining.
            ours &= is_lip & (gaps > _ASTRAY)
            front = SurfaceBVH(self._warped * _FLATTENED, triangles[allowed & _front_triangles()])
            found = front.anchors(self._skin.points[ours] * _FLATTENED)
            vertices[ours], shares[ours] = found.vertices, found.shares
        return Anchors(vertices, shares, gaps)


def _sides(openings: dict[str, Opening], clearly: float) -> Ints:
    """Return +1 on an upper lip or lid, -1 on a lower one, 0 elsewhere."""
    sides = np.zeros(len(openings["mouth"].distance), dtype=int)
    for name, opening in openings.items():
        lean = opening.upperness - 0.5
        near = (opening.distance < (30 if name == "mouth" else 10)) & (np.abs(lean) > clearly)
        sides[near] = np.sign(lean[near])
    return sides


def _is_in_front(surface: Surface, points: Floats, depth: float) -> Mask:
    triangles, fronts = surface.bvh.cast_back(points - [0, 300, 0])
    return (triangles < 0) | (points[:, 1] < fronts[:, 1] + depth)


@cache
def _front_triangles() -> Mask:
    """Mark the template's triangles round the mouth that show from the front."""
    surface, is_near = template().surface, template_openings()["mouth"].distance < 1.5 * _LIP_REACH
    is_near[is_near] = _is_in_front(surface, surface.points[is_near], _ASTRAY)
    return is_near[surface.triangles].any(axis=1)


@cache
def _outer_samples() -> Ints:
    """Return evenly spread vertices of the template's outside, away from the lips and lids."""
    surface = template().surface
    outward = (normalised(surface.points - [0, 60, -20]) * surface.normals).sum(axis=1) > 0.3
    clear = np.min([opening.distance for opening in template_openings().values()], axis=0) > 7
    in_mouth = lengths((surface.points - [0, 20, -60]) / [42, 50, 42]) < 1
    in_socket = lengths(np.abs(surface.points) - template().eye_centre) < 19
    usable = np.flatnonzero(
        outward & clear & ~in_mouth & ~in_socket & (surface.points[:, 2] > -125)
    )
    cells = np.floor(surface.points[usable] / _SAMPLE_SPACING + 0.5)
    return usable[np.unique(cells, axis=0, return_index=True)[1]]
