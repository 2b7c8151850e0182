"""A gamepad's state, whatever it comes from, and how its travel becomes a strength."""

import math
from dataclasses import dataclass, field

from ..formats.layouts import STICKS, TRIGGERS

_AT_REST = 0.004


@dataclass
class Pad:
    """Sticks are X + Yi, to the right and up. Buttons have the Xbox names for their places."""

    sticks: dict[str, complex] = field(default_factory=lambda: dict.fromkeys(STICKS, 0j))
    triggers: dict[str, float] = field(default_factory=lambda: dict.fromkeys(TRIGGERS, 0.0))
    buttons: set[str] = field(default_factory=set)


@dataclass(frozen=True)
class Response:
    dead_zone: float = 0.15
    curve: float = 1.4  # Above 1, small movements are finer.
    smoothing: float = 0.04  # This is in seconds.

    def followed(self, earlier: Pad, raw: Pad, seconds: float) -> Pad:
        """Return the pad with dead zone, curve and smoothing applied, `seconds` after `earlier`."""
        share = 1 - math.exp(-seconds / self.smoothing) if self.smoothing else 1.0

        def eased(before: complex, now: complex) -> complex:
            travel = min(max(abs(now) - self.dead_zone, 0.0) / (1 - self.dead_zone), 1.0)
            wanted = now / abs(now) * travel**self.curve if travel else 0j
            return wanted if abs(wanted - before) < _AT_REST else before + (wanted - before) * share

        return Pad(
            {name: eased(earlier.sticks[name], raw.sticks[name]) for name in STICKS},
            {name: eased(earlier.triggers[name], raw.triggers[name]).real for name in TRIGGERS},
            raw.buttons,
        )
