"""Live Link Face's packets, and the sides and turns that it has in them and in its CSV."""

import struct

import numpy as np

from .. import resources
from ..model.channels import Pose
from ..model.clip import Tracks
from ..model.units import ARKIT

_SHAPES = {channel.lower(): channel for shape in ARKIT.values() for channel in shape.channels}
_SWAPPED = {
    "mouthLeft": "mouthRight", "mouthRight": "mouthLeft",
    "jawLeft": "jawRight", "jawRight": "jawLeft",
}  # fmt: skip
# These are in radians. docs/formats.md gives the reasons for their signs.
_TURNS = {
    "head_yaw": (1, ["headyaw"]),
    "head_pitch": (1, ["headpitch"]),
    "head_roll": (1, ["headroll"]),
    "gaze_yaw": (-1, ["lefteyeyaw", "righteyeyaw"]),
    "gaze_pitch": (-1, ["lefteyepitch", "righteyepitch"]),
}
TURN_NAMES = {name for _, names in _TURNS.values() for name in names}
_PACKET_VERSION, _PACKET_CLOCK = b"\x06", 16  # So many bytes hold the frame and its rate.
_PACKET_VALUES = resources.table(resources.RIGS / "live_link.json")["values"]


def packet_pose(packet: bytes) -> Pose | None:
    """Return every channel that the app sends, or None if this is no packet of its."""
    if not packet.startswith(_PACKET_VERSION):
        return None
    try:
        end = 1
        for _ in ("device", "subject"):
            end += 4 + struct.unpack_from(">I", packet, end)[0]
        (count,) = struct.unpack_from("B", packet, end := end + _PACKET_CLOCK)
        values = np.array(struct.unpack_from(f">{count}f", packet, end + 1))
    except struct.error:
        return None
    if count not in (0, len(_PACKET_VALUES)):
        return None
    # A packet without values says that the face is lost, so it comes to rest.
    tracks = dict(zip(_PACKET_VALUES, np.resize(values, (len(_PACKET_VALUES), 1)), strict=True))
    shapes = {
        channel: np.clip(tracks[name], 0, 1)
        for name, channel in _SHAPES.items()
        if "eyelook" not in name
    }
    channels = with_turns(with_true_sides(shapes), tracks)
    return dict.fromkeys(_TURNS, 0.0) | {name: float(track[0]) for name, track in channels.items()}


def with_true_sides(shapes: Tracks) -> Tracks:
    """Swap the two pairs that the app names the wrong way round."""
    return {_SWAPPED.get(name, name): track for name, track in shapes.items()}


def with_turns(shapes: Tracks, turns: Tracks) -> Tracks:
    """Add the head and the gaze, from turns that have `TURN_NAMES`."""
    channels = dict(shapes)
    for channel, (sign, sources) in _TURNS.items():
        if present := [turns[name] for name in sources if name in turns and turns[name].any()]:
            channels[channel] = sign * np.degrees(np.mean(present, axis=0))
    if channels.keys() & {"gaze_yaw", "gaze_pitch"}:  # Both would turn the eyes twice as far.
        channels = {name: track for name, track in channels.items() if "eyeLook" not in name}
    return channels
