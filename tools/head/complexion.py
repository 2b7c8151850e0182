"""The skin's texture, painted as a function of place on the head."""

import numpy as np
from PIL import Image

from addon.maths import Floats, smoothstep

from . import hair, strands
from .paint import Canvas, colour, noise, over, spot
from .skin import LIP_BORDER, Skin


def texture(skin: Skin) -> Image.Image:
    canvas = Canvas(skin.piece, 2048, 1536)
    points = canvas.spread(skin.piece.points)
    paint = _bare_skin(points, canvas.spread(_hollowness(skin)))
    paint = _eye_surrounds(paint, points, canvas.spread(skin.eye_loop))
    paint = _lips(paint, points, canvas.spread(skin.mouth_loop))
    image = canvas.picture(hair.painted(paint, points))
    hair.paint_bun(image)
    return image


def _hollowness(skin: Skin) -> Floats:
    """Return how far each vertex lies below its surroundings, as a cheap ambient occlusion."""
    surface = skin.piece.surface()
    sunk = ((surface.smoothed(surface.points, 24) - surface.points) * surface.normals).sum(axis=1)
    return surface.smoothed(sunk, 2) * smoothstep(-98, -80, surface.points[:, 2])


def _bare_skin(points: Floats, hollowness: Floats) -> Floats:
    paint = over(colour("#dfac8e"), "#e8c0a0", 0.6 * spot(points, (0, -20, 42), (50, 40, 24)))
    flush = (
        0.46 * spot(points, (42, -10, -32), (21, 30, 18))
        + 0.34 * spot(points, (0, -42, -30), (17, 16, 12))
        + 0.2 * spot(points, (0, -24, -90), (17, 16, 11))
        + 0.45 * spot(points, (82, 70, -18), (12, 24, 34))
    )
    paint = over(paint, "#d68778", flush + 0.05 * noise(points / 7, 11))
    paint = over(paint, "#96584a", 0.55 * smoothstep(0.1, 2.2, hollowness))
    paint = over(paint, "#3c1c18", 1.25 * spot(points, (7.5, -29, -35.5), (4.2, 6.5, 4.0)))
    freckles = smoothstep(0.55, 0.9, noise(points / 0.9, 12))
    paint = over(paint, "#a9704f", 0.4 * freckles * spot(points, (16, -26, -20), (32, 30, 14)))
    return paint * (1 + 0.016 * noise(points / 0.5, 13) + 0.01 * noise(points / 2.5, 14))[:, None]


def _eye_surrounds(paint: Floats, points: Floats, loop: Floats) -> Floats:
    x, z = np.abs(points[:, 0]), points[:, 2]
    upper = smoothstep(-1.5, 1.0, z - np.interp(x, [15, 42], [-2.6, -0.8]))
    paint = over(paint, "#a87463", smoothstep(11, 4, loop) * (0.24 + 0.26 * upper))
    paint = over(paint, "#d08a80", smoothstep(3.0, 1.8, loop))
    lash_line = smoothstep(1.5, 0.5, np.abs(loop - strands.LASH_LOOP + 0.6 * upper))
    paint = over(paint, "#24150f", lash_line * (0.36 + 0.6 * upper) * smoothstep(15, 21, x))
    return over(paint, "#4d3325", 0.72 * strands.brow_cover(points))


def _lips(paint: Floats, points: Floats, loop: Floats) -> Floats:
    x, y = np.abs(points[:, 0]), points[:, 1]
    border = LIP_BORDER - 1.0 * smoothstep(17, 25, x)
    paint = over(paint, "#c4766f", 0.88 * smoothstep(border + 0.45, border - 0.5, loop))
    creases = noise(points * [1.3, 0.12, 0.12], 15) * smoothstep(border, border - 1.5, loop)
    paint = paint * (1 + 0.045 * creases)[:, None]
    wet: Floats = 3.6 + 2 * smoothstep(16, 24, x)
    paint = over(paint, "#8a4044", 0.8 * smoothstep(wet, 1.6, loop))
    return over(paint, "#1c0709", smoothstep(0.6, 0.0, loop) * smoothstep(-27, -8, y))
