"""Follows the face before a camera, on a thread of its own so that Blender never waits."""

import threading
import time
from contextlib import closing
from pathlib import Path

from ..errors import MienError
from ..formats.files import require_file
from ..model.channels import BLINKS, Pose
from ..rigging.detection import face_models
from . import solving, video
from .tracking import Tracker

_NEUTRAL_FRAMES = 12
_FOLLOWING, _FADING = 0.6, 0.15  # Each frame goes this share of the way to its pose, or to rest.


class Camera:
    """The source is a camera's number, or a video that plays at its own pace in place of one."""

    def __init__(self, source: Path | int) -> None:
        face_models.opencv()
        if isinstance(source, Path):
            require_file(source)
        self.pose: Pose = {}
        self.fault = ""
        self._source, self._is_closing = source, threading.Event()
        self._first_frames: list[solving.Measure] = []
        self._thread = threading.Thread(target=self._watch, name="Mien camera", daemon=True)
        self._thread.start()

    def reset(self) -> None:
        """Take the face of the next moment for the neutral one."""
        self._first_frames = []

    def close(self) -> None:
        self._is_closing.set()
        self._thread.join()

    def _watch(self) -> None:
        tracker, began = Tracker(), time.monotonic()
        try:
            with closing(video.frames_of(self._source)) as frames:
                for stamp, _, picture in frames:
                    early = (
                        began + stamp - time.monotonic() if isinstance(self._source, Path) else 0
                    )
                    if self._is_closing.wait(max(early, 0)):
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
