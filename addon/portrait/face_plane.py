"""A portrait's face seen flat: millimetres across and up, as face space has them in X and Z."""

from collections.abc import Mapping
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from ..errors import MienError
from ..maths import Floats, lengths
from ..model import point_names as fp
from ..model.feature_points import IBUG, OPENINGS
from ..rigging.anatomy.template import template
from ..rigging.geometry.alignment import Warp
from . import pictures

NAMES = [*IBUG, fp.LEFT_UPPER_LID, fp.RIGHT_UPPER_LID, fp.LEFT_LOWER_LID, fp.RIGHT_LOWER_LID]
STEPS = 5  # A margin has this many edges from one of its landmarks to the next.
_MIN_PIXELS = 0.3  # A face must have this many to the millimetre.
_SAME_COLOUR, _FLAT_SHARE = 9.0, 0.38  # So much of a drawn face is of one colour.

Pixels = Mapping[str, Floats]  # Landmarks are across and down from the picture's corner.


class FacePlane:
    def __init__(self, picture: NDArray, given: Pixels) -> None:
        """Fit face space to a picture's landmarks.

        Landmarks that are not given are placed as the template has them among the others.
        """
        self.picture, self.size = picture, np.array(picture.shape[1::-1], float)
        names = [name for name in NAMES if name in given]
        pixels = np.array([given[name] for name in names])
        theirs = np.array([template().position(name)[::2] for name in names])
        source, target = (
            points - points.mean() for points in (pixels @ [1, -1j], theirs @ [1, 1j])
        )
        if np.linalg.norm(source) <= _MIN_PIXELS * np.linalg.norm(target):
            raise MienError("the face is too small; it needs 20 pixels between the eyes")
        turn = np.exp(1j * np.angle(np.vdot(source, target)))
        self._scale = turn * np.linalg.norm(target) / np.linalg.norm(source)
        self._shift = (theirs @ [1, 1j]).mean() - self._scale * (pixels @ [1, -1j]).mean()
        self.pixels_per_mm = float(1 / abs(self._scale))
        ours = self.from_pixels(pixels)
        self._from_template = Warp(_flat(theirs), _flat(ours), np.zeros(len(ours)))
        every = self.from_template(np.array([template().position(name)[::2] for name in NAMES]))
        self.points = dict(zip(NAMES, every, strict=True))

    def from_pixels(self, pixels: Floats) -> Floats:
        places = self._scale * (pixels @ [1, -1j]) + self._shift
        return np.stack([places.real, places.imag], axis=-1)

    def to_pixels(self, places: Floats) -> Floats:
        pixels = (places @ [1, 1j] - self._shift) / self._scale
        return np.stack([pixels.real, -pixels.imag], axis=-1)

    def from_border(self, places: Floats) -> Floats:
        """Return how far inside the picture these places are."""
        pixels = self.to_pixels(places)
        return np.minimum(pixels, self.size - pixels).min(axis=1) / self.pixels_per_mm

    def from_template(self, places: Floats) -> Floats:
        return self._from_template(_flat(places))[:, ::2]

    def colours(self, places: Floats) -> Floats:
        return pictures.colours_at(self.picture, self.to_pixels(places))

    def margins(self, opening: str) -> Floats:
        """Return the upper and the lower edge of an eye or the mouth, from its right corner."""
        found = []
        for stops in OPENINGS[opening].values():
            points = np.array([self.points[name] for name in stops])
            along = np.concatenate([[0], np.cumsum(lengths(np.diff(points, axis=0)) + 0.1)])
            # Landmarks that are unevenly spaced would make the curve swing.
            along = (along / along[-1] + np.linspace(0, 1, 5)) / 2
            steps = np.interp(np.linspace(0, 4, 4 * STEPS + 1), range(5), along)
            found.append(np.vander(steps, 5) @ np.linalg.solve(np.vander(along), points))
        upper, lower = found
        for margin in found:  # Rigging reads a margin by X, so it must not curl back.
            even = np.linspace(margin[0, 0], margin[-1, 0], len(margin))
            margin[:, 0] = 0.9 * np.sort(np.clip(margin[:, 0], even[0], even[-1])) + 0.1 * even
        lower[:, 1] = np.minimum(lower[:, 1], np.interp(lower[:, 0], *upper.T))
        return np.array(found)

    @cached_property
    def cheeks(self) -> Floats:
        """A grid of the colours across the cheeks and the nose."""
        return self._on_template(grid(np.linspace(-45, 45, 45), np.linspace(-42, -22, 10)))

    @cached_property
    def skin_colour(self) -> Floats:
        return np.median(self.cheeks, axis=(0, 1))

    @cached_property
    def is_drawn(self) -> bool:
        colours = self._on_template(grid(np.linspace(-42, 42, 20), np.linspace(-90, 45, 30)))
        alike = lengths(colours.reshape(-1, 1, 3) - colours.reshape(-1, 3)) < _SAME_COLOUR
        return bool(alike.mean(axis=1).max() > _FLAT_SHARE)

    def _on_template(self, places: Floats) -> Floats:
        return self.colours(self.from_template(places.reshape(-1, 2)).reshape(places.shape))


def grid(across: Floats, up: Floats) -> Floats:
    return np.stack(np.meshgrid(across, up), axis=-1)


def outline_of(margins: Floats) -> Floats:
    """Return the loop that goes along the upper margin and back along the lower."""
    return np.vstack([margins[0], margins[1, -2:0:-1]])


def is_between(margins: Floats, places: Floats, inset: float = 0.0) -> NDArray:
    top, bottom = (np.interp(places[..., 0], *margin.T) for margin in margins)
    return (places[..., 1] < top - inset) & (places[..., 1] > bottom + inset)


def _flat(places: Floats) -> Floats:
    return np.insert(places, 1, 0.0, axis=1)
