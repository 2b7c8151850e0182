"""Places a realistic face's landmarks by fitting the template to it, which is more exact."""

from functools import cache

import numpy as np

from ...maths import Floats, Ints, Mask, lengths, transformed
from ...model import point_names as fp
from ...model.feature_points import IBUG, OPENINGS, RIGHT_OF, TWIN
from ..anatomy.eyeballs import find_eyeball
from ..anatomy.fit import template_openings
from ..anatomy.openings import TALL_EYE
from ..anatomy.placement import is_on_head
from ..anatomy.template import built_arrays, template
from ..geometry.bvh import SurfaceBVH
from ..geometry.surface import Surface, triangulated
from ..geometry.symmetry import Plane, refined_plane
from .apertures import EYE_REACH, MOUTH_REACH, Contour, eye_contour, margin_vertices, slit_contour
from .clues import Detection
from .coarseness import solid_openings, tracing_of
from .face_view import FaceView
from .finder import SURE
from .fitting import FreeFit, refine_alignment
from .outlines import Outlines

_NAMES = [*IBUG, fp.LEFT_UPPER_LID, fp.RIGHT_UPPER_LID, fp.LEFT_LOWER_LID, fp.RIGHT_LOWER_LID]
_MIN_LIKENESS, _ALIGNING_PASSES = 0.62, 8
# These are millimetres. The fit bears the probe out if the two are within the first of each other.
_AGREED, _SLID_OFF, _SYMMETRIC, _OTHER_ROW = 6.0, 10.0, 0.4, 3.0
_SAME_WAY = np.cos(np.radians(45))
_NEAR_EYES, _MAX_PARTS = (70, 40, 30), 40
_MISS_COSTS = (0.6, 0.5, 1.0)  # A miss in height shows the most.
_POINTS = {
    "mouth": IBUG[48:],
    "eye.L": [*IBUG[42:48], fp.LEFT_UPPER_LID, fp.LEFT_LOWER_LID],
    "eye.R": [*IBUG[36:42], fp.RIGHT_UPPER_LID, fp.RIGHT_LOWER_LID],
}
_OUTWARDS = {fp.LEFT_MOUTH_CORNER: (1, 0, 0), fp.RIGHT_MOUTH_CORNER: (-1, 0, 0)} | {
    stop: way
    for name, margins in OPENINGS.items()
    for stops, up in zip(margins.values(), (1, -1), strict=True)
    for stop, way in zip(
        stops, [(-1, 0, 0), *[(0, 0, up * (name != "mouth"))] * 3, (1, 0, 0)], strict=True
    )
}


def fitted_landmarks(face: FaceView, outlines: Outlines) -> Detection | None:
    """Return the landmarks, unless the face is too unlike the template."""
    clues, is_skin = face.clues, face.clues.island == face.skin_label
    skin = clues.surface.subset(is_skin := is_skin & is_on_head(face.points))
    likeness, from_face = refine_alignment(outlines.from_face, skin, skin.bvh, _ALIGNING_PASSES)
    heights = (outlines.openings[eye].height for eye in ("eye.L", "eye.R"))
    if likeness < _MIN_LIKENESS or max(heights) > TALL_EYE:
        return None
    whole = Surface(
        transformed(np.linalg.inv(from_face), clues.surface.points), clues.surface.triangles
    )
    skin, to_fitted = whole.subset(is_skin), np.linalg.inv(from_face) @ outlines.from_face
    vertices, places = _by_shape(whole, skin, is_skin, clues.island)
    solid = solid_openings(whole, skin, vertices)
    for name, outline in outlines.openings.items():
        outline = face.on_paint(outline) if name == "mouth" and name in solid else outline
        seen = {
            stop: transformed(to_fitted, face.place_at(at))
            for stop, at in outline.named(name).items()
        }
        misses = (
            np.array([seen[stop] - places[stop] for stop in seen])
            @ np.linalg.inv(to_fitted).T[:3, :3]
        )
        miss = misses.mean(axis=0)[::2]  # The probe has seen no depths.
        if outlines.face.score < SURE and not (outline.is_seen and lengths(miss) < _AGREED):
            return None
        if outline.is_seen and name in solid and face.is_painted(outline.pixels):
            moved = _following(skin, {point: places[point] for point in _POINTS[name]}, seen)
            places |= moved
            vertices |= _nearest_vertices(skin, moved)
        elif outline.is_seen and name not in solid and lengths(miss) > _SLID_OFF:
            return None
    return Detection(
        {name: int(clues.sources[is_skin][vertex]) for name, vertex in vertices.items()},
        dict.fromkeys(vertices, max(outlines.confidence, round(likeness, 2))),
        tracing_of(from_face, skin, vertices, places, solid),
    )


