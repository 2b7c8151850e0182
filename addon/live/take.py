"""A take: poses stamped by the clock, so that a slow viewport thins it but cannot warp it."""

import numpy as np

from ..model.channels import Pose
from ..model.clip import Clip, as_tracks


class Take:
    def __init__(self, begins_at: float, first_frame: int) -> None:
        """Start a take. `begins_at` is a time on the clock, which lies ahead during a count-in."""
        self.begins_at, self.first_frame = begins_at, first_frame
        self._samples: list[tuple[float, Pose]] = []

    def add(self, now: float, pose: Pose) -> None:
        if now <= self.begins_at:
            self._samples.clear()  # Only the last of the count-in is needed, to start from.
        self._samples.append((now - self.begins_at, pose))

    def clip(self) -> Clip | None:
        """Return the take as a clip, or None if it never began or nothing moved."""
        tracks = as_tracks([pose for _, pose in self._samples])
        if not tracks or self._samples[-1][0] <= 0:
            return None
        return Clip(np.array([max(time, 0.0) for time, _ in self._samples]), tracks)
