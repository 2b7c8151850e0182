"""Moho's switch files, as Papagayo and Rhubarb write them: a frame and a mouth on each line."""

import re
from typing import NamedTuple

import numpy as np

from ..audio import acoustics
from ..errors import MienError, Source, Warn, located, quoted, unknown
from ..maths import normalised
from ..model.sound import Audio
from . import rhubarb

# Each of Preston Blair's mouths has the letter that Rhubarb gives it.
_LETTERS = {
    "MBP": "A", "ETC": "B", "E": "C", "AI": "D", "O": "E", "U": "F", "WQ": "F", "FV": "G",
    "L": "H", "REST": "X",
}  # fmt: skip
_OPENINGS = {"X": 0.0, "A": 0.4, "G": 0.4, "B": 0.6}  # The other mouths are wide open.
_AUDIBLE_DECIBELS = 35.0
_LAST_MOUTH_FRAMES = 3
_USUAL_RATES = (8, 10, 12, 15, 24, 25, 30, 48, 50, 60, 100)
_CHANCE = 1.0  # A rate is believed if it explains the sound this many standard errors better.
_INDEPENDENT_STEPS = 10  # Loudness is much the same for this long.


class _Switch(NamedTuple):
    line: int
    frame: int
    letter: str


def parse(text: str, source: Source, fps: float, audio: Audio | None, warn: Warn) -> rhubarb.Cues:
    """Read the file at the rate that fits `audio`. It states none, so without sound it is `fps`."""
    switches = _switches(text, source, warn)
    if audio is None:
        cause = f"it has no recording to fit, so it is read at {fps:.4g} frames a second"
        warn(located(cause, source))
    elif switches:
        fps = _fitted_rate(switches, audio, fps)
    rows = (rhubarb.Row(line, f"{frame / fps:.6f}", letter) for line, frame, letter in switches)
    return rhubarb.from_starts(rows, source)


def _switches(text: str, source: Source, warn: Warn) -> list[_Switch]:
    rows = rhubarb.timed_rows(re.sub(r"(?i)MohoSwitch\d*", "", text, count=1), source, warn)
    # Rhubarb can write its own letters here, and E means another mouth among those.
    shapes = {row.shape.upper() for row in rows}
    has_letters = not (shapes - {"E"}) & _LETTERS.keys() and shapes != {"E"}
    switches = []
    for line, time, shape in rows:
        if not re.fullmatch(r"-?\d{1,9}([.,]0+)?", time):
            raise MienError(f"expected a frame's number, not {quoted(time)}", source, line)
        if not has_letters and shape.upper() not in _LETTERS:
            raise MienError(unknown("mouth", shape, _LETTERS), source, line)
        letter = shape.upper() if has_letters else _LETTERS[shape.upper()]
        switches.append(_Switch(line, max(int(re.split("[.,]", time)[0]) - 1, 0), letter))
    if switches and (last := switches[-1]).letter != "X":
        switches.append(_Switch(last.line, last.frame + _LAST_MOUTH_FRAMES, "X"))
    return switches


def _fitted_rate(switches: list[_Switch], audio: Audio, expected: float) -> float:
    """Return the rate at which the mouth is open when the sound is loud, and shut when quiet."""
    level = acoustics.voice_levels(audio)
    frames = np.array([switch.frame for switch in switches])
    openings = np.array([0.0, *(_OPENINGS.get(switch.letter, 1.0) for switch in switches)])
    # The sound is followed by silence, so that mouths which outlast it count against their rate.
    loudness = np.pad(np.maximum(level - level.max() + _AUDIBLE_DECIBELS, 0), (0, len(level)))
    seconds = np.arange(len(loudness)) / acoustics.STEPS
    loudness = normalised(loudness - loudness.mean())

    def likeness(rate: float) -> float:
        opening = openings[frames.searchsorted(seconds * rate, "right")]
        return float(np.arctanh(0.999 * normalised(opening - opening.mean()) @ loudness))

    best = max(_USUAL_RATES, key=likeness)
    error = np.sqrt(_INDEPENDENT_STEPS / len(loudness))
    return best if likeness(best) - likeness(expected) > _CHANCE * error else expected
