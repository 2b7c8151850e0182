"""How a cartoonist moves a face: the features slide over it, and its form stays as it is."""

import numpy as np

from ...maths import Floats, lengths, smoothstep
from ..anatomy.openings import Opening
from ..geometry.surface import Surface

_REACH, _MIN_REACH = 0.8, 28.0  # These are a share of the feature's width, and millimetres.
_FORM_REACH, _MAX_SLOPE = 1.0, 1.5


def drawn_reach(skin: Surface, opening: Opening) -> Floats:
    """Return a column that fades the motion round an opening, sooner than flesh would."""
    margins = skin.points[np.concatenate([opening.upper.vertices, opening.lower.vertices])]
    reach, gaps = max(_REACH * opening.width, _MIN_REACH), np.full(len(skin), np.inf)
    near = lengths(skin.points - opening.middle) < reach + lengths(margins - opening.middle).max()
    points = skin.points[near]
    gaps[near] = np.min(
        [lengths(points - place) for place in margins[:: len(margins) // 64 + 1]], 0
    )
    return smoothstep(reach, 0, gaps)[:, None]


class MouthForm:
    """The plain curve of the face round its mouth, without the lips' own relief."""

    def __init__(self, skin: Surface, lips: Opening) -> None:
        middle, reach = lips.middle, max(_FORM_REACH * lips.width, _MIN_REACH)
        steps = np.linspace(-reach, reach, 15)
        seen = skin.bvh.from_the_front(middle[0] + steps, middle[2] + steps / 2) - middle
        seen = seen[seen[..., 1] < 1.5 * reach]
        self._places = skin.points - middle
        self._fit = np.linalg.lstsq(_powers(seen), seen[:, 1], rcond=None)[0]

    def slid(self, offsets: Floats) -> Floats:
        """Return Y offsets that follow the curve. Lips may pout, but dig no dimple into it."""
        change = (_powers(self._places + offsets) - _powers(self._places)) @ self._fit
        most = _MAX_SLOPE * lengths(offsets[:, ::2])
        sliding = np.clip(change, -most, most)
        return sliding + np.minimum(offsets[:, 1] - np.minimum(sliding, 0), 0)


def _powers(places: Floats) -> Floats:
    x, _, z = places.T
    return np.column_stack([np.ones(len(x)), x, z, x * x, x * z, z * z, x * x * z])
