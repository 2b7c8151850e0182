"""A picture of a stylised face from straight in front, in which its features can be traced."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ...maths import Floats, Ints, Mask, lengths, transformed
from ...model import point_names as fp
from ...model.feature_points import OPENINGS
from ..anatomy.placement import is_on_head
from ..geometry.surface import Surface
from ..geometry.views import View, front_view
from .clues import Clues

# All lengths are millimetres in face space.
_CENTRE, WIDTH, PIXELS = np.array([0.0, 0.0, -45.0]), 220.0, 220
_MAX_PIECE_SIZE, _PIECE_DEPTH = 85.0, 45.0
HOLLOW_DEPTH, MIN_WIDTH = 6.0, 6.0
_CHIN_DROP = 14.0  # Below a chin the surface falls back by at least this much within a few pixels.
CORNERS = {name: (stops["upper"][0], stops["upper"][-1]) for name, stops in OPENINGS.items()}
CORNERS["mouth"] = fp.RIGHT_MOUTH_CORNER, fp.LEFT_MOUTH_CORNER


class Seed(NamedTuple):
    """A guess at a face. Its places are in its own face space, and only their X and Z count."""

    from_face: Floats
    places: dict[str, Floats]
    is_sure: bool  # It is a face beyond doubt, so features that cannot be traced may be guessed.

    @property
    def is_face_shaped(self) -> bool:
        """Whether each feature has some width, and the eyes are side by side over the mouth."""
        right, left, mouth = (
            np.array([self.places[name] for name in CORNERS[own]])
            for own in ("eye.R", "eye.L", "mouth")
        )
        steps = [*np.diff(np.vstack([right, left])[:, 0]), *np.diff(mouth[:, 0])]
        return bool(
            min(steps) > MIN_WIDTH and mouth[:, 2].max() < min(right[:, 2].min(), left[:, 2].min())
        )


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
        labels = np.unique(clues.island[(np.abs(points - _CENTRE) < WIDTH / 2).all(axis=1)])
        if not len(labels):
            return None
        low, high = clues.island_bounds(points)
        is_small = (high - low)[labels].max(axis=1) < _MAX_PIECE_SIZE
        large = labels[~is_small & clues.may_be_skin[clues.sources[labels]]]
        if not len(large):
            return None
        cheeks = np.array([seed.places[name] for name in (fp.NOSE_TIP, *CORNERS["mouth"])]).mean(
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
        self, labels: Ints, centre: Floats = _CENTRE, width: float = WIDTH, size: int = PIXELS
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
        rims = np.maximum(nearest[:PIXELS], nearest[reach:])
        return np.where(np.isfinite(rims), np.minimum(self.depths, 999) - np.minimum(rims, 999), 0)

    def mouth_height(self) -> float | None:
        """Return the Z of the lowest deep crease or piece on the midline under the eyes."""
        middle, first = PIXELS // 2, pixel_of(np.array([0, 0, -20.0]))[0]
        is_mouth = self.hollows(8)[:, middle] > HOLLOW_DEPTH / 3
        for piece in (
            piece for piece in self.pieces if size_of(piece)[1] > 1.5 * size_of(piece)[0]
        ):
            is_mouth |= piece[:, middle]
        rows = first + np.flatnonzero(is_mouth[first : self.chin_row(first + 25, PIXELS)])
        if not len(rows):
            return None
        last_run = rows[rows - np.arange(len(rows)) == rows[-1] - len(rows) + 1]
        return float(_CENTRE[2] + (0.5 - (last_run.mean() + 0.5) / PIXELS) * WIDTH)

    def chin_row(self, first: int, fallback: int) -> int:
        """Return the last row before the midline falls back for good, to a neck or to nothing."""
        depths = np.append(self.depths[first:, PIXELS // 2], np.inf)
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
        corners = self.corners[view.triangles[seen := _nearest_seen(view, pixel)]]
        return int(corners[lengths(self.points[corners] - view.places[seen]).argmin()])

    def place_at(self, pixel: tuple[int, int]) -> Floats:
        return self.bare.places[_nearest_seen(self.bare, pixel)]


def _nearest_seen(view: View, pixel: tuple[int, int]) -> tuple[int, int]:
    seen = np.argwhere(view.triangles >= 0)
    row, column = seen[lengths((seen - pixel).astype(float)).argmin()].tolist()
    return row, column


def pixel_of(place: Floats) -> tuple[int, int]:
    shares = 0.5 + np.array([_CENTRE[2] - place[2], place[0] - _CENTRE[0]]) / WIDTH
    row, column = np.clip(shares * PIXELS, 0, PIXELS - 1).astype(int).tolist()
    return row, column


def size_of(pixels: Mask) -> Ints:
    return np.ptp(np.argwhere(pixels), axis=0) + 1
