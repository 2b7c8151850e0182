"""A face from three clicks: on each eye, and on the mouth."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import ArrayLike

from ...errors import MienError
from ...maths import Floats, lengths, normalised
from ..choices import CLICKS, STANDING
from .clues import Clues
from .finder import SURE, UP, straightened
from .looks import MIDDLES, Face, squared

Clicks = Mapping[str, Floats]
_LEVEL, _STEEP = np.sin(np.radians([10, 35]))
# These are in face sizes.
_MAX_GAP, _BULK_REACH, _MIN_BULK, _MIN_DROP = 0.6, 2.5, 0.1, 0.4


def checked(given: Mapping[str, ArrayLike]) -> dict[str, Floats]:
    try:
        places = {name: np.array(given[name], float).reshape(3) for name in CLICKS}
    except (KeyError, TypeError, ValueError) as error:
        form = ", ".join(f"'{name}': (x, y, z)" for name in CLICKS)
        raise MienError(f"the clicks must give an X, Y and Z for each, as {{{form}}}") from error
    if not np.isfinite([*places.values()]).all():
        raise MienError("the clicks must be numbers")
    if len({(*at,) for at in places.values()}) < 3:
        raise MienError("the clicks must be on three different places")
    return places


def _spelt(place: Floats) -> str:
    return ",".join(f"{at:.3g}" for at in place)


def _in_order(places: Floats) -> Floats:
    """Take a level pair over the third for the eyes, if those that were given as eyes are not."""
    ways = [np.roll(places, shift, axis=0) for shift in range(3)]
    slopes = [abs(normalised(one - other) @ UP) for one, other, _ in ways]
    level = ways[int(np.argmin(slopes))]
    is_wrong = slopes[0] > _STEEP and min(slopes) < _LEVEL and (level[0] - level[2]) @ UP > 0
    return level if is_wrong else places


def clicked_face(clues: Clues, clicks: Clicks) -> Face:
    """Return the face. Clicks that were given in the wrong order are put right."""
    right, left, mouth = middles = _in_order(np.array([clicks[name] for name in MIDDLES]))
    across, rise = normalised(left - right), (left + right) / 2 - mouth
    rise -= across * (rise @ across)
    # A cartoon's mouth may lie between its eyes, and then says nothing of which way is up.
    is_between = lengths(rise) < _MIN_DROP * lengths(left - right) / 2
    is_standing = abs(across @ UP) < 1 - STANDING and (
        is_between or normalised(rise) @ UP > STANDING
    )
    face = Face(middles, squared(across, UP if is_standing else rise), SURE)
    if not face.size or not face.axes[1].any():
        raise MienError("the clicks lie in a line, and so make no face")
    for name, gap in zip(
        CLICKS, clues.surface.bvh.anchors(np.array([*map(clicks.get, CLICKS)])).gaps, strict=True
    ):
        if gap > _MAX_GAP * face.size:
            low, high = (_spelt(end(clues.surface.points, axis=0)) for end in (np.min, np.max))
            raise MienError(
                f"the click for {name} is not on the character, which in Blender's units, "
                f"with Z up, reaches from {low} to {high}"
            )
    head = clues.near(middles.mean(axis=0), _BULK_REACH * face.size)
    if (
        len(head)
        and (head.samples(200)[0] - (left + right) / 2).mean(axis=0) @ face.axes[1]
        < -_MIN_BULK * face.size
    ):
        face = Face(middles[[1, 0, 2]], face.axes * [[-1], [-1], [1]], SURE)
    return straightened(clues, face)
