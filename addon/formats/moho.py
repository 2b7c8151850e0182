"""Moho's switch files, as Papagayo and Rhubarb write them: a frame and a mouth on each line."""

import re

from ..errors import MienError, Source, Warn, located, quoted, unknown
from . import rhubarb

# Each of Preston Blair's mouths has the letter that Rhubarb gives it.
_LETTERS = {
    "MBP": "A", "ETC": "B", "E": "C", "AI": "D", "O": "E", "U": "F", "WQ": "F", "FV": "G",
    "L": "H", "REST": "X",
}  # fmt: skip
_LAST_MOUTH_FRAMES = 3


def parse(text: str, source: Source, fps: float, warn: Warn) -> rhubarb.Cues:
    rows = rhubarb.timed_rows(re.sub(r"(?i)MohoSwitch\d*", "", text, count=1), source, warn)
    # Rhubarb can write its own letters here, and E means another mouth among those.
    shapes = {row.shape.upper() for row in rows}
    has_letters = not (shapes - {"E"}) & _LETTERS.keys() and shapes != {"E"}
    starts, frame = [], 0
    for line, time, shape in rows:
        if not re.fullmatch(r"-?\d{1,9}", time):
            raise MienError(f"expected a frame's number, not {quoted(time)}", source, line)
        if not has_letters and shape.upper() not in _LETTERS:
            raise MienError(unknown("mouth", shape, _LETTERS), source, line)
        frame = max(int(time) - 1, 0)
        letter = shape if has_letters else _LETTERS[shape.upper()]
        starts.append(rhubarb.Row(line, f"{frame / fps:.6f}", letter))
    if starts and starts[-1].shape.upper() != "X":
        starts.append(
            rhubarb.Row(starts[-1].line, f"{(frame + _LAST_MOUTH_FRAMES) / fps:.6f}", "X")
        )
    warn(located(f"it states no frame rate, so it is read at {fps:.4g} frames a second", source))
    return rhubarb.from_starts(starts, source)
