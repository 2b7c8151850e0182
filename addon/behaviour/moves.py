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
    span: slice
    ease: Floats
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
    ramps: dict[str, list[_Ramp]] = defaultdict(list)
    next_starts: dict[str, float] = {}
    for move in reversed(moves):
        rise = _ease(move.start, move.end, times)
        fall = None if move.release is None else _ease(move.end, move.end + move.release, times)
        for channel, value in move.pose.items():
            # A move that has been taken over has nothing left to release.
            if fall and next_starts.get(channel, np.inf) > move.end - 1e-6:
                ramps[channel].append(_Ramp(*fall, move.kept.get(channel, 0.0)))
            ramps[channel].append(_Ramp(*rise, value))
            next_starts[channel] = move.start
    return {channel: _followed(own[::-1], len(times)) for channel, own in ramps.items()}


def _ease(start: float, end: float, times: Floats) -> tuple[slice, Floats]:
    span = slice(*times.searchsorted((start - _INSTANT, end - _INSTANT)).tolist())
    return span, smoothstep(start, max(end, start + _INSTANT), times[span])


def _followed(ramps: list[_Ramp], length: int) -> Floats:
    """Each ramp eases from wherever the track would have been, so cutting in makes no jolt."""
    values = np.zeros(length)
    written, resting = 0, 0.0
    for span, ease, value in ramps:
        values[written : span.stop] = resting
        values[span] += (value - values[span]) * ease
        written, resting = span.stop, value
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
