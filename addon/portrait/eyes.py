"""A portrait's eyeballs: balls that show the picture's eye, with what its lids hide painted in."""

from typing import NamedTuple

import numpy as np

from ..maths import Floats, Ints, blurred, lengths, sampled, smoothstep
from ..rigging.anatomy.part_roles import EYE
from ..rigging.completion.eye_painting import plain_eye, whole_eye
from .face_plane import FacePlane, grid, is_between, outline_of
from .pieces import Piece, as_texture, grid_triangles
from .relief import Relief

_RADIUS, _RINGS, _SPOKES = 1.22, 14, 24  # The ball is so much larger than its opening.
_LASHES, _LASH_SHARE = 2.3, 0.18  # Lashes are so many millimetres tall, or this share of the eye.
_LID_PIXELS = 96
_SHADED_SKIN = 130.0  # A colour that is further than this from the cheeks' is not skin.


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
    tint = (above * is_skin[..., None]).sum(axis=0) + 0.3 * plane.skin_colour
    tint = blurred((tint / (is_skin.sum(axis=0) + 0.3)[:, None])[None], 2.0)
    if plane.is_drawn:
        colours = np.median(tint, axis=1, keepdims=True)
    else:
        colours = _shaded(plane, rim[upper], tint, blurred(above[:1], 0.7))
    return Piece("lid", rim, depths, triangles, roles, as_texture(colours), uvs)


def _shaded(plane: FacePlane, fold: Floats, tint: Floats, edge: Floats) -> Floats:
    """Return a lid that is round, joins the skin at its `edge`, and has the cheek's grain."""
    height, across = np.linspace(0, 1, _LID_PIXELS // 2), np.linspace(0, 1, _LID_PIXELS)
    tint, edge = (sampled(own, grid(across * len(fold), np.zeros(1))) for own in (tint, edge))
    width = np.ptp(fold[:, 0])
    cheek = plane.colours(fold[0] + width * grid(across, 0.4 * height - 1.1))
    grain = (cheek + 8) / (blurred(cheek, _LID_PIXELS / 24) + 8)
    light = 1.02 - 0.7 * (height[:, None] - 0.5) ** 2 - 0.2 * (2 * across - 1) ** 4
    colours = tint * light[..., None] * grain.clip(0.88, 1.12)
    return colours + (edge - colours) * smoothstep(0.35, 1, height)[:, None, None]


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
    clear = is_between(margins, places, min(0.7, np.ptp(margins[..., 1]) / 8))
    radii = size / 2 * np.linspace(0.22, 0.55, 10)
    colours, shows = plane.colours(places) / 255, is_between(margins, places)
    return 255 * whole_eye(colours, shows, plain_eye(colours, shows, clear, radii))
