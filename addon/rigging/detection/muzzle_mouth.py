"""Traces a mouth that runs round a muzzle, from the midline back along the left side."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ...maths import Floats, lengths
from ...rotations import about_axis
from ..geometry.bvh import SurfaceBVH

# All lengths are shares of the distance between the eyes.
_STEP, _DROP, _REACH, _PAST_AXIS = 0.01, 1.3, 1.5, 0.45
_AXIS_DEPTHS = (0.45, 0.9)  # The rays aim this far behind the nose; the second suits a short jaw.
_MIN_DEPTH, _MAX_FROM_NOSE = 0.015, 0.8
_HALF_WIDTH = 0.22, 0.45  # The crease round a dog's nose is narrower, and a collar wider.
_LIP_HEIGHT, _MAX_JAW_HEIGHT, _UNDER_CHIN = 0.07, 0.45, 0.15
_RIMS = (3, 6, 10)  # A groove is measured against the skin this many steps above and below it.
_MAX_SLOPE = 2
_TURNS = np.radians(np.arange(0, 90, 4))
_MIN_TURN = np.radians(45)  # A nostril or a dimple does not run this far round.
_LESS_PITCH = np.radians(25)  # A mouth slopes less than the line from the eyes to the nose does.
_FADED = 0.3  # The mouth ends where its groove has this share of its usual depth.


class Mouth(NamedTuple):
    upper_lip: Floats
    middle: Floats
    lower_lip: Floats
    chin: Floats
    corner: Floats


def mouths(skin: SurfaceBVH, nose: Floats, eyes: Floats, apart: float) -> Iterator[Mouth]:
    """Yield what may be the mouth, the highest first. The animal faces -Y.

    `eyes` is the place between the eyes, which are `apart`.
    """
    _, back, up = eyes - nose
    pitch = about_axis(0, np.array([max(np.arctan2(up, back) - _LESS_PITCH, 0)]))[0]
    for axis_depth in _AXIS_DEPTHS:
        origins, ways = (own @ pitch.T for own in _rays(np.hypot(back, up) / apart, axis_depth))
        origins = nose + apart * origins
        depths = np.minimum(skin.distances(origins, ways) / apart, _REACH + _PAST_AXIS)
        places, grooves = origins + apart * depths[..., None] * ways, _grooves(depths)
        for row in np.flatnonzero(np.diff(np.sign(np.diff(grooves[0]))) < 0) + 1:
            line = _followed(grooves, row)
            if len(line) < np.count_nonzero(_TURNS < _MIN_TURN):
                continue
            if not (rows := _lips_and_chin(depths[0], row)):
                continue
            (upper, middle, lower, chin), corner = places[0, rows], places[len(line) - 1, line[-1]]
            # Lips that are apart show the inside of the mouth, or nothing.
            middle = middle if depths[0, row] < _REACH else (upper + lower) / 2
            if (
                _HALF_WIDTH[0] < corner[0] / apart < _HALF_WIDTH[1]
                and lengths(lower - nose) < _MAX_FROM_NOSE * apart
                and max(middle[1], nose[1] + _MIN_DEPTH * apart) < corner[1]
                and (corner - nose) @ (eyes - nose) < (eyes - nose) @ (eyes - nose)
            ):
                yield Mouth(upper, middle, lower, chin, corner)


def _rays(length: float, axis_depth: float) -> tuple[Floats, Floats]:
    """Return columns of level rays, which go round the nose and then back towards the eye."""
    backs = np.arange(axis_depth, max(length, axis_depth) + _STEP, 3 * _STEP)
    turns = np.concatenate([_TURNS, np.full(len(backs), np.pi / 2)])
    ways = np.column_stack([-np.sin(turns), np.cos(turns), 0 * turns])[:, None]
    axes = np.concatenate([np.full(len(_TURNS), axis_depth), backs])[:, None, None] * [0, 1, 0]
    origins = axes - _REACH * ways - np.arange(0, _DROP, _STEP)[:, None] * [0, 0, 1]
    return origins + [_STEP / 10, 0, 0], ways  # A ray on the very midline may slip through a seam.


def _grooves(depths: Floats) -> Floats:
    """Return how far each place lies behind the skin that is above and below it."""
    rims = np.where(depths < _REACH, depths, np.inf)
    rims = np.pad(rims, [(0, 0), (_RIMS[-1], _RIMS[-1])], constant_values=np.inf)
    rows = _RIMS[-1] + np.arange(depths.shape[1])
    chords = ((rims[:, rows - reach] + rims[:, rows + reach]) / 2 for reach in _RIMS)
    return np.mean([np.clip(depths - chord, 0, _LIP_HEIGHT) for chord in chords], axis=0)


def _followed(grooves: Floats, row: int) -> list[int]:
    """Return a groove's row in each column until it fades, or nothing if it is shallow."""
    line, depths = [row], [grooves[0, row]]
    for column in grooves[1:]:
        near = np.clip(line[-1] + np.arange(-_MAX_SLOPE, _MAX_SLOPE + 1), 0, len(column) - 1)
        best = near[(column[near] - 1e-4 * np.abs(near - line[-1])).argmax()]
        if column[best] <= _FADED * np.median(depths):
            break
        line.append(best)
        depths.append(column[best])
    return line if min(depths[0], np.median(depths)) > _MIN_DEPTH else []


def _lips_and_chin(midline: Floats, row: int) -> list[int]:
    """Return the rows of the upper lip, the groove, the lower lip and the chin, if there is a jaw.

    The skin falls back for good under a jaw, and does not under a nose, a throat or a collar.
    """
    in_front, lip = np.flatnonzero(midline < _REACH), round(_LIP_HEIGHT / _STEP)
    above, below = in_front[in_front <= row - lip], in_front[in_front >= row + lip]
    if not (above.size and below.size) or below[0] - above[-1] > 4 * lip:
        return []
    jaw = midline[below[0] : row + round(_MAX_JAW_HEIGHT / _STEP)]
    lower = np.lib.stride_tricks.sliding_window_view(np.pad(midline, (0, 2 * lip), "edge"), 2 * lip)
    is_under = lower[below[0] :][: len(jaw)].min(axis=1) > np.minimum.accumulate(jaw) + _UNDER_CHIN
    return [above[-1], row, below[0], below[0] + is_under.argmax() - 1] if is_under.any() else []
