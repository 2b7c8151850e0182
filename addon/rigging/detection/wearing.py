"""Sees what a face wears, where that is one surface with its skin. Lengths are in millimetres."""

import numpy as np

from ...maths import Floats, Mask, lengths, transformed
from ...model import point_names as fp
from ..anatomy.worn import Worn
from ..geometry.masks import grown, patches
from .face_view import FaceView
from .outlines import FLAT, Outlines

_RIM, _BROW = 0.25, 0.2  # Thin things share their chances with the skin.
_OTHER_COLOUR, _OVER_BROW, _ROUND_EYES = 0.2, 10.0, 2
_DEPTH = 120.0  # The skin that it hides is held too, since that often has its paint.


def worn(face: FaceView, outlines: Outlines, to_face: Floats) -> Worn:
    """Return it in the face space that `to_face` leads to."""
    is_seen, glasses = face.bare.triangles >= 0, outlines.chances("glasses")
    eyes = outlines.openings["eye.L"].pixels | outlines.openings["eye.R"].pixels
    hides_eyes = bool((is_seen & (glasses > 0.5))[eyes].mean() >= 0.5)
    is_free = is_seen & (hides_eyes | ~grown(eyes, _ROUND_EYES))
    places = face.bare.places[grown((glasses > _RIM) | _headgear(face, outlines), 1) & is_free]
    fronts = transformed(to_face, places)
    return Worn(fronts + [0, _DEPTH, 0], hides_eyes)


def _headgear(face: FaceView, outlines: Outlines) -> Mask:
    """Mark hair, and whatever else of another colour than the skin hangs down from the crown."""
    is_seen, z = face.bare.triangles >= 0, FLAT[..., 1]
    nose, level = (outlines.places[name][1] for name in (fp.NOSE_TIP, fp.NOSE_BRIDGE))
    is_bare = is_seen & (outlines.chances("face") > 0.5) & (z > nose) & (z < level + _OVER_BROW)
    if not is_bare.any():
        return is_bare
    skin = np.median(face.bare.colours[is_bare], axis=0)
    is_other = is_seen & (lengths(face.bare.colours - skin) > _OTHER_COLOUR)
    is_hair = is_seen & (outlines.chances("hair") > 0.5)
    is_hair &= (z > nose) | (outlines.chances("face") + outlines.chances("beard") < _BROW)
    is_feature = grown((outlines.chances("brow") > _BROW) | (outlines.chances("eye") > _BROW), 3)
    labels = patches(is_other := is_other & ~is_feature & (z > level))
    top = z >= z[is_seen].max() - _OVER_BROW
    return (is_other & np.isin(labels, labels[is_other & top])) | (is_hair & ~is_feature)
