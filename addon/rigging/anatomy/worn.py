"""The glasses, hat and hair that are one surface with a face's skin, and must not move with it."""

from dataclasses import dataclass, field

import numpy as np

from ...maths import Floats, Ints, Mask

_CELL, _CELLS = 2.0, 160  # A cell's side is in millimetres.


@dataclass(frozen=True)
class Worn:
    # These places lie behind all that is worn, in face space.
    backs: Floats = field(default_factory=lambda: np.zeros((0, 3)))
    hides_eyes: bool = False

    def holds(self, points: Floats) -> Mask:
        """Mark the points that are part of it."""
        depths = np.full((_CELLS, _CELLS), -np.inf)
        np.maximum.at(depths, _cells(self.backs), self.backs[:, 1])
        return points[..., 1] < depths[_cells(points)]


def _cells(points: Floats) -> tuple[Ints, Ints]:
    cells = (np.nan_to_num(points, nan=1e3) / _CELL + _CELLS / 2).clip(0, _CELLS - 1).astype(int)
    return cells[..., 0], cells[..., 2]
