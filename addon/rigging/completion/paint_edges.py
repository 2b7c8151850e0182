"""Finds the exact edge of a painted eye or mouth, and of the dark line round it."""

import numpy as np

from ...maths import Floats, Mask, blurred, lengths, normalised, smoothstep
from ..anatomy.openings import margin_heights
from .skin import CloseUp
from .ways import cheapest_way

SPOKES = 64
REACH = 1.9  # The search ends at this multiple of the outline that was traced.
_SCALES = np.linspace(0.66, 1.45, 40)
_NEAR, _CORNERS = np.linspace(0.72, 1.25, 25), 0.2
_STEP, _EDGE_WIDTH, _BLUR, _SMUDGE, _SPARE = 0.25, 0.8, 0.6, 3.0, 1.8
_PLAIN, _CLEAR_EDGE, _SAME_COLOUR = 0.04, 0.3, 0.2  # These are differences in colour.
_STRAYING, _KINK = 3.0, 250.0
_DARK = 0.62  # Lashes have at most this share of the lightness beside them.
_MAX_LASHES = 0.15  # This is a share of the eye's height.
_RIM = 0.07  # This share stays with the lashes, or a ghost of them would turn with the eyeball.
_ROUND = 0.4, 0.65  # An eye with such a height to its width begins to have no corners.


