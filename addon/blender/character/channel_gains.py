"""Tells a slider which outputs of the controls its channel moves, quickly enough for a redraw."""

from collections.abc import Callable

from ...model.channels import RANGES, Pose
from ...model.faps import FAPS
from . import control_drivers
from .character import Character
from .controls import Controls

_MAX_CONTROLS = 16
_known: dict[tuple[int, str], dict[tuple[str, int], Pose]] = {}


def per_unit(
    controls: Controls, character: Callable[[], Character], channel: str, sign: int
) -> Pose:
    """Return how far each output moves for one unit of a channel, on this side of 0.

    The sides differ where other keys stand in for a FAP: a brow is raised by one and lowered by
    another. `character` is called only if the answer is not known yet.
    """
    if (revision := controls.revision) not in _known and len(_known) >= _MAX_CONTROLS:
        _known.clear()
    rows = _known.setdefault(revision, {})
    sign = sign if RANGES[channel][0] < 0 else 1
    if (channel, sign) not in rows:
        trial = sign * (FAPS[channel].full_scale if channel in FAPS else 1.0)
        (row,) = control_drivers.gains(character(), [{channel: trial}])
        rows[channel, sign] = {output: gain / trial for output, gain in row.items()}
    return rows[channel, sign]
