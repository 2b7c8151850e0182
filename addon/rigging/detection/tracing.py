"""Puts a stylised face's landmarks on its mesh, along the outlines that have been seen.

An outline is only as sharp as the probe, so a piece, a material, a hollow or a colour that has much
the same shape takes its place. All lengths are millimetres in face space.
"""

from collections.abc import Iterator
from functools import partial

import numpy as np

from ...maths import Mask, lengths
from ...model import point_names as fp
from ...model.feature_points import RIGHT_OF
from ...vision.marking import darkest_arc
from ..anatomy.placement import is_on_head
from ..geometry.masks import grown, overlap, patches
from ..geometry.surface import Surface
from .apertures import MOUTH_REACH, margin_vertices, slit_contour
from .clues import Detection, Tracing
from .face_view import FaceView, size_of
from .outlines import FLAT, GUESSED, Outline, Outlines, at_places, pixel_of

_SAME_SHAPE, _MOSTLY = 0.6, 0.5  # The first is an intersection over a union.
_OTHER_COLOUR, _HOLLOW, _AROUND, _TWIN_GAP, _MAX_LIP_MISS = 0.25, 18.0, 5, 0.5, 8.0
_BLUR, _GROOVE, _RIM, _SHADE_PER_MM = 1, 3.0, 3, 40.0
_COARSE_EDGE = 14.0  # Lips or lids with longer edges than this bend stiffly.
_MAX_MISS = 8.0  # A feature whose outline lies further from any vertex is only painted on.
_MAX_STRAY = 30.0  # The nose, the chin and the brows may be further from one.
_BROWS = {
    "eye.L": (fp.LEFT_BROW_INNER, fp.LEFT_BROW_MIDDLE, fp.LEFT_BROW_OUTER),
    "eye.R": (fp.RIGHT_BROW_OUTER, fp.RIGHT_BROW_MIDDLE, fp.RIGHT_BROW_INNER),
}


def traced_landmarks(face: FaceView, outlines: Outlines) -> Detection:
    on_skin, vertices, confidence = dict(outlines.places), dict[str, int](), dict[str, float]()
    edge = miss = 0.0
    for name, seen in outlines.openings.items():
        outline, is_piece = _sharpened(face, seen)
        if name == "mouth" and outline is seen:
            outline = _only_where_open(face, seen) if seen.height else face.on_paint(seen)
            if seen.height and not outline.height:  # What looked open was the lower lip.
                on_skin[fp.LOWER_LIP_OUTER] = seen.lower[2]
        places = outline.named(name)
        found = {point: face.vertex_at(place, is_piece) for point, place in places.items()}
        if name == "mouth" and not is_piece and (lips := _lips(face, outline)):
            found, places = lips, {}
        vertices |= found
        confidence |= dict.fromkeys(() if seen.is_seen else found, GUESSED)
        if not is_piece:
            on_skin |= places
            edge = max(edge, face.edge_length(outline.middle))
            misses = [lengths(face.points[found[at], ::2] - places[at]) for at in places]
            miss = max(miss, float(np.median(misses or 0.0)))
    if all(brows := [_brow(face, outlines, name) for name in _BROWS]):  # One alone is an ornament.
        vertices |= brows[0] | brows[1]
    on_skin[fp.CHIN] = face.chin(face.points[vertices[fp.LOWER_LIP_INNER], ::2], on_skin[fp.CHIN])
    vertices = _symmetrical(
        face, {name: face.vertex_at(at) for name, at in on_skin.items()} | vertices
    )
    strays = [lengths(face.points[vertices[at], ::2] - on_skin[at]) for at in outlines.places]
    is_pinched = vertices[fp.LEFT_MOUTH_CORNER] == vertices[fp.RIGHT_MOUTH_CORNER]
    if is_pinched or np.median(strays) > _MAX_STRAY:
        edge = miss = np.inf
    is_coarse = edge > _COARSE_EDGE
    wanted = {name: face.place_at(place) for name, place in on_skin.items()}
    return Detection(
        {name: int(face.clues.sources[vertex]) for name, vertex in vertices.items()},
        dict.fromkeys(vertices, outlines.confidence) | confidence,
        Tracing(outlines.from_face, wanted, is_coarse, is_coarse and miss > _MAX_MISS),
    )


def _sharpened(face: FaceView, seen: Outline) -> tuple[Outline, bool]:
    """Return the mesh's own outline that is like this one, and whether that lies on the skin."""
    for pixels, is_piece in _shapes(face, seen):
        one, other = grown(pixels, _BLUR), grown(seen.pixels, _BLUR)  # A line has no area.
        if overlap(one, other) > _SAME_SHAPE:
            return Outline.around(pixels, 0.0 if is_piece else 1.0), is_piece
    return seen, False


