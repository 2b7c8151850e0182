"""A data glove: five finger bends, and a hand position that picks the setting."""

import math
from collections import deque
from collections.abc import Sequence

import numpy as np

from ..formats.layouts import FINGERS, Layout
from .control_mapping import ControlMapper

_FINGER_SECONDS, _POSITION_SECONDS = 0.05, 0.15
_SLACK = 0.08  # A resting finger is never quite straight.
_STICKINESS = 0.2  # The hand must go this fraction of a setting into the next one to change to it.
_MIN_RANGE = 0.05


class Glove:
    def __init__(self, layout: Layout) -> None:
        self.mapper = ControlMapper(layout)
        # These are the raw readings for straight and bent fingers, and for the hand's two extremes.
        self.ends = np.array([np.zeros(FINGERS + 1), np.ones(FINGERS + 1)])
        self._recent: deque[Sequence[float]] = deque(maxlen=3)
        self._steady = np.zeros(FINGERS + 1)
        self._learnt: list[np.ndarray] | None = None

    @property
    def is_present(self) -> bool:
        return bool(self._recent)

    @property
    def is_calibrating(self) -> bool:
        return self._learnt is not None

    def start_calibrating(self) -> None:
        """Start learning the glove's range. The hand must be open at first."""
        self._learnt = []

    def finish_calibrating(self) -> None:
        seen, self._learnt = np.array(self._learnt or []), None
        self.mapper.reset()
        if len(seen):
            low, high = seen.min(axis=0), seen.max(axis=0)
            is_reversed = (seen[0] - low > high - seen[0]) & (np.arange(FINGERS + 1) < FINGERS)
            ends = np.where(is_reversed, [high, low], [low, high])
            self.ends = np.where(high - low > _MIN_RANGE, ends, self.ends)

    def feel(self, readings: Sequence[float], seconds: float) -> None:
        """Take new readings. A median filters out spikes, and a lag filters out tremor."""
        lags = [_FINGER_SECONDS] * FINGERS + [_POSITION_SECONDS]
        shares = 1 - np.exp(-seconds / np.array(lags)) if self._recent else 1.0
        self._recent.append(readings)
        self._steady += (np.median(self._recent, axis=0) - self._steady) * shares
        if self._learnt is not None:
            self._learnt.append(self._steady.copy())
            return
        *bends, position = (
            (self._steady - self.ends[0]) / (np.diff(self.ends, axis=0)[0] + 1e-9)
        ).tolist()
        layers = self.mapper.layout.layers
        place = position * len(layers)
        if abs(place - layers.index(self.mapper.layer) - 0.5) > 0.5 + _STICKINESS:
            chosen = layers[min(max(math.floor(place), 0), len(layers) - 1)]
            if chosen is not self.mapper.layer:
                self.mapper.enter(chosen)
        pulls = (min(max((bend - _SLACK) / (1 - 2 * _SLACK), 0.0), 1.0) for bend in bends)
        fingers = enumerate(zip(self.mapper.layer.fingers, pulls, strict=False))
        self.mapper.move({f"finger {index}": [pull] for index, pull in fingers})
