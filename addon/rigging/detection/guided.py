"""Landmarks from a dozen clicks on the middle and the left of a face."""

import numpy as np

from ...errors import MienError
from ...maths import Floats, lengths, transformed
from ...model import point_names as fp
from ...model.feature_points import IBUG, RIGHT_OF, Landmarks
from ..alignment import Warp, similarity
from ..placement import Geometry, place
from ..surface import welded
from ..symmetry import Plane, symmetry_planes
from ..template import template
from .apertures import MOUTH_REACH, margin_vertices, slit_contour

_MIN_PREVIEW = 7
PROMPTS = {
    fp.NOSE_TIP: "the tip of the nose",
    fp.NOSE_BRIDGE: "the top of the nose, between the eyes",
    fp.UPPER_LIP_OUTER: "the top edge of the upper lip",
    fp.UPPER_LIP_INNER: "the middle of the line between the lips",
    fp.LOWER_LIP_OUTER: "the bottom edge of the lower lip",
    fp.CHIN: "the bottom of the chin",
    fp.LEFT_MOUTH_CORNER: "the left corner of the mouth",
    fp.LEFT_EYE_INNER: "the inner corner of the left eye",
    fp.LEFT_UPPER_LID: "the edge of the left upper lid",
    fp.LEFT_EYE_OUTER: "the outer corner of the left eye",
    fp.LEFT_LOWER_LID: "the edge of the left lower lid",
    fp.LEFT_BROW_MIDDLE: "the middle of the left eyebrow",
}


def from_clicks(face: Geometry, clicks: dict[str, Floats]) -> Landmarks:
    """Return landmarks as vertices of `face`, given a place for each of `PROMPTS`."""
    if missing := [prompt for name, prompt in PROMPTS.items() if name not in clicks]:
        raise MienError(f"{missing[0]} has not been placed")
    plane = _middle_plane(
        face, np.array([place for name, place in clicks.items() if name not in RIGHT_OF])
    )
    places = clicks | {
        RIGHT_OF[name]: plane.mirrored(clicks[name]) for name in clicks.keys() & RIGHT_OF
    }
    places[fp.LOWER_LIP_INNER] = places[fp.UPPER_LIP_INNER]
    placed = place(face, {name: tuple(place) for name, place in places.items()})

    skin = placed.surface.subset(placed.is_skin)
    bvh, landmarks = skin.bvh, placed.landmarks
    if lips := slit_contour(
        skin, bvh, transformed(placed.to_face, clicks[fp.UPPER_LIP_INNER]), MOUTH_REACH
    ):
        landmarks = landmarks | margin_vertices(bvh, lips, "mouth")
    return {name: int(placed.skin_sources[vertex]) for name, vertex in landmarks.items()}


def preview(places: dict[str, Floats]) -> Floats | None:
    """Return where the 68 iBUG points would lie, once the places so far say which way is left."""
    if not places.keys() & RIGHT_OF or len(places) < _MIN_PREVIEW:
        return None
    source = np.array([template().position(name) for name in places])
    to_face = similarity(np.array([*places.values()]), source)
    target = transformed(to_face, np.array([*places.values()]))
    lone = [name in RIGHT_OF and RIGHT_OF[name] not in places for name in places]
    source, target = (np.vstack([own, own[lone] * [-1, 1, 1]]) for own in (source, target))
    warp = Warp(source, target, np.full(len(source), 0.3))
    outline = warp(np.array([template().position(name) for name in IBUG]))
    return transformed(np.linalg.inv(to_face), outline)


def _middle_plane(face: Geometry, midline: Floats) -> Plane:
    """Return the mesh's own plane of symmetry if the less exact clicks lie on it."""
    surface, _ = welded(face.points, face.triangles, face.owners)
    island = surface.islands()
    skin = surface.subset(island == island[lengths(surface.points - midline[-1]).argmin()])
    height = lengths(midline - midline[-1]).max()
    for plane in symmetry_planes(skin, skin.bvh):
        if np.abs(plane.heights(midline)).max() < 0.08 * height:
            return plane
    normal = np.linalg.svd(midline - midline.mean(axis=0))[2][-1]
    return Plane(normal, float(normal @ midline.mean(axis=0)))
