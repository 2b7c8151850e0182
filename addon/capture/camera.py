"""Follows the face before a camera, on a thread of its own so that Blender never waits."""

import threading
import time
from collections import deque
from contextlib import closing

import numpy as np

from ..errors import MienError
from ..model.channels import BLINKS, Pose
from ..vision import face_models
from . import measuring, neutral, solving
from .camera_sources import Pictures
from .tracking import Tracker

_NEUTRAL_FRAMES = 12
_RECENT_FRAMES = 24  # These tell a wink from a blink.
_FOLLOWING, _FADING = 0.6, 0.15  # Each frame goes this share of the way to its pose, or to rest.
_CLOSING_SECONDS = 0.5


class Camera:
    def __init__(self, pictures: Pictures) -> None:
        face_models.require_available()
        self.pose: Pose = {}
        self.fault = ""
        self._pictures, self._is_closing = pictures, threading.Event()
        self._first_frames: list[measuring.Measure] = []
        self._recent = deque[tuple[float, measuring.Measure]](maxlen=_RECENT_FRAMES)
        self._thread = threading.Thread(target=self._watch, name="Mien camera", daemon=True)
        self._thread.start()

    def reset(self) -> None:
        """Take the face of the next moment for the neutral one."""
        self._first_frames = []

    def close(self) -> None:
        """Stop. A camera that is still opening cannot be interrupted, and is let go once it has."""
        self._is_closing.set()
        self._thread.join(_CLOSING_SECONDS)

    def _watch(self) -> None:
        tracker = Tracker()
        try:
            with closing(self._pictures):
                for due, picture in self._pictures:
                    if self._is_closing.wait(max(due - time.monotonic(), 0)):
                        break
                    if (points := tracker.track(picture)) is None:
                        self._follow({})
                    else:
                        self._follow(self._solved(due, measuring.measure(picture, points)))
        except MienError as error:
            self.fault = str(error)
        finally:
            self.pose = {}

    def _solved(self, seconds: float, frame: measuring.Measure) -> Pose:
        if len(first := self._first_frames) < _NEUTRAL_FRAMES:
            first.append(frame)
        blank = neutral.of_frames(measuring.stacked(first))
        self._recent.append((seconds, frame._replace(angles=frame.angles - blank.angles)))
        times, frames = zip(*self._recent, strict=True)
        tracks = solving.solve(np.array(times), measuring.stacked([*frames]), blank, is_live=True)
        return {name: float(track[-1]) for name, track in tracks.items()}

    def _follow(self, pose: Pose) -> None:
        share = _FOLLOWING if pose else _FADING
        self.pose = {
            name: pose[name]
            if pose and name in BLINKS
            else (1 - share) * self.pose.get(name, 0.0) + share * pose.get(name, 0.0)
            for name in {*pose, *self.pose}
        }
