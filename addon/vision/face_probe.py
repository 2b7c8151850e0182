"""Sees the parts of any face in a picture: a small network on DINOv2's features.

`python -m tools.finder.fit` fits it.
"""

from typing import NamedTuple

import numpy as np

from .. import networks
from ..maths import Floats
from ..resources import RIGS
from . import dino

AREAS = ("face", "eye", "iris", "mouth", "brow", "hair", "beard", "glasses")
POINTS = ("eye_middle", "mouth_middle", "mouth_corner", "nose_tip", "chin", "brow_middle")
CELLS = 4  # Along a patch's side there are so many answers.
SIDE = CELLS * dino.GRID
PROBE = RIGS / "face_probe.npz"


class Sight(NamedTuple):
    """Lengths are in widths of the picture, and directions are its right, back and up."""

    chances: dict[str, Floats]  # Each area and point has SIDE by SIDE probabilities.
    # Each patch has these for the face that it is part of.
    sizes: Floats
    backs: Floats
    ups: Floats


def see(picture: Floats) -> Sight:
    features = dino.features(picture).reshape(dino.GRID**2, -1)
    outputs = networks.probed(features, networks.weights(PROBE)).reshape(dino.GRID, dino.GRID, -1)
    odds = outputs[..., 7:].reshape(dino.GRID, dino.GRID, CELLS, CELLS, -1).swapaxes(1, 2)
    chances = (1 + np.tanh(odds.reshape(SIDE, SIDE, -1).astype(float) / 2)) / 2
    named = dict(zip((*AREAS, *POINTS), np.moveaxis(chances, -1, 0), strict=True))
    return Sight(named, np.exp(outputs[..., 0]), outputs[..., 1:4], outputs[..., 4:7])
