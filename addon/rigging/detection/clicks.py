"""A face from three clicks: on each eye, and on the mouth."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import ArrayLike

from ...errors import MienError
from ...maths import Floats, lengths, normalised
from ..choices import CLICKS, STANDING
from .clues import Clues
from .finder import UP, straightened
from .looks import Face, squared

Clicks = Mapping[str, Floats]
# These are in face sizes.
_MAX_GAP, _BULK_REACH, _MIN_BULK, _MIN_DROP = 0.6, 2.5, 0.1, 0.4


def checked(given: Mapping[str, ArrayLike]) -> dict[str, Floats]:
    try:
        places = {name: np.array(given[name], float).reshape(3) for name in CLICKS}
    except (KeyError, TypeError, ValueError) as error:
        raise MienError(f"the clicks must give an X, Y and Z for {', '.join(CLICKS)}") from error
    if not np.isfinite([*places.values()]).all() or len({(*at,) for at in places.values()}) < 3:
        raise MienError("the clicks must be on three different places")
    return places


def clicked_face(clues: Clues, clicks: Clicks) -> Face:
    """Return the face. Eyes that were clicked the wrong way round are put right."""
    right, left, mouth = middles = np.array(
        [clicks[name] for name in ("right_eye", "left_eye", "mouth")]
    )
    across, rise = normalised(left - right), (left + right) / 2 - mouth
    rise -= across * (rise @ across)
    # A cartoon's mouth may lie between its eyes, and then says nothing of which way is up.
    is_between = lengths(rise) < _MIN_DROP * lengths(left - right) / 2
    is_standing = abs(across @ UP) < 1 - STANDING and (
        is_between or normalised(rise) @ UP > STANDING
    )
    face = Face(middles, squared(across, UP if is_standing else rise), 1.0)
    if not face.size or not face.axes[1].any():
        raise MienError("the clicks lie in a line, and so make no face")
    for name, gap in zip(
        CLICKS, clues.surface.bvh.anchors(np.array([*map(clicks.get, CLICKS)])).gaps, strict=True
    ):
        if gap > _MAX_GAP * face.size:
            raise MienError(f"the click for {name} is not on the character")
    head = clues.near(middles.mean(axis=0), _BULK_REACH * face.size)
    if (
        len(head)
        and (head.samples(200)[0] - (left + right) / 2).mean(axis=0) @ face.axes[1]
        < -_MIN_BULK * face.size
    ):
        face = Face(middles[[1, 0, 2]], face.axes * [[-1], [-1], [1]], 1.0)
    return straightened(clues, face)
