"""The inside of a portrait's mouth, painted in the picture's own light and colours."""

from collections.abc import Callable

import numpy as np

from ..maths import Floats, smoothstep
from ..model import point_names as fp
from ..rigging.anatomy.part_roles import LOWER_TEETH, SKIN, TONGUE, UPPER_TEETH
from ..rigging.completion.ways import cheapest_way
from .face_plane import STEPS, FacePlane, grid, outline_of
from .pieces import Piece, as_texture, grid_triangles

# Lengths are millimetres, on a mouth of this width.
_WIDTH, _SHOWS_ITS_OWN, _SHOWS_TEETH = 50.0, 0.3, 3.0
_TOOTH_EDGES = {UPPER_TEETH: [0, 8.4, 14.4, 19, 22.5, 25], LOWER_TEETH: [0, 5.4, 11, 16, 20, 23]}
_SHARES, _TO_UPPER_JAW, _KINK, _SEAM = np.linspace(0.04, 0.96, 24), 0.25, 12.0, 0.15
# Teeth have at least these shares of the skin's lightness, and of its green to its red.
_TOOTH_LIGHT, _TOOTH_GREEN = 0.7, 0.98
_COLUMNS = np.linspace(-1, 1, 21)
_LUMINANCE = np.array([0.3, 0.6, 0.1])


def pieces(plane: FacePlane, rim_depths: Floats) -> list[Piece]:
    """Build the cavity, the tongue and the teeth that go behind the lips.

    `rim_depths` are those of the lips' outline.
    """
    mouth = _Mouth(plane, rim_depths)
    made = [mouth.cavity(), mouth.tongue(), *[mouth.as_pictured()] * (mouth.gap > _SHOWS_ITS_OWN)]
    return [*made, *(mouth.teeth(role) for role in _TOOTH_EDGES if not mouth.shows_teeth(role))]


