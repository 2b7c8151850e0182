"""Paints what the lids hide of an eye, and the skin of a shut lid."""

import numpy as np

from ...maths import Floats, Mask, blurred, lengths, smoothstep

_TINGE = 0.2, 0.45  # These are differences in colour.
_SEARCHED = 48  # The iris is looked for in a picture with about this side.


def plain_eye(colours: Floats, shows: Mask, clear: Mask, radii: Floats) -> Floats:
    """Return a square picture of a round iris on an even white, like those of an eye.

    `clear` is what `shows` of the eye, less its rim. The iris has one of `radii`, in pixels.
    """
    if not clear.any():
        return colours
    brightness = colours.mean(axis=2)
    pixels = np.moveaxis(np.indices(shows.shape), 0, -1).astype(float)
    centre, radius = _iris(brightness, pixels, shows, radii)
    out = lengths(pixels - centre) / radius
    is_white = clear & (out > 1.1) if (clear & (out > 1.1)).any() else clear
    white = spread(colours, is_white & (brightness >= np.percentile(brightness[is_white], 50)))
    # Each ring of the iris goes on behind the lids in the colour that shows of it.
    rings = np.minimum(out * 8, 9).astype(int)
    seen = np.unique(rings[clear])
    typical = np.array([np.median(colours[clear & (rings == ring)], axis=0) for ring in seen])
    iris = np.stack([np.interp(out * 8 - 0.5, seen, channel) for channel in typical.T], axis=-1)
    return white + (iris - white) * smoothstep(1.1, 0.95, out)[..., None]


def whole_eye(colours: Floats, shows: Mask, hidden: Floats) -> Floats:
    """Return what shows of an eye, going over into another picture of it behind the lids."""
    # A tinge of the lids at its edge would turn into sight with it. What differs more is its own.
    is_own = smoothstep(*_TINGE, lengths(colours - hidden))
    is_own = np.maximum(is_own, smoothstep(0.62, 0.95, blurred(shows * 1.0, len(shows) / 40)))
    kept = is_own * smoothstep(0.25, 0.6, blurred(shows * 1.0, len(shows) / 100))
    return hidden + (colours - hidden) * kept[..., None]


def _iris(shades: Floats, pixels: Floats, shows: Mask, radii: Floats) -> tuple[Floats, float]:
    """Return the disc that is darkest against the rest of what shows of the eye."""
    step = max(len(shows) // _SEARCHED, 1)
    few = np.zeros_like(shows)
    few[step // 2 :: step, step // 2 :: step] = True
    if (few := few & shows).sum() < 8:
        return pixels[shows].mean(axis=0), float(np.median(radii))
    shades, places = shades[few], pixels[few]
    inside = lengths(places[:, None] - places) < radii[:, None, None]
    counts = inside.sum(axis=2)
    darkness = inside @ (shades.mean() - shades) / np.sqrt(counts * (len(places) + 1 - counts))
    darkness *= np.sqrt(
        np.minimum(counts * step**2 / (np.pi * radii[:, None] ** 2), 1)
    )  # Most shows.
    size, place = np.unravel_index(darkness.argmax(), darkness.shape)
    return places[place], float(radii[size])


def spread(colours: Floats, known: Mask) -> Floats:
    """Fill a picture from the pixels that are known, each place from those nearest to it."""
    weighted = np.insert(colours, 3, 1.0, axis=2) * known[..., None]
    filled = blurred(weighted, len(known) / 48) + 0.2 * blurred(weighted, len(known) / 14)
    filled += 0.002 * weighted.sum(axis=(0, 1)) / known.sum()
    return filled[..., :3] / filled[..., 3:]
