"""Traces a stylised face's eyes, brows and mouth in a picture of it, starting from a rough guess.

A feature shows as a piece of its own, as another material, as a hollow or as another colour.
"""

from typing import NamedTuple

import numpy as np

from ...maths import Floats, Mask, lengths
from ...model import point_names as fp
from ...model.feature_points import OPENINGS, RIGHT_OF
from ..anatomy.openings import TALL_EYE
from ..anatomy.placement import is_on_head
from ..geometry.surface import Surface, connected
from .apertures import MOUTH_REACH, margin_vertices, slit_contour
from .clues import Coarseness, Detection
from .face_view import CORNERS, HOLLOW_DEPTH, PIXELS, WIDTH, FaceView, Seed, pixel_of, size_of

# All lengths are millimetres in face space.
_OTHER_COLOUR = 0.25
_MAX_OFF_CENTRE = 0.12
_TWIN_GAP = 0.5
_CREASE_DEPTH = 0.8
_COARSE_EDGE = 14.0  # Lips or lids with longer edges than this bend stiffly.
_MAX_MISS = 8.0  # A feature whose outline lies further from any vertex is only painted on.
_INNER_CORNERS = {
    fp.LEFT_INNER_LIP_CORNER: fp.LEFT_MOUTH_CORNER,
    fp.RIGHT_INNER_LIP_CORNER: fp.RIGHT_MOUTH_CORNER,
}
_STATIONS = (0.3, 0.5, 0.7)
_TRACED, _GUESSED = 0.8, 0.4
_BROWS = {
    "eye.L": (fp.LEFT_BROW_INNER, fp.LEFT_BROW_MIDDLE, fp.LEFT_BROW_OUTER),
    "eye.R": (fp.RIGHT_BROW_OUTER, fp.RIGHT_BROW_MIDDLE, fp.RIGHT_BROW_INNER),
}


class _Feature(NamedTuple):
    pixels: Mask
    is_piece: bool  # It lies on the skin, and so has the landmarks itself.


def _centre(pixels: Mask) -> Floats:
    return np.argwhere(pixels).mean(axis=0)


def _box(pixels: Mask) -> Mask:
    return np.outer(_span(pixels.any(axis=1)), _span(pixels.any(axis=0)))


def _span(flags: Mask) -> Mask:
    return np.maximum.accumulate(flags) & np.maximum.accumulate(flags[::-1])[::-1]


def _patch_near(pixels: Mask, middle: tuple[int, int], width: float) -> Mask | None:
    """Return the connected patch that is most at `middle`, if it is about as wide as a feature."""
    index = np.arange(pixels.size).reshape(pixels.shape)
    pairs = ((index[1:], index[:-1]), (index[:, 1:], index[:, :-1]))
    links = np.vstack([np.column_stack([one.ravel(), other.ravel()]) for one, other in pairs])
    labels = connected(pixels.size, links[pixels.ravel()[links].all(axis=1)]).reshape(pixels.shape)
    near = pixels & (
        lengths(np.moveaxis(np.indices(pixels.shape), 0, -1) - np.array(middle, float))
        < 0.35 * width
    )
    if not near.any():
        return None
    patch = labels == np.bincount(labels[near]).argmax()
    height, across = size_of(patch)
    return patch if 0.35 * width < across < 2.2 * width and height < 2.2 * width else None


def _in_skin(
    face: FaceView, middle: tuple[int, int], width: float, cheek: tuple[int, int]
) -> list[Mask | None]:
    """Return a feature's patch of the bare skin by its material, its hollow and its colour."""
    bare, is_seen = face.bare, face.bare.triangles >= 0
    materials = face.clues.looks.materials[bare.triangles]
    round_cheek = bare.colours[
        max(cheek[0] - 3, 0) : cheek[0] + 4, max(cheek[1] - 3, 0) : cheek[1] + 4
    ]
    signs = (
        is_seen & (materials != materials[cheek]),
        face.hollows(round(width)) > 3 * HOLLOW_DEPTH,
        is_seen & (lengths(bare.colours - np.median(round_cheek, axis=(0, 1))) > _OTHER_COLOUR),
    )
    return [_patch_near(sign, middle, width) for sign in signs]


