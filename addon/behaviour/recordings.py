"""Samples recorded motion at a shot's own times."""

import numpy as np

from ..maths import Floats
from ..model.channels import BLINKS
from ..model.clip import Tracks, add_to
from ..model.moves import Recording


def sample_recordings(recordings: list[Recording], times: Floats, fps: float) -> Tracks:
    """Add the recordings up. Each holds its first and last pose outside its own time."""
    tracks: Tracks = {}
    for move in recordings:
        clip = move.clip
        sampled = {
            name: np.interp(times - move.start, clip.times, values)
            for name, values in clip.channels.items()
        }
        for name in sampled.keys() & BLINKS:
            _keep_peaks(
                sampled[name],
                clip.channels[name],
                np.round((clip.times + move.start - times[0]) * fps),
            )
        add_to(tracks, sampled)
    return tracks


def _keep_peaks(resampled: Floats, values: Floats, frames: Floats) -> None:
    """Move a blink that shuts between two frames to the nearer one."""
    is_peak = (
        (values[1:-1] > values[:-2])
        & (values[1:-1] >= values[2:])
        & (values[1:-1] > 0.5 * values.max())
    )
    peaks = 1 + np.flatnonzero(is_peak & (frames[1:-1] >= 0) & (frames[1:-1] < len(resampled)))
    np.maximum.at(resampled, frames[peaks].astype(int), values[peaks])
