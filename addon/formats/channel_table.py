"""A clip as CSV: a `time` column in seconds, then one for each channel."""

from pathlib import Path

import numpy as np

from ..face.clip import Clip


def write(clip: Clip, path: Path) -> None:
    # Adding 0.0 turns -0.0 into 0.0.
    rows = np.column_stack([clip.times, *clip.channels.values()]).round(6) + 0.0
    header = ",".join(["time", *clip.channels])
    np.savetxt(path, rows, fmt="%.10g", delimiter=",", header=header, comments="")
