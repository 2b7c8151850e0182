"""The geometry of an eye that is to be cut: its lids, its lashes and its eyeball.

The lashes are the ring between two loops. The eyeball shows through the inner loop, and the lids
are folded away in the outer one, which is cut.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...maths import Floats, Mask, lengths, normalised, smoothstep
from ...rotations import about_axis
from ..anatomy.part_roles import EYE
from ..anatomy.worn import Worn
from .paint_edges import (
    SPOKES,
    smoothed_loop,
)
from .skin import CloseUp, Part, capped_tube

_RINGS, _BALL_SPOKES = 12, 32
_MIN_LINE, _THINNEST_LINE, _FOLD, _LAYER, _LASH_ROWS = 2.6, 0.02, 0.03, 3.0, 3
_CLEARANCE = 0.4
# These are shares of the eye's width.
HOLLOW = 0.4  # A socket that is deeper than this is empty on purpose.
TRAVEL, _FLATTEST = 0.3, 2.0  # The iris travels so far, and the radius is at most so large.
_SINKING = 0.03, 0.2, 0.1  # By this polynomial, an eyeball lies deeper the further beyond its cut.
_LASH_LINE = 0.2, 0.32  # The shut eye's line has between these shares of its upper lid.


@dataclass(frozen=True)
class Eye:
    """Its methods take and give face space. Within, all is as seen from straight before the eye."""

    axes: Floats
    close_up: CloseUp
    outer: Floats  # Each loop has flat places, from the right corner over the top.
    inner: Floats
    worn: Worn
    is_garbled: bool = False  # Its paint was baked on in patches, and is drawn afresh.

    @cached_property
    def rim(self) -> Floats:
        """The outer cut's places on the skin."""
        return self._on_skin(self.outer) @ self.axes

    @cached_property
    def middle(self) -> Floats:
        return self._on_skin(self.close_up.centre[None])[0] @ self.axes

    @property
    def width(self) -> float:
        return float(np.ptp(self.inner[:, 0]))

    @property
    def height(self) -> float:
        return float(np.ptp(self.inner[:, 1]))

    @property
    def size(self) -> float:
        return float(np.ptp(self.outer, axis=0).max())

    def mirrored(self, axes: Floats) -> tuple[Floats, Floats, Floats]:
        """Return its centre and its two loops, as the other eye would have them."""
        order, depth = (SPOKES // 2 - np.arange(SPOKES)) % SPOKES, self.middle @ self.axes[1]
        centre, outer, inner = (
            (np.insert(flat, 1, depth, axis=-1) @ self.axes * [-1, 1, 1] @ axes.T)[..., ::2]
            for flat in (self.close_up.centre, self.outer[order], self.inner[order])
        )
        return centre, outer, inner

    def lashes(self, cut: Floats) -> Floats:
        """Return rows of places from just inside a cut to the lids' edge, on the old surface."""
        cut, (centre, radius) = cut @ self.axes.T, self._sphere
        spokes = cut[:, ::2] - self.close_up.centre
        loops = np.linspace(self.outer, self.inner, _LASH_ROWS)
        depths = [smoothed_loop(self._on_skin(loop)[:, 1]) for loop in loops[1:]]
        # Only what lay well under another layer stays there.
        under = np.maximum(
            cut[:, 1]
            - self._round(self.outer, self._on_skin(self.outer)[:, 1], cut[:, ::2])
            - _LAYER,
            0,
        )
        rows = [cut - np.insert(_FOLD * normalised(spokes), 1, 0, axis=1)]
        for loop, depth in zip(loops[1:], depths, strict=True):
            flat = cut[:, ::2] - normalised(spokes) * self.beyond(loop, cut[:, ::2])[:, None]
            room = (radius + _CLEARANCE) ** 2 - lengths(flat - centre[::2]) ** 2
            ball = np.where(room > 0, centre[1] - np.sqrt(np.abs(room)), np.inf)
            y = np.minimum(self._round(loop, depth, flat), ball) + under
            rows.append(np.insert(flat, 1, y, axis=1))
        return np.array(rows) @ self.axes

    def edge(self, lashes: Floats) -> Floats:
        """Return the lids' edge. The shut eye's line is folded between it and the lashes."""
        return lashes + _THINNEST_LINE * normalised((self.middle - lashes) * [1, 0, 1])

    def shut_shares(self, lashes: Floats) -> Floats:
        """Return how far the rows of lashes go to the lids' line: all to its upper side."""
        reaches = lengths((lashes @ self.axes.T)[..., ::2] - self.close_up.centre)
        upperness = smoothstep(
            -0.2, 0.2, (lashes[-1, :, 2] - self.close_up.centre[1]) / self.height
        )
        line = np.clip(_MIN_LINE / self.height, *_LASH_LINE) * upperness
        return 1 - line * reaches[-1] / reaches - np.linspace(2, 1, len(lashes))[:, None] / 200

    def uvs(self, points: Floats) -> Floats:
        return self.close_up.uvs((points @ self.axes.T)[:, ::2])

    def outside(self, points: Floats) -> Floats:
        """Return how far points are outside the cut, or behind the face; inside it is negative."""
        points, depths = points @ self.axes.T, np.vstack([self.rim, self.middle]) @ self.axes[1]
        behind = points[:, 1] - np.quantile(depths, 0.9) - HOLLOW * self.width
        return np.maximum(self.beyond(self.outer, points[:, ::2]), behind)

    def eyeball(self) -> Part:
        points, faces = capped_tube(self._cap(*self._sphere))
        uvs = self.close_up.uvs(points[:, ::2])
        centre, radius = self._sphere
        is_hidden = self.beyond(self.outer, points[:, ::2]) > 0
        turns = about_axis(2, np.array([-1, 0, 1]) * TRAVEL * self.width / radius)
        for step in np.geomspace(
            0.1, radius / 8, 24
        ):  # What the lids hide need not be round, and must stay in the head.
            is_out = is_hidden & np.any(
                [*map(self._sticks_out, (points - centre) @ turns + centre)], 0
            )
            points[is_out] += normalised(centre - points[is_out]) * step
        return Part(points @ self.axes, faces, "Eyes", EYE, uvs[faces])

    def socket(self, points: Floats) -> Floats:
        """Return where the skin that the eyeball replaces is sunk to, behind it."""
        centre, radius = self._sphere[0] @ self.axes, self._sphere[1]
        behind = normalised(centre - self.middle) * (min(radius, 0.7 * self.width) - radius)
        return np.add(centre + behind, (points - self.middle) / 4)

    def under_lids(self, points: Floats) -> Floats:
        """Return where the lids' edges turn in to: straight back, and just inside the eyeball."""
        centre, radius = self._sphere
        spokes, radius = points @ self.axes.T - centre, radius - _CLEARANCE
        spokes[:, 1] = -np.sqrt(np.maximum(radius**2 - lengths(spokes[:, ::2]) ** 2, 0))
        return (centre + normalised(spokes) * radius) @ self.axes

    def shut(self, fold: Floats, share: float) -> Floats:
        """Return the UVs of a lid's row, which is this share of the way from its fold when shut."""
        flat, line = (fold @ self.axes.T)[:, ::2], self.close_up.centre[1] - 0.2 * self.height
        return self.close_up.uvs(flat + np.outer(share * (line - flat[:, 1]), [0, 1]))

    def beyond(self, loop: Floats, flat: Floats) -> Floats:
        """Return how far flat places lie outside one of its loops."""
        size = np.ptp(loop, axis=0)
        spokes, own = flat - self.close_up.centre + 1e-6, loop - self.close_up.centre
        reach = self._round(loop, lengths(own / size), flat)
        return lengths(spokes) * (1 - reach / lengths(spokes / size))

    def _round(self, loop: Floats, values: Floats, flat: Floats) -> Floats:
        """Return the values that a loop has in the directions of these flat places."""
        angles, known = (
            np.arctan2(*np.moveaxis((own - self.close_up.centre) / np.ptp(loop, axis=0), -1, 0))
            for own in (flat, loop)
        )
        return np.interp(angles, known, values, period=2 * np.pi)

    def _on_skin(self, flat: Floats) -> Floats:
        places = self.close_up.view.places[self.close_up.is_seen]
        return places[[lengths(places[:, ::2] - place).argmin() for place in flat]]

    @cached_property
    def _sphere(self) -> tuple[Floats, float]:
        """The centre and radius that are most like the eye's own surface, and stay in the head."""
        places = self.close_up.view.places[::4, ::4][self.close_up.is_seen[::4, ::4]]
        beyond, edge = self.beyond(self.inner, places[:, ::2]), self._on_skin(self.inner)
        own = np.vstack([places[beyond < 0], edge])
        skin = np.vstack([places[(beyond >= 0) & (beyond < TRAVEL * self.width / 2)], edge])
        smallest = 1.02 * lengths(self.inner - self.close_up.centre).max()
        radii = np.geomspace(smallest, max(_FLATTEST * self.width, smallest), 12).tolist()
        spheres = [(_centre(radius, own, skin), radius) for radius in radii]
        return min(spheres, key=lambda sphere: self._misfit(sphere[0], sphere[1], own))

    def _misfit(self, centre: Floats, radius: float, own: Floats) -> float:
        leaves_gaps = (lengths((own - centre)[:, ::2]) > radius).mean()
        return float(np.abs(lengths(own - centre) - radius).mean() + self.width * leaves_gaps)

    def _sticks_out(self, points: Floats) -> Mask:
        depths = self.close_up.at(self.close_up.depths, points[:, ::2])
        beyond = self.beyond(self.outer, points[:, ::2])
        return (beyond > 0) & (points[:, 1] < depths + np.polyval(_SINKING, beyond))

    def _cap(self, centre: Floats, radius: float) -> Floats:
        edge = normalised(self._on_skin(self.inner) - centre)
        axis = normalised(self.middle @ self.axes.T - centre)
        widest = np.arccos((edge @ axis).min().clip(-1, 1)) + TRAVEL * self.width / radius
        back = np.linspace(0, min(widest, 2.6), _RINGS + 1)[:, None, None]
        right = normalised(np.cross([0, 0, 1], axis))
        turns = np.linspace(0, 2 * np.pi, _BALL_SPOKES, endpoint=False)[:, None]
        out = np.cos(turns) * right + np.sin(turns) * np.cross(axis, right)
        return centre + radius * (np.cos(back) * axis + np.sin(back) * out)


def _centre(radius: float, own: Floats, skin: Floats) -> Floats:
    """Fit a sphere of this radius to an eye's own places, with the skin's all outside it."""
    centre = own.mean(axis=0) + [0, radius, 0]
    for strictness in np.geomspace(0.1, 300, 16):
        sunk = skin[lengths(skin - centre) < radius + _CLEARANCE]
        spokes = np.vstack([own, sunk]) - centre
        weights = np.repeat([1.0, strictness], [len(own), len(sunk)])
        errors = lengths(spokes) - radius - _CLEARANCE
        ways = normalised(spokes).T * weights
        centre += np.linalg.solve(ways @ normalised(spokes) + 3 * np.eye(3), ways @ errors)
    room = (radius + _CLEARANCE / 2) ** 2 - lengths((skin - centre)[:, ::2]) ** 2
    sunk = (skin[:, 1] - centre[1] + np.sqrt(np.maximum(room, 0)))[
        (room > 0) & (skin[:, 1] < centre[1])
    ]
    return centre + [0, sunk.max(initial=0), 0]
