"""Finds where to part what is painted between open lips, and whether that has teeth."""

import numpy as np

from ...maths import Floats, lengths
from .ways import cheapest_way

SHARES = np.linspace(0.04, 0.96, 24)  # Colours are read so far from the upper lip to the lower.
LUMINANCE = np.array([0.3, 0.6, 0.1])
_TO_UPPER_JAW, _KINK = 0.45, 12.0
_TALL_TEETH, _WIDE_OPEN = 3.0, 12.0  # These are millimetres.
# Teeth have at least this share of the skin's lightness, and this much green to their red.
_TOOTH_LIGHT, _TOOTH_GREEN = 0.7, 0.8
_DARK = 0.4  # With less of the skin's lightness it is the mouth's inside, and no lip or moustache.


def across(upper: Floats, lower: Floats) -> Floats:
    """Return a row of places from each of one line's to the other's."""
    return upper[:, None] + (lower - upper)[:, None] * SHARES[:, None]


def bite_line(upper: Floats, lower: Floats, colours: Floats, clear: float) -> Floats:
    """Return the plain, dark line that is `clear` of both lips, given the colours `across` them."""
    shades, along = colours @ LUMINANCE, np.linspace(-1, 1, len(upper))
    # Where no line shows, the teeth are the upper ones.
    costs = shades / (shades.max() + 1e-6) - _TO_UPPER_JAW * SHARES
    way = cheapest_way(costs, _KINK * (SHARES[:, None] - SHARES) ** 2)
    least = np.minimum(clear / (lengths(upper - lower) + 1e-6), 0.5)
    shares = np.polyval(np.polyfit(along, SHARES[way], 2), along).clip(least, 1 - least)
    return upper + (lower - upper) * shares[:, None]


def needs_teeth(lip: Floats, bite: Floats, colours: Floats, skin: Floats) -> bool:
    """Tell whether a row is hidden behind its lip, given the colours `across` to the bite."""
    middle = slice(len(lip) // 4, -(len(lip) // 4))
    colours = colours[middle].reshape(-1, 3)
    light = colours[np.argsort(colours @ LUMINANCE)[len(colours) * 7 // 10]]
    is_pale = (light - _TOOTH_LIGHT * skin) @ LUMINANCE > 0
    is_pale &= light[1] >= light[0] * max(_TOOTH_GREEN, 0.98 * skin[1] / (skin[0] + 1e-6))
    height = np.abs(lip - bite)[middle, -1].mean()
    is_inside = (
        np.quantile(colours @ LUMINANCE, 0.3) < _DARK * skin @ LUMINANCE or height > _WIDE_OPEN
    )
    return bool(height < _TALL_TEETH * (1 if is_pale else 2) or not (is_pale or is_inside))
