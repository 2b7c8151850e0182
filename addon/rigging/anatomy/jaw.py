"""Which of a head's skin goes with its jaw, and how far that opens."""

from functools import cache

import numpy as np

from ...maths import Floats, lengths, smoothstep
from ...model import point_names as fp
from ..geometry.surface import Surface
from .fit import Fit
from .muzzle import TO_HUMAN_JAW, muzzle_jaw_shares
from .openings import TALL_EYE
from .style import Style
from .template import TemplateShape, template

_DETOUR = 1.7, 1.3  # Skin that is so many times further over the surface is not of the jaw.
_MIN_STUCK_ON_SCALE, _MIN_SCALE = 0.35, 0.8
_LIP_REACH, _DRAGGED_LIP = 30.0, 0.2


@cache
def template_jaw_shares() -> Floats:
    """Return how fully each of the template's vertices goes with the jaw, judged by `jawOpen`."""
    opened = template().shape("jawOpen")
    rigid = opened.of_jaw(template().surface.points)
    shares = (opened.skin * rigid).sum(axis=1) / (lengths(rigid) ** 2 + 4.0)
    return np.clip(shares / shares[template().landmarks[fp.CHIN]], 0.0, 1.0)


class Jaw:
    def __init__(self, skin: Surface, fit: Fit, style: Style, is_stuck_on: bool) -> None:
        """`is_stuck_on` says whether the mouth is a cutout."""
        lips, marks = fit.openings["mouth"], fit.landmarks
        self._is_muzzle = style.is_muzzle
        self.shares = (
            muzzle_jaw_shares(skin, lips, marks[fp.NOSE_TIP], marks[fp.CHIN])
            if self._is_muzzle
            else _carried_shares(skin, fit)
        )
        # A drawn face with a short chin opens its jaw less, or its mouth would leave its face.
        own = skin.points[marks[fp.LOWER_LIP_INNER], 2] - skin.points[marks[fp.CHIN], 2]
        usual = (template().position(fp.LOWER_LIP_INNER) - template().position(fp.CHIN))[2]
        least = _MIN_STUCK_ON_SCALE if is_stuck_on else _MIN_SCALE
        self.scale = float(np.clip(own / usual, least, 1.0)) if style.is_drawn else 1.0

    def offsets(self, motion: TemplateShape, points: Floats) -> Floats:
        """Return the offsets that points on the bone have in one of the template's shapes."""
        if self._is_muzzle:
            return motion.of_jaw(points + TO_HUMAN_JAW)
        return self.scale * motion.of_jaw(points)


def _carried_shares(skin: Surface, fit: Fit) -> Floats:
    lips, shares = fit.openings["mouth"], fit.carry_jaw_shares(template_jaw_shares())
    upper, lower = shares[[fit.landmarks[fp.UPPER_LIP_INNER], fit.landmarks[fp.LOWER_LIP_INNER]]]
    if lower > upper > _DRAGGED_LIP:  # Over long edges each lip has dragged the other along.
        near = smoothstep(_LIP_REACH, _LIP_REACH / 3, lips.distance)
        shares += near * (np.interp(shares, [upper, lower], [0, 1]) - shares)
    if fit.openings["eye.L"].height > TALL_EYE:
        # A cartoon's chest may lie where a person's throat does, and its upper lip hang low.
        straight = lengths(skin.points - lips.middle) + _LIP_REACH / 3
        is_upper = smoothstep(0.5, 0.7, lips.upperness)
        shares *= smoothstep(*_DETOUR, lips.distance / straight)
        shares *= 1 - smoothstep(_LIP_REACH, 0, lips.distance) * is_upper
    return shares
