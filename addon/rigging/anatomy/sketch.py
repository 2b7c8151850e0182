"""Draws the template's features through a face's landmarks, to show where those put them."""

import numpy as np

from ...maths import Floats, transformed
from ...model.feature_points import IBUG
from ..geometry.alignment import Warp, similarity
from .template import template


def sketch(places: dict[str, Floats]) -> Floats:
    """Return where the 68 iBUG points would lie."""
    source = np.array([template().position(name) for name in places])
    to_face = similarity(given := np.array([*places.values()]), source)
    warp = Warp(source, transformed(to_face, given), np.full(len(source), 0.3))
    outline = warp(np.array([template().position(name) for name in IBUG]))
    return transformed(np.linalg.inv(to_face), outline)
