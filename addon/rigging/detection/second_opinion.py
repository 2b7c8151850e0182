"""Asks MediaPipe, which knows only people, about a face that the probe is unsure of."""

import numpy as np

from ...errors import MienError
from ...maths import lengths, transformed
from ...model import point_names as fp
from ...vision import marking
from .outlines import Outlines

_AGREED = 0.12  # The two put the eyes and the mouth within this share of the face's size.
_POINTS = (
    (fp.RIGHT_EYE_INNER, fp.RIGHT_EYE_OUTER),
    (fp.LEFT_EYE_INNER, fp.LEFT_EYE_OUTER),
    (fp.UPPER_LIP_INNER, fp.LOWER_LIP_INNER),
)


def is_seconded(outlines: Outlines) -> bool:
    look, face = outlines.whole, outlines.face
    try:
        points = next(marking.faces_in((255 * look.picture).astype(np.uint8), zooms=(1,)), None)
    except MienError:  # The small zip cannot run it, and asks the user instead.
        return False
    if points is None:
        return False
    theirs = points[[[marking.NAMED[name] for name in pair] for pair in _POINTS], :2].mean(axis=1)
    ours = transformed(look.camera, face.middles)[:, ::2] * [1, -1] + 0.5
    misses = lengths(theirs / len(look.picture) - ours) * look.width
    return bool(misses.max() < _AGREED * face.size)
