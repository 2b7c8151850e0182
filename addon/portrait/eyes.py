"""A portrait's eyeballs: balls that show the picture's eye, with what its lids hide painted in."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..maths import Floats, Ints, blurred, lengths, smoothstep
from ..rigging.anatomy.part_roles import EYE
from .face_plane import FacePlane, grid, is_between, outline_of
from .pieces import Piece, as_texture, grid_triangles
from .relief import Relief

_RADIUS, _RINGS, _SPOKES = 1.22, 14, 24  # The ball is so much larger than its opening.
_LASHES, _LASH_SHARE = 2.3, 0.18  # Lashes are so many millimetres tall, or this share of the eye.
_SHADED_SKIN = 130.0  # A colour that is further than this from the cheeks' is not skin.
_SEARCHED = 48  # The iris is looked for in a picture with this side.


class Ball(NamedTuple):
    centre: Floats
    depth: float
    radius: float


def ball_behind(margins: Floats, relief: Relief) -> Ball:
    outline = outline_of(margins)
    centre = (outline.min(axis=0) + outline.max(axis=0)) / 2
    radius = _RADIUS * float(lengths(outline - centre).max())
    return Ball(centre, float(relief.depths(centre[None])[0]) + radius, radius)


def over_lashes(margins: Floats) -> Floats:
    """Return the line above the upper margin where the lashes end and the lid begins."""
    height = max(_LASHES, _LASH_SHARE * (margins[0] - margins[1])[:, 1].max())
    along = np.linspace(-1, 1, margins.shape[1])[:, None]
    return margins[0] + height * (1 - 0.5 * along**4) * [0, 1]


def lid(plane: FacePlane, rim: Floats, depths: Floats, roles: Ints) -> Piece:
    """Return the skin that fills a slit, and shows only once the lashes come down."""
    upper = np.arange(len(rim) // 2 + 1)
    triangles = np.concatenate([-upper % len(rim), upper])[grid_triangles(2, len(upper))]
    triangles = triangles[(triangles != np.roll(triangles, 1, axis=1)).all(axis=1)]
    uvs = outline_of(grid(np.linspace(0, 1, len(upper)), np.array([1.0, 0.0])))
    above = plane.colours(rim[upper] + grid(np.zeros(1), np.linspace(0, 4, 8)))
    # What lies above the eye tints its lid, unless it is hair, a brow or glasses.
    is_skin = lengths(above - plane.skin_colour) < _SHADED_SKIN
    tint = (above * is_skin[..., None]).sum(axis=0) + 2 * plane.skin_colour
    tint = blurred((tint / (is_skin.sum(axis=0) + 2)[:, None])[None], 2.0)
    if plane.is_drawn:
        colours = np.median(tint, axis=1, keepdims=True)
    else:
        height = np.linspace(0, 1, 16)[:, None, None]
        colours = (
            tint * (0.97 - 0.9 * (height - 0.5) ** 2) * (1 - 0.2 * (2 * uvs[upper, :1] - 1) ** 4)
        )
    return Piece("lid", rim, depths, triangles, roles, as_texture(colours), uvs)


def eyeball(plane: FacePlane, name: str, ball: Ball) -> Piece:
    back, round_it = np.meshgrid(
        np.linspace(0, 0.8 * np.pi, _RINGS + 1), np.linspace(0, 2 * np.pi, _SPOKES + 1)
    )
    spokes = (np.sin(back) * [np.cos(round_it), np.sin(round_it)]).reshape(2, -1).T
    # The grid's first column is one point, and its last row is its first.
    rounded = np.column_stack([spokes, np.cos(back).ravel()]).round(6) + 0.0
    points, index = np.unique(rounded, axis=0, return_inverse=True)
    triangles = index.ravel()[grid_triangles(*back.shape)]
    triangles = triangles[(triangles != np.roll(triangles, 1, axis=1)).all(axis=1)]
    places, depths = (
        ball.centre + ball.radius * points[:, :2],
        ball.depth - ball.radius * points[:, 2],
    )
    texture = as_texture(_painted(plane, plane.margins(name), ball))
    return Piece(name, places, depths, triangles, EYE, texture, (points[:, :2] + 1) / 2)


def _square(ball: Ball, size: int) -> Floats:
    steps = np.linspace(-1, 1, size) * (1 - 1 / size)
    return ball.centre + ball.radius * grid(steps, steps)


def _painted(plane: FacePlane, margins: Floats, ball: Ball) -> Floats:
    size = int(np.clip(4 * ball.radius * plane.pixels_per_mm, 128, 1024))
    places = _square(ball, size)
    colours, shows = plane.colours(places), is_between(margins, places)
    clear = is_between(margins, places, min(0.7, np.ptp(margins[..., 1]) / 8))
    if not clear.any():
        return colours
    centre, radius = _iris(plane, margins, ball)
    out = lengths(places - centre) / radius
    is_white = clear & (out > 1.1) if (clear & (out > 1.1)).any() else clear
    brightness = colours.mean(axis=2)
    white = _spread(colours, is_white & (brightness >= np.percentile(brightness[is_white], 35)))
    # Each ring of the iris goes on behind the lids in the colour that shows of it.
    rings = np.minimum(out * 8, 9).astype(int)
    seen = np.unique(rings[clear])
    typical = np.array([np.median(colours[clear & (rings == ring)], axis=0) for ring in seen])
    iris = np.stack([np.interp(out * 8 - 0.5, seen, channel) for channel in typical.T], axis=-1)
    hidden = white + (iris - white) * smoothstep(1.1, 0.95, out)[..., None]
    near = blurred(shows.astype(float), size / 100)
    return hidden + (colours - hidden) * smoothstep(0.25, 0.6, near)[..., None]


def _iris(plane: FacePlane, margins: Floats, ball: Ball) -> tuple[Floats, float]:
    """Return the disc that is darkest against the rest of what shows of the eye."""
    places = _square(ball, _SEARCHED)
    shows = is_between(margins, places)
    if shows.sum() < 8:
        return ball.centre, ball.radius / 3
    shades, places = plane.colours(places).mean(axis=2)[shows], places[shows]
    radii = ball.radius * np.linspace(0.22, 0.55, 10)
    inside = lengths(places[:, None] - places) < radii[:, None, None]
    counts = inside.sum(axis=2)
    darkness = inside @ (shades.mean() - shades) / np.sqrt(counts * (len(places) + 1 - counts))
    size, place = np.unravel_index(darkness.argmax(), darkness.shape)
    return places[place], float(radii[size])


def _spread(colours: Floats, known: NDArray) -> Floats:
    """Fill a picture from the pixels that are known, each place from those nearest to it."""
    weighted = np.insert(colours, 3, 1.0, axis=2) * known[..., None]
    spread = blurred(weighted, len(known) / 16)
    spread += 0.02 * weighted.sum(axis=(0, 1)) / known.sum()
    return spread[..., :3] / spread[..., 3:]
