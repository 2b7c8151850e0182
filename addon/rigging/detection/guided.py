"""Landmarks from a dozen clicks on the middle and the left of a face."""

import numpy as np

from ...errors import MienError
from ...maths import Floats, lengths, transformed
from ...model import point_names as fp
from ...model.feature_points import IBUG, OPENINGS, RIGHT_OF, Landmarks
from ..anatomy.placement import Geometry, place
from ..anatomy.template import template
from ..geometry.alignment import Warp, similarity
from ..geometry.surface import Surface, welded
from ..geometry.symmetry import Plane, symmetry_planes
from .apertures import MOUTH_REACH, margin_vertices, slit_contour
from .coarseness import solid_openings

_MIN_PREVIEW, _FINE_LIPS = 7, 8  # These count points and vertices.
# These are millimetres.
_MAX_LIP_MISS, _SWELL, _GROOVE_REACH, _MAX_SIDE_GAP = 22.0, 4.0, 9.0, 4.0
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
    """Return landmarks, given a place for each of `PROMPTS`.

    They are vertices of `face`, but on a painted eye or mouth they stay where they were clicked.
    """
    if missing := [prompt for name, prompt in PROMPTS.items() if name not in clicks]:
        raise MienError(f"{missing[0]} has not been placed")
    plane = _middle_plane(
        face, np.array([place for name, place in clicks.items() if name not in RIGHT_OF])
    )
    places = clicks | {
        RIGHT_OF[name]: plane.mirrored(clicks[name]) for name in clicks.keys() & RIGHT_OF
    }
    places[fp.LOWER_LIP_INNER] = places[fp.UPPER_LIP_INNER]
    places[fp.LEFT_INNER_LIP_CORNER] = places[fp.LEFT_MOUTH_CORNER]
    places[fp.RIGHT_INNER_LIP_CORNER] = places[fp.RIGHT_MOUTH_CORNER]
    placed = place(face, {name: tuple(place) for name, place in places.items()})

    skin = placed.surface.subset(placed.is_skin)
    bvh, landmarks = skin.bvh, placed.landmarks
    middle = transformed(placed.to_face, clicks[fp.UPPER_LIP_INNER])
    lips = slit_contour(skin, bvh, middle, MOUTH_REACH)
    # Under a muzzle, the drop from the chin to the neck looks like a slit too.
    if lips and lengths(lips.points()[2:].mean(axis=0) - middle) < _MAX_LIP_MISS:
        landmarks = landmarks | margin_vertices(bvh, lips, "mouth")
    solid = solid_openings(placed.surface, skin, landmarks)
    # On a coarse mesh the lips are only painted, and the click is better than any vertex.
    is_fine = np.count_nonzero(lengths(skin.points - middle) < _GROOVE_REACH) >= _FINE_LIPS
    if "mouth" in solid and is_fine:
        landmarks = landmarks | _along_the_groove(skin, landmarks)
        solid.remove("mouth")
    sources = placed.skin_sources
    on_vertices: Landmarks = {name: int(sources[vertex]) for name, vertex in landmarks.items()}
    painted = {stop for name in solid for stops in OPENINGS[name].values() for stop in stops}
    return on_vertices | {name: tuple(places[name].tolist()) for name in painted & places.keys()}


def _along_the_groove(skin: Surface, landmarks: dict[str, int]) -> dict[str, int]:
    """Return the points of sealed lips that lie in their middle, and halfway to each corner.

    Swelling a surface shortens its grooves, so that the shortest way runs along them.
    """
    outward = -np.sign(skin.normals[landmarks[fp.NOSE_TIP], 1])
    swollen = Surface(skin.points + _SWELL * outward * skin.normals, skin.triangles)
    # A click from the front often lands on the upper lip, which hangs over the groove.
    over_skin = skin.distance([landmarks[fp.UPPER_LIP_INNER]], _GROOVE_REACH)
    aside = np.abs(skin.points[:, 0] - skin.points[landmarks[fp.UPPER_LIP_INNER], 0])
    depths = ((skin.smoothed(skin.points, 3) - skin.points) * skin.normals).sum(axis=1) * outward
    middle = int((depths - 0.1 * aside - 0.02 * over_skin).argmax())
    found = dict.fromkeys((fp.UPPER_LIP_INNER, fp.LOWER_LIP_INNER), middle)
    for stops in OPENINGS["mouth"].values():
        for corner, between in ((stops[0], stops[1]), (stops[4], stops[3])):
            way = swollen.path([middle, landmarks[corner]])
            if len(way) > 2:
                ends = lengths(skin.points[way, None] - skin.points[way[[0, -1]]])
                found[between] = int(way[np.abs(np.diff(ends)).argmin()])
    # A wide hollow has a crease above and one below, and both sides must follow the same one.
    for left in [name for name in found if RIGHT_OF.get(name) in found]:
        names = sorted((left, RIGHT_OF[left]), key=lambda name: -depths[found[name]])
        image = skin.points[found[names[0]]] * [-1, 1, 1]
        if lengths(skin.points[found[names[1]]] - image) > _MAX_SIDE_GAP:
            found[names[1]] = int(lengths(skin.points - image).argmin())
    return found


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
    normal = np.linalg.svd(midline - midline.mean(axis=0))[2][-1]
    for plane in symmetry_planes(skin, skin.bvh, np.vstack([np.eye(3), normal])):
        if np.abs(plane.heights(midline)).max() < 0.08 * height:
            return plane
    return Plane(normal, float(normal @ midline.mean(axis=0)))
