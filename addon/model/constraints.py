"""Bee's anatomical constraint model, which keeps AUs from adding up to an impossible face."""

import numpy as np

from ..maths import Floats
from ..resources import RIGS, table
from .clip import Tracks
from .units import ACTION_UNITS

_TABLE = table(RIGS / "constraints.json")
MAX_FORCE: float = _TABLE["greatest_force"]
REGIONS: dict[str, dict[str, float]] = _TABLE["regions"]


def constrained(tracks: Tracks) -> Tracks:
    """Scale each region's AUs down to the greatest force, on each side of the face by itself."""
    tracks = _override_lids(tracks)
    for weights in REGIONS.values():
        factors: dict[str, Floats] = {}
        for side in (0, -1):
            members = {ACTION_UNITS[unit].channels[side]: share for unit, share in weights.items()}
            used = [channel for channel in members if channel in tracks]
            if not used:
                continue
            force = sum(tracks[channel] * members[channel] for channel in used)
            factor = MAX_FORCE / np.maximum(force, MAX_FORCE)
            factors |= {channel: np.minimum(factors.get(channel, 1.0), factor) for channel in used}
        tracks |= {channel: tracks[channel] * factor for channel, factor in factors.items()}
    return tracks


def _override_lids(tracks: Tracks) -> Tracks:
    """Let a closing eye override the other lid AUs, or a blink would not shut a widened eye."""
    tracks = dict(tracks)
    for side, word in (("L", "Left"), ("R", "Right")):
        for other in tracks.keys() & {f"eyeWide{word}", f"eyeSquint{word}"}:
            tracks[other] = tracks[other] * (1.0 - tracks.get(f"eyeBlink{word}", 0.0))
        for closer, others in (("AU43", ("AU05", "AU07")), ("AU45", ("AU05", "AU07", "AU43"))):
            if (closed := tracks.get(f"{closer}_{side}")) is not None:
                for channel in tracks.keys() & {f"{unit}_{side}" for unit in others}:
                    tracks[channel] = tracks[channel] * (1.0 - closed)
    return tracks
