"""The emotions that a voice is heard to have, and the effort with which any emotion is spoken."""

from collections.abc import Sequence

import numpy as np

from ..maths import Floats
from .channels import Pose
from .emotions import EMOTIONS

# A voice is heard as a blend of these, whose places span the PAD space.
HEARD = ("joy", "anger", "sadness")
HEARD_PLACES = np.array([EMOTIONS[name].pad for name in HEARD])
_FROM_PLACES = np.linalg.inv(HEARD_PLACES)


def heard_emotions(pad: Sequence[float]) -> Pose:
    """Return the strengths of `HEARD` that add up to a place."""
    return dict(zip(HEARD, (np.array(pad) @ _FROM_PLACES).clip(0, 1).tolist(), strict=True))


def vocal_effort(pad: Floats) -> Floats:
    """Return how much more forcefully than usual one speaks, with a feeling or each row of them."""
    return np.exp(pad @ [0.0, 0.35, 0.2])
