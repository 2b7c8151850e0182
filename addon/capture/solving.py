"""Turns a face's measures into channels, by how far they are from its own neutral face."""

import numpy as np

from ..maths import Floats, smoothstep
from ..model.channels import as_pose
from ..model.clip import Tracks
from ..model.faps import FAPS, STEPS_PER_FAPU
from ..resources import RIGS, table
from . import eyes
from .measuring import PLACES, Measure, aligned
from .neutral import SMOOTH_FURROW

_TABLE = table(RIGS / "capture.json")
_FAPS = [FAPS[name] for name in _TABLE["faps"]]
_SPARSENESS, _RIDGE, _OPPOSITION, _SWEEPS = 1.0, 1.0, 0.5, 40
# These are held back until the lips are so many millimetres apart, which keeps closures crisp.
_OPENERS, _PARTING = ("AU10_L", "AU10_R", "AU25", "AU27"), (0.8, 3.5)
_GAP_WEIGHT = 2.5  # Whether the lips meet matters more than where they are.
_SMILE_WIDENING_MM = 5.0  # A full smile on one side widens the mouth by at least this much.
_FULL_FURROW = 2.0
_HELD_SECONDS = 0.5


def solve(times: Floats, frames: Measure, neutral: Measure, is_live: bool = False) -> Tracks:
    frames = aligned(frames, neutral)
    fit = table(RIGS / "capture_fit.json")
    tracks = shapes(fap_travels(frames, neutral), neutral.points, fit["pucker"])
    # The tracker narrows a mouth that turns down. Unlike a spoken oo, such a mouth is held.
    false_pucker = fit["pucker_in_frown"] * _held(times, tracks["AU15_L"])
    tracks["AU18"] = np.maximum(tracks["AU18"] - false_pucker, 0)
    gap = (frames.at("2.2") - frames.at("2.3"))[:, 2]
    tracks |= {name: tracks[name] * smoothstep(*_PARTING, gap) for name in _OPENERS}
    smiles = _widening_smiles(
        frames, neutral, np.column_stack([tracks["AU12_L"], tracks["AU12_R"]])
    )
    tracks |= dict(zip(("AU12_L", "AU12_R"), smiles.T, strict=True))
    frown = np.interp(frames.furrow - neutral.furrow, [SMOOTH_FURROW, _FULL_FURROW], [0, 1])
    tracks |= {name: np.maximum(tracks[name], frown) for name in ("AU04_L", "AU04_R")}
    tracks |= {name: tracks[name] * (1 - frown) for name in ("AU02_L", "AU02_R")}
    tracks |= dict(zip(("head_yaw", "head_pitch", "head_roll"), frames.angles.T, strict=True))
    return tracks | eyes.solve(times, frames.eyes, neutral.eyes, smiles, is_live)


def fap_travels(frames: Measure, neutral: Measure) -> Tracks:
    """Return how many millimetres each FAP has moved, in frames that are lined up already."""
    moves = frames.points - neutral.points
    return {
        fap.channel: moves[:, PLACES[fap.point]] @ fap.axis * _TABLE["faps"][fap.channel]
        for fap in _FAPS
    }


def _widening_smiles(frames: Measure, neutral: Measure, smiles: Floats) -> Floats:
    """Keep as much of a smile as widens the mouth. From above, any mouth's corners curve up."""
    widening = (frames.at("8.3") - frames.at("8.4") - neutral.at("8.3") + neutral.at("8.4"))[:, 0]
    share = widening / _SMILE_WIDENING_MM / np.maximum(smiles.sum(axis=1), 1e-6)
    return smiles * np.clip(share, 0, 1)[:, None]


def _held(times: Floats, track: Floats) -> Floats:
    """Return a track without its brief peaks, by a morphological opening."""
    around = times[:, None] + np.linspace(-_HELD_SECONDS / 2, _HELD_SECONDS / 2, 7)
    return np.interp(around, times, np.interp(around, times, track).min(axis=1)).max(axis=1)


def shapes(travels: Tracks, rest: Floats, pucker: dict[str, float]) -> Tracks:
    """Find the few action units whose own travels add up most nearly to these.

    The tracker follows only a third of a pucker, so `pucker` is its travels as they are seen.
    """
    units = {
        name: abs((rest[PLACES[a]] - rest[PLACES[b]])[axis]) / STEPS_PER_FAPU
        for name, (a, b, axis) in _TABLE["units"].items()
    }
    signatures, names = table(RIGS / "signatures.json")["signatures"], _TABLE["channels"]
    sides = [[*as_pose({name: 1.0})] for name in names]
    basis = np.array(
        [
            [sum(signatures[name].get(fap.channel, 0) for name in channels) for fap in _FAPS]
            for channels in sides
        ]
    ) * [units[fap.unit] for fap in _FAPS]
    basis[names.index("AU18")] = [pucker.get(fap.channel, 0.0) for fap in _FAPS]
    seen = np.column_stack([*travels.values()])
    gap = _GAP_WEIGHT * np.array([-(fap.channel in ("FAP04", "FAP05")) for fap in _FAPS])
    basis, seen = (np.column_stack([rows, rows @ gap]) for rows in (basis, seen))
    overlaps, pulls = basis @ basis.T + _RIDGE * np.eye(len(names)), seen @ basis.T - _SPARSENESS
    for pair in ([*map(names.index, opposed)] for opposed in _TABLE["opposed"]):
        overlaps[pair, pair[::-1]] = _OPPOSITION * np.sqrt(overlaps[pair, pair].prod())
    weights = np.zeros_like(pulls)
    for _ in range(_SWEEPS):
        for index, row in enumerate(overlaps):
            step = (pulls[:, index] - weights @ row) / row[index]
            weights[:, index] = np.clip(weights[:, index] + step, 0, 1)
    return {
        name: track for channels, track in zip(sides, weights.T, strict=True) for name in channels
    }
