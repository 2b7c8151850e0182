"""A character's keys, bones and objects over time, in forms that any exporter can write."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from ..maths import Floats
from ..rotations import decomposed
from .clip import Tracks
from .thinning import polyline_corners

WEIGHTS = "weights"
TRANSFORM_PATHS = ("location", "rotation_quaternion", "scale")
# A curve is thinned to within this much of its samples.
_TOLERANCES = {WEIGHTS: 0.003, "location": 2e-5, "rotation_quaternion": 2e-4, "scale": 2e-4}
_STILL = 1e-5


class Node(NamedTuple):
    """An object, or one of its bones, by name."""

    object: str
    bone: str = ""


@dataclass(frozen=True)
class Motion:
    """Samples at `times`, which are in seconds.

    Weights are by object and then by key. A node has a 4 x 4 matrix for each time, or one for all:
    an object's from its parent, and a bone's from its rest.
    """

    times: Floats
    weights: dict[str, Tracks]
    transforms: dict[Node, Floats]


class Channel(NamedTuple):
    node: Node
    path: str  # This is one of `TRANSFORM_PATHS`, or `WEIGHTS` for all of a mesh's keys.


class Curve(NamedTuple):
    """A row of values at each time, with straight lines or steps between them."""

    times: Floats
    values: Floats
    is_stepped: bool = False


@dataclass(frozen=True)
class KeyedClip:
    """A named clip. What it has no curve for stays as the character stands."""

    name: str
    seconds: float
    curves: dict[Channel, Curve] = field(default_factory=dict)


Stance = dict[Channel, Floats]  # Each channel has the row of values that it rests at.


def stance_of(motion: Motion) -> Stance:
    return {channel: rows[0] for channel, rows in _channels(motion).items()}


def keyed(name: str, motion: Motion, stance: Stance) -> KeyedClip:
    """Return a clip of the channels that leave the stance, each with few keys."""
    curves = {}
    for channel, rows in _channels(motion).items():
        if channel.path == "rotation_quaternion" and rows[0] @ stance[channel] < 0:
            rows = -rows
        if np.abs(rows - stance[channel]).max(initial=0) > _STILL:
            rows = np.broadcast_to(rows, (len(motion.times), rows.shape[1]))
            moving = np.column_stack([0 * motion.times, rows[:, np.ptp(rows, axis=0) > 0]])
            kept = polyline_corners(moving, _TOLERANCES[channel.path], motion.times)
            curves[channel] = Curve(motion.times[kept], rows[kept])
    return KeyedClip(name, float(motion.times[-1]), curves)


def with_same_channels(
    clips: Sequence[KeyedClip], stance: Stance, always: Sequence[Channel] = ()
) -> list[KeyedClip]:
    """Give each clip every channel that any has, so that none inherits the last one's pose."""
    channels = dict.fromkeys([*always, *(channel for clip in clips for channel in clip.curves)])
    held = {channel: stance[channel] for channel in channels}
    return [replace(clip, curves=_holding(held, clip.seconds) | clip.curves) for clip in clips]


def _holding(stance: Mapping[Channel, Floats], seconds: float) -> dict[Channel, Curve]:
    times = np.unique([0.0, seconds])
    return {channel: Curve(times, np.tile(row, (len(times), 1))) for channel, row in stance.items()}


def _channels(motion: Motion) -> dict[Channel, Floats]:
    channels = {
        Channel(Node(mesh), WEIGHTS): np.column_stack([*tracks.values()])
        for mesh, tracks in motion.weights.items()
        if tracks
    }
    for node, matrices in motion.transforms.items():
        for path, rows in zip(TRANSFORM_PATHS, decomposed(matrices), strict=True):
            channels[Channel(node, path)] = rows
    return channels
