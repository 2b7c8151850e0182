"""The one mixer. Baking and the live sliders both pass through it, so they cannot differ."""

from collections.abc import Sequence

import numpy as np

from ..maths import smoothstep
from ..model.channels import ALL_RANGES, MOOD, RANGES, SHAPE_CHANNELS, Pose, summed
from ..model.clip import Clip, Tracks, add_to
from ..model.constraints import constrained
from ..model.expressions import REGIONS
from .mood_face import mood_face

# The upper lids move this far for each degree that the eyes look up (AU05) or down (AU43).
_LIDS_PER_DEGREE = {"AU05": 0.022, "AU43": -0.016}
_HALVES = [REGIONS[half].intersection(SHAPE_CHANNELS) for half in ("eyes", "mouth")]
_FULL_COVER = 0.6  # An expression this strong leaves nothing of the mood in its half of the face.


def layer_over_mood(mood: Tracks, expression: Tracks) -> Tracks:
    """Lay an expression over the mood's face, which shows where the expression leaves room."""
    tracks = dict(mood)
    for half in _HALVES:
        if (under := half & mood.keys()) and (over := half & expression.keys()):
            room = smoothstep(_FULL_COVER, 0, np.max([expression[name] for name in over], axis=0))
            tracks |= {name: mood[name] * room for name in under}
    add_to(tracks, expression)
    return tracks


def mix(clip: Clip, constraints: bool = True, mixed: Tracks | None = None) -> Clip:
    """Make a possible face of the layers' sum, and add what is `mixed` already. Channels that stay
    at 0 are dropped."""
    total = dict(clip.channels)
    if "gaze_pitch" in total:
        for unit, rate in _LIDS_PER_DEGREE.items():
            following = np.maximum(total["gaze_pitch"] * rate, 0.0)
            for channel in (f"{unit}_L", f"{unit}_R"):
                total[channel] = total.get(channel, 0.0) + following
    total = _within_ranges(total)
    if constraints:
        total = constrained(total)
    if mixed:
        add_to(total, mixed)
        total = _within_ranges(total)
    is_moody = any(total[name].any() for name in MOOD if name in total)
    return Clip(
        clip.times,
        {
            name: values
            for name, values in total.items()
            if values.any() or (is_moody and name in MOOD)
        },
    )


def _within_ranges(tracks: Tracks) -> Tracks:
    known = {
        name: np.minimum(np.maximum(tracks[name], low), high)
        for name, (low, high) in ALL_RANGES.items()
        if name in tracks
    }
    return known | {name: values for name, values in tracks.items() if name not in known}


def mix_poses(poses: Sequence[Pose], constraints: bool = True) -> Clip:
    return mix(Clip.of_pose(with_mood(summed(*poses))), constraints)


def with_mood(pose: Pose) -> Pose:
    """Lay a pose over the face of any mood that it names."""
    clip = Clip.of_pose({name: value for name, value in pose.items() if name not in MOOD})
    mood = mood_face(np.array([[pose.get(name, 0.0) for name in MOOD]]))
    return Clip(clip.times, layer_over_mood(mood, clip.channels)).pose(0)


def without_following_lids(pose: Pose) -> Pose:
    """Return a mixed pose as it was before its lids followed its gaze, so that it can be mixed
    again.
    """
    pitch = pose.get("gaze_pitch", 0.0)
    following = {
        f"{unit}_{side}": max(pitch * rate, 0.0)
        for unit, rate in _LIDS_PER_DEGREE.items()
        for side in "LR"
    }
    return {
        name: max(value - following[name], 0.0) if name in following else value
        for name, value in pose.items()
    }


def clipped(pose: Pose) -> Pose:
    return {name: float(np.clip(value, *RANGES[name])) for name, value in pose.items()}
