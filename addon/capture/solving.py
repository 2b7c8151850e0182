"""Turns a face's tracked points into channels, by how far they are from its own neutral face."""

from typing import NamedTuple

import numpy as np

from ..maths import Floats, lengths, smoothstep, transformed
from ..model.channels import as_pose
from ..model.clip import Tracks
from ..model.faps import FAPS, STEPS_PER_FAPU
from ..resources import RIGS, table
from ..rigging.alignment import similarity
from ..rigging.detection.marking import EYES, IRISES
from ..rigging.template import template
from ..rotations import as_eulers

_TABLE = table(RIGS / "capture.json")
_PLACE = {name: place for place, name in enumerate(_TABLE["points"])}
_FAPS = [FAPS[name] for name in _TABLE["faps"]]
_STEADY = len(_TABLE["steady"])
_TO_FACE_AXES = np.array([[1.0, 0, 0], [0, 0, -1], [0, 1, 0]])
_SPARSENESS, _RIDGE, _OPPOSITION, _SWEEPS = 1.0, 1.0, 0.5, 40
# These are held back until the lips are so many millimetres apart, which keeps closures crisp.
_OPENERS, _PARTING = ("AU10_L", "AU10_R", "AU25", "AU27"), (0.8, 3.5)
_LOWER_LIP = ("2.3", "2.8", "2.9", "8.2", "8.7", "8.8")
_GAP_WEIGHT = 2.5  # Whether the lips meet matters more than where they are.
# A lid starts to blink, and is shut, when this share of its neutral opening is gone.
_BLINK, _WIDE, _SMILE_SQUINT = (0.12, 0.68), (0.08, 0.4), 0.3
_EYEBALL_MM, _NEUTRAL_SHARE = 12.0, 0.2


class Measure(NamedTuple):
    """What is kept of a frame, or with one more axis, of many."""

    points: Floats  # These are the steady points and the feature points, in millimetres.
    eyes: Floats  # Each eye has its opening, and its iris's place across and up.
    angles: Floats  # These are the head's yaw, pitch and roll, in degrees.


def measure(tracked: Floats) -> Measure:
    points = tracked @ _TO_FACE_AXES
    kept = [*_TABLE["steady"], *_TABLE["points"].values()]
    rough = [_TABLE["points"][name] for name in _TABLE["upright"]]
    upright = np.array([template().position(name) for name in _TABLE["upright"]])
    to_face = similarity(points[rough], upright, snap=False)
    points, eyes = transformed(to_face, points), []
    for side in "LR":
        lids, iris = points[EYES[side]], points[IRISES[side][0]]
        opening = (lids[11:14, 2] - lids[3:6, 2]).mean()
        eyes.append([opening, *(iris - lids[[0, 8]].mean(axis=0))[::2]])
    return Measure(points[kept], np.array(eyes), _angles(to_face[None, :3, :3].swapaxes(1, 2))[0])


def _angles(turns: Floats) -> Floats:
    x, y, z = np.degrees(as_eulers(turns / lengths(turns[:, :1])[..., None], "YXZ")).T
    return np.column_stack([z, -x, y])


def stacked(frames: list[Measure]) -> Measure:
    return Measure(*map(np.array, zip(*frames, strict=True)))


def neutral_of(frames: Measure, chosen: np.ndarray | None = None) -> Measure:
    """Return the typical one of the `chosen` frames, or else of the calmest."""
    if chosen is None:
        at = {name: frames.points[:, _STEADY + place] for name, place in _PLACE.items()}
        gap, width = at["2.2"][:, 2] - at["2.3"][:, 2], at["8.3"][:, 0] - at["8.4"][:, 0]
        brows, lids = at["4.3"][:, 2] + at["4.4"][:, 2], frames.eyes[:, :, 0].mean(axis=1)
        unrest = (
            gap + np.abs(width - np.percentile(width, 30)) + np.abs(brows - np.median(brows)) / 2
        )
        unrest += np.abs(lids - np.percentile(lids, 70))
        unrest += lengths(frames.angles - np.median(frames.angles, axis=0)) / 10
        chosen = unrest <= np.quantile(unrest, _NEUTRAL_SHARE)
    neutral = Measure(*(np.median(own[chosen], axis=0) for own in frames))
    # Lips that are parted at rest would otherwise be pressed together whenever they meet.
    upper, lower = (neutral.points[_STEADY + _PLACE[name], 2] for name in ("2.2", "2.3"))
    neutral.points[[_STEADY + _PLACE[name] for name in _LOWER_LIP], 2] += max(
        upper - lower - 0.5, 0
    )
    return neutral


