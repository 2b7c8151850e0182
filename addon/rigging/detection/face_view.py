"""A face from straight in front, layer by layer, in which its features can be traced."""

from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from ...maths import Floats, Ints, Mask, lengths, transformed
from ..anatomy.placement import is_on_head
from ..geometry.masks import grown
from ..geometry.surface import Surface
from ..geometry.views import View, front_view
from .clues import Clues
from .outlines import CENTRE, FLAT, PIXELS, Outline, Outlines, at_places, darkest_line, pixel_of

# All lengths are millimetres in face space.
_MAX_PIECE_SIZE, _PIECE_DEPTH, _MIN_PIECE_PIXELS = 85.0, 45.0, 6
_CHIN_DROP = 14.0  # Below a chin the surface falls back by at least this much within a few pixels.
_UNDER_LIP, _FALL_ROWS, _CHIN_SEARCH = 3, 20, 1.6  # The last is a share of the way to the chin.
_EDGE_WINDOW = 5, 10  # Edges are measured so far up and down, and to each side.
_PAINT_REACH, _PLAIN = 5, 0.01
_FAR = 999.0


@dataclass
class FaceView:
    """The skin and the small pieces on it, without hair or a hat, from straight in front."""

    clues: Clues
    points: Floats  # These are the welded surface's, in face space.
    skin_label: int
    piece_labels: Ints

    @classmethod
    def of(cls, clues: Clues, outlines: Outlines) -> "FaceView | None":
        """Take for the skin the large piece that shows most on the face, under hair and glasses."""
        points = transformed(np.linalg.inv(outlines.from_face), clues.surface.points)
        labels = np.setdiff1d(clues.island[is_on_head(points)], outlines.glasses)
        low, high = clues.island_bounds(points)
        is_small = (high - low)[labels].max(axis=1) < _MAX_PIECE_SIZE
        face = cls(clues, points, 0, labels)
        covers = sum(map(outlines.chances, ("hair", "beard", "glasses")))
        shown = face.labels_in(view := face.view_of(labels[~is_small]))
        is_face = (outlines.chances("face") > 0.5) & (shown >= 0)
        votes = np.bincount(shown[is_face], np.maximum(1 - covers, 0.1)[is_face], minlength=1)
        if not votes.any() or not clues.may_be_skin[clues.sources[skin := int(votes.argmax())]]:
            return None
        in_front = low[labels, 1] < np.median(view.places[is_face, 1]) + _PIECE_DEPTH
        return cls(clues, points, skin, labels[is_small & in_front])

    @property
    def corners(self) -> Ints:
        """The geometry's triangles, as vertices of the welded surface."""
        return self.clues.drawn.triangles

    def view_of(self, labels: Ints) -> View:
        kept = np.isin(self.clues.island[self.corners[:, 0]], labels)
        kept &= is_on_head(self.points)[self.corners].any(axis=1)
        surface, looks = Surface(self.points, self.corners[kept]), self.clues.looks.subset(kept)
        view = front_view(surface, looks, CENTRE, PIXELS, PIXELS)
        return view._replace(triangles=np.append(np.flatnonzero(kept), -1)[view.triangles])

    def labels_in(self, view: View) -> Ints:
        return np.where(view.triangles >= 0, self.clues.island[self.corners[view.triangles, 0]], -1)

    @cached_property
    def bare(self) -> View:
        return self.view_of(np.array([self.skin_label]))

    @cached_property
    def with_pieces(self) -> View:
        return self.view_of(np.append(self.piece_labels, self.skin_label))

    @cached_property
    def pieces(self) -> list[Mask]:
        """The pixels of each piece that shows."""
        seen = self.labels_in(self.with_pieces)
        pieces = (seen == label for label in self.piece_labels)
        return [pixels for pixels in pieces if pixels.sum() >= _MIN_PIECE_PIXELS]

    @cached_property
    def depths(self) -> Floats:
        """The bare skin's, and infinite where there is none."""
        return np.nan_to_num(self.bare.places[..., 1], nan=np.inf)

    def is_painted(self, pixels: Mask) -> bool:
        """Tell whether the skin's colour changes here, so that paint may differ from shape."""
        colours = self.bare.colours[grown(pixels, _PAINT_REACH) & (self.bare.triangles >= 0)]
        return bool(len(colours)) and colours.std(axis=0).max() > _PLAIN

    def on_paint(self, mouth: Outline) -> Outline:
        """Move a shut mouth onto the darkest line of the skin's own colours, without any shadow."""
        if mouth.height or not self.is_painted(mouth.pixels):
            return mouth
        shades = partial(at_places, 255 * self.bare.colours.mean(axis=-1))
        line = darkest_line(mouth.upper, shades, _PAINT_REACH)
        return mouth._replace(upper=line, lower=line)

    def hollows(self, reach: int) -> Floats:
        """Return how far each pixel lies behind the skin within `reach` both above and below it."""
        padded = np.pad(self.depths, ((reach, reach), (0, 0)), constant_values=np.inf)
        nearest = np.lib.stride_tricks.sliding_window_view(padded, reach + 1, axis=0).min(axis=-1)
        rims = np.maximum(nearest[:PIXELS], nearest[reach:])
        return np.where(
            np.isfinite(rims), np.minimum(self.depths, _FAR) - np.minimum(rims, _FAR), 0
        )

    def chin(self, lip: Floats, seen: Floats) -> Floats:
        """Return where the midline falls back for good under the lip, if that is near `seen`."""
        first, column = pixel_of(lip - [0, _UNDER_LIP])
        last = pixel_of(lip + _CHIN_SEARCH * (seen - lip))[0]
        depths = np.minimum(self.depths[first:, column], _FAR)
        padded = np.pad(depths[_UNDER_LIP:], (0, _FALL_ROWS + _UNDER_LIP), constant_values=_FAR)
        below = np.lib.stride_tricks.sliding_window_view(padded, _FALL_ROWS)[: len(depths)]
        rows = first + np.flatnonzero(below.min(axis=1) - depths > _CHIN_DROP)
        return FLAT[rows[0], column] if len(rows) and rows[0] < last else seen

    def edge_length(self, flat: Floats) -> float:
        """Return how long the skin's edges typically are round a place."""
        window = zip(pixel_of(flat), _EDGE_WINDOW, strict=True)
        seen = self.bare.triangles[tuple(slice(max(at - by, 0), at + by + 1) for at, by in window)]
        corners = self.points[self.corners[seen[seen >= 0]]]
        return (
            float(np.median(lengths(corners - np.roll(corners, 1, axis=1))))
            if len(corners)
            else 0.0
        )

    def vertex_at(self, flat: Floats, on_piece: bool = False) -> int:
        """Return the vertex nearest to what shows at a place, or else nearest to it."""
        view = self.with_pieces if on_piece else self.bare
        if on_piece and self.pieces:
            view = view._replace(triangles=np.where(np.any(self.pieces, 0), view.triangles, -1))
        corners = self.corners[view.triangles[seen := _nearest_seen(view, flat)]]
        return int(corners[lengths(self.points[corners] - view.places[seen]).argmin()])

    def place_at(self, flat: Floats, on_piece: bool = False) -> Floats:
        view = self.with_pieces if on_piece else self.bare
        return view.places[_nearest_seen(view, flat)]


def _nearest_seen(view: View, flat: Floats) -> tuple[int, int]:
    row, column = divmod(int((lengths(FLAT - flat) + _FAR * (view.triangles < 0)).argmin()), PIXELS)
    return row, column


def size_of(pixels: Mask) -> Ints:
    return np.ptp(np.argwhere(pixels), axis=0) + 1