class _Mouth:
    def __init__(self, plane: FacePlane, rim_depths: Floats) -> None:
        self.margins, self._plane, self._rim = plane.margins("mouth"), plane, rim_depths
        self.gap = float((self.margins[0] - self.margins[1])[:, 1].max())
        self._middle = self.margins.mean(axis=(0, 1))
        self._half = float(np.ptp(self.margins[..., 0])) / 2
        self._scale = min(2 * self._half / _WIDTH, 1.1)
        lip = np.linspace(plane.points[fp.LOWER_LIP_INNER], plane.points[fp.LOWER_LIP_OUTER], 8)
        skin = plane.skin_colour
        self._lips = np.median(plane.colours(lip[None, 2:-2])[0], axis=0)
        # A picture without colour gets a mouth without any.
        tint = smoothstep(4, 25, np.ptp(skin))
        light = np.percentile(plane.cheeks @ _LUMINANCE, 85)
        self._red = light * (0.55 + tint * np.array([0.35, -0.13, -0.12]))
        self._red += (self._lips - self._red) * (0 if plane.is_drawn else 0.5)
        self._white = np.full(3, 250.0) if plane.is_drawn else 0.62 * light + 0.45 * skin
        self._dark = self._red * (0.4 if plane.is_drawn else 0.17)
        self.bite, self._bite_depths = self.margins, rim_depths
        if self.gap > _SHOWS_ITS_OWN:
            self._part_the_teeth()
        self._inside = rim_depths + (self._bite_depths - rim_depths).max()

    def _part_the_teeth(self) -> None:
        """Find the dark line across what shows between the lips, as each lip's side of it."""
        upper, lower = self.margins
        across = np.linspace(upper, lower, len(_SHARES), axis=1)
        shades = (colours := self._plane.colours(across)) @ _LUMINANCE
        # Where no line shows, the teeth are the upper ones.
        costs = shades / (shades.max() + 1) - _TO_UPPER_JAW * _SHARES
        way = cheapest_way(costs, _KINK * (_SHARES[:, None] - _SHARES) ** 2)
        shares = np.polyval(
            np.polyfit(along := np.linspace(-1, 1, len(way)), _SHARES[way], 2), along
        )
        line = upper + (lower - upper) * shares.clip(_SHARES[0], _SHARES[-1])[:, None]
        self.bite = np.array([line, line + [0, _SEAM]])
        # Each side slopes back, so that it passes behind the other lip when they shut.
        heights = np.abs(outline_of(self.bite - self.margins)[:, 1])
        self._bite_depths = (
            np.maximum(self._rim, self._rim[-np.arange(len(self._rim))]) + heights + 1
        )
        darkest = colours.reshape(-1, 3)[np.argsort(shades.ravel())[shades.size // 12]]
        self._dark = darkest if self._plane.is_drawn else np.minimum(self._dark, darkest)

    def shows_teeth(self, role: int) -> bool:
        """Tell whether the picture has this row of teeth itself, or shows that there is none."""
        side, middle = int(role == LOWER_TEETH), slice(STEPS, -STEPS)
        between = np.linspace(self.margins[side, middle], self.bite[side, middle], 8)
        colours, skin = self._plane.colours(between).reshape(-1, 3), self._plane.skin_colour
        light = colours[np.argsort(colours @ _LUMINANCE)[len(colours) * 7 // 10]]
        is_pale = (light - _TOOTH_LIGHT * skin) @ _LUMINANCE > 0
        is_pale &= light[1] * skin[0] >= _TOOTH_GREEN * skin[1] * light[0]
        return bool(np.ptp(between[..., 1], axis=0).mean() > _SHOWS_TEETH * (1 if is_pale else 2))

    def cavity(self) -> Piece:
        """Return a bag that begins at the bite, so that rigging takes it for the same skin."""
        rim, turns = outline_of(self.margins), np.linspace(0, 2 * np.pi, len(self._rim) + 1)[:-1]
        out = self._scale * np.column_stack([-np.cos(turns), np.sin(turns)])
        rings = [
            outline_of(self.bite),
            rim + out * [2, 5],
            rim + out * [3, 11],
            (rim + self._middle) / 2 + out * [0, 8],
        ]
        back = self._inside.max() + 28
        depths = [
            self._bite_depths,
            self._bite_depths + 2,
            self._bite_depths + 16,
            np.full(len(rim), back),
        ]
        ring = np.append(np.arange(len(rim)), 0)
        index = (ring + len(rim) * np.arange(len(rings))[:, None]).ravel()
        walls = index[grid_triangles(len(rings), len(ring))]
        last = index[-len(ring) :]
        end = np.column_stack([last[:-1], last[1:], np.full(len(rim), index.max() + 1)])
        places, texture = np.vstack([*rings, self._middle]), as_texture(self._dark[None, None])
        triangles = np.vstack([walls, end])[:, ::-1]
        return Piece("cavity", places, np.append(depths, back + 4), triangles, SKIN, texture)

    def teeth(self, role: int) -> Piece:
        is_upper = role == UPPER_TEETH
        edge, root, behind = (-2.6, 9.0, 7.0) if is_upper else (-2.0, -12.0, 9.5)
        across = np.abs(np.linspace(-25, 25, 256))
        down = np.linspace(0, 1, 48)[:: 1 if is_upper else -1, None]
        gaps = np.abs(across[:, None] - _TOOTH_EDGES[role]).min(axis=1)
        shade = 1 - 0.22 * smoothstep(0.7, 0, gaps) - 0.6 * smoothstep(1.2, 0, gaps + 12 * down)
        shade = shade * smoothstep(34, 6, across) * (1 - 0.25 * down) * (1 if is_upper else 0.8)
        crowns = self._dark + (self._white - self._dark) * shade[..., None]
        gums = smoothstep(0.75, 0.9, down + 0.1 * smoothstep(2.5, 0, gaps))[..., None]
        colours = crowns + (0.8 * self._red - crowns) * gums
        heights = np.linspace(min(edge, root), max(edge, root), 3)
        return self._card(
            "upper teeth" if is_upper else "lower teeth",
            role,
            grid(0.95 * _COLUMNS, heights),
            lambda x, _: behind + 7 * x**2,
            self._white[None, None] if self._plane.is_drawn else colours,
        )

    def tongue(self) -> Piece:
        shape = grid(_COLUMNS, np.linspace(0, 1, 7))
        x, back = shape[..., 0], shape[..., 1]
        places = np.stack([0.68 * x, -9 + back * 11 * np.sqrt(1.02 - x**2)], axis=-1)
        across, up = np.moveaxis(grid(np.linspace(-1, 1, 64), np.linspace(0, 1, 32)), -1, 0)
        shade = smoothstep(1.25, 0.3, up) * smoothstep(1.4, 0.3, np.abs(across))
        shade *= 0.85 - 0.12 * smoothstep(0.15, 0, np.abs(across))
        colours = self._dark + (self._red - self._dark) * shade[..., None]
        return self._card(
            "tongue",
            TONGUE,
            places,
            lambda x, up: 13 + 8 * x**2 + (up + 9),
            self._red[None, None] if self._plane.is_drawn else colours,
        )

    def as_pictured(self) -> Piece:
        """Return what the picture shows between parted lips. Each lip takes its side of the bite."""
        rim = outline_of(self.margins)
        ring = np.append(np.arange(len(rim)), 0)
        triangles = np.append(ring + len(rim), ring)[grid_triangles(2, len(ring))]
        places, depths = np.vstack([rim, outline_of(self.bite)]), [self._rim, self._bite_depths]
        return Piece("mouth", places, np.concatenate(depths), triangles, SKIN)

    def _card(
        self,
        name: str,
        role: int,
        shape: Floats,
        behind: Callable[[Floats, Floats], Floats],
        colours: Floats,
    ) -> Piece:
        """Build a coloured sheet inside the mouth.

        `shape` is a grid: across in halves of the mouth's width, and up from the lips.
        """
        x, up = shape.reshape(-1, 2).T
        across, line = self._middle[0] + x * self._half, self.bite.mean(axis=0)
        # Teeth follow a smile's curve only by half.
        level = (np.interp(across, *line.T) + line[len(line) // 2, 1]) / 2
        depths = np.interp(across, line[:, 0], self._inside[: len(line)]) + behind(x, up)
        rows, columns = shape.shape[:2]
        uvs = grid(np.linspace(0.01, 0.99, columns), np.linspace(0.02, 0.98, rows)).reshape(-1, 2)
        places = np.column_stack([across, level + up * self._scale])
        return Piece(
            name, places, depths, grid_triangles(rows, columns), role, as_texture(colours), uvs
        )
