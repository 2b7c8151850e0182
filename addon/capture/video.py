"""Reads a video a frame at a time, and returns the performance in it."""

from contextlib import closing
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ..audio.acoustics import runs
from ..errors import MienError, Warn, first_few, located
from ..formats import video_frames
from ..jobs import check_stopped
from ..maths import Floats, smoothstep
from ..model.channels import BLINKS
from ..model.clip import Clip, Tracks
from ..model.expressions import REGIONS
from . import measuring, neutral, solving
from .tracking import Tracker

_BRIDGED_SECONDS, _EASE_SECONDS, _NEUTRAL_SECONDS = 0.5, 0.25, 0.25
_GLIMPSE_SECONDS = 0.12
_JITTER_SECONDS = 0.03  # The tracker's own jitter is smoothed over this long, but not in the lips.


def capture(path: Path, neutral_time: float | None, warn: Warn) -> Clip:
    """Follow the face in a video, and return its motion.

    Without a `neutral_time`, the calmest frames are taken for the performer's neutral face.
    """
    tracker, stamps, found = Tracker(), list[float](), dict[int, measuring.Measure]()
    seconds = video_frames.whole_length(path)
    with closing(video_frames.read(path)) as frames:
        for time, picture in frames:
            check_stopped(time / max(seconds, time, 1e-3))
            if (points := tracker.track(picture)) is not None:
                found[len(stamps)] = measuring.measure(picture, points)
            stamps.append(time)
    # A face that is seen for a moment only is most likely none, and would make a twitch.
    for first, end in runs(np.isin(np.arange(len(stamps)), [*found])):
        if stamps[end - 1] - stamps[first] < _GLIMPSE_SECONDS and end - first < len(stamps):
            for index in range(first, end):
                del found[index]
    if not found:
        raise MienError("no face was found in this video", path)
    times, measures = np.maximum(stamps, 0), measuring.stacked([*found.values()])
    is_seen = np.isin(np.arange(len(times)), [*found])
    if neutral_time is not None and 0 <= neutral_time <= times[-1]:
        chosen = np.abs(times[is_seen] - neutral_time) <= _NEUTRAL_SECONDS
        if not chosen.any():
            raise MienError(f"there is no face at {neutral_time:g} s to take for the neutral", path)
        blank = neutral.of_frames(measures.only(chosen))
    else:
        blank = neutral.of_take(times[is_seen], measures)
    tracks = solving.solve(times[is_seen], measures, blank)
    if gaps := [f"{times[a]:.1f} to {times[b - 1]:.1f} s" for a, b in runs(~is_seen)]:
        warn(located(f"no face was found from {first_few(gaps)}", path))
    tracks = _steadied(times, _bridged(times, is_seen, tracks))
    # Where the sound starts first, the face holds its first pose until the picture does.
    held = np.union1d([0.0], times)
    return Clip(held, {name: np.interp(held, times, track) for name, track in tracks.items()})


def _bridged(times: Floats, is_seen: NDArray, tracks: Tracks) -> Tracks:
    """Go straight across a short gap, and ease to rest in a long one."""
    strength = np.ones(len(times))
    for first, last in runs(~is_seen):
        before = times[first - 1] if first else -np.inf
        after = times[last] if last < len(times) else np.inf
        if after - before > _BRIDGED_SECONDS:
            away = np.minimum(times[first:last] - before, after - times[first:last])
            strength[first:last] = 1 - smoothstep(0, _EASE_SECONDS, away)
    return {
        name: np.interp(times, times[is_seen], values) * strength for name, values in tracks.items()
    }


def _steadied(times: Floats, tracks: Tracks) -> Tracks:
    offsets = np.array([-1, 0, 1]) * _JITTER_SECONDS
    return {
        name: values
        if name in BLINKS or name in REGIONS["mouth"]
        else np.interp(times[:, None] + offsets, times, values).mean(axis=1)
        for name, values in tracks.items()
    }
