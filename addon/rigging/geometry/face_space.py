"""Estimates the face space of an upright character that has keys of its own, and no landmarks."""

import math

import numpy as np

from ...maths import Floats, normalised

_EYE_SEPARATION, _HEAD_WIDTH = 57.5, 165.0  # These are millimetres in face space.
_MIN_EYE_SHARE = 0.3  # Real eyes are further apart than this share of the width that keys move.


def estimated(points: Floats, travel: Floats, eyes: Floats | None) -> Floats:
    """Return the matrix to face space. `travel` is how far any key moves each of the points."""
    moved = points[travel >= 0.15 * travel.max()]
    middle, size = (moved.min(axis=0) + moved.max(axis=0)) / 2, np.ptp(moved, axis=0).max()
    level = points[(np.abs(points - middle) <= np.array([2, 2, 0.25]) * size).all(axis=1)]
    level = level if len(level) else points
    if eyes is None:
        ahead = (moved.mean(axis=0) - (level.min(axis=0) + level.max(axis=0)) / 2)[:2]
        back = -np.eye(3)[np.abs(ahead).argmax()] * (np.sign(ahead[np.abs(ahead).argmax()]) or 1)
        left = np.cross(back, [0, 0, 1])
    else:
        left = normalised(eyes[0] - eyes[1])
        back = np.cross([0, 0, 1], left)
    scale = _HEAD_WIDTH / max(np.ptp(level @ left), 1e-9)
    origin = middle + np.array([0, 0, 30]) / scale
    # An anime character's eye joints lie close together, deep in its head, and say nothing of size.
    least = _MIN_EYE_SHARE * np.ptp(moved @ left) if travel.any() else 0.0
    if eyes is not None and math.dist(*eyes) > least:
        scale, origin = _EYE_SEPARATION / math.dist(*eyes), eyes.mean(axis=0)
    matrix = np.eye(4)
    matrix[:3, :3] = np.array([left, back, [0, 0, 1]]) * scale
    matrix[:3, 3] = -matrix[:3, :3] @ origin
    return matrix
