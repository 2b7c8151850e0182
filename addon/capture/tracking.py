"""Follows the points of a face from one picture to the next."""

import numpy as np
from numpy.typing import NDArray

from ..maths import Floats, lengths
from ..vision.marking import ZOOMS, faces_in, marked_again, with_eyes

_MAX_MARKINGS, _SETTLED_SHARE = 3, 0.03


class Tracker:
    """Pictures are RGB bytes. Points are in pixels: right, down and back."""

    def __init__(self) -> None:
        self._points: Floats | None = None
        self._misses = 0

    def track(self, picture: NDArray) -> Floats | None:
        # After a quick move the face is off the middle of its crop, and so is marked again.
        for _ in range(_MAX_MARKINGS):
            if (before := self._points) is None:
                break
            self._points = marked_again(picture, before)
            if self._points is not None and _has_settled(before, self._points):
                break
        if self._points is None:
            # The search for a small face is slow, so it is made only now and then.
            zooms = ZOOMS[:1] if self._misses % 8 else ZOOMS
            self._points = next(faces_in(picture, zooms), None)
        self._misses = self._misses + 1 if self._points is None else 0
        return None if self._points is None else with_eyes(picture, self._points)


def _has_settled(before: Floats, after: Floats) -> bool:
    return lengths((after - before)[:, :2]).mean() < _SETTLED_SHARE * np.ptp(after[:, 1])
