"""Plans the inside of a mouth: the line to cut, a lining for the lips, teeth and a tongue."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from ...maths import Floats, Mask, blurred, lengths, normalised
from ..anatomy.fit import template_openings
from ..anatomy.openings import is_open, margin_heights
from ..anatomy.part_roles import LOWER_TEETH, TONGUE, UPPER_TEETH
from ..anatomy.shown_mouth import SHALLOW
from ..anatomy.template import built_arrays
from ..geometry.bvh import SurfaceBVH
from ..geometry.surface import Surface, open_edges, triangulated
from .bite import across, bite_line, needs_teeth
from .paint_edges import REACH, centre_of, loop_through, outlines
from .skin import PIXELS, Part, Skin, capped_tube
from .ways import cheapest_way

NEAR_LIPS, _CLEAR_OF_LIPS, _OTHER_COLOUR = 14.0, 1.5, 0.25
_MIN_RIM_EDGES, _COLUMNS = 6, 49
_BLURS = (0.3, 0.6), (5.0, 1.0)  # A line that is so much darker is blurred by so many columns.
_SHORT_OF_CORNERS = slice(2, -2)
_SEARCH, _KINK, _STRAYING = np.linspace(-0.12, 0.12, 49), 300.0, 0.3  # These are in mouth's widths.
_CUT_DEPTH, _SKIN_DEPTH, _LINING_DEPTH = 22.0, 4.0, 2.5
# Each loop of the lining goes in from the lips, up or down, straight back, and out to the sides.
_LINING = np.array(
    [
        [1.0, 0.1, 0, 0],
        [2.8, 0.9, 0, 0],
        [4.0, 4.0, 0, 1],
        [4.5, 12.0, 1, 4],
        [4.5, 17.0, 7, 7],
        [4.5, 19.0, 16, 9],
        [4.5, 19.0, 26, 9],
        [4.5, 16.0, 36, 7],
    ]
)
# A cut lip is thick, and shades the upper teeth more than a modelled one. It hides the lower less.
_TEETH_DROP, _LOWER_DROP = 1.2, 1.8
_NARROWER, _NARROWING_COST, _CROWN = np.linspace(1, 0.7, 4), 10.0, 6.0
_AT_THE_LIPS, _THROAT, _MIN_SHARE, _SPREAD = 2, 55.0, 0.2, 0.2


@dataclass(frozen=True)
class Mouth:
    line: Floats  # These places run along the lips, from the right corner to the left.
    skin: Surface
    # The lips end in a seal to cut, in a hole, in a bag of bare skin, or in a cavity to keep.
    # Or else they are painted open, and what they show is cut along its bite.
    ending: Literal["seal", "hole", "bag", "cavity", "bite"]
    shows_teeth: bool = False

    def lining(self, rim: Floats, sides: Floats) -> Floats:
        """Return the loops behind the lips' rim. `sides` has 1 for the upper lip, and -1."""
        along = self._along(rim[:, 0]).clip(-1, 1)
        plain, inward = self._curve(along)
        rises, loops = sides * np.sqrt(1 - along**4), []
        for number, (inset, rise, back, out) in enumerate(_LINING * self._size):
            start = rim + (plain - rim) * min(number / 3, 1)
            start[:, 1] = np.maximum(start[:, 1], rim[:, 1])
            way = np.column_stack([out * along, np.full(len(rim), back), rise * rises])
            loop = start + inset * inward + way
            loops.append(loop if number < _AT_THE_LIPS else self._inside(loop, _LINING_DEPTH))
        return np.array(loops)

    @property
    def throat(self) -> Floats:
        place = self.line[[0, -1]].mean(axis=0) + [0, _THROAT * self._size, 0]
        return self._inside(place[None], _LINING_DEPTH)[0]

    @property
    def behind_throat(self) -> Floats:
        return self.throat + [0, _LINING_DEPTH, 0]

    def lifelike_parts(self) -> list[Part]:
        """Return the built-in head's teeth, gums and tongue, moved as one, since teeth are hard."""
        stored = built_arrays()
        kept = np.isin(stored["face_materials"], ["Teeth", "Gums", "Tongue"])
        used, faces = np.unique(stored["face_quads"][kept], return_inverse=True)
        points = (stored["face_points"][used] - template_openings()["mouth"].middle) * self._size
        faces = faces.reshape(-1, 4)
        piece = Surface(points, triangulated(faces)).islands()
        is_upper = np.bincount(piece, points[:, 2] + self._size)[piece] > 0
        roles = np.where(is_upper, UPPER_TEETH, LOWER_TEETH)
        roles[faces[stored["face_materials"][kept] == "Tongue"]] = TONGUE
        points[roles == LOWER_TEETH, 2] -= _LOWER_DROP * self._size
        points += self._curve(np.zeros(1))[0][0] + [0, 1, -_TEETH_DROP * self._size]
        # Behind pointed lips, teeth that only went further back would be lost in shadow.
        middle = points[:, 0].mean()
        tries = [points + np.outer(points[:, 0] - middle, [by - 1, 0, 0]) for by in _NARROWER]
        is_crown = np.abs(points[:, 2] - self.line[:, 2].mean()) < _CROWN * self._size
        depths = np.array([np.quantile(self._too_near(own[is_crown]), 0.99) for own in tries])
        best = (depths + _NARROWING_COST * (1 - _NARROWER)).argmin()
        points = tries[best] + [0, depths[best], 0]
        points[:, 1] += self._too_near(points)  # The gums give way.
        share = np.quantile(self._room(points, _LINING_DEPTH), 0.01)
        points = self._centre + (points - self._centre) * share
        materials, uvs = stored["face_materials"][kept], stored["face_uvs"][kept]
        return [Part(points, faces, materials, roles, uvs)]

    def _too_near(self, points: Floats) -> Floats:
        """Return how far back each point must go, to leave room for the lips."""
        triangles, skin = self.skin.bvh.cast_back(points - [0, 99, 0])
        return np.where(triangles >= 0, skin[:, 1] + _SKIN_DEPTH - points[:, 1], 0).clip(0, 12)

    def drawn_parts(self) -> list[Part]:
        """Return two plain rows of teeth that follow the lips, and a plain tongue."""
        size, along = self._size, np.sin(np.linspace(-np.pi / 2, np.pi / 2, 25))
        turns = np.linspace(0, 2 * np.pi, 12, endpoint=False)[None, :, None]
        thick, up = (np.sign(own) * np.abs(own) ** 0.5 for own in (np.cos(turns), np.sin(turns)))
        parts, taper = [], (1 - along[:, None, None] ** 8) ** 0.5
        for role, width, inset, height in (
            (UPPER_TEETH, 1.05, 5.5, 1.2),
            (LOWER_TEETH, 0.65, 8, -7),
        ):
            plain, inward = (own[:, None] for own in self._curve(width * along))
            middles = plain + size * (inset * inward + [0, 0, height])
            rings = middles + size * taper * (1.3 * thick * inward + 4.2 * up * [0, 0, 1])
            parts.append(self._part(rings, "Teeth", role))
        tip = self._curve(np.zeros(1))[0][0] + size * np.array([0, 9.5, -4])
        length = self.throat[1] - tip[1]
        oval = 0.3 * self._width * np.cos(turns) * [-1, 0, 0] + 5.5 * size * np.sin(turns) * [
            0,
            0,
            1,
        ]
        middles = tip + np.outer(0.45 * length * (1 + along), [0, 1, 0])[:, None]
        rings = middles + oval * (1 - along[:, None, None] ** 2) ** 0.3
        return [*parts, self._part(rings, "Tongue", TONGUE)]

    def _part(self, rings: Floats, material: str, role: int) -> Part:
        points, faces = capped_tube(rings)
        return Part(self._inside(points, _SKIN_DEPTH), faces, material, role)

    @property
    def _width(self) -> float:
        return float(np.ptp(self.line[:, 0]))

    @property
    def _size(self) -> float:
        return float(np.clip(self._width / template_openings()["mouth"].width, 0.4, 2) ** 0.7)

    def _along(self, x: Floats) -> Floats:
        return (x - self.line[[0, -1], 0].mean()) / (self._width / 2)

    @cached_property
    def _fit(self) -> Floats:
        return np.polyfit(self._along(self.line[:, 0]), self.line, 4)

    def _curve(self, along: Floats) -> tuple[Floats, Floats]:
        """Return places on the lips' plain curve, and the level ways into the mouth from them."""
        places, ahead = (np.vander(along + step, 5) @ self._fit for step in (0, 1e-3))
        return places, normalised(np.cross(np.eye(3)[2], ahead - places))

    @cached_property
    def _centre(self) -> Floats:
        (front, *corners), _ = self._curve(np.array([0.0, -1.0, 1.0]))
        behind = max(np.mean(corners, axis=0)[1] - front[1], 0) / 2
        thickness = self.skin.bvh.distances(front[None] + [0, _SKIN_DEPTH, 0], np.eye(3)[1])[0]
        return front + [0, min(behind + 16 * self._size, max(thickness / 2, 8 * self._size)), 0]

    @cached_property
    def _outside(self) -> SurfaceBVH:
        """The skin that faces away from the mouth's centre, and so is not the inside of a lip."""
        corners = self.skin.points[self.skin.triangles] - self._centre
        volumes = np.linalg.det(corners)
        is_near = lengths(corners).min(axis=1) < 3 * _THROAT
        is_outside = volumes * np.sign(volumes[is_near].sum()) > 0  # It may be wound inwards.
        return SurfaceBVH(self.skin.points, self.skin.triangles[is_near & is_outside])

    def _room(self, points: Floats, depth: float) -> Floats:
        """Return the share of its way from the mouth's centre that each has, under the skin."""
        spokes = points - self._centre
        # The faces between the points need room too, where the skin is hollow, as under a jaw.
        ways = normalised(spokes) + _SPREAD * np.vstack([np.eye(3), -np.eye(3)])[:, None]
        far = self._outside.distances(np.broadcast_to(self._centre, ways.shape), ways)
        far = np.where(spokes[:, 1] > 0, far.min(axis=0), np.median(far, axis=0))
        return np.clip((far - depth * self._size) / (lengths(spokes) + 1e-9), _MIN_SHARE, 1)

    def _inside(self, points: Floats, depth: float) -> Floats:
        """Draw in what would come out under a short chin, or through the sides of a muzzle."""
        points = self._centre + (points - self._centre) * self._room(points, depth)[:, None]
        triangles, front = self.skin.bvh.cast_back(points - [0, _CUT_DEPTH, 0])
        is_before = (triangles >= 0) & (
            self.skin.bvh.cast_back(points - [0, 300, 0])[0] == triangles
        )
        points[is_before, 1] = np.maximum(points[:, 1], front[:, 1] + depth / 2)[is_before]
        return points


