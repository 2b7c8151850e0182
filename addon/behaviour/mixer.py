"""The one mixer. Baking and the live sliders both pass through it, so they cannot differ."""

from collections.abc import Sequence

import numpy as np

from ..errors import MienError
from ..face.channels import RANGES, Pose
from ..face.clip import Clip, Tracks, frame_times
from ..face.constraints import constrained
from ..face.timeline import Timeline
from . import moves

MOST_FPS = 240
# How far the upper lids go for each degree that the eyes look up (AU05) or down (AU43).
_LIDS_PER_DEGREE = {"AU05": 0.022, "AU43": -0.016}


def mix(layers: Sequence[Clip], constraints: bool = True) -> Clip:
    """Add up clips that share their times. Channels that stay at 0 are dropped."""
    total: Tracks = {}
    for layer in layers:
        for channel, values in layer.channels.items():
            total[channel] = total.get(channel, 0.0) + values
    if "gaze_pitch" in total:
        for unit, rate in _LIDS_PER_DEGREE.items():
            following = np.maximum(total["gaze_pitch"] * rate, 0.0)
            for channel in (f"{unit}_L", f"{unit}_R"):
                total[channel] = total.get(channel, 0.0) + following
    tracks = {
        name: np.clip(total[name], *limits) for name, limits in RANGES.items() if name in total
    }
    if constraints:
        tracks = constrained(tracks)
    return Clip(layers[0].times, {name: track for name, track in tracks.items() if track.any()})


def mix_poses(poses: Sequence[Pose], constraints: bool = True) -> Clip:
    return mix([Clip.of_pose(pose) for pose in poses], constraints)


def perform(timelines: Sequence[Timeline], fps: float, constraints: bool = True) -> Clip:
    """Timelines played together, with a value on every frame."""
    if not 1 <= fps <= MOST_FPS:
        raise MienError(f"the frame rate must be between 1 and {MOST_FPS}, not {fps:g}")
    if not timelines:
        raise MienError("there is no script to perform")
    times = frame_times(max(timeline.duration for timeline in timelines), fps)
    sampled = [layer for timeline in timelines for layer in moves.layers(timeline, times)]
    return mix(sampled, constraints)