def _following(
    skin: Surface, fitted: dict[str, Floats], seen: dict[str, Floats]
) -> dict[str, Floats]:
    """Move an opening's landmarks over the skin to where some of them have been seen."""
    source = np.array([fitted[name] for name in seen])
    moves = np.array([*seen.values()]) - source
    places = np.array([*fitted.values()])
    nearness = 1 / (lengths(places[:, None] - source) + 1e-3) ** 2
    places += nearness @ moves / nearness.sum(axis=1, keepdims=True)
    return dict(zip(fitted, skin.bvh.anchors(places).sample(skin.points), strict=True))


def _nearest_vertices(skin: Surface, places: dict[str, Floats]) -> dict[str, int]:
    """Snap each landmark to a vertex outside its opening, or some of a painted eye would stay."""
    vertices = {}
    for name, place in places.items():
        offsets = skin.points - place
        inside = np.maximum(-offsets @ _OUTWARDS.get(name, (0, 0, 0)), 0)
        vertices[name] = int((lengths(offsets * _MISS_COSTS) + inside).argmin())
    return vertices


def _by_shape(
    whole: Surface, skin: Surface, is_skin: Mask, island: Ints
) -> tuple[dict[str, int], dict[str, Floats]]:
    """Return each landmark's vertex of the skin, and its place, which may be between vertices."""
    bvh = skin.bvh
    fit = FreeFit(skin, bvh)
    near_eyes = (np.abs(whole.points) < _NEAR_EYES).all(axis=1) & ~is_skin
    labels, sizes = np.unique(island[near_eyes], return_counts=True)
    parts: list[Ints] = [
        np.flatnonzero(island == index) for index in labels[np.argsort(-sizes)[:_MAX_PARTS]]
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
    # iBUG spaces the lower lip's points evenly, and the template has no vertex just there.
    on_template[[56, 58]] = (on_template[[55, 59]] + on_template[57]) / 2
    places = fit.warp(on_template)
    # On a symmetric face each side's estimate checks the other's, and both get twin vertices.
    twins = [_NAMES.index(TWIN.get(name, name)) for name in _NAMES]
    on_skin = bvh.anchors(places).sample(skin.points)
    plane = refined_plane(Plane(np.eye(3)[0], 0.0), on_skin, skin, bvh)[1]
    if np.quantile(bvh.anchors(plane.mirrored(on_skin)).gaps, 0.9) < _SYMMETRIC:
        places = (places + plane.mirrored(places[twins])) / 2
    anchors = bvh.anchors(places)
    places, normals = anchors.sample(skin.points), anchors.sample(skin.normals)
    vertices = dict(zip(_NAMES, anchors.nearest_vertices().tolist(), strict=True))
    # Beside a long triangle there may be a nearer vertex than its own.
    for (name, vertex), place, normal in zip(vertices.items(), places, normals, strict=True):
        vertices[name] = _nearer(skin, vertex, place, normal)
    # Both sides take the same row of a lip.
    for left in (name for name in on_margins if RIGHT_OF.get(name) in on_margins):
        front, back = sorted((left, RIGHT_OF[left]), key=lambda at: skin.points[on_margins[at], 1])
        own, other = on_margins[front], on_margins[back]
        if skin.points[other, 1] - skin.points[own, 1] > _OTHER_ROW:
            normal = Plane(plane.normal, 0.0).mirrored(skin.normals[own])
            on_margins[back] = _nearer(skin, other, plane.mirrored(skin.points[own]), normal)
    return vertices | on_margins, dict(zip(_NAMES, places, strict=True))


def _nearer(skin: Surface, vertex: int, place: Floats, normal: Floats) -> int:
    """Return this vertex, or a nearer one that faces the same way, which the other lip does not."""
    gaps = np.where(skin.normals @ normal > _SAME_WAY, lengths(skin.points - place), np.inf)
    return int(gaps.argmin()) if gaps.min() < lengths(skin.points[vertex] - place) else vertex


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
