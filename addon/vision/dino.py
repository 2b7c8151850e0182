"""DINOv2-small (Oquab et al. 2023) in NumPy: a picture in, a vector for each patch of it out."""

import numpy as np
from numpy.typing import NDArray

from .. import networks
from ..maths import Floats
from ..resources import BUILT

SIZE, PATCH, GRID = 224, 14, 16
TAPS = (3, 8, 11)  # The outputs of these blocks are joined. Early ones place edges better.
WEIGHTS = BUILT / "dinov2.npz"
_MEAN, _DEVIATION = np.array([0.485, 0.456, 0.406]), np.array([0.229, 0.224, 0.225])


def features(picture: Floats) -> NDArray:
    """Return GRID by GRID vectors for an RGB picture of SIZE by SIZE, with values from 0 to 1."""
    model, pixels = networks.weights(WEIGHTS), ((picture - _MEAN) / _DEVIATION).astype(np.float32)
    patches = pixels.reshape(GRID, PATCH, GRID, PATCH, 3).transpose(0, 2, 4, 1, 3)
    tokens = model["places"].copy()
    tokens[1:] += networks.linear(patches.reshape(GRID**2, -1), model, "patch")
    return networks.transformed(tokens, model, TAPS)[1:].reshape(GRID, GRID, -1)
