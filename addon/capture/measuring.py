"""Measures a tracked face in millimetres, as it would be if it looked straight at the camera."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..maths import Floats, blurred, lengths, transformed
from ..resources import RIGS, table
from ..rigging.anatomy.template import template
from ..rigging.geometry.alignment import similarity
from ..rotations import as_eulers
from ..vision.marking import EYES, IRISES, cut_out

_TABLE = table(RIGS / "capture.json")
PLACES = {name: place for place, name in enumerate(_TABLE["points"])}
_TO_FACE_AXES = np.array([[1.0, 0, 0], [0, 0, -1], [0, 1, 0]])
# The skin between the brows is looked at in a patch of this width and height, in millimetres.
_GLABELLA_MM, _GLABELLA_POINT = (24, 20), 9
_EYE_CORNERS_MM = 90


class Measure(NamedTuple):
    """What is kept of a frame, or with one more axis, of many."""

    steady: Floats  # These points move only with the skull.
    points: Floats  # These are the feature points, in the order of `PLACES`.
    eyes: Floats  # Each eye has its opening, and its iris's place across and up.
    angles: Floats  # These are the head's yaw, pitch and roll, in degrees.
    furrow: Floats  # The creases between the brows are this many percent darker than the skin.

    def at(self, *names: str) -> Floats:
        """Return the middle of these feature points."""
        return self.points[..., [PLACES[name] for name in names], :].mean(axis=-2)

    def only(self, chosen: NDArray) -> "Measure":
        return Measure(*(part[chosen] for part in self))


def stacked(frames: list[Measure]) -> Measure:
    return Measure(*map(np.array, zip(*frames, strict=True)))


def measure(picture: NDArray, tracked: Floats) -> Measure:
    """Measure a face, less what the tracker is known to misplace when the head is turned so."""
    seen = as_tracked(picture, tracked)
    drift = np.array([table(RIGS / "capture_fit.json")["drift"][name] for name in PLACES])
    return seen._replace(points=seen.points - turn_terms(seen.angles) @ drift)


def turn_terms(angles: Floats) -> Floats:
    """Return what the points drift with: the yaw, its size, and the pitch."""
    return np.stack([angles[..., 0], np.abs(angles[..., 0]), angles[..., 1]], axis=-1)


def as_tracked(picture: NDArray, tracked: Floats) -> Measure:
    points = tracked @ _TO_FACE_AXES
    rough = [_TABLE["points"][name] for name in _TABLE["upright"]]
    upright = np.array([template().position(name) for name in _TABLE["upright"]])
    to_face = similarity(points[rough], upright, snap=False)
    points, eyes = transformed(to_face, points), []
    for side in "LR":
        lids, iris = points[EYES[side]], points[IRISES[side][0]]
        opening = (lids[11:14, 2] - lids[3:6, 2]).mean()
        eyes.append([opening, *(iris - lids[[0, 8]].mean(axis=0))[::2]])
    return Measure(
        points[_TABLE["steady"]],
        points[[*_TABLE["points"].values()]],
        np.array(eyes),
        _angles(to_face[None])[0],
        _furrow(picture, tracked),
    )


def aligned(frames: Measure, neutral: Measure) -> Measure:
    """Line each frame's skull up with the neutral's, whatever the mouth and brows do."""
    fits = np.array([similarity(steady, neutral.steady, snap=False) for steady in frames.steady])
    points = frames.points @ fits[:, :3, :3].swapaxes(1, 2) + fits[:, None, :3, 3]
    return frames._replace(points=points, angles=frames.angles + _angles(fits))


def _angles(to_faces: Floats) -> Floats:
    turns = to_faces[:, :3, :3].swapaxes(1, 2)
    x, y, z = np.degrees(as_eulers(turns / lengths(turns[:, :1])[..., None], "YXZ")).T
    return np.column_stack([z, -x, y])


def _furrow(picture: NDArray, tracked: Floats) -> Floats:
    """Measure the upright creases between the brows. The tracker's points hardly show a frown."""
    width, height = _GLABELLA_MM
    across = (tracked[EYES["L"][0], :2] - tracked[EYES["R"][0], :2]) / _EYE_CORNERS_MM
    down = np.array([-across[1], across[0]])
    corner = tracked[_GLABELLA_POINT, :2] - (across * width + down * height) / 2
    patch = cut_out(picture, corner, np.array([across, down]), _GLABELLA_MM)
    shades = blurred(np.log(patch.mean(axis=2) + 8), 0.8, 3)
    valleys = np.maximum((shades[:, 4:] + shades[:, :-4]) / 2 - shades[:, 2:-2], 0)
    return 100 * np.sqrt((valleys**2).mean())