def loop_through(margins: Floats) -> Floats:
    """Return flat places round an upper and a lower margin, from the right corner over the top."""
    x = np.interp(-np.cos(np.linspace(0, np.pi, SPOKES // 2 + 1)), [-1, 1], margins[0, ::4, 0])
    top, bottom = (np.column_stack([x, margin_heights(own, x)]) for own in margins)
    return np.vstack([top, bottom[-2:0:-1]])


def centre_of(loop: Floats) -> Floats:
    return (loop[SPOKES // 4] + loop[-SPOKES // 4]) / 2


def outlines(
    close_up: CloseUp, traced: Floats, is_worn: Mask | None = None
) -> tuple[Floats, Floats]:
    """Return loops like the traced one: outside the lashes, and inside them.

    They keep clear of the pixels that are marked as worn, such as a rim of glasses.
    """
    centre, traced = close_up.centre, _rounded(traced, 2)
    reaches, ways = lengths(traced - centre), normalised(traced - centre)

    def colours(radii: Floats) -> Floats:
        return close_up.at(close_up.view.colours, centre + ways[:, None] * radii[..., None])

    tries = reaches[:, None] * _SCALES
    edges = lengths(colours(tries + _EDGE_WIDTH) - colours(tries - _EDGE_WIDTH))
    if np.median(edges.max(axis=1)) < _PLAIN:
        return traced + ways * 2 * _BLUR, traced
    costs = _STRAYING * (_SCALES - 1) ** 2 - np.minimum(edges / _CLEAR_EDGE, 1)
    # The iris has a clear edge too, but no skin beyond it.
    around = colours(reaches[:, None] * np.linspace(_SCALES[-1], REACH, 8))
    beyond = colours(1.1 * tries + 2 * _EDGE_WIDTH)
    skins = np.median(around, axis=(0, 1)), np.median(around, axis=1, keepdims=True)
    apart = np.min([lengths(beyond - own) for own in skins], axis=0)
    costs += 0.6 * np.minimum(apart / _CLEAR_EDGE, 1)
    way = cheapest_way(np.tile(costs, (3, 1)), _KINK * (_SCALES[:, None] - _SCALES) ** 2)
    edge = reaches * smoothed_loop(_SCALES[way[SPOKES : 2 * SPOKES]])

    most = _MAX_LASHES * np.ptp(ways[:, 1] * edge) + 1
    # A blurred eye fades out slowly, and would leave a smudge round its shut lids.
    softness = smoothstep(_CLEAR_EDGE, _PLAIN, np.median(edges.max(axis=1)))
    offsets = np.arange(0, reach := most + _SMUDGE * softness, _STEP)
    skin = np.median(colours(edge[:, None] + reach + np.arange(0, 2, _STEP)), axis=1, keepdims=True)
    is_paint = lengths(colours(edge[:, None] + offsets) - skin) > _SAME_COLOUR / (1 + 3 * softness)
    outer = (
        edge + smoothed_loop(_agreed(_STEP * is_paint.cumprod(axis=1).sum(axis=1), 0.75)) + _SPARE
    )
    if is_worn is not None:
        is_clear = close_up.at(is_worn * 1.0, centre + ways[:, None] * tries[..., None]) < 0.5
        room = np.where(is_clear.all(axis=1), np.inf, reaches * _SCALES[is_clear.argmin(axis=1)])
        outer -= smoothed_loop(
            _agreed(np.maximum(outer - np.maximum(room - _SPARE, reaches), 0), 1, 2)
        )

    shades = colours(edge[:, None] - np.arange(0, 2 * most, _STEP)).mean(axis=-1)
    is_dark = shades < _DARK * np.maximum.accumulate(shades[:, ::-1], axis=1)[:, ::-1]
    is_dark[:, : round(2 * _BLUR / _STEP)] |= is_dark[:, [round(2 * _BLUR / _STEP)]]
    # Lashes end where the white begins. Over the iris there is no telling, and others decide.
    lashes = _agreed(_STEP * is_dark.cumprod(axis=1).sum(axis=1), 0.4, SPOKES // 8)
    inner = edge - smoothed_loop(np.minimum(lashes, most)) - np.maximum(_BLUR, _RIM * edge)
    inner = lengths(_rounded(ways * inner[:, None], 3))
    inner = np.clip(inner, outer / 2, outer - 2 * _BLUR)
    return centre + ways * outer[:, None], centre + ways * inner[:, None]


def around_most(close_up: CloseUp, values: Floats, loop: Floats, limit: Floats) -> Floats:
    """Return a smooth loop near one, and inside a limit, that goes round the most of a picture."""
    spokes = loop - close_up.centre
    held = close_up.at(values, close_up.centre + spokes[:, None] * _NEAR[:, None]).cumsum(axis=1)
    most = (lengths(limit - close_up.centre) - _BLUR) / lengths(spokes)
    costs = 2 * _STRAYING * (_NEAR - 1) ** 2 - held / 8 + 9 * (most[:, None] < _NEAR)
    # Its corners stay out, since a blurred iris may reach almost to them.
    costs += 9 * (np.abs(normalised(spokes)[:, 1:]) < _CORNERS) * (_NEAR < 1)
    way = cheapest_way(np.tile(costs, (3, 1)), _KINK * (_NEAR[:, None] - _NEAR) ** 2)
    scales = np.minimum(smoothed_loop(_NEAR[way[SPOKES : 2 * SPOKES]]), most)
    return close_up.centre + spokes * scales[:, None]


def enclosing(close_up: CloseUp, loop: Floats, pixels: Mask) -> Floats:
    """Widen a loop, so that it goes round these pixels."""
    spokes = loop - close_up.centre
    scales = np.linspace(0.5, _SCALES[-1], 40)
    is_in = close_up.at(pixels * 1.0, close_up.centre + spokes[:, None] * scales[:, None]) > 0.5
    short = ((is_in * scales).max(axis=1) - 1) * lengths(spokes) + 2 * _BLUR
    return loop + normalised(spokes) * smoothed_loop(_agreed(np.maximum(short, 0), 1, 2))[:, None]


def _rounded(loop: Floats, waves: int) -> Floats:
    """Return a tall loop with only its first few harmonics. An almond keeps its corners."""
    plain = np.fft.irfft(np.fft.rfft(loop, axis=0)[: waves + 1], SPOKES, axis=0)
    width, height = np.ptp(loop, axis=0)
    return loop + (plain - loop) * smoothstep(*_ROUND, height / width)


def _agreed(values: Floats, share: float, reach: int = 4) -> Floats:
    """Return a quantile of each value's neighbours round the loop."""
    return np.quantile([np.roll(values, by) for by in range(-reach, reach + 1)], share, axis=0)


def smoothed_loop(values: Floats) -> Floats:
    return blurred(np.tile(values, 3)[None], 1.5)[0, SPOKES : 2 * SPOKES]
