"""Landmarks from a dozen clicks on the middle and the left of a face."""

import numpy as np

from ...errors import MienError
from ...maths import Floats, lengths, transformed
from ...model.feature_points import RIGHT_OF, Landmarks
from ..placement import Geometry, place
from ..surface import welded
from .apertures import MOUTH_REACH, margin_vertices, slit_contour
from .symmetry import Plane, symmetry_planes

PROMPTS = {
    "9.3": "the tip of the nose",
    "ibug.27": "the top of the nose, between the eyes",
    "8.1": "the top edge of the upper lip",
    "2.2": "the middle of the line between the lips",
    "8.2": "the bottom edge of the lower lip",
    "2.1": "the bottom of the chin",
    "8.3": "the left corner of the mouth",
    "3.11": "the inner corner of the left eye",
    "3.1": "the edge of the left upper lid",
    "3.7": "the outer corner of the left eye",
    "3.3": "the edge of the left lower lid",
    "4.3": "the middle of the left eyebrow",
}


def from_clicks(face: Geometry, clicks: dict[str, Floats]) -> Landmarks:
    """`clicks` has a place for each of `PROMPTS`. The result's are vertices of `face`."""
    if missing := [prompt for name, prompt in PROMPTS.items() if name not in clicks]:
        raise MienError(f"{missing[0]} has not been placed")
    plane = _middle_plane(
        face, np.array([place for name, place in clicks.items() if name not in RIGHT_OF])
    )
    places = clicks | {
        RIGHT_OF[name]: plane.mirrored(clicks[name]) for name in clicks.keys() & RIGHT_OF
    }
    places["2.3"] = places["2.2"]
    placed = place(face, {name: tuple(place) for name, place in places.items()})

    skin = placed.surface.subset(placed.is_skin)
    bvh, landmarks = skin.bvh, placed.landmarks
    if lips := slit_contour(skin, bvh, transformed(placed.to_face, clicks["2.2"]), MOUTH_REACH):
        landmarks = landmarks | margin_vertices(bvh, lips, "mouth")
    return {name: int(placed.skin_sources[vertex]) for name, vertex in landmarks.items()}


def _middle_plane(face: Geometry, midline: Floats) -> Plane:
    """The mesh's own plane of symmetry if the clicks lie on it, since they are less exact."""
    surface, _ = welded(face.points, face.triangles, face.owners)
    island = surface.islands()
    skin = surface.subset(island == island[lengths(surface.points - midline[-1]).argmin()])
    height = lengths(midline - midline[-1]).max()
    for plane in symmetry_planes(skin, skin.bvh):
        if np.abs(plane.heights(midline)).max() < 0.08 * height:
            return plane
    normal = np.linalg.svd(midline - midline.mean(axis=0))[2][-1]
    return Plane(normal, float(normal @ midline.mean(axis=0)))
