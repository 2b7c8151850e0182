"""Aims the eyes: ahead of a turning head, steady while it drifts, and at scene objects."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from ..maths import Floats, lengths, smoothstep
from ..model.clip import Tracks
from ..model.faps import RADIANS_PER_UNIT
from ..model.moves import Setting
from ..rotations import from_yaw_pitch_roll
from .move_sampling import sample_settings
from .region_schedule import RegionSchedule

_EYES_OF = {"head_yaw": "gaze_yaw", "head_pitch": "gaze_pitch"}
_LEAD_SECONDS, _MAX_LED_TURN_SECONDS, _LEAD_SHARE, _MAX_LEAD = 0.1, 2.0, 0.7, 18.0
_HEAD_SHARE, _HEAD_LAG_SECONDS = 0.45, 0.22
# The eyes turn this many degrees of yaw and pitch before the head must follow.
_COMFORT = np.array([28.0, 18.0])
_MAX_HEAD = np.array([65.0, 40.0])
_HALF_EYE_SEPARATION = 29.0


@dataclass(frozen=True)
class GazeTargets:
    """The objects that a character may look at, in face space, whose origin is between the eyes."""

    paths: dict[str, Floats]  # Each object has a position on every frame.
    pivot: Floats  # The head turns about this point.
    default: str | None = None  # The character looks at this while no script says otherwise.
    turns_head: bool = True


def keeping_eye_contact(head: dict[str, Any]) -> dict[str, Any]:
    """Return a pose or tracks with the eyes turned back by as much as the head turns."""
    kept = dict(head)
    for channel in head.keys() & _EYES_OF.keys():
        kept[_EYES_OF[channel]] = head.get(_EYES_OF[channel], 0.0) - head[channel]
    return kept


class HeadTurn(NamedTuple):
    move: Setting
    quick_degrees: float  # This is the size of a quick turn, and 0 for a slow or instant one.


def head_turns(settings: list[Setting]) -> list[HeadTurn]:
    """Pick out the head's yaw and pitch from a script's settings."""
    turns, angles = [], dict.fromkeys(_EYES_OF, 0.0)
    for move in settings:
        if pose := {name: move.pose[name] for name in _EYES_OF if name in move.pose}:
            size = max(abs(angle - angles[name]) for name, angle in pose.items())
            is_quick = 0 < move.duration < _MAX_LED_TURN_SECONDS
            turns.append(HeadTurn(replace(move, pose=pose), size * is_quick))
            angles |= pose if move.release is None else dict.fromkeys(pose, 0.0)
    return turns


def plan_eye_lead(
    turns: list[HeadTurn], schedule: RegionSchedule
) -> tuple[list[Setting], list[Setting]]:
    """Return the head's turns, and the eyes' copies of them, which are instant if they can be."""
    eyes = [
        replace(move, duration=min(move.duration, _LEAD_SECONDS))
        if size and move.release is None and schedule.is_free("eyes", move)
        else move
        for move, size in turns
    ]
    return [move for move, _ in turns], eyes


def sample_eye_lead(head: list[Setting], eyes: list[Setting], times: Floats) -> Tracks:
    """Have the eyes jump to where the head is going, and come back to centre as it arrives."""
    if head == eyes:
        return {}
    ahead, behind = sample_settings(eyes, times), sample_settings(head, times)
    return {
        _EYES_OF[name]: np.clip(_LEAD_SHARE * (ahead[name] - behind[name]), -_MAX_LEAD, _MAX_LEAD)
        for name in ahead
    }


def track_targets(
    tracks: Tracks, gaze_targets: GazeTargets, shares: Tracks, times: Floats, away: Floats | float
) -> Tracks:
    """Keep the eyes on the object whatever the head does, and have the head follow partly.

    They leave it by `away`, which has a yaw and a pitch for each time.
    """
    attention = np.sum([*shares.values()], axis=0)
    place = sum(gaze_targets.paths[name] * share[:, None] for name, share in shares.items())
    place = place / np.maximum(attention, 1e-9)[:, None] - np.outer(attention < 1e-9, [0, 1e3, 0])
    bearing = _angles(place - gaze_targets.pivot * [1, 1, 0])
    # An object that goes behind the head is lost from view.
    lost, seen_within = (135, 100) if gaze_targets.turns_head else (85, 60)
    attention = attention * smoothstep(lost, seen_within, np.abs(bearing[:, 0]))
    turn = np.sign(bearing) * np.maximum(np.abs(bearing) * _HEAD_SHARE, np.abs(bearing) - _COMFORT)
    turn = _spring_filter(np.clip(turn, -_MAX_HEAD, _MAX_HEAD) * attention[:, None], times)
    turn *= gaze_targets.turns_head

    tracks = dict(tracks)
    for channel, following in zip(_EYES_OF, turn.T, strict=True):
        tracks[channel] = tracks.get(channel, 0.0) + following
    yaw, pitch, roll = (
        np.radians(tracks.get(f"head_{axis}", 0 * times)) for axis in ("yaw", "pitch", "roll")
    )
    rotations = from_yaw_pitch_roll(yaw, pitch, roll)
    seen = np.einsum("nji,nj->ni", rotations, place - gaze_targets.pivot) + gaze_targets.pivot
    aims = np.clip(_angles(seen) + away, -1.5 * _COMFORT, 1.5 * _COMFORT)
    for channel, aim in zip(_EYES_OF.values(), aims.T, strict=True):
        tracks[channel] = tracks.get(channel, 0.0) * (1 - attention) + aim * attention
    inward = np.arctan2(_HALF_EYE_SEPARATION, np.maximum(lengths(seen), 120)) * attention
    for channel, sign in (("FAP23", -1), ("FAP24", 1)):
        tracks[channel] = tracks.get(channel, 0.0) + sign * inward / RADIANS_PER_UNIT
    return tracks


def _angles(offsets: Floats) -> Floats:
    x, y, z = offsets.T
    return np.degrees(np.column_stack([np.arctan2(x, -y), np.arctan2(z, np.hypot(x, y))]))


def _spring_filter(angles: Floats, times: Floats) -> Floats:
    """Follow the angles as a critically damped spring would."""
    ages = times[times <= 5 * _HEAD_LAG_SECONDS]
    kernel = ages * np.exp(-2 * ages / _HEAD_LAG_SECONDS) + 1e-12
    padded = np.pad(angles, ((len(ages) - 1, 0), (0, 0)), mode="edge")
    return np.column_stack([np.convolve(axis, kernel / kernel.sum(), "valid") for axis in padded.T])
