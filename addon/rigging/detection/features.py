"""Places the landmarks on a face that has been found, and says how sure each one is."""

from functools import cache
from typing import NamedTuple

import numpy as np

from ...maths import Floats, Ints, Mask, lengths
from ...model import point_names as fp
from ...model.feature_points import IBUG, TWIN
from ..anatomy.eyeballs import find_eyeball
from ..anatomy.fit import template_openings
from ..anatomy.template import built_arrays, template
from ..geometry.bvh import SurfaceBVH
from ..geometry.surface import Surface, triangulated
from ..geometry.symmetry import Plane
from .apertures import EYE_REACH, MOUTH_REACH, Contour, eye_contour, margin_vertices, slit_contour
from .fitting import FreeFit

_NAMES = [*IBUG, fp.LEFT_UPPER_LID, fp.RIGHT_UPPER_LID, fp.LEFT_LOWER_LID, fp.RIGHT_LOWER_LID]
_UNTRACED = 0.45  # An eye or mouth whose edges could not be traced gets at most this confidence.


class Fitted(NamedTuple):
    vertices: dict[str, int]  # These are the skin's.
    places: dict[str, Floats]  # These lie on the skin, and may be between its vertices.
    confidence: dict[str, float]  # These run from 0 to 1.


def find_landmarks(
    whole: Surface, skin: Surface, is_skin: Mask, island: Ints, plane: Plane
) -> Fitted:
    """`whole` is in face space, and `skin` is the part of it that `is_skin`."""
    bvh = skin.bvh
    fit = FreeFit(skin, bvh)
    near_eyes = (np.abs(whole.points) < [70, 40, 30]).all(axis=1) & ~is_skin
    labels, sizes = np.unique(island[near_eyes], return_counts=True)
    parts: list[Ints] = [
        np.flatnonzero(island == index) for index in labels[np.argsort(-sizes)[:40]]
    ]

    contours: dict[str, Contour] = {}
    on_margins: dict[str, int] = {}
    for name, opening in template_openings().items():
        middle, is_eye = fit.warp(opening.middle[None])[0], name != "mouth"
        if is_eye and (found := eye_contour(bvh, _eyeball(whole, parts, middle), middle)):
            contours[name] = found
        elif found := slit_contour(skin, bvh, middle, EYE_REACH if is_eye else MOUTH_REACH):
            contours[name] = found
            on_margins |= margin_vertices(bvh, found, name)
    if contours:
        fit.pin(
            np.vstack([_template_contours()[name].points() for name in contours]),
            np.vstack([contour.points() for contour in contours.values()]),
        )

    on_template = np.array([template().position(name) for name in _NAMES])
    places = fit.warp(on_template)
    # On a symmetric face each side's estimate checks the other's, and both get twin vertices.
    twins = [_NAMES.index(TWIN.get(name, name)) for name in _NAMES]
    on_skin = bvh.anchors(places).sample(skin.points)
    if np.quantile(bvh.anchors(plane.mirrored(on_skin)).gaps, 0.9) < 0.4:
        places = (places + plane.mirrored(places[twins])) / 2
    anchors = bvh.anchors(places)
    confidence = fit.agreement_near(on_template)
    for name, opening in template_openings().items():
        near = lengths(on_template - opening.middle) < 0.6 * opening.width
        confidence[near] = (1 + confidence[near]) / 2 * (1.0 if name in contours else _UNTRACED)
    return Fitted(
        dict(zip(_NAMES, anchors.nearest_vertices().tolist(), strict=True)) | on_margins,
        dict(zip(_NAMES, anchors.sample(skin.points), strict=True)),
        dict(zip(_NAMES, confidence.round(2).tolist(), strict=True)),
    )


@cache
def _template_contours() -> dict[str, Contour]:
    """Trace the template's contours just as a head's are, so that the tracing's bias cancels."""
    skin, stored = template().surface, built_arrays()
    bvh = skin.bvh
    quads = stored["face_quads"][np.isin(stored["face_materials"], ["Sclera", "Iris", "Pupil"])]
    eyeballs = SurfaceBVH(stored["face_points"], triangulated(quads))
    traced = {
        name: slit_contour(skin, bvh, opening.middle, MOUTH_REACH)
        if name == "mouth"
        else eye_contour(bvh, eyeballs, opening.middle)
        for name, opening in template_openings().items()
    }
    return {name: contour for name, contour in traced.items() if contour}


def _eyeball(whole: Surface, parts: list[Ints], middle: Floats) -> SurfaceBVH | None:
    ball = find_eyeball(whole.points, parts, middle, template_openings()["eye.L"].width)
    triangles = whole.triangles[np.isin(whole.triangles[:, 0], ball.vertices)]
    return SurfaceBVH(whole.points, triangles) if len(triangles) else None