def solve(frames: Measure, neutral: Measure) -> Tracks:
    # The skull's points line each frame up with the neutral, whatever the mouth and brows do.
    fits = np.array(
        [similarity(own[:_STEADY], neutral.points[:_STEADY], snap=False) for own in frames.points]
    )
    points = frames.points @ fits[:, :3, :3].swapaxes(1, 2) + fits[:, None, :3, 3]
    tracks = _shapes((points - neutral.points)[:, _STEADY:], neutral.points[_STEADY:])
    gap = points[:, _STEADY + _PLACE["2.2"], 2] - points[:, _STEADY + _PLACE["2.3"], 2]
    tracks |= {name: tracks[name] * smoothstep(*_PARTING, gap) for name in _OPENERS}
    angles = frames.angles + _angles(fits[:, :3, :3].swapaxes(1, 2))
    tracks |= dict(zip(("head_yaw", "head_pitch", "head_roll"), angles.T, strict=True))
    return tracks | _eyes(frames.eyes, neutral.eyes, tracks)


def _shapes(moves: Floats, rest: Floats) -> Tracks:
    """Find the few action units whose own travels add up most nearly to these."""
    units = {
        name: abs((rest[_PLACE[a]] - rest[_PLACE[b]])[axis]) / STEPS_PER_FAPU
        for name, (a, b, axis) in _TABLE["units"].items()
    }
    signatures, names = table(RIGS / "signatures.json")["signatures"], _TABLE["channels"]
    sides = [[*as_pose({name: 1.0})] for name in names]
    basis = np.array(
        [
            [sum(signatures[name].get(fap.channel, 0) for name in own) for fap in _FAPS]
            for own in sides
        ]
    ) * [units[fap.unit] for fap in _FAPS]
    seen = np.column_stack(
        [moves[:, _PLACE[fap.point]] @ fap.axis * _TABLE["faps"][fap.channel] for fap in _FAPS]
    )
    gap = _GAP_WEIGHT * np.array([-(fap.channel in ("FAP04", "FAP05")) for fap in _FAPS])
    basis, seen = (np.column_stack([own, own @ gap]) for own in (basis, seen))
    overlaps, pulls = basis @ basis.T + _RIDGE * np.eye(len(names)), seen @ basis.T - _SPARSENESS
    for pair in ([*map(names.index, own)] for own in _TABLE["opposed"]):
        overlaps[pair, pair[::-1]] = _OPPOSITION * np.sqrt(overlaps[pair, pair].prod())
    weights = np.zeros_like(pulls)
    for _ in range(_SWEEPS):
        for index, row in enumerate(overlaps):
            step = (pulls[:, index] - weights @ row) / row[index]
            weights[:, index] = np.clip(weights[:, index] + step, 0, 1)
    return {name: track for own, track in zip(sides, weights.T, strict=True) for name in own}


def _eyes(eyes: Floats, neutral: Floats, shapes: Tracks) -> Tracks:
    tracks, closings = {}, 1 - eyes[:, :, 0] / np.maximum(neutral[:, 0], 1.0)
    for side, closing in zip("LR", closings.T, strict=True):
        # A smile narrows the eyes from below, which is no blink.
        squint = np.clip(closing, 0, _SMILE_SQUINT * shapes[f"AU12_{side}"])
        tracks[f"AU06_{side}"] = squint / _SMILE_SQUINT
        tracks[f"AU45_{side}"] = np.interp((closing - squint) / (1 - squint), _BLINK, [0, 1])
        tracks[f"AU05_{side}"] = np.interp(-closing, _WIDE, [0, 1])
    # A shut eye's iris is a guess.
    trust = 1 - smoothstep(0.3, 0.6, closings)
    moved = ((eyes[:, :, 1:] - neutral[:, 1:]) * trust[..., None]).mean(axis=1)
    yaw, pitch = np.degrees(np.arcsin(np.clip(moved / _EYEBALL_MM, -0.6, 0.6))).T
    return tracks | {"gaze_yaw": yaw, "gaze_pitch": pitch}
