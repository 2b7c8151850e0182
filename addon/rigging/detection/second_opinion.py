"""Asks MediaPipe, which knows only people, about a face that the probe is unsure of."""

import numpy as np

from ...errors import MienError
from ...maths import Floats, lengths, transformed
from ...model.feature_points import OPENINGS
from ...vision import marking
from .outlines import FLAT, SHUT, STATIONS, Outline, Outlines

_AGREED = 7.5  # The two put the eyes and the mouth within so many millimetres.


def seconded_outlines(outlines: Outlines) -> dict[str, Outline] | None:
    """Return its outlines of the eyes and the mouth, if it sees them where the probe does."""
    look = outlines.whole
    picture = (255 * look.picture).astype(np.uint8)
    try:
        points = next(marking.faces_in(picture, zooms=(1,)), None)
    except MienError:  # The small zip cannot run it, and asks the user instead.
        return None
    if points is None:
        return None
    seen = (marking.with_eyes(picture, points)[:, :2] / len(picture) - 0.5) * [1, -1]
    to_face = np.linalg.inv(look.camera @ outlines.from_face)
    flat = transformed(to_face, np.insert(seen, 1, 0, axis=1))[:, ::2]
    found = {
        name: _outline(*(flat[[marking.NAMED[stop] for stop in own]] for own in margins.values()))
        for name, margins in OPENINGS.items()
    }
    if (mouth := found["mouth"]).height < SHUT:
        line = (mouth.upper + mouth.lower) / 2
        found["mouth"] = _outline(line, line)
    ours = transformed(np.linalg.inv(outlines.from_face), outlines.face.middles)[:, ::2]
    misses = lengths(ours - [found[name].middle for name in ("eye.R", "eye.L", "mouth")])
    return found if misses.max() < _AGREED else None


def _outline(upper: Floats, lower: Floats) -> Outline:
    x, (across, up) = np.interp(STATIONS, [0, 1], upper[[0, -1], 0]), np.moveaxis(FLAT, -1, 0)
    top, bottom = (
        np.interp(across, own[:, 0], own[:, 1], np.nan, np.nan) for own in (upper, lower)
    )
    margins = (np.column_stack([x, np.interp(x, *own.T)]) for own in (upper, lower))
    return Outline((up < top + 1) & (up > bottom - 1), next(margins), next(margins))
