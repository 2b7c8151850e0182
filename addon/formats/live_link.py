"""Live Link Face's CSV and its packets: ARKit's 52 shapes, the head and the eyes."""

import re
import struct
from collections.abc import Iterator

import numpy as np

from .. import resources
from ..errors import MienError, quoted
from ..maths import Floats
from ..model.channels import Pose
from ..model.clip import Clip, Tracks
from ..model.units import ARKIT
from .capture_units import as_radians, as_weights
from .csv_table import Row, Table, fill_gaps

_SHAPES = {channel.lower(): channel for shape in ARKIT.values() for channel in shape.channels}
# The app's header names these two pairs the wrong way round.
for _left, _right in (("mouthleft", "mouthright"), ("jawleft", "jawright")):
    _SHAPES[_left], _SHAPES[_right] = _SHAPES[_right], _SHAPES[_left]
# These are in radians. docs/formats.md gives the reasons for their signs.
_TURNS = {
    "head_yaw": (1, ["headyaw"]),
    "head_pitch": (1, ["headpitch"]),
    "head_roll": (1, ["headroll"]),
    "gaze_yaw": (-1, ["lefteyeyaw", "righteyeyaw"]),
    "gaze_pitch": (-1, ["lefteyepitch", "righteyepitch"]),
}
_USED = {*_SHAPES, *(name for _, names in _TURNS.values() for name in names)}
_PASSED_OVER = {"timecode", "blendshapecount", "lefteyeroll", "righteyeroll"}
_TIMECODE = re.compile(r"(\d\d?):([0-5]\d):([0-5]\d)[:;](\d{1,3}(?:\.\d{0,9})?)")
_RATES = np.array([24, 25, 30, 48, 50, 60, 120, 240])
_DAY = 86_400
_PACKET_VERSION, _PACKET_CLOCK = b"\x06", 16  # So many bytes hold the frame and its rate.
_PACKET_VALUES = resources.table(resources.RIGS / "live_link.json")["values"]


def read(table: Table) -> Clip:
    names = [name for name in table.columns if name in _USED]
    if not names:
        raise MienError("it has a timecode, but none of ARKit's shapes", table.path, table.line)
    table.warn_of_others(_USED | _PASSED_OVER)
    stamps: list[tuple[int, float]] = []
    lines, values = table.numbers(_stamped(table, stamps), [table.columns[name] for name in names])
    times = table.clock(lines, _seconds(*np.array(stamps).T))
    if np.isnan(values).all():
        raise MienError("no face was tracked in this take", table.path)
    tracks = {name: fill_gaps(times, column) for name, column in zip(names, values.T, strict=True)}
    shapes = as_weights(table, {name: tracks[name] for name in names if name in _SHAPES}, 1.0)
    tracks = as_radians(table, {name: tracks[name] for name in names if name not in _SHAPES})
    return Clip(times, _channels(shapes, tracks))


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
    shapes = {name: np.clip(tracks[name], 0, 1) for name in _SHAPES if "eyelook" not in name}
    sent = {name: float(track[0]) for name, track in _channels(shapes, tracks).items()}
    return dict.fromkeys(_TURNS, 0.0) | sent


def _channels(shapes: Tracks, turns: Tracks) -> Tracks:
    channels = {_SHAPES[name]: track for name, track in shapes.items()}
    for channel, (sign, sources) in _TURNS.items():
        if present := [turns[name] for name in sources if name in turns and turns[name].any()]:
            channels[channel] = sign * np.degrees(np.mean(present, axis=0))
    if channels.keys() & {"gaze_yaw", "gaze_pitch"}:  # Both would turn the eyes twice as far.
        channels = {name: track for name, track in channels.items() if "eyeLook" not in name}
    return channels


def _stamped(table: Table, stamps: list[tuple[int, float]]) -> Iterator[Row]:
    """Yield the rows, noting each one's second and frame.

    A row that lost the face has no values.
    """
    timecode, count = table.columns["timecode"], table.columns.get("blendshapecount")

    def is_lost(cells: list[str]) -> bool:
        return count is not None and "".join(cells[count : count + 1]).strip() == "0"

    for number, cells in table.rows(is_lost):
        written = "".join(cells[timecode : timecode + 1]).strip()
        if not (found := _TIMECODE.fullmatch(written)):
            raise MienError(
                f"expected a timecode such as 13:05:59:30.5, not {quoted(written)}",
                table.path,
                number,
            )
        stamps.append((int(found[1]) * 3600 + int(found[2]) * 60 + int(found[3]), float(found[4])))
        yield number, [] if is_lost(cells) else cells


def _seconds(whole: Floats, frames: Floats) -> Floats:
    """Turn timecodes into seconds.

    The file doesn't give its frame rate, so the wrapping count must.
    """
    wraps = np.diff(whole).any() and (frames[whole != whole[-1]].max() > 20 or np.ptp(whole) > 1)
    least = frames.max() if wraps else max(frames.max(), 59)
    rate = _RATES[min(_RATES.searchsorted(least, "right"), len(_RATES) - 1)]
    midnights = np.cumsum(np.diff(whole, prepend=whole[0]) < -_DAY / 2)
    return whole + _DAY * midnights + frames / rate
