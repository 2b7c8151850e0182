"""Names the pieces of an eye, in the order that a ray from in front meets them."""

import numpy as np

from ...maths import Mask
from ..geometry import views
from ..geometry.masks import grown
from ..geometry.surface import Surface
from .face_view import FaceView
from .outlines import CENTRE, PIXELS, Outlines

_ROUND, _DEEPEST = 3, 45.0  # These are millimetres in face space.
_MOSTLY, _LARGE = 0.75, 0.15  # These are shares of a piece, and of the eye.


def eye_layers(face: FaceView, outlines: Outlines, name: str) -> dict[str, list[int]]:
    """Return the islands of the glasses, hair, lashes, lid, iris and white, from the front back.

    An eye that is only painted has a lid and no more. An eyeball of one piece is a white.
    """
    eye, camera = outlines.openings[name].pixels, views.camera_at(CENTRE, np.eye(3), PIXELS)
    near, iris = grown(eye, _ROUND), outlines.openings[name].iris
    met = views.layers(Surface(face.points, face.corners), face.clues.looks, camera, PIXELS)
    met = met.only(near.ravel()[met.pixels] & (met.depths * PIXELS < _DEEPEST))
    islands = face.clues.island[face.corners[met.triangles, 0]]
    fronts = {own: met.depths[islands == own].min() * PIXELS for own in np.unique(islands).tolist()}
    # A lid is as deep as its edge, and not as the brow or the nose beside it.
    edge = face.depths[near & ~eye & np.isfinite(face.depths)]
    fronts[face.skin_label] = lid = np.percentile(edge, 25) if len(edge) else 0.0
    shown, layers = face.labels_in(face.with_pieces), dict[str, list[int]]()
    for island in sorted(fronts, key=fronts.__getitem__):
        if island == face.skin_label:
            kind = "lid"
        elif island in outlines.glasses:
            kind = "glasses"
        elif island in face.piece_labels:
            behind = eye.ravel()[np.unique(met.pixels[islands == island])].sum()
            is_white = behind > _MOSTLY * eye.sum() and (shown[eye & ~iris] == island).any()
            kind = (
                "white" if is_white else _kind_of(shown == island, eye, iris, fronts[island] < lid)
            )
        else:
            kind = "hair" if fronts[island] < lid else ""
        if kind:
            layers.setdefault(kind, []).append(island)
    materials = face.clues.looks.materials[face.bare.triangles]
    if (materials != np.bincount(materials[near & ~eye]).argmax())[eye].sum() > _MOSTLY * eye.sum():
        layers.setdefault("white", []).append(face.skin_label)  # It is a material of the skin.
    return layers


def _kind_of(piece: Mask, eye: Mask, iris: Mask, is_in_front: bool) -> str:
    """Name a piece by where it shows. One that is hidden has no name."""
    is_large = (piece & eye).sum() > _LARGE * eye.sum()
    if (piece & grown(iris, _ROUND // 2)).sum() > _MOSTLY * piece.sum():
        return "iris" if is_large or not is_in_front else "lashes"
    if is_large and (piece & grown(eye, _ROUND)).sum() > _MOSTLY * piece.sum():
        return "white"
    return "lashes" if (piece & grown(eye, _ROUND)).any() else ""
