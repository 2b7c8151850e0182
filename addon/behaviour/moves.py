"""Samples a timeline's moves into eased tracks, one clip for each kind of move."""

from collections import defaultdict
from dataclasses import replace
from itertools import groupby, pairwise
from typing import NamedTuple

import numpy as np

from ..face.channels import summed
from ..face.clip import Clip, Tracks
from ..face.timeline import Kind, Move, Timeline
from ..maths import Floats, smoothstep

_INSTANT = 1e-9


class _Ramp(NamedTuple):
    start: float
    end: float
    value: float


def layers(timeline: Timeline, times: Floats) -> list[Clip]:
    moves = sorted(timeline.moves, key=_turn)
    expressions, settings, gestures = (
        [move for move in moves if move.kind is kind] for kind in Kind
    )
    return [
        Clip(times, _held(_taking_turns(expressions), times)),
        Clip(times, _held(settings, times)),
        Clip(times, _passing(gestures, times)),
    ]


def _turn(move: Move) -> tuple[float, bool]:
    """A move that takes no time comes before others with its start: it sets the scene for them."""
    return round(move.start, 6), move.duration > 0


def _taking_turns(expressions: list[Move]) -> list[Move]:
    """Expressions that start together blend, and each takes away what the one before left."""
    turns = []
    showing_until: dict[str, float] = {}
    for (start, _), group in groupby(expressions, key=_turn):
        together = list(group)
        longest = max(together, key=lambda move: move.duration)
        pose = summed(*(move.pose for move in together))
        left_over = {name: 0.0 for name, until in showing_until.items() if until > start}
        turn = replace(longest, pose=left_over | pose)
        kept = summed(*(move.pose for move in together if move.release is None))
        releases = [move.release for move in together if move.release is not None]
        turns.append(replace(turn, release=max(releases, default=None), kept=kept))
        showing_until = dict.fromkeys(left_over, turn.end) | dict.fromkeys(pose, np.inf)
    return turns


def _held(moves: list[Move], times: Floats) -> Tracks:
    by_channel = defaultdict(list)
    for move in moves:
        for channel in move.pose:
            by_channel[channel].append(move)
    tracks = {}
    for channel, own in by_channel.items():
        ramps = []
        for move, next_start in zip(own, [*(move.start for move in own[1:]), np.inf], strict=True):
            ramps.append(_Ramp(move.start, move.end, move.pose[channel]))
            # A move that has been taken over has nothing left to release.
            if move.release is not None and next_start > move.end - 1e-6:
                ramps.append(_Ramp(move.end, move.end + move.release, move.kept.get(channel, 0.0)))
        tracks[channel] = _followed(ramps, times)
    return tracks


def _followed(ramps: list[_Ramp], times: Floats) -> Floats:
    """Each ramp eases from wherever the track would have been, so cutting in makes no jolt."""
    values = np.zeros(len(times))
    spans = np.searchsorted(times, np.array(ramps)[:, :2] - _INSTANT).tolist()
    written, resting = 0, 0.0
    for ramp, (first, last) in zip(ramps, spans, strict=True):
        values[written:last] = resting
        if last > first:
            ease = smoothstep(ramp.start, ramp.end, times[first:last])
            values[first:last] += (ramp.value - values[first:last]) * ease
        written, resting = last, ramp.value
    values[written:] = resting
    return values


def _passing(gestures: list[Move], times: Floats) -> Tracks:
    tracks: Tracks = defaultdict(lambda: np.zeros(len(times)))
    for move in gestures:
        span = slice(*np.searchsorted(times, [move.start, move.end]))
        part = (times[span] - move.start) / max(move.duration, _INSTANT)
        strength = sum(
            (reached - left) * smoothstep(start, end, part)
            for (start, left), (end, reached) in pairwise([(0.0, 0.0), *move.course, (1.0, 0.0)])
        )
        for channel, value in move.pose.items():
            tracks[channel][span] += value * strength
    return dict(tracks)
