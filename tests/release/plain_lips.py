"""Lips that show a stored line's phones plainly, for both sides of a comparison with a release.

The real ones may improve. With these, any difference comes from how a line is read.
"""

import numpy as np


def mouth(phones, times, articulation, fps):
    tracks = {f"viseme_{name}": 0 * times for name in ("PP", "FF", "O", "U")} | {"AU26": 0 * times}
    for phone in phones:
        there = np.interp(
            times, [phone.start - 0.05, phone.start, phone.end, phone.end + 0.05], [0, 1, 1, 0]
        )
        tracks["viseme_PP" if phone.name in ("P", "B", "M") else "AU26"] += (
            there * (phone.force + phone.stress) / 5
        )
    return tracks
