"""A view of a character, and the face that the probe sees in it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import combinations, product
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ...maths import Floats, Mask, lengths, normalised, sampled, transformed
from ...vision import dino, face_probe
from ...vision.face_probe import CELLS, SIDE, Sight
from ..geometry import views
from ..geometry.surface import Surface
from .clues import Clues

# These are in face sizes: the mean of how far apart the eyes are, and the mouth is from them.
_VIEW_WIDTH, NEAR, _SPOT, _MAX_MISFIT = 4.0, 3.0, 0.3, 0.35
_OTHER_ZOOMS = 0.83, 1.2  # One look depends on how the features fall on the probe's patches.
_PEAKS = 4
# The probe gives no face a greater chance. With it, a wrong face on a working head that the probe
# was not fitted on scores under 0.5.
_CLEAREST = 0.8
_CLEAR_LEAD = 0.6  # A second face in the view with more than this share of the score raises doubt.
MIDDLES = "right_eye", "left_eye", "mouth"  # These clicks are a face's middles, in order.


class Guess(NamedTuple):
    """Where a face may be."""

    centre: Floats
    axes: Floats  # These rows are its left, its back and its up.
    size: float


@dataclass(frozen=True)
class Face:
    middles: Floats  # These are the places of the right eye, the left eye and the mouth.
    axes: Floats
    score: float  # This runs from 0 to 1.
    is_symmetric: bool = False

    @property
    def size(self) -> float:
        right, left, mouth = (self.middles @ self.axes.T)[:, ::2]
        return float(lengths(left - right) + lengths((left + right) / 2 - mouth)) / 2

    @property
    def guess(self) -> Guess:
        return Guess(self.middles.mean(axis=0), self.axes, self.size)


class Look:
    """One view of the character, and what the probe sees in it."""

    def __init__(
        self,
        clues: Clues,
        centre: Floats,
        axes: Floats,
        width: float,
        near: float,
        shown: Mask | None = None,
    ) -> None:
        self.axes, self.width, self.camera = axes, width, views.camera_at(centre, axes, width)
        surface, looks = clues.drawn, clues.looks
        if shown is not None:
            surface, looks = Surface(surface.points, surface.triangles[shown]), looks.subset(shown)
        self.view = views.view(surface, looks, self.camera, dino.SIZE, near / width)
        self.picture = views.with_shadows(self.view, self.camera)
        self.sight: Sight = face_probe.see(self.picture)

    @classmethod
    def at(cls, clues: Clues, guess: Guess, zoom: float = 1.0) -> "Look":
        width = zoom * _VIEW_WIDTH * guess.size
        return cls(clues, guess.centre, guess.axes, width, NEAR * guess.size)

    @classmethod
    def steady(cls, clues: Clues, guess: Guess) -> "Look":
        """Return a look that has the mean chances of three, from nearer and from further."""
        look = cls.at(clues, guess)
        for zoom in _OTHER_ZOOMS:
            places = (_centres(SIDE) * [1, -1] / zoom + 0.5) * SIDE
            for name, chances in cls.at(clues, guess, zoom).sight.chances.items():
                look.sight.chances[name] += sampled(chances, places)
        for chances in look.sight.chances.values():
            chances /= 1 + len(_OTHER_ZOOMS)
        return look

    def peaks(self, chances: Floats, reach: float) -> Iterator[tuple[float, Floats]]:
        """Yield the chance and the world's place of the strongest peaks, `reach` apart."""
        chances, cells = chances.copy(), _centres(SIDE)
        for _ in range(_PEAKS):
            is_near = lengths(cells - cells.reshape(-1, 2)[chances.argmax()]) < max(
                reach / self.width, 2 / SIDE
            )
            weights = np.maximum(chances - chances.max() / 2, 0) * is_near
            if weights.any() and (place := self.place(_mean(cells, weights), reach)) is not None:
                yield float(chances.max()), place
            chances[is_near] = 0

    def place(self, spot: Floats, reach: float) -> Floats | None:
        """Return a spot of the picture in the world, as deep as the surface round it."""
        is_near = lengths(_centres(dino.SIZE) - spot) < max(reach / self.width, 2 / SIDE)
        if not len(seen := self.view.places[is_near & (self.view.triangles >= 0)]):
            return None
        depth = np.median(transformed(self.camera, seen)[:, 1])
        return transformed(np.linalg.inv(self.camera), np.array([spot[0], depth, spot[1]]))

    def guess(self) -> tuple[float, Guess | None]:
        """Return the likeliest face's chance, and its place, size and turn."""
        sight, cells = self.sight, _centres(dino.GRID)
        chances = (
            sight.chances["face"].reshape(dino.GRID, CELLS, dino.GRID, CELLS).mean(axis=(1, 3))
        )
        best = np.unravel_index(chances.argmax(), chances.shape)
        weights = chances**2 * (
            lengths(cells - cells[best]) < 1.5 * sight.sizes[best] + 1 / dino.GRID
        )
        size = float(np.exp(_mean(np.log(sight.sizes)[..., None], weights)[0])) * self.width
        if (centre := self.place(_mean(cells, weights), size / 2)) is None:
            return 0.0, None
        back, up = (_mean(way, weights) @ self.axes for way in (sight.backs, sight.ups))
        return float(sight.chances["face"].max()), Guess(
            centre, squared(np.cross(back, up), up), size
        )

    def face(self, rough: Guess) -> Face | None:
        """Fit a face of any proportions to each choice of two eyes and a mouth; return the best.

        Its residuals are how far the mouth is off the midline, and its size and turn are from the
        rough ones. They weigh down how likely the three points are.
        """
        seen, reach = self.sight.chances, _SPOT * min(rough.size, self.width / _VIEW_WIDTH)
        # A point counts for more inside its own area, and a nose is often taken for a mouth.
        is_eye = np.sqrt(seen["eye_middle"] * _spread(np.maximum(seen["eye"], seen["glasses"])))
        is_mouth = np.sqrt(seen["mouth_middle"] * _spread(seen["mouth"])) * (1 - seen["nose_tip"])
        pairs, faces = combinations(self.peaks(is_eye, reach), 2), []
        for pair, (chance, mouth) in product(pairs, self.peaks(is_mouth, reach)):
            right, left = sorted((at for _, at in pair), key=lambda at: at @ rough.axes[0])
            face = Face(np.array([right, left, mouth]), squared(left - right, rough.axes[2]), 0.0)
            aside, _, above = face.axes @ (mouth - (left + right) / 2) / face.size
            turn = np.sqrt(max(1 - (face.axes[0] @ rough.axes[0]) ** 2, 0))
            residuals = np.array(
                [1.5 * aside, max(above, 0), np.log(face.size / rough.size) / 2, turn / 2]
            )
            fit = 1 / np.sqrt(1 + (residuals / _MAX_MISFIT) ** 2).prod()
            faces.append(replace(face, score=fit * np.cbrt(pair[0][0] * pair[1][0] * chance)))
        if not faces:
            return None
        best, *others = sorted(faces, key=lambda face: -face.score)
        doubt = max(others[0].score - best.score * _CLEAR_LEAD, 0) if others else 0.0
        return replace(best, score=min(float(best.score - doubt) / _CLEAREST, 1.0))


def _centres(count: int) -> Floats:
    """Return the X and Z of each cell of a picture, which runs from -0.5 to 0.5."""
    steps = (np.arange(count) + 0.5) / count - 0.5
    return np.stack(np.meshgrid(steps, -steps), axis=-1)


def _mean(values: Floats, weights: Floats) -> Floats:
    return np.einsum("rck,rc->k", values, weights) / weights.sum()


def squared(left: Floats, up: Floats) -> Floats:
    """Return axes with this left, and an up that is near this one."""
    back = normalised(np.cross(up, left := normalised(left)))
    return np.array([left, back, np.cross(left, back)])


def _spread(chances: Floats) -> Floats:
    """Return the greatest chance in each cell and its neighbours."""
    return sliding_window_view(np.pad(chances, 1), (3, 3)).max(axis=(2, 3))
