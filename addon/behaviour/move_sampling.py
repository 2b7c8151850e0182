"""Samples a timeline's moves into eased tracks."""

from collections import defaultdict
from itertools import groupby
from typing import NamedTuple

import numpy as np

from ..maths import Floats
from ..model.channels import Pose, scaled, summed
from ..model.clip import Tracks
from ..model.expressions import REGIONS
from ..model.timeline import Move, sort_key
from .mood_face import blend_emotions

_INSTANT = 1e-9
_EASINGS = {
    "inout": lambda part: part * part * (3 - 2 * part),
    "in": lambda part: part * part * (3 - part) / 2,
    "out": lambda part: part * (3 - part * part) / 2,
    "linear": lambda part: part,
}


class _Ramp(NamedTuple):
    span: slice
    ease: Floats
    value: float


def sequence_expressions(expressions: list[Move]) -> list[Move]:
    """Expressions that start together blend, and each takes away what the one before left."""
    turns = []
    showing_until: dict[str, float] = {}
    for (start, _), group in groupby(expressions, key=sort_key):
        together = list(group)
        longest = max(together, key=lambda move: move.duration)
        pose, regions = _blend(together), {move.region for move in together}
        showing_until = {name: until for name, until in showing_until.items() if until > start}
        left_over = {
            name: 0.0
            for name in showing_until
            if "face" in regions or any(name in REGIONS[region] for region in regions)
        }
        kept = _blend([move for move in together if move.release is None])
        release = max((move.release for move in together if move.release is not None), default=None)
        turns.append(longest._replace(pose=left_over | pose, release=release, kept=kept))
        showing_until |= dict.fromkeys(left_over, longest.end) | dict.fromkeys(pose, np.inf)
    return turns


def _blend(moves: list[Move]) -> Pose:
    """An expression for a smaller region replaces that part of the others."""
    if len(moves) == 1:
        return moves[0].pose
    pose: Pose = {}
    for region, channels in REGIONS.items():
        if own := [move for move in moves if move.region == region]:
            felt = [(*move.emotion, move.pose) for move in own if move.emotion]
            faces = {name: scaled(face, 1 / strength) for name, strength, face in felt}
            blend = blend_emotions(summed(*({name: strength} for name, strength, _ in felt)), faces)
            pose = {name: value for name, value in pose.items() if name not in channels}
            pose |= summed(
                {name: value for name, value in blend.items() if name in channels},
                *(move.pose for move in own if not move.emotion),
            )
    return pose


def sample_holds(moves: list[Move], times: Floats) -> Tracks:
    """Moves that ease to their values and stay, in the order of play."""
    ramps: dict[str, list[_Ramp]] = defaultdict(list)
    next_starts: dict[str, float] = {}
    for move in reversed(moves):
        rise = _ease(move.start, move.end, times, move.easing)
        let_go = move.end + move.hold
        fall = (
            None
            if move.release is None
            else _ease(let_go, let_go + move.release, times, move.easing)
        )
        for channel, value in move.pose.items():
            # A move that has been taken over has nothing left to release.
            if fall and next_starts.get(channel, np.inf) > let_go + (1e-6 if move.hold else -1e-6):
                ramps[channel].append(_Ramp(*fall, move.kept.get(channel, 0.0)))
            ramps[channel].append(_Ramp(*rise, value))
            next_starts[channel] = move.start
    return {channel: _apply_ramps(own[::-1], len(times)) for channel, own in ramps.items()}


def _ease(start: float, end: float, times: Floats, easing: str) -> tuple[slice, Floats]:
    span = slice(*times.searchsorted((start - _INSTANT, end - _INSTANT)).tolist())
    part = np.maximum((times[span] - start) / max(end - start, _INSTANT), 0.0)
    return span, _EASINGS[easing](part)


def _apply_ramps(ramps: list[_Ramp], length: int) -> Floats:
    """Each ramp eases from wherever the track would have been, so cutting in makes no jolt."""
    values = np.zeros(length)
    written, resting = 0, 0.0
    for span, ease, value in ramps:
        values[written : span.stop] = resting
        values[span] += (value - values[span]) * ease
        written, resting = span.stop, value
    values[written:] = resting
    return values


def sample_gestures(gestures: list[Move], times: Floats) -> Tracks:
    """Moves that go and return, added up."""
    tracks: Tracks = defaultdict(lambda: np.zeros(len(times)))
    for move in gestures:
        span, strength = _envelope(move, times)
        for channel, value in move.pose.items():
            tracks[channel][span] += value * strength
    return dict(tracks)


def layer_gestures(under: Tracks, faces: list[tuple[Move, float]], times: Floats) -> Tracks:
    """Faces that go and return, each hiding a part of all that is under it while it shows."""
    tracks: Tracks = defaultdict(lambda: np.zeros(len(times)))
    uncovered = np.ones(len(times))
    for move, cover in reversed(faces):
        span, strength = _envelope(move, times)
        for channel, value in move.pose.items():
            tracks[channel][span] += value * strength * uncovered[span]
        uncovered[span] *= 1 - np.minimum(cover * strength, 1.0)
    for channel, values in under.items():
        tracks[channel] += values * uncovered
    return dict(tracks)


def _envelope(move: Move, times: Floats) -> tuple[slice, Floats]:
    span = slice(*times.searchsorted((move.start, move.end)).tolist())
    parts, strengths = np.array([(0.0, 0.0), *move.course, (1.0, 0.0)]).T
    legs = np.arange(len(parts))
    leg, along = np.divmod(np.interp(times[span], move.start + parts * move.duration, legs), 1)
    return span, np.interp(leg + along * along * (3 - 2 * along), legs, strengths)