def _eye(
    face: FaceView, middle: tuple[int, int], width: float, cheek: tuple[int, int]
) -> _Feature | None:
    by_material, hollow, by_colour = _in_skin(face, middle, width, cheek)
    if by_material is not None:
        return _Feature(by_material, False)

    def likeness(piece: Mask) -> float:
        """A brow lies near too, but is flat."""
        nearness = np.exp(-((lengths(_centre(piece) - middle) / width) ** 2))
        return float(_box(piece).sum() * min(np.divide(*size_of(piece)), 1) ** 2 * nearness)

    near = [piece for piece in face.pieces if lengths(_centre(piece) - middle) < 0.8 * width]
    if not near:
        # Make-up or a shadow over the eye is another colour too, but lies higher.
        is_hole = hollow is not None and not np.isfinite(face.depths[hollow]).all()
        patches = (own for own in (hollow if is_hole else None, by_colour) if own is not None)
        centred = (own for own in patches if middle[0] - _centre(own)[0] < _MAX_OFF_CENTRE * width)
        return next((_Feature(patch, False) for patch in centred), None)
    box = _box(max(near, key=likeness))
    overlapping = [
        own
        for own in face.pieces
        if (_box(own) & box).sum() > 0.3 * min(_box(own).sum(), box.sum())
    ]
    pixels = np.any(overlapping, axis=0)
    is_inset = hollow is not None and (hollow & pixels).sum() > 0.4 * pixels.sum()
    return _Feature(pixels, not is_inset)


def _mouth(
    face: FaceView, middle: tuple[int, int], width: float, cheek: tuple[int, int]
) -> _Feature | None:
    pieces = [
        piece
        for piece in face.pieces
        if lengths(_centre(piece) - middle) < 0.3 * width
        and size_of(piece)[1] > 1.5 * size_of(piece)[0]
    ]
    by_material, hollow, by_colour = _in_skin(face, middle, width, cheek)
    if pieces and hollow is None and by_material is None:
        return _Feature(max(pieces, key=np.count_nonzero), True)
    crease = _patch_near(face.hollows(8) > _CREASE_DEPTH, middle, width * 0.7)
    patch = next((own for own in (by_material, hollow, by_colour, crease) if own is not None), None)
    return None if patch is None else _Feature(patch, False)


def _outline(feature: _Feature, name: str) -> dict[str, tuple[int, int]]:
    """Return the pixels of an opening's landmarks: on a piece's edge, or on the skin round it."""
    columns, out = np.flatnonzero(feature.pixels.any(axis=0)), int(not feature.is_piece)
    pixels = {}
    for corner, column, step in zip(CORNERS[name], columns[[0, -1]], (-out, out), strict=True):
        pixels[corner] = int(np.flatnonzero(feature.pixels[:, column]).mean()), column + step
    for station, upper, lower in zip(
        _STATIONS, *(OPENINGS[name][side][1:4] for side in ("upper", "lower")), strict=True
    ):
        rows = np.flatnonzero(
            feature.pixels[:, column := columns[round(station * (len(columns) - 1))]]
        )
        pixels |= {upper: (rows[0] - out, column), lower: (rows[-1] + out, column)}
    return pixels


