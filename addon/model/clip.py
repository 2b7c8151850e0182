"""A clip: channels over time."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..maths import Floats
from .channels import Pose

Tracks = dict[str, Floats]


@dataclass(frozen=True)
class Clip:
    times: Floats  # These are in seconds.
    channels: Tracks  # Each track has a value for each of `times`.
    # These channels only came with a voice, so that nobody misses one that a face lacks.
    unasked: frozenset[str] = frozenset()

    @classmethod
    def of_pose(cls, pose: Pose) -> "Clip":
        return cls(np.zeros(1), {channel: np.array([value]) for channel, value in pose.items()})

    def pose(self, index: int) -> Pose:
        return {channel: float(values[index]) for channel, values in self.channels.items()}

    def track(self, channel: str) -> Floats:
        """Return a channel's values, which are all 0 if the clip does not use it."""
        return self.channels.get(channel, np.zeros(len(self.times)))


def as_tracks(poses: Sequence[Pose]) -> Tracks:
    """Turn poses into tracks. A channel is 0 in the poses that lack it."""
    names = dict.fromkeys(name for pose in poses for name in pose)
    return {name: np.array([pose.get(name, 0.0) for pose in poses]) for name in names}


def add_to(tracks: Tracks, more: Tracks) -> None:
    for channel, values in more.items():
        tracks[channel] = tracks.get(channel, 0.0) + values


def frame_times(seconds: float, fps: float) -> Floats:
    """Return the frames' times, from 0 to the first frame at or after `seconds`."""
    return np.arange(math.ceil(seconds * fps - 1e-4) + 1) / fps
