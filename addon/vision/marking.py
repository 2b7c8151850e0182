"""Finds the faces in a picture, and marks their points."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..maths import Floats, lengths
from ..model.feature_points import IBUG
from ..resources import RIGS, table
from . import face_models

# An eye's outline runs from its outer corner along the lower lid, and then along the upper.
EYES = {
    "R": [33, 7, 163, 144, 145, 153, 154, 155, 133, 246, 161, 160, 159, 158, 157, 173],
    "L": [263, 249, 390, 373, 374, 380, 381, 382, 362, 466, 388, 387, 386, 385, 384, 398],
}
# Each iris adds its centre and four edges to MediaPipe's 468 points.
IRISES = {"R": [*range(468, 473)], "L": [*range(473, 478)]}
NAMED = dict(zip(IBUG, table(RIGS / "capture.json")["ibug"], strict=True)) | face_models.POINTS
_MARGIN, _EYE_MARGIN = 1.5, 2.3  # The models were trained on crops this many times their subject.
_MIN_FOUND, _MIN_MARKED = -1.0, 0.0  # These are log odds.
ZOOMS = (1, 2, 4)  # The finder sees only a face that fills a fifth of its picture.
_LINE_STEP = 0.25


class _Crop(NamedTuple):
    """A square in a picture. Its sides are vectors in pixels."""

    centre: Floats
    across: Floats
    is_mirrored: bool = False

    @property
    def _sides(self) -> Floats:
        down = [-self.across[1], self.across[0]]
        return np.array([-self.across if self.is_mirrored else self.across, down])

    def placed(self, shares: Floats) -> Floats:
        return self.centre + (shares - 0.5) @ self._sides

    def cut_from(self, picture: NDArray, size: int) -> Floats:
        return cut_out(picture, self.placed(np.zeros(2)), self._sides / size, (size, size)) / 255


def cut_out(picture: NDArray, corner: Floats, steps: Floats, size: tuple[int, int]) -> NDArray:
    """Return a turned and scaled part of a picture. `steps` lead one pixel across, and one down."""
    face_models.require_available()
    from PIL import Image

    ends = corner + np.array([[0, 0], [1, 0], [0, 1], [1, 1]]) * size @ steps
    low = np.clip(ends.min(axis=0) - 1, 0, np.subtract(picture.shape[1::-1], 1)).astype(int)
    high = np.maximum(ends.max(axis=0).astype(int) + 2, low + 1)
    part = Image.fromarray(picture[low[1] : high[1], low[0] : high[0]])
    # Shrinking it first averages the pixels that the warp would skip.
    factor = max(int(lengths(steps[0])), 1)
    matrix = (np.column_stack([steps.T, corner - low]) / factor).ravel().tolist()
    cut = part.reduce(factor).transform(
        size, Image.Transform.AFFINE, matrix, Image.Resampling.BILINEAR
    )
    return np.asarray(cut, np.float32)


def faces_in(picture: NDArray, zooms: tuple[int, ...] = ZOOMS) -> Iterator[Floats]:
    """Yield each face's points, from the widest view to the closest."""
    size, found = np.array(picture.shape[1::-1], float), list[_Crop]()
    for side in (size.max() / zoom for zoom in zooms):
        counts = np.maximum(np.ceil(size / side * 1.5 - 0.5), 1).astype(int)
        for cell in np.ndindex(*counts):
            shares = np.where(counts > 1, cell / np.maximum(counts - 1, 1), 0.5)
            tile = _Crop(side / 2 + (size - side) * shares, np.array([side, 0]))
            score, centre, width = face_models.find_face(
                tile.cut_from(picture, face_models.FINDER_SIZE)
            )
            crop = _Crop(tile.placed(centre), tile.across * width * _MARGIN)
            is_known = any(
                lengths(known.centre - crop.centre) < lengths(known.across) / 3 for known in found
            )
            if (
                score > _MIN_FOUND
                and not is_known
                and (points := _refine_landmarks(picture, crop)) is not None
            ):
                found.append(_around(points))
                yield points


def _refine_landmarks(picture: NDArray, crop: _Crop) -> Floats | None:
    """Mark the face in a crop and twice more round its points, or return None if it is lost.

    The first crop is neither upright nor centred.
    """
    points = _marked(picture, crop, least=-np.inf)
    for _ in range(2):
        points = None if points is None else marked_again(picture, points)
    return points


def marked_again(picture: NDArray, points: Floats) -> Floats | None:
    """Mark the face that is roughly at these points, if one is there."""
    return _marked(picture, _around(points))


def _around(points: Floats) -> _Crop:
    across = points[EYES["L"][0], :2] - points[EYES["R"][0], :2]
    axes = _Crop(np.zeros(2), across / max(float(lengths(across)), 1e-6))._sides
    turned = points[:, :2] @ axes.T
    centre = (turned.min(axis=0) + turned.max(axis=0)) / 2 @ axes
    return _Crop(centre, axes[0] * _MARGIN * np.ptp(turned, axis=0).max())


def _marked(picture: NDArray, crop: _Crop, least: float = _MIN_MARKED) -> Floats | None:
    presence, points = face_models.face_mesh(crop.cut_from(picture, face_models.MARKER_SIZE))
    placed = np.column_stack([crop.placed(points[:, :2]), points[:, 2] * lengths(crop.across)])
    return placed if presence > least else None


def with_eyes(picture: NDArray, points: Floats) -> Floats:
    """Add the irises, and trace the lids again: the whole face's model barely sees a blink."""
    points = np.vstack([points, np.zeros((10, 3))])
    for side, outline in EYES.items():
        outer, inner = points[[outline[0], outline[8]], :2]
        across = (outer - inner if side == "L" else inner - outer) * _EYE_MARGIN
        crop = _Crop((outer + inner) / 2, across, is_mirrored=side == "L")
        lids, iris = face_models.mark_eye(crop.cut_from(picture, face_models.EYE_SIZE))
        points[outline, :2], points[IRISES[side], :2] = crop.placed(lids), crop.placed(iris)
        points[IRISES[side], 2] = points[outline, 2].mean()
    return points


def darkest_arc(line: Floats, shades_at: Callable[[Floats], Floats], reach: float) -> Floats:
    """Shift, bend and tilt a line by up to `reach` millimetres, to where shut lips meet.

    Its rows are places across and up, and a shade is a byte.
    """
    along = np.linspace(-1, 1, len(line))
    tries = np.arange(-reach, reach + _LINE_STEP, _LINE_STEP)
    shift, bend, tilt = (
        values.reshape(-1, 1) for values in np.meshgrid(tries, tries[::4], tries[::4] / 2)
    )
    rises = shift + bend * along**2 + tilt * along
    lines = line + rises[..., None] * [0, 1]
    return lines[(shades_at(lines) @ (1.2 - along**2) + 6 * np.abs(rises).mean(axis=1)).argmin()]
