"""Every channel's name and range, and poses: a value for some of them."""

import math
from collections.abc import Mapping

from ..errors import MienError, unknown
from .faps import FAPS, Fap
from .units import SHAPES

Pose = dict[str, float]

KEY_LIMIT = 10.0  # Blender itself limits a shape key's value to this.
HEAD = ("head_yaw", "head_pitch", "head_roll")
GAZE = ("gaze_yaw", "gaze_pitch")
MOOD = ("pleasure", "arousal", "dominance")  # These drive nothing. The mixer gives them a face.
BLINKS = frozenset({"AU45_L", "AU45_R", "eyeBlinkLeft", "eyeBlinkRight", "FAP19", "FAP20"})
SHAPE_CHANNELS = [channel for shape in SHAPES.values() for channel in shape.channels]


def _fap_range(fap: Fap) -> tuple[float, float]:
    limit = math.pi / 2 * 1e5 // 1 if fap.mechanism == "bone" else KEY_LIMIT * fap.full_scale
    return 0.0 if fap.one_way else -limit, limit


RANGES: dict[str, tuple[float, float]] = {
    **dict.fromkeys(SHAPE_CHANNELS, (0.0, 1.0)),
    **{channel: _fap_range(fap) for channel, fap in FAPS.items()},
    **dict.fromkeys(HEAD, (-90.0, 90.0)),
    **dict.fromkeys(GAZE, (-60.0, 60.0)),
}


ALL_RANGES = RANGES | dict.fromkeys(MOOD, (-1.0, 1.0))
SPELLINGS = {name.lower(): name for name in (*SHAPES, *ALL_RANGES)}


def channels_of(name: str) -> list[str]:
    """Return a name's channels. A shape that is named without a side stands for both sides."""
    return SHAPES[name].channels if name in SHAPES else [name]


def as_pose(values: Mapping[str, float], signed: bool = False) -> Pose:
    """Check names and ranges. A `signed` pose is a change to another, and may take away."""
    pose = {}
    for name, value in values.items():
        for channel in channels_of(name):
            if channel not in ALL_RANGES:
                raise MienError(unknown("channel", name, [*SHAPES, *ALL_RANGES]))
            low, high = ALL_RANGES[channel]
            if not (-high if signed else low) <= value <= high:
                raise MienError(f"{name} must be between {low:g} and {high:g}, not {value:g}")
            pose[channel] = float(value)
    return pose


def is_custom_channel(channel: str) -> bool:
    """Say whether a channel, such as `H:elbow`, is an axis of one character's own bone or key."""
    return channel[1:2] == ":" and channel[0].upper() in "HPRXYZ"


def scaled(pose: Pose, factor: float) -> Pose:
    return {channel: value * factor for channel, value in pose.items()}


def summed(*poses: Pose) -> Pose:
    total: Pose = {}
    for pose in poses:
        for channel, value in pose.items():
            total[channel] = total.get(channel, 0.0) + value
    return total
