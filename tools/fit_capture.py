"""Measures what the tracker makes of a turn and of a pucker: `python -m tools.fit_capture`."""

import json
import warnings
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from addon import api
from addon.blender.common import shutdown
from addon.blender.common.access import required
from addon.capture import measuring, solving
from addon.capture.measuring import Measure
from addon.capture.tracking import Tracker
from addon.maths import lengths
from addon.resources import RIGS

from .capture_stills import FITTED_HEADS, FITTED_SPEAKERS, stills

_TURNS = [
    {"head_pitch": pitch, "head_yaw": yaw}
    for pitch in (0, -20, -10, 10, 20)
    for yaw in (0, -20, 20)
]
_LOST_DEGREES = 10  # Where it is this far out, the tracker has lost the face.
_CORNER_FAPS = ("FAP06", "FAP07", "FAP12", "FAP13", "FAP53", "FAP54", "FAP59", "FAP60")
_ABOUT = (
    "Written by tools/fit_capture.py. 'drift' is how many millimetres the tracker misplaces each "
    "point along X, Y and Z, for a degree of yaw, of its size, and of pitch. 'pucker' is how many "
    "millimetres it sees the mouth's corners move in a full AU18, and 'pucker_in_frown' "
    "how much AU18 it sees for each unit of AU15."
)


def _measured(
    faces: Sequence[str], poses: Sequence[Mapping[str, float]], label: str
) -> Iterator[tuple[Measure, Measure]]:
    """Yield each face's poses, lined up with the first, and the first. Then do so in a mirror."""
    for face in faces:
        pictures = stills(face, poses, label)
        for step in (1, -1):
            frames = []
            for picture in (np.ascontiguousarray(one[:, ::step]) for one in pictures):
                (tracker := Tracker()).track(picture)
                frames.append(measuring.as_tracked(picture, required(tracker.track(picture))))
            yield measuring.aligned(measuring.stacked(frames), frames[0]), frames[0]


def drift() -> dict[str, list]:
    terms, moves = [], []
    for frames, first in _measured(FITTED_HEADS, _TURNS, "turns"):
        true = [[turn["head_yaw"], turn["head_pitch"]] for turn in _TURNS]
        frames = frames.only(lengths((frames.angles - first.angles)[:, :2] - true) < _LOST_DEGREES)
        terms.append(measuring.turn_terms(frames.angles) - measuring.turn_terms(first.angles))
        moves.append((frames.points - first.points).reshape(len(frames.points), -1))
    slopes = np.linalg.lstsq(np.vstack(terms), np.vstack(moves), rcond=None)[0]
    by_point = slopes.reshape(3, -1, 3).swapaxes(0, 1).round(3) + 0.0
    return dict(zip(measuring.PLACES, by_point.tolist(), strict=True))


def pucker() -> dict[str, float]:
    measured = _measured([*FITTED_HEADS, *FITTED_SPEAKERS], [{}, {"AU18": 1}], "pucker")
    travels = [solving.fap_travels(frames, first) for frames, first in measured]
    return {
        name: round(float(np.mean([one[name][1] for one in travels])), 2) for name in _CORNER_FAPS
    }


def pucker_in_frown(seen_pucker: dict[str, float]) -> float:
    measured = _measured([*FITTED_HEADS, *FITTED_SPEAKERS], [{}, {"AU15": 1}], "mouth frown")
    solved = [
        solving.shapes(solving.fap_travels(frames, first), first.points, seen_pucker)
        for frames, first in measured
    ]
    false, true = (sum(one[name][1] for one in solved) for name in ("AU18", "AU15_L"))
    return round(false / true, 2)


if __name__ == "__main__":
    warnings.simplefilter("ignore", api.MienWarning)
    rows = ",\n".join(f'    "{name}": {slopes}' for name, slopes in drift().items())
    seen = pucker()
    (RIGS / "capture_fit.json").write_text(
        f'{{\n  "version": 1,\n  "about": {json.dumps(_ABOUT)},\n'
        f'  "pucker": {json.dumps(seen)},\n  "pucker_in_frown": {pucker_in_frown(seen)},\n'
        f'  "drift": {{\n{rows}\n  }}\n}}\n'
    )
    shutdown.leave(0)