def _brow(face: FaceView, eye: Mask, name: str) -> dict[str, int]:
    """Return the landmarks of the highest flat piece that lies just over an eye."""
    top, (height, width) = np.argwhere(eye)[:, 0].min(), size_of(eye)
    brows = [
        piece
        for piece in face.pieces
        if top - 1.2 * max(height, width) < _centre(piece)[0] < top + 0.1 * height
        and not (piece & eye).any()
        if abs(_centre(piece)[1] - _centre(eye)[1]) < 0.6 * width
        and size_of(piece)[1] > max(1.3 * size_of(piece)[0], 0.5 * width)
    ]
    if not brows:
        return {}
    brow = min(brows, key=lambda piece: _centre(piece)[0])
    columns = np.flatnonzero(brow.any(axis=0))
    marks = zip(_BROWS[name], columns[[0, len(columns) // 2, -1]], strict=True)
    rows = {column: np.flatnonzero(brow[:, column]) for column in columns}
    return {
        point: face.vertex_at((rows[column][len(rows[column]) // 2], column), True)
        for point, column in marks
    }


def _middle(seed: Seed, name: str) -> Floats:
    return np.mean([seed.places[stops[2]] for stops in OPENINGS[name].values()], axis=0)


def _traced(face: FaceView, seed: Seed, name: str) -> _Feature | None:
    places, (right, left) = seed.places, CORNERS[name]
    width = float(places[left][0] - places[right][0]) * PIXELS / WIDTH
    across = places[fp.RIGHT_EYE_INNER if name == "eye.R" else fp.LEFT_EYE_INNER][0]
    height = (places[fp.NOSE_TIP][2] + places[fp.UPPER_LIP_OUTER][2]) / 2
    cheek = pixel_of(np.array([1.3 * across, 0, height]))
    return (_mouth if name == "mouth" else _eye)(face, pixel_of(_middle(seed, name)), width, cheek)


def has_drawn_eyes(face: FaceView, seed: Seed) -> bool:
    """Say whether the eyes are too tall to be realistic ones, however human the head's shape."""
    eye = _traced(face, seed, "eye.L")
    return eye is not None and size_of(eye.pixels)[0] * WIDTH / PIXELS > TALL_EYE


def _symmetrical(face: FaceView, vertices: dict[str, int]) -> dict[str, int]:
    """Give each landmark on the right its left twin's mirror image, where the mesh has one."""
    twins = {}
    for left in vertices.keys() & RIGHT_OF:
        gaps = lengths(face.points - face.points[vertices[left]] * [-1, 1, 1])
        if gaps.min() < _TWIN_GAP:
            twins[RIGHT_OF[left]] = int(gaps.argmin())
    return vertices | twins


def traced_landmarks(face: FaceView, seed: Seed) -> Detection | None:
    """Return the landmarks, unless the guess is doubtful and some feature cannot be traced."""
    places, traced, edge, miss = seed.places, dict[str, int](), 0.0, 0.0
    on_skin: dict[str, tuple[int, int]] = {}
    for name in CORNERS:
        middle = _middle(seed, name)
        feature = _traced(face, seed, name)
        pixels = _outline(feature, name) if feature else {}
        on_piece = feature is not None and feature.is_piece
        found = {point: face.vertex_at(pixel, on_piece) for point, pixel in pixels.items()}
        misses = [
            lengths(np.subtract(pixel_of(face.points[found[point]]), pixels[point], dtype=float))
            for point in found
        ]
        if name != "mouth" and feature:
            found |= _brow(face, feature.pixels, name)
        elif name == "mouth" and not on_piece and (lips := _lips(face, middle)):
            found, misses, pixels = lips, [], {}
        if not found and not seed.is_sure:
            return None
        traced |= found
        if not on_piece:
            on_skin |= pixels
            edge = max(edge, face.edge_length(pixel_of(middle)))
            miss = max(miss, float(np.median(misses or 0.0)) * WIDTH / PIXELS)
    untraced = places.keys() - traced - {fp.UPPER_LIP_OUTER, fp.LOWER_LIP_OUTER}
    on_skin |= {name: pixel_of(place) for name, place in places.items() if name in untraced}
    vertices = {name: face.vertex_at(pixel) for name, pixel in on_skin.items()} | traced
    lip_row = pixel_of(face.points[vertices[fp.LOWER_LIP_INNER]])[0]
    reach = pixel_of(places[fp.CHIN])[0] - pixel_of(places[fp.LOWER_LIP_INNER])[0]
    chin_row = face.chin_row(lip_row + 3, PIXELS)
    on_skin[fp.CHIN] = (
        chin_row if chin_row < lip_row + 1.6 * reach else lip_row + reach,
        PIXELS // 2,
    )
    traced[fp.CHIN] = face.vertex_at(on_skin[fp.CHIN])
    vertices = _symmetrical(face, vertices | traced)
    on_skin |= {
        inner: on_skin[outer] for inner, outer in _INNER_CORNERS.items() if outer in on_skin
    }
    wanted = {name: face.place_at(pixel) for name, pixel in on_skin.items()}
    vertices |= {inner: vertices[outer] for inner, outer in _INNER_CORNERS.items()}
    confidence = {
        name: _TRACED if name in traced or seed.is_sure else _GUESSED for name in vertices
    }
    return Detection(
        {name: int(face.clues.sources[vertex]) for name, vertex in vertices.items()},
        confidence,
        Coarseness(seed.from_face, miss > _MAX_MISS, wanted) if edge > _COARSE_EDGE else None,
    )


def _lips(face: FaceView, middle: Floats) -> dict[str, int]:
    """Return the landmarks of lips that are cut apart, however tightly they are shut."""
    is_skin = (face.clues.island == face.skin_label) & is_on_head(face.points)
    skin = Surface(face.points, face.clues.surface.triangles).subset(is_skin)
    if (contour := slit_contour(skin, skin.bvh, middle, MOUTH_REACH)) is None:
        return {}
    corners = skin.bvh.anchors(contour.points()[:2]).nearest_vertices().tolist()
    found = margin_vertices(skin.bvh, contour, "mouth") | dict(
        zip(CORNERS["mouth"], corners, strict=True)
    )
    return {name: int(np.flatnonzero(is_skin)[vertex]) for name, vertex in found.items()}
