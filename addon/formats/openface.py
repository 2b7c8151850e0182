"""OpenFace's CSV: action units, the head and the gaze, by timestamp."""

import re

import numpy as np

from ..errors import MienError
from ..model.clip import Clip, Tracks
from ..model.units import ACTION_UNITS
from . import capture_clock
from .capture_units import as_radians, as_weights
from .csv_table import Table, fill_gaps

_UNIT = re.compile(r"au(\d\d)_([rc])")
_OTHERS = re.compile(r"face_id|confidence|success|pose_r[xyz]|gaze_(angle|[01])_[xyz]")
_MIN_CONFIDENCE = 0.5
# Intensity runs to 5, but real blinks and broad smiles come out at about 3.
_FULL, _FULL_BLINK = 5.0, 2.5
# Its axes are the camera's: X to the face's left, Y down.
_HEAD = {"head_pitch": ("pose_rx", -1), "head_yaw": ("pose_ry", -1), "head_roll": ("pose_rz", 1)}


def is_its_alone(name: str) -> bool:
    """Say whether a column shows that a file is OpenFace's."""
    return bool(re.fullmatch(r"au\d\d_c|(pose_r|gaze_angle_|gaze_[01]_)[xyz]", name))


def read(table: Table, fps: float) -> Clip:
    names = [name for name in table.columns if _UNIT.fullmatch(name) or _OTHERS.fullmatch(name)]
    rows = capture_clock.read_rows(
        table, table.rows(), [table.columns[name] for name in names], fps
    )
    if (
        "face_id" in names
        and len(faces := np.unique(ids := rows.values[:, names.index("face_id")])) > 1
    ):
        table.warn(f"of {len(faces)} faces, the first is used")
        rows = rows.only(ids == faces[0])
    tracks = dict(zip(names, rows.values.T, strict=True))
    times = capture_clock.checked(table, rows)
    is_lost = (tracks.get("success", 0 * times + 1) == 0) | (
        tracks.get("confidence", 1.0) < _MIN_CONFIDENCE
    )
    if is_lost.all():
        raise MienError("no face was tracked in this take", table.path)
    if len(times) > 1 and np.median(np.diff(times)) < 1 / 300:
        table.warn(f"by its timestamps, all {len(times)} rows last only {times[-1]:g} s")
    tracks = {name: np.where(is_lost, np.nan, track) for name, track in tracks.items()}
    units = {name: track for name, track in tracks.items() if _UNIT.fullmatch(name)}
    tracks |= as_weights(table, rows.lines, units, _FULL)
    for kind in ("pose_r", "gaze_angle"):
        angles = {name: track for name, track in tracks.items() if name.startswith(kind)}
        tracks |= as_radians(table, rows.lines, angles)
    tracks = {name: fill_gaps(times, track) for name, track in tracks.items()}
    head = {
        name: sign * np.degrees(tracks[column])
        for name, (column, sign) in _HEAD.items()
        if column in tracks
    }
    if not (channels := _units(tracks) | head | _gaze(tracks, head)):
        raise MienError("it has no action units, pose or gaze", table.path, table.line)
    return Clip(times, channels)


def _units(tracks: Tracks) -> Tracks:
    """Return the action units' tracks.

    Presences are used only in a file that has no intensities.
    """
    found = [(match, tracks[name]) for name in tracks if (match := _UNIT.fullmatch(name))]
    intensities = [row for row in found if row[0][2] == "r"]
    # OpenFace itself always writes presences. Without them, a peak of 1 means rescaled values.
    is_rescaled = len(intensities) == len(found) and all(track.max() <= 1 for _, track in found)
    channels: Tracks = {}
    for name, track in intensities or found:
        full = _FULL_BLINK if name[1] == "45" else _FULL
        if unit := ACTION_UNITS.get(f"AU{name[1]}"):
            scaled = track * (_FULL if is_rescaled else 1 if intensities else 2.5) / full
            channels |= dict.fromkeys(unit.channels, scaled)
    return channels


def _gaze(tracks: Tracks, head: Tracks) -> Tracks:
    """Convert OpenFace's gaze, which is in the camera's space, to one relative to the head."""
    if {"gaze_angle_x", "gaze_angle_y"} <= tracks.keys():
        across, down = tracks["gaze_angle_x"], tracks["gaze_angle_y"]
    elif {f"gaze_{eye}_{axis}" for eye in "01" for axis in "xyz"} <= tracks.keys():
        x, y, z = (tracks[f"gaze_0_{axis}"] + tracks[f"gaze_1_{axis}"] for axis in "xyz")
        across, down = np.arctan2(x, 0.0 - z), np.arctan2(y, 0.0 - z)
    else:
        return {}
    yaw = np.degrees(across) - head.get("head_yaw", 0.0)
    pitch = -np.degrees(down) - head.get("head_pitch", 0.0)
    roll = np.radians(head.get("head_roll", 0.0))
    return {
        "gaze_yaw": yaw * np.cos(roll) - pitch * np.sin(roll),
        "gaze_pitch": yaw * np.sin(roll) + pitch * np.cos(roll),
    }
