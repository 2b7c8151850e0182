"""Finds a performer's neutral face in a take."""

import numpy as np
from numpy.typing import NDArray

from ..maths import Floats, lengths
from .measuring import PLACES, Measure

SMOOTH_FURROW = 0.4  # A brow that is at rest varies by less than this.
_BROWS = ("4.1", "4.2", "4.3", "4.4", "4.5", "4.6")
_LOWER_LIP = ("2.3", "2.8", "2.9", "8.2", "8.7", "8.8")
_CALM_SHARE, _BLANK_SECONDS = 0.2, 0.5
# These are in millimetres. A still face's points stray less than a frown lowers them.
_STRAY, _SMILE_WIDENING, _PARTED, _BLINK = 0.6, 4.0, 3.0, 2.0
# On the fitted faces a full frown lowers the brows by 2.7, with a deviation of 0.55. Half-raised
# brows differ by as much, so only the start, which the manual wants blank, gets three of those.
_FROWN, _DEEPEST_FROWN = 3.0, 4.4


def of_frames(frames: Measure) -> Measure:
    """Return the typical one of these frames."""
    neutral = Measure(*(np.median(part, axis=0) for part in frames))
    # Lips that are parted at rest would otherwise be pressed together whenever they meet.
    neutral.points[[PLACES[name] for name in _LOWER_LIP], 2] += np.maximum(_gap(neutral) - 0.5, 0)
    return neutral


def of_take(times: Floats, frames: Measure) -> Measure:
    """Return the take's calmest face, unless that is a frown which is held for most of the take.

    Such a frown shows in the creases between the brows, or against a blank face at either end.
    """
    calm = of_frames(frames.only(_calmest(frames)))
    unfurrowed = frames.only(frames.furrow <= np.percentile(frames.furrow, 5) + SMOOTH_FURROW)
    calm = _with_brows(calm, of_frames(unfurrowed.only(_calmest(unfurrowed))))
    start = frames.only(times <= times[0] + _BLANK_SECONDS)
    if _is_blank(start, calm) and _STRAY < max(_drops(calm, start)) < _DEEPEST_FROWN:
        return of_frames(start)
    # People often end a take with a faint smile, so only their brows count there.
    end = frames.only(times >= times[-1] - _BLANK_SECONDS)
    if _is_blank(end, calm) and _STRAY < _drops(calm, end)[0] < _FROWN:
        return _with_brows(calm, of_frames(end))
    return calm


def _with_brows(face: Measure, other: Measure) -> Measure:
    is_brow = np.isin([*PLACES], _BROWS)[:, None]
    return face._replace(points=np.where(is_brow, other.points, face.points), furrow=other.furrow)


def _calmest(frames: Measure) -> NDArray:
    width, brows, lids = _width(frames), _brow_height(frames), _opening(frames)
    unrest = _gap(frames) + np.abs(width - np.percentile(width, 30))
    unrest += np.abs(brows - np.median(brows)) + np.abs(lids - np.percentile(lids, 70))
    unrest += lengths(frames.angles - np.median(frames.angles, axis=0)) / 10
    return unrest <= np.quantile(unrest, _CALM_SHARE)


def _is_blank(frames: Measure, calm: Measure) -> bool:
    """Say whether these frames are still, with lips shut, eyes open, and no smile or frown."""
    heights = np.array([_brow_height(frames), _corner_height(frames)])
    return bool(
        np.ptp(np.percentile(heights, [20, 80], axis=1), axis=0).max() < _STRAY
        and np.median(_gap(frames)) < _PARTED
        and np.median(_width(frames)) < _width(calm) + _SMILE_WIDENING
        and np.median(_opening(frames)) > _opening(calm) - _BLINK
        and np.median(frames.furrow) < calm.furrow + SMOOTH_FURROW
    )


def _drops(face: Measure, blank: Measure) -> list[float]:
    """Return how far the brows, and the mouth's corners, are below the blank frames'."""
    heights = _brow_height, _corner_height
    return [float(np.median(height(blank)) - height(face)) for height in heights]


def _gap(face: Measure) -> Floats:
    return (face.at("2.2") - face.at("2.3"))[..., 2]


def _width(face: Measure) -> Floats:
    return (face.at("8.3") - face.at("8.4"))[..., 0]


def _corner_height(face: Measure) -> Floats:
    return (face.at("8.3", "8.4") - face.at("2.2"))[..., 2]


def _brow_height(face: Measure) -> Floats:
    return face.at("4.3", "4.4")[..., 2]


def _opening(face: Measure) -> Floats:
    return face.eyes[..., 0].mean(axis=-1)