def above(line: Floats, points: Floats) -> Floats:
    """Return how far points are above a line across the face, or NaN if they are not at it."""
    x, y, z = points.T
    depths, heights = (np.interp(x, *line[:, [0, axis]].T) for axis in (1, 2))
    is_near = np.abs(x - line[[0, -1], 0].mean()) <= 0.515 * np.ptp(line[:, 0])
    return np.where(is_near & (np.abs(y - depths) < _CUT_DEPTH), z - heights, np.nan)


def line_through(stops: Floats) -> Floats:
    x = np.linspace(stops[0, 0], stops[-1, 0], _COLUMNS)
    return np.column_stack([x, np.interp(x, *stops[:, :2].T), margin_heights(stops, x)])


def planned_mouth(skin: Skin, margins: Floats, is_sealed: bool, is_bag: Mask) -> Mouth | None:
    """Plan a mouth from its upper and lower landmarks, unless it shows an inside of its own.

    `is_bag` marks the triangles that lie inside the lips already.
    """
    if (np.diff((stops := margins.mean(axis=0))[:, 0]) <= 0).any():
        return None
    line, surface = line_through(stops), skin.surface
    rims = surface.points[open_edges(surface.triangles)].mean(axis=1)
    has_hole = not is_sealed and (np.abs(above(line, rims)) < NEAR_LIPS).sum() >= _MIN_RIM_EDGES
    if not has_hole and is_open_at_rest(margins):
        return _along_the_bite(skin, margins)
    if has_hole:
        return Mouth(line, surface, "hole")
    if not is_sealed and is_bag.sum() > _MIN_RIM_EDGES:
        rest = Surface(surface.points, skin.whole.triangles[skin.is_skin & ~is_bag])
        return Mouth(line, rest, "cavity" if _is_painted(skin, is_bag, line) else "bag")
    line = on_darkest_way(skin, line) if is_sealed else line
    triangles, behind = surface.bvh.cast_back(line - [0, 300, 0])
    is_on_lips = (triangles >= 0) & (behind[:, 1] < line[:, 1].max() + _CUT_DEPTH / 2)
    return Mouth(np.where(is_on_lips[:, None], behind, line), surface, "seal")


