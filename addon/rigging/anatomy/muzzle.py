"""The long jaw of an animal, which is too unlike the template's to take its weights."""

import numpy as np

from ...maths import Floats, Mask, lengths, smoothstep
from ..geometry.surface import Surface
from .openings import Opening
from .template import JAW_HINGE

# All lengths are millimetres in face space.
_MIN_LENGTH = 55.0  # A muzzle's lips lie at least this far in front of the eyes' centres.
_HINGE = np.array([0.0, 40.0, -15.0])
TO_HUMAN_JAW = JAW_HINGE - _HINGE  # Shifted by this, a muzzle turns as the template's jaw does.
_LIP_REACH, _LIP_BLEND, _CHEEK_BLEND = 8.0, 1.5, 0.4


def is_muzzle(lips: Opening) -> bool:
    return bool(lips.middle[1] < -_MIN_LENGTH)


def muzzle_jaw_shares(skin: Surface, lips: Opening, nose: int, chin: int) -> Floats:
    """The jaw is what lies under the lips and a line from their corners to its hinge."""
    _, y, z = skin.points.T
    corner = lips.corners.mean(axis=0)
    line = np.vstack([skin.points[lips.lower.vertices], _HINGE])
    line = line[np.argsort(line[:, 1])]
    # The cheek stretches over a band that widens from the corner backwards.
    band = _LIP_BLEND + _CHEEK_BLEND * np.maximum(y - corner[1] + _LIP_REACH, 0)
    shares = smoothstep(1, -1, (z - np.interp(y, line[:, 1], line[:, 2])) / band)
    # An upper lip may hang lower than that line, so in front the side of the lips decides.
    to_nose, to_chin = (_from_side(skin, lips, start) for start in (nose, chin))
    in_front = smoothstep(corner[1], corner[1] - 2 * _LIP_REACH, y) * (to_nose != to_chin)
    shares += in_front * (to_chin - shares)
    at_lips = smoothstep(_LIP_REACH, _LIP_REACH / 2, lips.distance)
    if lips.is_sealed:
        shares *= 1 - at_lips * smoothstep(0.5, 0.7, lips.upperness)
        shares[lips.upper.vertices] = 0.0
    else:
        shares += at_lips * (smoothstep(0.7, 0.3, lips.upperness) - shares)
    length = float(lengths(lips.middle - _HINGE))
    shares *= smoothstep(0.85 * length, 0.3 * length, skin.distance(lips.lower.vertices, length))
    return skin.smoothed(shares, 2, 0.5 * (lips.distance > _LIP_REACH))


def _from_side(skin: Surface, lips: Opening, start: int) -> Mask:
    """Mark what can be reached from a vertex without crossing the lips or passing their corners."""
    is_free = (skin.points[:, 1] < lips.corners[:, 1].min()) & (lips.distance > 0)
    # The margins take short cuts across faces, which would else lead from one lip to the other.
    is_free &= ~np.isin(
        np.arange(len(skin)), skin.triangles[(lips.distance[skin.triangles] == 0).any(axis=1)]
    )
    is_free[start] = True
    island = np.full(len(skin), -1)
    island[is_free] = skin.subset(is_free).islands()
    return island == island[start]
