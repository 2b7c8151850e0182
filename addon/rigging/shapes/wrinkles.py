"""The wrinkles' heights, as a picture of the template's left side, and where a head has it."""

import numpy as np

from ...maths import Floats, blurred, lengths, smoothstep
from ...resources import RIGS, table
from ..anatomy.head import Head
from ..anatomy.template import template

WRINKLES = table(RIGS / "wrinkles.json")["wrinkles"]  # Each has a channel of the picture.
# These are millimetres in face space.
_LOW, _SIZE, _PIXEL, _BEHIND_EYES = np.array([0.0, -30.0]), np.array([70.0, 98.0]), 0.35, 30.0
_BULGE, _BULGE_WIDTH = 0.45, 2.6  # Skin rises beside a crease, by these multiples of its own.


def heights() -> Floats:
    """Return rows from the bottom, of millimetres. The midline is the left edge."""
    x, z = (np.arange(_PIXEL / 2, size, _PIXEL) for size in _SIZE)
    places = _LOW + np.stack(np.meshgrid(x, z), axis=-1)
    picture = np.zeros((len(z), len(x), len(WRINKLES)))
    for channel, row in enumerate(WRINKLES.values()):
        for depth, width, stops in row["creases"]:
            low, high = (end(stops, axis=0) for end in (np.min, np.max))
            is_near = ((places > low - 7 * width) & (places < high + 7 * width)).all(axis=-1)
            picture[is_near, channel] += depth * _crease(places[is_near], width, np.array(stops))
    return picture


def _crease(places: Floats, width: float, stops: Floats) -> Floats:
    along = np.linspace(0, 1, 100)
    line = np.array([np.interp(along, np.linspace(0, 1, len(stops)), own) for own in stops.T])
    line = blurred(line, 6.0, 1e-3).T
    squares = lengths(places)[:, None] ** 2 + lengths(line) ** 2 - 2 * places @ line.T
    fading = smoothstep(0.5, 0.2, np.abs(along - 0.5))[squares.argmin(axis=1)]
    bulge, crease = (np.exp(-squares.min(axis=1) / own**2) for own in (_BULGE_WIDTH * width, width))
    return fading * (_BULGE * bulge - crease)


def coordinates(head: Head) -> Floats:
    """Return each point's place in the picture, with U negative on the right, and its weight."""
    on_template, rows = head.fit.carry(template().surface.points), np.zeros_like(head.points)
    is_front = smoothstep(_BEHIND_EYES, _BEHIND_EYES / 2, on_template[:, 1])
    weights = head.fit.carry_motion(np.ones((len(template().surface), 1)))[:, 0] * is_front
    rows[head.placement.is_skin] = np.column_stack([(on_template[:, ::2] - _LOW) / _SIZE, weights])
    return rows