def _along_the_bite(skin: Skin, margins: Floats) -> Mouth | None:
    """Plan to part what is painted between open lips, unless it is modelled."""
    upper, lower = (line[:, ::2] for line in painted_margins(skin, margins))
    width = float(np.ptp(upper[:, 0]))
    close_up = skin.close_up((upper + lower).mean(axis=0) / 2, 1.5 * width + 10, PIXELS)
    colours, depths = close_up.view.colours, close_up.depths
    rims = np.maximum(*(close_up.at(depths, own) for own in (upper + [0, 1], lower - [0, 1])))
    sunk = close_up.at(depths, across(upper, lower)) - rims[:, None]
    if np.quantile(sunk, 0.9) > SHALLOW / 2:
        return None
    bite = bite_line(upper, lower, close_up.at(colours, across(upper, lower)), _CLEAR_OF_LIPS)
    cheeks = np.median(colours[close_up.is_seen], axis=0)
    is_hidden = needs_teeth(upper, bite, close_up.at(colours, across(upper, bite)), cheeks)
    line = np.insert(bite, 1, np.minimum(close_up.at(depths, bite), np.median(rims) + width), 1)
    return Mouth(line[_SHORT_OF_CORNERS], skin.surface, "bite", not is_hidden)


def _is_painted(skin: Skin, is_bag: Mask, line: Floats) -> bool:
    """Tell whether a lining has a colour of its own, and so was made to be seen."""
    is_near = lengths(skin.whole.points[skin.whole.triangles[:, 0]] - line.mean(axis=0)) < _THROAT
    inside, outside = (
        np.median(skin.looks.colours(np.flatnonzero(own), np.full((own.sum(), 3), 1 / 3)), axis=0)
        for own in (is_bag, is_near & skin.is_skin & ~is_bag)
    )
    return bool(lengths(inside - outside) > _OTHER_COLOUR)


