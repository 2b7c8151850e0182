"""Follows the face before a camera, on a thread of its own so that Blender never waits."""

import threading
import time
from contextlib import closing

from ..errors import MienError
from ..model.channels import BLINKS, Pose
from ..rigging.detection import face_models
from . import solving
from .camera_sources import Pictures
from .tracking import Tracker

_NEUTRAL_FRAMES = 12
_FOLLOWING, _FADING = 0.6, 0.15  # Each frame goes this share of the way to its pose, or to rest.
_CLOSING_SECONDS = 0.5


class Camera:
    def __init__(self, pictures: Pictures) -> None:
        face_models.opencv()
        self.pose: Pose = {}
        self.fault = ""
        self._pictures, self._is_closing = pictures, threading.Event()
        self._first_frames: list[solving.Measure] = []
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
                    points = tracker.track(picture)
                    self._follow({} if points is None else self._solved(solving.measure(points)))
        except MienError as error:
            self.fault = str(error)
        finally:
            self.pose = {}

    def _solved(self, frame: solving.Measure) -> Pose:
        if len(first := self._first_frames) < _NEUTRAL_FRAMES:
            first.append(frame)
        neutral = solving.neutral_of(solving.stacked(first))
        level = frame._replace(angles=frame.angles - neutral.angles)
        tracks = solving.solve(solving.stacked([level]), neutral)
        return {name: float(own[0]) for name, own in tracks.items()}

    def _follow(self, pose: Pose) -> None:
        share = _FOLLOWING if pose else _FADING
        self.pose = {
            name: pose[name]
            if pose and name in BLINKS
            else (1 - share) * self.pose.get(name, 0.0) + share * pose.get(name, 0.0)
            for name in {*pose, *self.pose}
        }
