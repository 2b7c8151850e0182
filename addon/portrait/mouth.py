"""The inside of a portrait's mouth, painted in the picture's own light and colours."""

from collections.abc import Callable

import numpy as np

from ..maths import Floats, smoothstep
from ..model import point_names as fp
from ..rigging.anatomy.part_roles import LOWER_TEETH, SKIN, TONGUE, UPPER_TEETH
from ..rigging.anatomy.shown_mouth import SLIT
from ..rigging.completion.bite import LUMINANCE, across, bite_line, needs_teeth
from .face_plane import FacePlane, grid, outline_of
from .pieces import Piece, as_texture, grid_triangles

# Lengths are millimetres, on a mouth of this width.
_WIDTH = 50.0
_TOOTH_EDGES = {UPPER_TEETH: [0, 8.4, 14.4, 19, 22.5, 25], LOWER_TEETH: [0, 5.4, 11, 16, 20, 23]}
_OWN_DEPTH, _SEAM = 2.5, 0.15
_COLUMNS = np.linspace(-1, 1, 21)


def pieces(plane: FacePlane, rim_depths: Floats) -> list[Piece]:
    """Build the cavity, the tongue and the teeth that go behind the lips.

    `rim_depths` are those of the lips' outline.
    """
    mouth = _Mouth(plane, rim_depths)
    made = [mouth.cavity(), mouth.tongue(), *[mouth.as_pictured()] * (mouth.gap > SLIT)]
    return [*made, *(mouth.teeth(role) for role in _TOOTH_EDGES if mouth.lacks(role))]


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
        light = np.percentile(plane.cheeks @ LUMINANCE, 85)
        self._red = light * (0.55 + tint * np.array([0.35, -0.13, -0.12]))
        self._red += (self._lips - self._red) * (0 if plane.is_drawn else 0.5)
        self._white = np.full(3, 250.0) if plane.is_drawn else 0.62 * light + 0.45 * skin
        self._dark = self._red * (0.4 if plane.is_drawn else 0.17)
        self.bite, self._inside = self.margins, rim_depths
        if self.gap > SLIT:
            self._part_the_teeth()

    def _part_the_teeth(self) -> None:
        upper, lower = self.margins
        colours = self._plane.colours(across(upper, lower))
        line, colours = bite_line(upper, lower, colours, 2 * _SEAM), colours.reshape(-1, 3)
        self.bite, self._inside = np.array([line, line + [0, _SEAM]]), self._rim + _OWN_DEPTH
        darkest = colours[np.argsort(colours @ LUMINANCE)[len(colours) // 12]]
        self._dark = darkest if self._plane.is_drawn else np.minimum(self._dark, darkest)

    def lacks(self, role: int) -> bool:
        lip, bite = (own[int(role == LOWER_TEETH)] for own in (self.margins, self.bite))
        colours = self._plane.colours(across(lip, bite))
        return needs_teeth(lip, bite, colours, self._plane.skin_colour)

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
            self._inside,
            self._inside + 2,
            self._inside + 16,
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
        along = np.abs(np.linspace(-25, 25, 256))
        down = np.linspace(0, 1, 48)[:: 1 if is_upper else -1, None]
        gaps = np.abs(along[:, None] - _TOOTH_EDGES[role]).min(axis=1)
        shade = 1 - 0.22 * smoothstep(0.7, 0, gaps) - 0.6 * smoothstep(1.2, 0, gaps + 12 * down)
        shade = shade * smoothstep(34, 6, along) * (1 - 0.25 * down) * (1 if is_upper else 0.8)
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
        along, up = np.moveaxis(grid(np.linspace(-1, 1, 64), np.linspace(0, 1, 32)), -1, 0)
        shade = smoothstep(1.25, 0.3, up) * smoothstep(1.4, 0.3, np.abs(along))
        shade *= 0.85 - 0.12 * smoothstep(0.15, 0, np.abs(along))
        colours = self._dark + (self._red - self._dark) * shade[..., None]
        return self._card(
            "tongue",
            TONGUE,
            places,
            lambda x, up: 13 + 8 * x**2 + (up + 9),
            self._red[None, None] if self._plane.is_drawn else colours,
        )

    def as_pictured(self) -> Piece:
        """Return what the picture shows between parted lips, each side of the bite."""
        rim = outline_of(self.margins)
        ring = np.append(np.arange(len(rim)), 0)
        triangles = np.append(ring + len(rim), ring)[grid_triangles(2, len(ring))]
        places, depths = np.vstack([rim, outline_of(self.bite)]), [self._rim, self._inside]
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
        along, line = self._middle[0] + x * self._half, self.bite.mean(axis=0)
        # Teeth follow a smile's curve only by half.
        level = (np.interp(along, *line.T) + line[len(line) // 2, 1]) / 2
        depths = np.interp(along, line[:, 0], self._inside[: len(line)]) + behind(x, up)
        rows, columns = shape.shape[:2]
        uvs = grid(np.linspace(0.01, 0.99, columns), np.linspace(0.02, 0.98, rows)).reshape(-1, 2)
        places = np.column_stack([along, level + up * self._scale])
        return Piece(
            name, places, depths, grid_triangles(rows, columns), role, as_texture(colours), uvs
        )