def is_open_at_rest(margins: Floats) -> bool:
    return is_open((margins[0] - margins[1])[:, 2].max(), np.ptp(margins[..., 0]))


def painted_margins(skin: Skin, margins: Floats) -> list[Floats]:
    """Return the upper and the lower edge of an opening that is painted or carved on the skin."""
    lines, centre = [*map(line_through, margins)], centre_of(traced := loop_through(margins))
    if is_open_at_rest(margins):
        close_up = skin.close_up(centre, 2 * REACH * lengths(traced - centre).max(), PIXELS)
        loop = np.mean(outlines(close_up, traced), axis=0)
        loop = np.roll(loop, -loop[:, 0].argmin(), axis=0)
        left = int(loop[:, 0].argmax())
        halves = loop[: left + 1], np.vstack([loop[left:], loop[:1]])
        for line, half in zip(lines, halves, strict=True):
            line[:, 0] = np.linspace(loop[0, 0], loop[left, 0], _COLUMNS)
            line[:, 2] = np.interp(line[:, 0], *half[np.argsort(half[:, 0])].T)
    return lines


def on_darkest_way(skin: Skin, line: Floats) -> Floats:
    """Move a line onto the smooth way near it that is darkest."""
    width = float(np.ptp(line[:, 0]))
    close_up, moves = (
        skin.close_up(line[:, ::2].mean(axis=0), 1.5 * width + 10, PIXELS),
        width * _SEARCH,
    )
    shades = close_up.at(close_up.shades, line[:, None, ::2] + np.outer(moves, [0, 1]))
    costs = shades / (np.median(shades) + 0.05) + _STRAYING * (_SEARCH / _SEARCH[-1]) ** 2
    way = cheapest_way(costs, _KINK * (_SEARCH[:, None] - _SEARCH) ** 2)
    # A faint line is followed only roughly, or the lips would have the picture's noise.
    darkness = 1 - np.median(shades[np.arange(len(way)), way]) / (np.median(shades) + 1e-6)
    rises = blurred(moves[way][None], float(np.interp(darkness, *_BLURS)))[0]
    return line + np.outer(rises, np.eye(3)[2])
