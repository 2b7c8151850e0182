"""Traces a stylised face's eyes, brows and mouth in a picture of it, starting from a rough guess.

A feature shows as a piece of its own, as another material, as a hollow or as another colour.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ...maths import Floats, Ints, Mask, lengths, transformed
from ...model import point_names as fp
from ...model.feature_points import OPENINGS, RIGHT_OF
from ..placement import is_on_head
from ..surface import Surface, connected
from ..views import View, front_view
from .apertures import MOUTH_REACH, margin_vertices, slit_contour
from .clues import Clues, Coarseness, Detection

# All lengths are millimetres in face space.
_CENTRE, _WIDTH, _PIXELS = np.array([0.0, 0.0, -45.0]), 220.0, 220
_MAX_PIECE_SIZE, _PIECE_DEPTH = 85.0, 45.0
_HOLLOW_DEPTH, _OTHER_COLOUR = 6.0, 0.25
_CHIN_DROP = 14.0  # Below a chin the surface falls back by at least this much within a few pixels.
_MIN_WIDTH = 6.0
_MAX_OFF_CENTRE = 0.12
_TALL_EYE = 15.0  # No realistic eye opens further than this.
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
_CORNERS = {name: (stops["upper"][0], stops["upper"][-1]) for name, stops in OPENINGS.items()}
_CORNERS["mouth"] = fp.RIGHT_MOUTH_CORNER, fp.LEFT_MOUTH_CORNER


class Seed(NamedTuple):
    """A guess at a face. Its places are in its own face space, and only their X and Z count."""

    from_face: Floats
    places: dict[str, Floats]
    is_sure: bool  # It is a face beyond doubt, so features that cannot be traced may be guessed.

    @property
    def is_face_shaped(self) -> bool:
        """Whether each feature has some width, and the eyes are side by side over the mouth."""
        right, left, mouth = (
            np.array([self.places[name] for name in _CORNERS[own]])
            for own in ("eye.R", "eye.L", "mouth")
        )
        steps = [*np.diff(np.vstack([right, left])[:, 0]), *np.diff(mouth[:, 0])]
        return bool(
            min(steps) > _MIN_WIDTH and mouth[:, 2].max() < min(right[:, 2].min(), left[:, 2].min())
        )


class _Feature(NamedTuple):
    pixels: Mask
    is_piece: bool  # It lies on the skin, and so has the landmarks itself.


@dataclass
class FaceView:
    """The skin and the small pieces on it, without hair or a hat, from straight in front."""

    clues: Clues
    points: Floats  # These are the welded surface's, in face space.
    skin_label: int
    piece_labels: Ints

    @classmethod
    def of(cls, clues: Clues, seed: Seed) -> "FaceView | None":
        points = transformed(np.linalg.inv(seed.from_face), clues.surface.points)
        labels = np.unique(clues.island[(np.abs(points - _CENTRE) < _WIDTH / 2).all(axis=1)])
        if not len(labels):
            return None
        low, high = np.full((2, len(points), 3), [[[np.inf]], [[-np.inf]]])
        np.minimum.at(low, clues.island, points)
        np.maximum.at(high, clues.island, points)
        is_small = (high - low)[labels].max(axis=1) < _MAX_PIECE_SIZE
        large = labels[~is_small & clues.may_be_skin[clues.sources[labels]]]
        if not len(large):
            return None
        cheeks = np.array([seed.places[name] for name in (fp.NOSE_TIP, *_CORNERS["mouth"])]).mean(
            axis=0
        )
        face = cls(clues, points, 0, large)
        view = face.view_of(large, cheeks, 60.0, 24)
        if not len(seen := face.labels_in(view)[view.triangles >= 0]):
            return None
        in_front = low[labels, 1] < np.nanmedian(view.places[..., 1]) + _PIECE_DEPTH
        return cls(clues, points, int(np.bincount(seen).argmax()), labels[is_small & in_front])

    @cached_property
    def corners(self) -> Ints:
        """The geometry's triangles, as vertices of the welded surface."""
        return self.clues.welded_as[self.clues.geometry.triangles]

    def view_of(
        self, labels: Ints, centre: Floats = _CENTRE, width: float = _WIDTH, size: int = _PIXELS
    ) -> View:
        kept = np.isin(self.clues.island[self.corners[:, 0]], labels) & is_on_head(self.points)[
            self.corners
        ].any(axis=1)
        view = front_view(
            Surface(self.points, self.corners[kept]),
            self.clues.looks.subset(kept),
            centre,
            width,
            size,
        )
        return view._replace(triangles=np.append(np.flatnonzero(kept), -1)[view.triangles])

    def labels_in(self, view: View) -> Ints:
        return np.where(view.triangles >= 0, self.clues.island[self.corners[view.triangles, 0]], -1)

    @cached_property
    def bare(self) -> View:
        return self.view_of(np.array([self.skin_label]))

    @cached_property
    def dressed(self) -> View:
        return self.view_of(np.append(self.piece_labels, self.skin_label))

    @cached_property
    def pieces(self) -> list[Mask]:
        """The pixels of each piece that shows."""
        seen = self.labels_in(self.dressed)
        return [pixels for label in self.piece_labels if (pixels := seen == label).sum() >= 6]

    @cached_property
    def depths(self) -> Floats:
        """The bare skin's, and infinite where there is none."""
        return np.nan_to_num(self.bare.places[..., 1], nan=np.inf)

    def hollows(self, reach: int) -> Floats:
        """Return how far each pixel lies behind the skin within `reach` both above and below it."""
        padded = np.pad(self.depths, ((reach, reach), (0, 0)), constant_values=np.inf)
        nearest = np.lib.stride_tricks.sliding_window_view(padded, reach + 1, axis=0).min(axis=-1)
        rims = np.maximum(nearest[:_PIXELS], nearest[reach:])
        return np.where(np.isfinite(rims), np.minimum(self.depths, 999) - np.minimum(rims, 999), 0)

    def mouth_height(self) -> float | None:
        """Return the Z of the lowest deep crease or piece on the midline under the eyes."""
        middle, first = _PIXELS // 2, _pixel(np.array([0, 0, -20.0]))[0]
        is_mouth = self.hollows(8)[:, middle] > _HOLLOW_DEPTH / 3
        for piece in (piece for piece in self.pieces if _size(piece)[1] > 1.5 * _size(piece)[0]):
            is_mouth |= piece[:, middle]
        rows = first + np.flatnonzero(is_mouth[first : self.chin_row(first + 25, _PIXELS)])
        if not len(rows):
            return None
        last_run = rows[rows - np.arange(len(rows)) == rows[-1] - len(rows) + 1]
        return float(_CENTRE[2] + (0.5 - (last_run.mean() + 0.5) / _PIXELS) * _WIDTH)

    def chin_row(self, first: int, fallback: int) -> int:
        """Return the last row before the midline falls back for good, to a neck or to nothing."""
        depths = np.append(self.depths[first:, _PIXELS // 2], np.inf)
        below = np.lib.stride_tricks.sliding_window_view(np.pad(depths, (0, 22), "edge"), 20)[
            3 : 3 + len(depths)
        ]
        with np.errstate(invalid="ignore"):
            rows = np.flatnonzero(below.min(axis=1) - depths > _CHIN_DROP)
        return min(first + int(rows[0]), fallback) if len(rows) else fallback

    def edge_length(self, pixel: tuple[int, int]) -> float:
        """Return how long the skin's edges typically are round a pixel."""
        seen = self.bare.triangles[
            max(pixel[0] - 5, 0) : pixel[0] + 6, max(pixel[1] - 10, 0) : pixel[1] + 11
        ]
        corners = self.points[self.corners[seen[seen >= 0]]]
        return (
            float(np.median(lengths(corners - np.roll(corners, 1, axis=1))))
            if len(corners)
            else 0.0
        )

    def vertex_at(self, pixel: tuple[int, int], on_piece: bool = False) -> int:
        """Return the vertex nearest to what a pixel shows, or to the nearest one that shows any."""
        view = self.dressed if on_piece else self.bare
        seen = np.argwhere(view.triangles >= 0)
        row, column = seen[lengths((seen - pixel).astype(float)).argmin()]
        corners = self.corners[view.triangles[row, column]]
        return int(corners[lengths(self.points[corners] - view.places[row, column]).argmin()])


def _pixel(place: Floats) -> tuple[int, int]:
    shares = 0.5 + np.array([_CENTRE[2] - place[2], place[0] - _CENTRE[0]]) / _WIDTH
    row, column = np.clip(shares * _PIXELS, 0, _PIXELS - 1).astype(int).tolist()
    return row, column


def _size(pixels: Mask) -> Ints:
    return np.ptp(np.argwhere(pixels), axis=0) + 1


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
    height, across = _size(patch)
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
        face.hollows(round(width)) > 3 * _HOLLOW_DEPTH,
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
        return float(_box(piece).sum() * min(np.divide(*_size(piece)), 1) ** 2 * nearness)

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
        and _size(piece)[1] > 1.5 * _size(piece)[0]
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
    for corner, column, step in zip(_CORNERS[name], columns[[0, -1]], (-out, out), strict=True):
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
    top, (height, width) = np.argwhere(eye)[:, 0].min(), _size(eye)
    brows = [
        piece
        for piece in face.pieces
        if top - 1.2 * max(height, width) < _centre(piece)[0] < top + 0.1 * height
        and not (piece & eye).any()
        if abs(_centre(piece)[1] - _centre(eye)[1]) < 0.6 * width
        and _size(piece)[1] > max(1.3 * _size(piece)[0], 0.5 * width)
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
    places, (right, left) = seed.places, _CORNERS[name]
    width = float(places[left][0] - places[right][0]) * _PIXELS / _WIDTH
    across = places[fp.RIGHT_EYE_INNER if name == "eye.R" else fp.LEFT_EYE_INNER][0]
    height = (places[fp.NOSE_TIP][2] + places[fp.UPPER_LIP_OUTER][2]) / 2
    cheek = _pixel(np.array([1.3 * across, 0, height]))
    return (_mouth if name == "mouth" else _eye)(face, _pixel(_middle(seed, name)), width, cheek)


def has_drawn_eyes(face: FaceView, seed: Seed) -> bool:
    """Say whether the eyes are too tall to be realistic ones, however human the head's shape."""
    eye = _traced(face, seed, "eye.L")
    return eye is not None and _size(eye.pixels)[0] * _WIDTH / _PIXELS > _TALL_EYE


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
    for name in _CORNERS:
        middle = _middle(seed, name)
        feature = _traced(face, seed, name)
        pixels = _outline(feature, name) if feature else {}
        on_piece = feature is not None and feature.is_piece
        found = {point: face.vertex_at(pixel, on_piece) for point, pixel in pixels.items()}
        misses = [
            lengths(np.subtract(_pixel(face.points[found[point]]), pixels[point], dtype=float))
            for point in found
        ]
        if name != "mouth" and feature:
            found |= _brow(face, feature.pixels, name)
        elif name == "mouth" and not on_piece and (lips := _lips(face, middle)):
            found, misses = lips, []
        if not found and not seed.is_sure:
            return None
        traced |= found
        if not on_piece:
            edge = max(edge, face.edge_length(_pixel(middle)))
            miss = max(miss, float(np.median(misses or 0.0)) * _WIDTH / _PIXELS)
    guessed = {
        name: face.vertex_at(_pixel(place))
        for name, place in places.items()
        if name not in (fp.UPPER_LIP_OUTER, fp.LOWER_LIP_OUTER)
    }
    vertices = guessed | traced
    lip_row = _pixel(face.points[vertices[fp.LOWER_LIP_INNER]])[0]
    reach = _pixel(places[fp.CHIN])[0] - _pixel(places[fp.LOWER_LIP_INNER])[0]
    chin_row = face.chin_row(lip_row + 3, _PIXELS)
    traced[fp.CHIN] = face.vertex_at(
        (chin_row if chin_row < lip_row + 1.6 * reach else lip_row + reach, _PIXELS // 2)
    )
    vertices = _symmetrical(face, guessed | traced)
    vertices |= {inner: vertices[outer] for inner, outer in _INNER_CORNERS.items()}
    confidence = {
        name: _TRACED if name in traced or seed.is_sure else _GUESSED for name in vertices
    }
    return Detection(
        {name: int(face.clues.sources[vertex]) for name, vertex in vertices.items()},
        confidence,
        Coarseness(seed.from_face, miss > _MAX_MISS) if edge > _COARSE_EDGE else None,
    )


def _lips(face: FaceView, middle: Floats) -> dict[str, int]:
    """Return the landmarks of lips that are cut apart, however tightly they are shut."""
    is_skin = (face.clues.island == face.skin_label) & is_on_head(face.points)
    skin = Surface(face.points, face.clues.surface.triangles).subset(is_skin)
    if (contour := slit_contour(skin, skin.bvh, middle, MOUTH_REACH)) is None:
        return {}
    corners = skin.bvh.anchors(contour.points()[:2]).nearest_vertices().tolist()
    found = margin_vertices(skin.bvh, contour, "mouth") | dict(
        zip(_CORNERS["mouth"], corners, strict=True)
    )
    return {name: int(np.flatnonzero(is_skin)[vertex]) for name, vertex in found.items()}
