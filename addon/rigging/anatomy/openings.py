"""The mouth and the eyes as slits in the skin, each with an upper and a lower margin."""

from collections.abc import Mapping

import numpy as np

from ...maths import Floats, Ints, Mask, normalised, smoothstep
from ...model.feature_points import OPENINGS
from ..geometry.surface import Surface

TALL_EYE = 15.0  # No realistic eye opens further than this many millimetres.
PARTED = 3.0  # Lips or lids that are this many millimetres apart do not touch.
_OPEN_AT_REST, _OPEN_SHARE = 6.0, 0.15  # These are millimetres, and a share of the width.
_ON_LINE, _OVERHANG, _SEAM_REACH = 0.3, 8.0, 40.0  # These are millimetres.
# So many millimetres stand for any greater distance from a margin.
_FAR_FROM_LIPS, _FAR_FROM_LIDS = 150.0, 65.0


class Margin:
    """The vertices along the edge of one lip or lid, from right to left."""

    def __init__(self, skin: Surface, stops: list[int], far: float) -> None:
        way = np.unique(skin.path(stops))
        self.vertices: Ints = way[np.argsort(skin.points[way, 0])]
        self.distance = np.minimum(skin.distance(way, far), far)
        self._x = skin.points[self.vertices, 0]

    def sample(self, values: Floats, x: Floats) -> Floats:
        """Return per-vertex vectors, read along the margin where it has these X at rest."""
        return np.column_stack([np.interp(x, self._x, axis) for axis in values[self.vertices].T])


class Opening:
    def __init__(self, skin: Surface, upper: list[int], lower: list[int], far: float) -> None:
        self._points = skin.points
        self.upper, self.lower = Margin(skin, upper, far), Margin(skin, lower, far)
        self.corners = skin.points[[upper[0], upper[-1]]]
        self.middle = skin.points[[upper[2], lower[2]]].mean(axis=0)
        self.width = float(np.linalg.norm(self.corners[1] - self.corners[0]))
        self.height = float(skin.points[upper[2], 2] - skin.points[lower[2], 2])
        self.distance = np.minimum(self.upper.distance, self.lower.distance)
        self.is_sealed = is_sealed(skin, upper, lower)
        above, below = self.lower.distance + 0.75, self.upper.distance + 0.75
        self.upperness = smoothstep(0.12, 0.88, above / (above + below))
        if upper[2] == lower[2]:
            self.upperness = self._sides_of_seam(skin)

    def _sides_of_seam(self, skin: Surface) -> Floats:
        """Where the margins are one line, it goes with the upper lip and the lower stretches."""
        x, _, z = self._points.T
        heights = z - self.upper.sample(self._points, x)[:, 2]
        is_above = heights > -_ON_LINE
        # A lip may hang below the seam, so near it the side is that of the skin which it joins.
        near = (self.upper.distance > 0) & (self.upper.distance < _SEAM_REACH)
        origins = skin.subset(near).flood(np.flatnonzero(np.abs(heights[near]) > _OVERHANG))[1]
        is_above[near] = np.where(origins < 0, is_above[near], is_above[near][origins])
        inside = np.minimum(x - self.corners[0, 0], self.corners[1, 0] - x)
        return 0.5 + (is_above - 0.5) * smoothstep(0, 0.2 * self.width, inside)

    def side(self, name: str) -> Floats:
        """Return 1 on the `upper` or `lower` side, 0 on the other, and between them past the
        corners.
        """
        return self.upperness if name == "upper" else 1.0 - self.upperness

    def frames(self, places: Floats) -> Mask:
        """Mark the places that lie between the margins, as seen from the front."""
        x, _, z = places.T
        top, bottom = (own.sample(self._points, x)[:, 2] for own in (self.upper, self.lower))
        return (z < top) & (z > bottom) & (x > self.corners[0, 0]) & (x < self.corners[1, 0])

    def gap(self, offsets: Floats | float = 0.0) -> Floats:
        """Return for each skin vertex the way from the upper margin to the lower at its own X."""
        x, moved = self._points[:, 0], self._points + offsets
        return self.lower.sample(moved, x) - self.upper.sample(moved, x)

    def closing(self, offsets: Floats, upper_share: float, reach: float, overlap: float) -> Floats:
        """Return what to add to `offsets` for the margins to meet, and pass each other by
        `overlap`.
        """
        x = self._points[:, 0]
        inside = smoothstep(
            0, 0.04 * self.width, np.minimum(x - self.corners[0, 0], self.corners[1, 0] - x)
        )
        drop = self.gap(offsets)[:, 2] - overlap * inside
        share = smoothstep(0.3, 0.7, self.upperness) - (1.0 - upper_share)
        return (drop * share * smoothstep(reach, 0.15 * reach, self.distance))[:, None] * [0, 0, 1]


def arches(along: Floats, count: int) -> Floats:
    """Return columns of curves that are 0 where `along` is 0 or 1."""
    return (along * (1 - along))[:, None] ** 0.7 * np.vander(2 * along - 1, count)


def margin_heights(stops: Floats, x: Floats) -> Floats:
    """Return the Z at each X of the plain arch that best joins these places, from end to end."""
    ends = stops[[0, -1]]
    known, wanted = (arches(np.interp(at, ends[:, 0], [0, 1]), 2) for at in (stops[:, 0], x))
    rises = stops[:, 2] - np.interp(stops[:, 0], *ends[:, ::2].T)
    return np.interp(x, *ends[:, ::2].T) + wanted @ np.linalg.lstsq(known, rises, rcond=None)[0]


def facing(corners: Floats) -> Floats:
    """Return the right, back and up of a level view in which two corners are equally far off."""
    across = normalised((corners[1] - corners[0]) * [1, 1, 0])
    return np.array([across, np.cross([0, 0, 1], across), [0, 0, 1]])


def is_open(height: float, width: float) -> bool:
    """Say whether a mouth of this size shows an inside of its own at rest."""
    return bool(height > min(_OPEN_AT_REST, _OPEN_SHARE * width))


def is_sealed(skin: Surface, upper: list[int], lower: list[int]) -> bool:
    """Say whether two margins are joined by skin, as on a scan, and so are near over it too."""
    width = float(np.linalg.norm(skin.points[upper[0]] - skin.points[upper[-1]]))
    top, bottom = (own[len(own) // 2] for own in (upper, lower))
    near = 1.5 * abs(skin.points[top, 2] - skin.points[bottom, 2]) + 0.1 * width
    return bool(skin.distance([bottom], near)[skin.path(upper)].min() < near)


def find_openings(skin: Surface, landmarks: Mapping[str, int]) -> dict[str, Opening]:
    return {
        name: Opening(
            skin,
            [landmarks[stop] for stop in stops["upper"]],
            [landmarks[stop] for stop in stops["lower"]],
            _FAR_FROM_LIPS if name == "mouth" else _FAR_FROM_LIDS,
        )
        for name, stops in OPENINGS.items()
    }
