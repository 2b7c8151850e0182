"""Follows the points of a face from one picture to the next."""

from numpy.typing import NDArray

from ..maths import Floats
from ..rigging.detection.marking import ZOOMS, faces_in, marked_again, with_eyes


class Tracker:
    """Pictures are RGB bytes. Points are in pixels: right, down and back."""

    def __init__(self) -> None:
        self._points: Floats | None = None
        self._misses = 0

    def track(self, picture: NDArray) -> Floats | None:
        if self._points is not None:
            self._points = marked_again(picture, self._points)
        if self._points is None:
            # The search for a small face is slow, so it is made only now and then.
            zooms = ZOOMS[:1] if self._misses % 8 else ZOOMS
            self._points = next(faces_in(picture, zooms), None)
        self._misses = self._misses + 1 if self._points is None else 0
        return None if self._points is None else with_eyes(picture, self._points)
