"""Grows masks of pixels, and tells their connected patches apart."""

import numpy as np

from ...maths import Ints, Mask
from .surface import connected


def grown(mask: Mask, radius: int) -> Mask:
    """Dilate a mask by a disc."""
    padded, result = np.pad(mask, radius), np.zeros_like(mask)
    for down, across in np.ndindex(2 * radius + 1, 2 * radius + 1):
        if (down - radius) ** 2 + (across - radius) ** 2 <= radius * (radius + 0.5):
            result |= padded[down:, across:][: mask.shape[0], : mask.shape[1]]
    return result


def patches(mask: Mask) -> Ints:
    """Return a label for each pixel, which the marked ones that touch side by side share."""
    index = np.arange(mask.size).reshape(mask.shape)
    pairs = ((index[1:], index[:-1]), (index[:, 1:], index[:, :-1]))
    links = np.vstack([np.column_stack([one.ravel(), other.ravel()]) for one, other in pairs])
    return connected(mask.size, links[mask.ravel()[links].all(axis=1)]).reshape(mask.shape)


def overlap(one: Mask, other: Mask) -> float:
    """Return the intersection over the union of two masks, which is 0 if both are empty."""
    return float((one & other).sum() / max((one | other).sum(), 1))