def _shapes(face: FaceView, seen: Outline) -> Iterator[tuple[Mask, bool]]:
    """Yield what may be the feature, the surest first, and whether each is a piece on the skin."""
    bare, near = face.bare, grown(seen.pixels, _AROUND)
    if not (around := near & ~grown(seen.pixels, _AROUND // 2) & (bare.triangles >= 0)).any():
        return
    materials = face.clues.looks.materials[bare.triangles]
    yield _patch(materials != np.bincount(materials[around]).argmax(), seen.pixels), False
    hollow = _patch(face.hollows(int(size_of(seen.pixels).max())) > _HOLLOW, seen.pixels)
    if pieces := _pieces_in(face, near):
        pixels = np.any(pieces, axis=0)
        yield pixels, (hollow & pixels).sum() < _MOSTLY * pixels.sum()
    yield hollow, False
    skin = np.median(bare.colours[around], axis=0)
    yield _patch(lengths(bare.colours - skin) > _OTHER_COLOUR, seen.pixels), False


def _only_where_open(face: FaceView, seen: Outline) -> Outline:
    """Narrow an open mouth to what is sunken or has another colour; a lip may be taken for it."""
    colours, skin = (
        face.with_pieces.colours,
        face.bare.colours[grown(seen.pixels, _AROUND) & ~seen.pixels],
    )
    hollows = face.hollows(int(size_of(seen.pixels)[0]))
    is_open = hollows > max(_GROOVE, _MOSTLY * np.median(hollows[seen.pixels]))
    is_open |= lengths(colours - np.median(skin, axis=0)) > _OTHER_COLOUR
    upper, lower = seen.upper.copy(), seen.lower.copy()
    for top, bottom in zip(upper[1:-1], lower[1:-1], strict=True):
        (first, column), last = pixel_of(top), pixel_of(bottom)[0]
        if len(heights := FLAT[first : last + 1, column, 1][is_open[first : last + 1, column]]):
            top[1], bottom[1] = min(top[1], heights.max() + 1), max(bottom[1], heights.min() - 1)
        elif last > first:  # It is shut, along its deepest groove.
            return _along_groove(face, seen)
    return seen._replace(upper=upper, lower=lower)


def _along_groove(face: FaceView, seen: Outline) -> Outline:
    depths = np.nan_to_num(face.depths, posinf=0)
    grooves = depths - (np.roll(depths, _RIM, axis=0) + np.roll(depths, -_RIM, axis=0)) / 2
    shades = partial(at_places, -_SHADE_PER_MM * np.minimum(grooves, _GROOVE))
    line = darkest_arc((seen.upper + seen.lower) / 2, shades, seen.height / 2)
    line[1:-1, 1] += _RIM  # The groove stretches when the jaw opens, and its upper rim stays.
    return seen._replace(upper=line, lower=line)


def _patch(pixels: Mask, seen: Mask) -> Mask:
    """Return the connected patch that has most of what was seen."""
    labels = patches(pixels)
    return pixels & (labels == np.bincount(labels[pixels & seen], minlength=1).argmax())


def _pieces_in(face: FaceView, area: Mask) -> list[Mask]:
    return [piece for piece in face.pieces if (piece & area).sum() > _MOSTLY * piece.sum()]


def _brow(face: FaceView, outlines: Outlines, name: str) -> dict[str, int]:
    """Return the landmarks of a brow that is a piece of its own."""
    side = FLAT[..., 0] * outlines.openings[name].middle[0] > 0
    seen = grown(outlines.brow(name), _AROUND // 2)
    eye = outlines.openings[name]
    width, rise = np.ptp(eye.upper[:, 0]), FLAT[..., 1] - eye.upper[2, 1]
    # The probe cannot see a brow under a fringe, which is then the highest long piece over the eye.
    over = _pieces_in(face, side & (rise > 0) & (rise < max(width, eye.height)))
    pieces = [
        piece for piece in _pieces_in(face, seen & ~eye.pixels) if np.diff(size_of(piece)) > 0
    ] or [piece for piece in over if size_of(piece)[1] > max(size_of(piece)[0], _MOSTLY * width)]
    if not (pieces := [piece for piece in pieces if not (piece & eye.pixels).any()]):
        return {}
    brow = Outline.around(max(pieces, key=lambda piece: rise[piece].mean()), 0.0)
    places = (brow.upper + brow.lower)[::2] / 2
    return {point: face.vertex_at(at, True) for point, at in zip(_BROWS[name], places, strict=True)}


def _symmetrical(face: FaceView, vertices: dict[str, int]) -> dict[str, int]:
    """Give each landmark on the right its left twin's mirror image, where the mesh has one."""
    twins = {}
    for left in vertices.keys() & RIGHT_OF:
        gaps = lengths(face.points - face.points[vertices[left]] * [-1, 1, 1])
        if gaps.min() < _TWIN_GAP:
            twins[RIGHT_OF[left]] = int(gaps.argmin())
    return vertices | twins


def _lips(face: FaceView, seen: Outline) -> dict[str, int]:
    """Return the landmarks of lips that are cut apart, however tightly they are shut."""
    is_skin = (face.clues.island == face.skin_label) & is_on_head(face.points)
    skin = Surface(face.points, face.clues.surface.triangles).subset(is_skin)
    contour = slit_contour(skin, skin.bvh, face.place_at(seen.middle), MOUTH_REACH)
    if contour is None or lengths(contour.middle[::2] - seen.middle) > _MAX_LIP_MISS:
        return {}
    if np.ptp(contour.points()[:, 0]) < _MOSTLY * np.ptp(seen.upper[:, 0]):  # It is only a crease.
        return {}
    right, left = skin.bvh.anchors(contour.points()[:2]).nearest_vertices().tolist()
    found = dict.fromkeys((fp.RIGHT_MOUTH_CORNER, fp.RIGHT_INNER_LIP_CORNER), right)
    found |= dict.fromkeys((fp.LEFT_MOUTH_CORNER, fp.LEFT_INNER_LIP_CORNER), left)
    found |= margin_vertices(skin.bvh, contour, "mouth")
    return {name: int(np.flatnonzero(is_skin)[vertex]) for name, vertex in found.items()}
