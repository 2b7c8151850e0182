"""Samples a timeline's moves into eased tracks. Moves are given in the order of play."""

from bisect import bisect
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import groupby
from typing import NamedTuple

import numpy as np

from ..maths import Floats, smoothstep
from ..model.channels import Pose, scaled, summed
from ..model.clip import Tracks
from ..model.expressions import REGIONS
from ..model.moves import Expression, Gesture, Hold, Look, Move, Setting, sort_key
from .mood_face import blend_emotions

_INSTANT, _QUICKEST_FADE = 1e-9, 0.1
_EASINGS = {
    "inout": lambda part: part * part * (3 - 2 * part),
    "in": lambda part: part * part * (3 - part) / 2,
    "out": lambda part: part * (3 - part * part) / 2,
    "linear": lambda part: part,
}


class HeldValues(NamedTuple):
    """Named values with the timing of a hold. After its release they go to `kept`, or to 0."""

    timing: Hold
    values: Mapping[str, float]
    kept: Mapping[str, float] = {}


class CoveringGesture(NamedTuple):
    """A face that goes and returns. At its peak it hides `cover` of what is under it."""

    gesture: Gesture
    cover: float
    ended_by: Move | None = None  # It fades out while this move comes in.


class _Ramp(NamedTuple):
    span: slice
    ease: Floats
    value: float


def sample_settings(settings: Sequence[Setting], times: Floats) -> Tracks:
    return sample_holds([HeldValues(move, move.pose) for move in settings], times)


def sample_looks(looks: Sequence[Look], times: Floats) -> Tracks:
    """Return each object's share of the character's attention."""
    nothing = {look.target: 0.0 for look in looks if look.target}
    holds = [
        HeldValues(look, nothing | {look.target: 1.0} if look.target else nothing) for look in looks
    ]
    return sample_holds(holds, times)


def sample_expressions(expressions: Sequence[Expression], times: Floats) -> Tracks:
    """Blend expressions that start together, and have each take away what the last one left."""
    holds = []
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
        holds.append(HeldValues(replace(longest, release=release), left_over | pose, kept))
        showing_until |= dict.fromkeys(left_over, longest.end) | dict.fromkeys(pose, np.inf)
    return sample_holds(holds, times)


def _blend(moves: list[Expression]) -> Pose:
    """Blend expressions. One for a smaller region replaces that part of the others."""
    if len(moves) == 1:
        return moves[0].pose
    pose: Pose = {}
    for region, channels in REGIONS.items():
        if in_region := [move for move in moves if move.region == region]:
            felt = [(*move.emotion, move.pose) for move in in_region if move.emotion]
            faces = {name: scaled(face, 1 / strength) for name, strength, face in felt}
            blend = blend_emotions(summed(*({name: strength} for name, strength, _ in felt)), faces)
            pose = {name: value for name, value in pose.items() if name not in channels}
            pose |= summed(
                {name: value for name, value in blend.items() if name in channels},
                *(move.pose for move in in_region if not move.emotion),
            )
    return pose


def sample_holds(holds: Sequence[HeldValues], times: Floats) -> Tracks:
    """Ease each name to its values in turn, and keep it there in between."""
    ramps: dict[str, list[_Ramp]] = defaultdict(list)
    next_starts: dict[str, float] = {}
    for move, values, kept in reversed(holds):
        rise = _ease(move.start, move.end, times, move.easing)
        let_go = move.end + move.release_delay
        fall = None if move.release is None else _ease(let_go, move.settled_at, times, move.easing)
        takeover_until = let_go + (1e-6 if move.release_delay else -1e-6)
        for name, value in values.items():
            # A move that has been taken over has nothing left to release.
            if fall and next_starts.get(name, np.inf) > takeover_until:
                ramps[name].append(_Ramp(*fall, kept.get(name, 0.0)))
            ramps[name].append(_Ramp(*rise, value))
            next_starts[name] = move.start
    return {
        name: _apply_ramps(latest_first[::-1], len(times)) for name, latest_first in ramps.items()
    }


def _ease(start: float, end: float, times: Floats, easing: str) -> tuple[slice, Floats]:
    span = slice(*times.searchsorted((start - _INSTANT, end - _INSTANT)).tolist())
    part = np.maximum((times[span] - start) / max(end - start, _INSTANT), 0.0)
    return span, _EASINGS[easing](part)


def _apply_ramps(ramps: list[_Ramp], length: int) -> Floats:
    """Ease each ramp from wherever the track would have been, so that cutting in makes no jolt."""
    values = np.zeros(length)
    written, resting = 0, 0.0
    for span, ease, value in ramps:
        values[written : span.stop] = resting
        values[span] += (value - values[span]) * ease
        written, resting = span.stop, value
    values[written:] = resting
    return values


def sample_gestures(gestures: Sequence[Gesture], times: Floats) -> Tracks:
    """Add the gestures up."""
    tracks: Tracks = defaultdict(lambda: np.zeros(len(times)))
    for move in gestures:
        span, strength = _envelope(move, times)
        for channel, value in move.pose.items():
            tracks[channel][span] += value * strength
        if move.throb:
            turns = move.throbs * (times[span] - move.start)
            # No two are quite alike in length or in size.
            wave = np.sin(np.pi * turns + 0.35 * np.sin(1.7 * turns)) ** 2
            for channel, value in move.throb.items():
                tracks[channel][span] += value * strength * wave * (0.8 + 0.2 * np.cos(2.3 * turns))
    return dict(tracks)


def giving_way(
    faces: Sequence[CoveringGesture], expressions: Sequence[Expression]
) -> list[CoveringGesture]:
    """Have each face end where a later expression of the whole face begins."""
    whole = [move for move in expressions if move.region == "face"]
    starts = [move.start for move in whole]
    return [
        face._replace(
            ended_by=next(iter(whole[bisect(starts, face.gesture.start + 1e-6) :][:1]), None)
        )
        for face in faces
    ]


def layer_gestures(under: Tracks, faces: Sequence[CoveringGesture], times: Floats) -> Tracks:
    """Lay faces over `under`. Each hides a part of all that is below it while it shows."""
    tracks: Tracks = defaultdict(lambda: np.zeros(len(times)))
    uncovered = np.ones(len(times))
    for move, cover, ended_by in reversed(faces):
        span, strength = _envelope(move, times)
        if ended_by:
            gone = max(ended_by.end, ended_by.start + _QUICKEST_FADE)
            strength *= smoothstep(gone, ended_by.start, times[span])
        for channel, value in move.pose.items():
            tracks[channel][span] += value * strength * uncovered[span]
        uncovered[span] *= 1 - np.minimum(cover * strength, 1.0)
    for channel, values in under.items():
        tracks[channel] += values * uncovered
    return dict(tracks)


def _envelope(move: Gesture, times: Floats) -> tuple[slice, Floats]:
    span = slice(*times.searchsorted((move.start, move.end)).tolist())
    parts, strengths = np.array([(0.0, 0.0), *move.envelope, (1.0, 0.0)]).T
    legs = np.arange(len(parts))
    leg, along = np.divmod(np.interp(times[span], move.start + parts * move.duration, legs), 1)
    return span, np.interp(leg + along * along * (3 - 2 * along), legs, strengths)
