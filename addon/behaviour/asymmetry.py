"""Makes one side of the brows, cheeks and smile a little weaker, as on any living face."""

import numpy as np

from ..maths import Floats, smoothstep
from ..model.clip import Tracks
from ..model.units import SHAPES
from . import random_timing

_GROUPS = {
    "brows": ("AU01", "AU02", "AU04"),
    "smile": ("AU06", "AU09", "AU10", "AU12", "AU14", "AU15", "AU20"),
}
# The weaker side loses these shares: one that is the character's own, and one that wanders.
_LEANING, _WANDERING = (0.04, 0.08), 0.06
_WAKING_SECONDS = 0.5
_PERIODS = np.array([7.3, 2.9])


def uneven(tracks: Tracks, liveliness: Floats, times: Floats, seed: int) -> Tracks:
    # It grows from nothing, so that a shot opens on the pose that the sliders showed.
    tracks, liveliness = dict(tracks), liveliness * smoothstep(0, _WAKING_SECONDS, times)
    for group, names in _GROUPS.items():
        side, size, *phases = random_timing.random_rows(seed, f"asymmetry {group}", 1, 4)[0]
        wandering = np.sin(2 * np.pi * (times[:, None] / _PERIODS + phases)).mean(axis=1)
        lean = np.sign(side - 0.5) * np.interp(size, [0, 1], _LEANING) + _WANDERING * wandering
        for name in names:
            for channel, sign in zip(SHAPES[name].channels, (1, -1), strict=True):
                if channel in tracks:
                    tracks[channel] = tracks[channel] * (
                        1 - np.maximum(sign * lean, 0) * liveliness
                    )
    return tracks
