"""Seeded timing that depends on neither the frame rate nor the length of the shot."""

import math
import zlib

import numpy as np

from ..maths import Floats

_GRID_SECONDS = 0.25


def grid(seconds: float) -> Floats:
    """Return the times at which rates are looked up."""
    return np.arange(math.ceil(seconds / _GRID_SECONDS) + 2) * _GRID_SECONDS


def on_grid(values: Floats, time: float) -> float:
    """Return the last value at or before `time`."""
    return float(values[min(max(int(time / _GRID_SECONDS), 0), len(values) - 1)])


def random_rows(seed: int, purpose: str, count: int, each: int) -> Floats:
    """Return rows of uniform numbers. Asking for more rows leaves the first ones as they were."""
    return np.random.default_rng([seed, zlib.crc32(purpose.encode())]).random((count, each))


def random_times(
    seed: int, purpose: str, rates: Floats, periodic: bool = False
) -> list[list[float]]:
    """Choose times for something that happens at these rates a second, given on the grid.

    Each row is a time, and three uniform numbers to vary the event by.
    """
    due = np.append(0.0, np.cumsum(rates[:-1]) * _GRID_SECONDS)
    if not due[-1]:
        return []
    chance = random_rows(seed, purpose, math.ceil(due[-1] * 4) + 1, 5)
    # Gaps run from a quarter of the mean upwards, with a long tail, so events never bunch up.
    gaps = np.ones(len(chance)) if periodic else 0.25 - 0.375 * np.log(chance[:, :2] + 1e-9).sum(1)
    gaps[0] *= 0.5 if periodic else chance[0, 4]
    points = np.cumsum(gaps)
    times = np.interp(points, due, np.arange(len(due)) * _GRID_SECONDS)
    return np.column_stack([times, chance[:, 2:]])[points < due[-1]].tolist()
