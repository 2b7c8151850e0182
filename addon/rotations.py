"""Stacks of 3 x 3 rotations, in each of Blender's rotation modes.

mathutils converts one at a time, which would take longer than all the rest of a bake.
"""

import numpy as np

from .maths import Floats, lengths, normalised


def about_axis(axis: int, angles: Floats) -> Floats:
    first, second = (axis + 1) % 3, (axis + 2) % 3
    matrices = np.zeros((len(angles), 3, 3))
    matrices[:, axis, axis] = 1.0
    matrices[:, first, first] = matrices[:, second, second] = np.cos(angles)
    matrices[:, second, first] = np.sin(angles)
    matrices[:, first, second] = -np.sin(angles)
    return matrices


def from_yaw_pitch_roll(yaw: Floats, pitch: Floats, roll: Floats) -> Floats:
    """Return rotations that turn left, turn up and tilt left, in face space."""
    return about_axis(2, yaw) @ about_axis(0, -pitch) @ about_axis(1, roll)


def as_quaternions(matrices: Floats) -> Floats:
    """Convert to quaternions, each on the same side as the one before, so that none flips."""
    trace = np.trace(matrices, axis1=1, axis2=2)[:, None, None]
    # This is 4 q q', whose largest row is the best-conditioned multiple of q.
    outer = np.empty((len(matrices), 4, 4))
    outer[:, :1, :1] = 1 + trace
    outer[:, 0, 1:] = outer[:, 1:, 0] = (
        matrices[:, [2, 0, 1], [1, 2, 0]] - matrices[:, [1, 2, 0], [2, 0, 1]]
    )
    outer[:, 1:, 1:] = matrices + matrices.swapaxes(1, 2) + (1 - trace) * np.eye(3)
    turns = normalised(outer[np.arange(len(outer)), np.einsum("nii->ni", outer).argmax(axis=1)])
    before = np.vstack([[1.0, 0, 0, 0], turns[:-1]])
    return turns * np.cumprod(np.where(np.einsum("ni,ni->n", turns, before) < 0, -1, 1))[:, None]


def as_axis_angles(matrices: Floats) -> Floats:
    quaternions = as_quaternions(matrices)
    sine = lengths(quaternions[:, 1:])
    axes = np.where(sine[:, None] > 1e-9, normalised(quaternions[:, 1:]), [0.0, 1.0, 0.0])
    return np.column_stack([2 * np.arctan2(sine, quaternions[:, 0]), axes])


def as_eulers(matrices: Floats, order: str) -> Floats:
    """Return angles about X, Y and Z, which are applied in `order`, such as `ZXY`."""
    i, j, k = ("XYZ".index(axis) for axis in order)
    sign = 1.0 if (j - i) % 3 == 1 else -1.0
    angles = np.empty((len(matrices), 3))
    angles[:, i] = np.arctan2(sign * matrices[:, k, j], matrices[:, k, k])
    angles[:, j] = np.arctan2(
        -sign * matrices[:, k, i], np.hypot(matrices[:, k, j], matrices[:, k, k])
    )
    # What is left once those two are undone. Taken so, it is right at gimbal lock too.
    last = matrices @ about_axis(i, -angles[:, i]) @ about_axis(j, -angles[:, j])
    angles[:, k] = np.arctan2(sign * last[:, j, i], last[:, i, i])
    return angles


def decomposed(matrices: Floats) -> tuple[Floats, Floats, Floats]:
    """Return the locations, quaternions and scales of 4 x 4 matrices."""
    linear = matrices[:, :3, :3]
    scales = lengths(linear.swapaxes(1, 2)) * np.where(np.linalg.det(linear) < 0, -1, 1)[:, None]
    turns = as_quaternions(linear / np.where(scales == 0, 1, scales)[:, None])
    return matrices[:, :3, 3], turns, scales


def from_quaternion(quaternion: Floats) -> Floats:
    w, axis = quaternion[0], quaternion[1:]
    cross = np.cross(np.eye(3), axis)
    return np.eye(3) + 2 * w * cross + 2 * cross @ cross
